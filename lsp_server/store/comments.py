"""Comments on lines, their replies, and who has heard them."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.store import operations
from lsp_server.store.database import Store

PERSON = ""
"""The author of what a person says. No session has this name."""
REVISION = "comments"
"""The counter that rises whenever a comment is added, answered or resolved."""


class Remark(NamedTuple):
    """A comment's own text, or a reply."""

    id: int
    author: str
    at: float
    text: str


class Comment(NamedTuple):
    id: int
    path: str
    blob: str
    """The text that it was made on."""
    span: Span
    """Its lines in that text."""
    is_resolved: bool
    remarks: list[Remark]
    """Oldest first, and never empty."""


class Unheard(NamedTuple):
    """An unresolved comment of which a conversation has not had the last word."""

    comment: int
    last_heard: int
    """The id of the last remark that it had, or 0."""
    is_addressed: bool
    """Whether it is meant for this conversation, or this one has had it before."""
    has_recipient: bool
    was_heard: bool
    """By anyone."""


def add(log: Store, path: str, blob: str, span: Span, recipients: Iterable[str]) -> int:
    """Start a comment, and return its id. Call `say` in the same transaction."""
    query = "INSERT INTO comments VALUES (NULL, ?, ?, ?, ?, NULL) RETURNING id"
    number: int = log.value(query, path, blob, *span)
    for session in recipients:
        note_heard(log, number, session, 0)
    return number


def say(log: Store, comment: int, author: str, text: str) -> None:
    """Add a remark. A person's reply opens a resolved comment again."""
    query = "INSERT INTO remarks VALUES (NULL, ?, ?, ?, ?) RETURNING id"
    number = log.value(query, comment, author, time.time(), text)
    if author == PERSON:
        log.rows("UPDATE comments SET resolved_at = NULL WHERE id = ?", comment)
    else:
        log.rows("INSERT OR IGNORE INTO hearers VALUES (?, ?, ?)", comment, _hearer(author), number)
    _revise(log)


def resolve(log: Store, comment: int) -> None:
    log.rows("UPDATE comments SET resolved_at = ? WHERE id = ?", time.time(), comment)
    _revise(log)


def select(log: Store, condition: str = "resolved_at IS NULL", *values: object) -> list[Comment]:
    """The comments that meet an SQL condition, oldest first."""
    remarks = defaultdict(list)
    chosen = f"FROM comments WHERE {condition}"
    query = (
        f"SELECT comment, id, author, at, text FROM remarks WHERE comment IN (SELECT id {chosen})"
    )
    for comment, *fields in log.rows(f"{query} ORDER BY id", *values):
        remarks[comment].append(Remark(*fields))
    query = f"SELECT id, path, blob, start, stop, resolved_at IS NOT NULL {chosen} ORDER BY id"
    return [
        Comment(number, path, blob, Span(start, stop), bool(is_resolved), remarks[number])
        for number, path, blob, start, stop, is_resolved in log.rows(query, *values)
        if remarks[number]
    ]


def unheard(log: Store, session: str) -> list[Unheard]:
    found = log.rows(
        "SELECT comments.id, coalesce(own.remark, 0), own.remark IS NOT NULL,"
        " EXISTS (SELECT 1 FROM hearers WHERE comment = comments.id),"
        " EXISTS (SELECT 1 FROM hearers WHERE comment = comments.id AND remark > 0)"
        " FROM comments LEFT JOIN hearers AS own ON own.comment = comments.id AND session = ?1"
        " WHERE resolved_at IS NULL AND EXISTS (SELECT 1 FROM remarks WHERE comment = comments.id"
        " AND remarks.id > coalesce(own.remark, 0) AND author != ?1"
        " AND substr(author, 1, length(?1) + 1) != ?1 || '/') ORDER BY comments.id",
        _hearer(session),
    )
    return list(map(Unheard._make, found))


def note_heard(log: Store, comment: int, session: str, remark: int) -> bool:
    """Note how far a conversation has heard, and say whether that is news. 0 only addresses it."""
    query = (
        "INSERT INTO hearers VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET remark = ?3 WHERE remark < ?3 RETURNING 1"
    )
    return bool(log.value(query, comment, _hearer(session), remark))


def delete(log: Store, condition: str, *values: object) -> None:
    """Delete the comments that meet an SQL condition, with all that belongs to them."""
    log.rows(f"DELETE FROM comments WHERE {condition}", *values)
    for table in ("remarks", "hearers"):
        log.rows(f"DELETE FROM {table} WHERE comment NOT IN (SELECT id FROM comments)")
    _revise(log)


def _hearer(session: str) -> str:
    """What a subagent hears, its conversation has heard."""
    return operations.conversation_of(session)


def _revise(log: Store) -> None:
    operations.set_counter(log, REVISION, operations.counter(log, REVISION) + 1)
