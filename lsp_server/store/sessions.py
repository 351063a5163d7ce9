"""What each session's calls added up to, and which files it is to be told about."""

import time
from typing import NamedTuple

from lsp_server.store.database import Store

MAX_SESSIONS = 200
MAX_WATCHES = 500
"""For each session. Every one costs each call a `stat`."""
_IDLE_WATCH_S = 86_400


class Tally(NamedTuple):
    calls: int = 0
    bytes_served: int = 0
    bytes_saved: int = 0
    edits_landed: int = 0
    edits_moved: int = 0
    edits_refused: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(self, other, strict=True)))


class SessionRow(NamedTuple):
    name: str
    at: float = 0
    """When its last call was made."""
    tally: Tally = Tally()
    recent: list[str] = []
    """Fingerprints of its last calls with their results, oldest first."""
    mismatches: list[str] = []
    """Fingerprints of the mismatch tables that it was shown, oldest first."""


class Watch(NamedTuple):
    """The version of a file that a session saw last."""

    path: str
    digest: str
    encoding: str | None
    stamp: str | None
    """While the file on disk has this stamp, it has that version. None where that is not sure."""


def records(store: Store, name: str | None = None) -> list[SessionRow]:
    """One session's record or everyone's, the most recently used first."""
    where, values = ("", ()) if name is None else ("WHERE name = ?", (name,))
    return [
        SessionRow(found, at, Tally(*counts), recent.split(), mismatches.split())
        for found, at, *counts, recent, mismatches in store.rows(
            f"SELECT * FROM sessions {where} ORDER BY at DESC", *values
        )
    ]


def resume(store: Store, name: str) -> SessionRow:
    """A session's record. A new session makes room for itself."""
    if found := records(store, name):
        return found[0]
    oldest = "SELECT name FROM sessions ORDER BY at DESC LIMIT ?, -1"
    store.rows(f"DELETE FROM sessions WHERE name IN ({oldest})", MAX_SESSIONS - 1)
    store.rows(
        "DELETE FROM watches WHERE at < ? OR session NOT IN (SELECT name FROM sessions)",
        time.time() - _IDLE_WATCH_S,
    )
    return SessionRow(name)


def save(store: Store, record: SessionRow) -> None:
    store.rows(
        "REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(record.name, time.time(), *record.tally),
        *(" ".join(record.recent), " ".join(record.mismatches)),
    )


def watches(store: Store, session: str) -> list[Watch]:
    found = store.rows(
        "SELECT path, digest, encoding, stamp FROM watches WHERE session = ? AND at >= ?",
        *(session, time.time() - _IDLE_WATCH_S),
    )
    return list(map(Watch._make, found))


def watch(store: Store, session: str, new: list[Watch]) -> None:
    now = time.time()
    for each in new:
        store.rows("REPLACE INTO watches VALUES (?, ?, ?, ?, ?, ?)", session, *each, now)
    if store.value("SELECT count(*) FROM watches WHERE session = ?", session) > MAX_WATCHES:
        store.rows(
            "DELETE FROM watches WHERE session = ? AND path IN"
            " (SELECT path FROM watches WHERE session = ? ORDER BY at DESC, path LIMIT ?, -1)",
            *(session, session, MAX_WATCHES),
        )


def restamp(store: Store, session: str, checked: Watch) -> None:
    store.rows(
        "UPDATE watches SET stamp = ? WHERE session = ? AND path = ? AND digest = ?",
        *(checked.stamp, session, checked.path, checked.digest),
    )


def unwatch(store: Store, session: str, old: Watch) -> bool:
    """False where a parallel call of the session has dealt with it already."""
    with store.transaction():
        store.rows(
            "DELETE FROM watches WHERE session = ? AND path = ? AND digest = ?",
            *(session, old.path, old.digest),
        )
        return bool(store.value("SELECT changes()"))
