"""What each session has yet to be told, and the files in which it has changes."""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.store.database import Store

# Each costs a `stat` in every call of the session.
MAX_WATCHED_FILES = 200
_WITH_SUBAGENTS = "session >= ?1 AND session < ?1 || '0' AND (session = ?1 OR session > ?1 || '/')"


class Notice(NamedTuple):
    """One thing to tell a session. Those that share a word and a reason are told together."""

    word: str
    place: str
    reason: str = ""
    path: str = ""
    """The file that it is about, by which `forget` finds it."""


class Authored(NamedTuple):
    """A file in which a session has changes, as it was when they were last looked at."""

    session: str
    path: str
    blob: str | None
    stamp: str | None
    told: list[int]
    """The pieces that the session knows to be gone."""


def post(log: Store, session: str, notice: Notice, operation: int = 0) -> None:
    query = "INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    log.rows(query, session, time.time(), operation, *notice)


def withdraw(log: Store, operation: int) -> None:
    """Drop the untold notices of an operation that was taken back."""
    log.rows("DELETE FROM inbox WHERE operation = ?", operation)


def waiting(log: Store, session: str) -> list[Notice]:
    """The notices for a session and its subagents, which may be gone by now. Oldest first."""
    query = f"SELECT word, place, reason, path FROM inbox WHERE {_WITH_SUBAGENTS} ORDER BY id"
    return list(map(Notice._make, log.rows(query, session)))


def take(log: Store, session: str) -> list[Notice]:
    """Remove and return what is waiting. Of several processes that try, only one gets it."""
    if not waiting(log, session):
        return []
    with log.transaction():
        found = waiting(log, session)
        log.rows(f"DELETE FROM inbox WHERE {_WITH_SUBAGENTS}", session)
    return found


def note_write(
    log: Store, session: str, path: str, blob: str | None, told: Iterable[int] = ()
) -> None:
    """Watch a file for a session that has just changed it."""
    log.rows(
        "INSERT INTO authors VALUES (?1, ?2, ?3, ?4, NULL, ?5) ON CONFLICT DO UPDATE SET at = ?3",
        *(session, path, time.time(), blob, json.dumps(sorted(told))),
    )


def follow_write(log: Store, path: str, old: str | None, new: str | None, to: str) -> None:
    """Spare a look at a file that only a logged operation has changed, and perhaps renamed."""
    query = "UPDATE authors SET blob = ?, stamp = NULL WHERE path = ? AND blob IS ?"
    log.rows(query, new, path, old)
    if to != path:
        log.rows("UPDATE OR REPLACE authors SET path = ? WHERE path = ?", to, path)


def authored(log: Store, session: str) -> list[Authored]:
    """The files that a session and its subagents changed last."""
    return log.parsed(
        lambda *row: Authored._make([*row[:-1], json.loads(row[-1])]),
        f"SELECT session, path, blob, stamp, told FROM authors WHERE {_WITH_SUBAGENTS}"
        " ORDER BY at DESC LIMIT ?2",
        *(session, MAX_WATCHED_FILES),
    )


def update(log: Store, old: Authored, new: Authored, notices: Iterable[Notice] = ()) -> None:
    """Note a look at a file, with what it found. Does nothing if another process came first."""
    with log.transaction():
        if log.value(
            "UPDATE authors SET blob = ?, stamp = ?, told = ?"
            " WHERE session = ? AND path = ? AND blob IS ? AND told = ? RETURNING 1",
            *(new.blob, new.stamp, json.dumps(new.told), *old[:3], json.dumps(old.told)),
        ):
            for notice in notices:
                post(log, old.session, notice)


def unwatch(log: Store, old: Authored) -> None:
    log.rows("DELETE FROM authors WHERE session = ? AND path = ? AND blob IS ?", *old[:3])
