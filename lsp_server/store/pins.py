"""For each document, the versions of other files that its anchors were written against."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.anchors.occurrences import Occurrence
from lsp_server.store import records
from lsp_server.store.database import Store

_TOUCH_INTERVAL_S = 86_400


class Pin(NamedTuple):
    occurrence: Occurrence
    target: str
    digests: tuple[str, ...]
    """Empty where no version matched."""
    verified: bool
    at: float
    signature: str = ""
    """Of the plan's edit that the anchor belongs to."""
    dormant: bool = False
    """The anchor was cut from an unsaved document. A paste or an undo may bring it back."""


def load(store: Store, document: str) -> list[Pin]:
    for at, stored in store.rows("SELECT at, pins FROM pins WHERE document = ?", document):
        if time.time() - at > _TOUCH_INTERVAL_S:
            store.rows("UPDATE pins SET at = ? WHERE document = ?", time.time(), document)
        return _unpacked(stored)
    return []


def on_target(store: Store, target: str, excluded: str) -> list[Pin]:
    """The pins that all documents but `excluded` have on a file."""
    query = "SELECT pins FROM pins WHERE document != ? AND instr(pins, ?) ORDER BY at"
    documents = store.rows(query, excluded, json.dumps(target))
    return [pin for (stored,) in documents for pin in _unpacked(stored) if pin.target == target]


def save(store: Store, document: str, pins: Sequence[Pin]) -> None:
    if pins:
        stored = records.dumps(list(pins))
        store.rows("REPLACE INTO pins VALUES (?, ?, ?)", document, time.time(), stored)
    else:
        store.rows("DELETE FROM pins WHERE document = ?", document)


def _unpacked(stored: str) -> list[Pin]:
    return records.loads(list[Pin], stored) or []  # A damaged row counts as no pins.
