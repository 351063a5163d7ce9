"""For each document, the versions of other files that its anchors were written against."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lsp_server.anchors.occurrences import Occurrence
from lsp_server.store.database import Store
from lsp_server.store.memos import parsed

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
        stored = json.dumps(list(map(_packed, pins)))
        store.rows("REPLACE INTO pins VALUES (?, ?, ?)", document, time.time(), stored)
    else:
        store.rows("DELETE FROM pins WHERE document = ?", document)


def _packed(pin: Pin) -> list[object]:
    """The order in these lists is the stored format. It does not depend on the classes."""
    where = [pin.occurrence.path, pin.occurrence.anchor, pin.occurrence.context]
    return [where, pin.target, pin.digests, pin.verified, pin.at, pin.signature, pin.dormant]


def _unpacked(stored: str) -> list[Pin]:
    pins = []
    with suppress(TypeError, ValueError):  # A damaged row counts as no pins.
        for (path, anchor, context), target, digests, verified, at, edit, dormant in parsed(stored):
            where = Occurrence(path=path, anchor=anchor, context=context)
            state = {"verified": verified, "at": at, "signature": edit, "dormant": dormant}
            pins.append(Pin(occurrence=where, target=target, digests=tuple(digests), **state))
        return pins
    return []
