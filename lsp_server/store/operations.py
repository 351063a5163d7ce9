"""The log of operations, and the turns that they belong to. A row is never rewritten."""

import time
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from lsp_server.store import steps
from lsp_server.store.database import Store
from lsp_server.store.steps import Entry, Piece

_TITLE_CHARS = 72


class Act(StrEnum):
    """The kinds of operation."""

    WRITE = "write"
    """By one of Hashline's own tools."""
    EDIT = "edit"
    """By a client's built-in tool."""
    COMMAND = "command"
    SAVE = "save"
    """By a person in an editor, while a command ran."""
    KEEP = "keep"
    REJECT = "reject"
    UNDO = "undo"
    SKIP = "skip"
    """Leaves its target standing, but out of the reach of `undo`."""
    RETRACT = "retract"
    """Says that its target, which was logged before it was written, was never written."""
    NOTICE = "notice"
    """What Hashline noticed that git or a person had done, such as a commit or a rename."""


class Operation(NamedTuple):
    """One act by one author."""

    kind: Act
    session: str
    at: float
    turn: int = 0
    """0 for one that is not listed for review."""
    head: str | None = None
    """Git's commit at the time."""
    target: int = 0
    """The operation that it undoes, skips or retracts."""
    id: int = 0


class Turn(NamedTuple):
    """A conversation's operations between two prompts. Without prompts, each is a turn."""

    id: int
    session: str
    at: float
    title: str


def append(log: Store, operation: Operation, entries: Sequence[Entry]) -> int:
    """Log an operation, give its pieces their ids, and return its own."""
    with log.transaction(synced=True):
        query = "INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id"
        number: int = log.value(query, *operation[:-1])
        for entry in entries:
            if effect := entry.effect:
                pieces, parted = _numbered(log, effect.pieces), _numbered(log, effect.parted)
                entry = entry._replace(effect=effect._replace(pieces=pieces, parted=parted))
            steps.append(log, entry, number, operation.at)
    return number


def select(log: Store, clause: str, *values: object) -> list[Operation]:
    """The operations that an SQL clause picks."""
    columns = ", ".join(Operation._fields)
    query = f"SELECT {columns} FROM operations {clause}"
    return log.parsed(lambda kind, *rest: Operation(Act(kind), *rest), query, *values)


def last_undoable(log: Store, session: str | None) -> Operation | None:
    """The latest write or decision of one session, or of any, that still stands."""
    found = select(
        log,
        "AS own WHERE kind IN (?, ?, ?) AND session = coalesce(?, session) AND NOT EXISTS"
        " (SELECT 1 FROM operations WHERE target = own.id AND target > 0 AND NOT EXISTS"
        " (SELECT 1 FROM operations AS failed WHERE target = operations.id AND target > 0))"
        " ORDER BY id DESC LIMIT 1",
        *(Act.WRITE, Act.KEEP, Act.REJECT, session),
    )
    return found[0] if found else None


def conversation_of(session: str) -> str:
    """A subagent's parent, or else the session itself."""
    return session.partition("/")[0]


def begin_turn(log: Store, session: str, title: str, *, is_prompt: bool) -> int:
    """Start a turn, and return its id. It is titled by the first line of `title`."""
    line = " ".join(title.strip().partition("\n")[0].split())
    line = line if len(line) <= _TITLE_CHARS else line[: _TITLE_CHARS - 1].rstrip() + "…"
    query = "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?) RETURNING id"
    number: int = log.value(query, conversation_of(session), time.time(), line, is_prompt)
    return number


def prompted_turn(log: Store, session: str) -> Turn | None:
    """The turn that a conversation's last prompt began."""
    found = log.rows(
        "SELECT id, session, at, title FROM turns WHERE session = ? AND is_prompt = 1"
        " ORDER BY id DESC LIMIT 1",
        conversation_of(session),
    )
    return Turn(*found[0]) if found else None


def turns(log: Store, ids: Iterable[int]) -> dict[int, Turn]:
    query = "SELECT id, session, at, title FROM turns WHERE id IN (SELECT value FROM json_each(?))"
    return {row[0]: Turn(*row) for row in log.rows(query, str(list(ids)))}


def counter(log: Store, name: str) -> int:
    return int(log.value("SELECT value FROM counters WHERE name = ?", name) or 0)


def set_counter(log: Store, name: str, value: int) -> None:
    log.rows("REPLACE INTO counters VALUES (?, ?)", name, value)


def new_piece_ids(log: Store, count: int) -> int:
    """The first of some ids that no piece has had."""
    last = counter(log, "pieces")
    set_counter(log, "pieces", last + count)
    return last + 1


def _numbered(log: Store, pieces: Sequence[Piece]) -> Sequence[Piece]:
    if all(piece.id for piece in pieces):
        return pieces
    first = new_piece_ids(log, len(pieces))
    return [piece._replace(id=number) for number, piece in enumerate(pieces, first)]
