"""What each track of the context policy holds.

A track is one row, so it is damaged or evicted whole, and then counts as new.
"""

import time
from typing import NamedTuple

from lsp_server.store import records
from lsp_server.store.database import Store


class Held(NamedTuple):
    """A document that a track was given, or was told to load."""

    tier: str
    service: str | None
    """None for a document that all services share."""
    digest: str = ""
    """Of the last text that was delivered whole; empty if there is none to build on."""
    loaded_at: float | None = None
    verified_phase: str | None = None
    basis: dict[str, str] = {}
    """The digest of everything that it depended on when it was delivered."""
    stale: str = ""
    """Why it must be loaded even if nothing differs."""
    paging: str = ""
    """The fingerprint of a document that is being delivered in pages."""
    paged_lines: int = 0


class Track(NamedTuple):
    name: str
    phase: str
    completed: bool
    service: str | None
    service_named: bool
    """Whether the caller chose the service, rather than the status file."""
    at_entry: dict[str, str]
    """The digests of the status and index files as the phase began."""
    held: dict[str, Held]
    """By the documents' names."""


def track(store: Store, name: str) -> Track | None:
    packed = store.value("SELECT CAST(packed AS BLOB) FROM context_tracks WHERE name = ?", name)
    found = _unpacked(store, packed)
    return found if found and found.name == name else None


def tracks(store: Store) -> list[Track]:
    rows = store.rows("SELECT CAST(packed AS BLOB) FROM context_tracks ORDER BY name")
    return [found for (packed,) in rows if (found := _unpacked(store, packed))]


def save(store: Store, state: Track) -> None:
    packed = records.packed(state)
    store.rows("REPLACE INTO context_tracks VALUES (?, ?, ?)", state.name, time.time(), packed)


def _unpacked(store: Store, packed: bytes | None) -> Track | None:
    found = records.unpacked(Track, packed)
    # A store that takes no writes may have missed a reset.
    return found._replace(held={}) if found and store.problem else found
