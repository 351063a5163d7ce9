"""The changes that sessions made to each file, kept until a person has reviewed them."""

import json
import time
import zlib
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.store import memos
from lsp_server.store.database import Store

MAX_CHANGES = 20_000
# Each costs a `stat` in every call of the session.
MAX_WATCHED_FILES = 200
# A damaged row refers to no text.
_DIGESTS = "json_each(CASE WHEN json_valid(review.digests) THEN review.digests END)"
PINNED_DIGESTS = f"SELECT value FROM review, {_DIGESTS}"
"""A query for the texts that records refer to."""
_EVICTED_KEY = "review-evicted"
_EVICTION_NOTE_S = 7 * 86_400


class Kind(StrEnum):
    EDIT = "edit"
    CREATE = "create"
    REMOVE = "remove"
    RENAME = "rename"


class Notice(NamedTuple):
    """What the author of a change has yet to be told: that it was rejected, or else undone."""

    span: Span
    rejected: bool = False
    reason: str = ""


class Record(NamedTuple):
    """One change. The order of the fields is the stored format."""

    id: int
    """0 until it is saved."""
    session: str
    at: float
    kind: Kind
    digest: str
    """The last version of the file in which the change is known to have stood unaltered."""
    span: Span
    """Its lines in that version. Empty for a deletion."""
    before: str
    """Lines with their endings. For a removal, the whole file; for a rename, the old name."""
    after: str
    head: str | None = None
    """The last commit that is known not to hold the change."""
    newline: str = ""
    """The line ending of the whole file as it was written; empty where endings were mixed."""
    had_bom: bool | None = None
    """None unless the change added or dropped it. The same goes for the final newline."""
    had_final_newline: bool | None = None
    mode: int | None = None
    """The permissions of a removed file."""
    new_folders: Sequence[str] = ()
    """Those that were made for a created or renamed file."""
    earlier: Sequence[str] = ()
    """What the session wrote here before `after`. An editor's undo brings those texts back."""
    overwritten_by: Sequence[str] = ()
    hidden_at: float = 0
    """When the change left the file, as by a stash. It is listed again if it comes back."""
    replaced_by: str | None = None
    """The lines that took the place of `after`, where an undo or git took that away."""
    withdrawn: bool = False
    """Whether it was taken back on purpose, so that only its exact return lists it again."""
    notice: Notice | None = None


class Ledger(NamedTuple):
    """The records of one file. Of deletions at one place, the upper one comes first."""

    name: str
    records: Sequence[Record] = ()
    encoding: str | None = None
    revision: int = 0
    unwritten: "tuple[str | None, Sequence[Record]] | None" = None
    """During a write: the file's digest before it, and the records that hold for that text."""


class Checked(NamedTuple):
    """While a file has this stamp, or this digest, a session has nothing to be told about it."""

    stamp: str | None
    digest: str | None
    encoding: str | None
    revision: int


def load(store: Store, name: str) -> Ledger:
    found = _select(store, "WHERE path = ?", name)
    return found[0] if found else Ledger(name)


def load_all(store: Store) -> list[Ledger]:
    return _select(store, "ORDER BY path")


def revisions(store: Store) -> dict[str, int]:
    """A number for each file, which changes whenever its ledger does."""
    return dict(store.rows("SELECT path, revision FROM review"))


def revision_of(store: Store, name: str) -> int:
    return int(store.value("SELECT revision FROM review WHERE path = ?", name) or 0)


def save(store: Store, ledger: Ledger) -> None:
    with store.transaction():
        _replace(store, ledger)


def begin(store: Store, ledger: Ledger, at: float) -> None:
    """Save the ledger for a write that is about to happen. `confirm` or `retract` follows."""
    digest, records = ledger.unwritten or (None, ())
    stored = "SELECT packed FROM review WHERE path = ? AND write_at IS NULL"
    _replace(store, ledger, at, digest, store.value(stored, ledger.name) or _packed(records))


def confirm(store: Store, at: float) -> None:
    with store.transaction():
        store.rows("DELETE FROM review WHERE write_at = ? AND digests = '[]'", at)
        store.rows(
            "UPDATE review SET write_at = NULL, unwritten = NULL, revision = ? WHERE write_at = ?",
            *(time.time_ns(), at),
        )


def retract(store: Store, at: float) -> None:
    for ledger in _select(store, "WHERE write_at = ?", at):
        save(store, ledger._replace(records=ledger.unwritten[1] if ledger.unwritten else ()))


def forget(store: Store, name: str) -> None:
    save(store, Ledger(name))


def files_of(store: Store, session: str) -> dict[str, Checked]:
    """The files that a session has changes in, of those whose records changed last."""
    found = store.rows(
        "SELECT path, stamp, digest, encoding, revision FROM review_authors"
        " JOIN review USING (path) WHERE session = ?"
        " ORDER BY stamp IS NULL AND digest IS NULL DESC, revision DESC LIMIT ?",
        *(session, MAX_WATCHED_FILES),
    )
    return {name: Checked(*rest) for name, *rest in found}


def mark_checked(store: Store, session: str, name: str, checked: Checked) -> None:
    store.rows(
        "UPDATE review_authors SET stamp = ?, digest = ? WHERE session = ? AND path ="
        " (SELECT path FROM review WHERE path = ? AND revision = ?)",
        *(checked.stamp, checked.digest, session, name, checked.revision),
    )


def evict(store: Store, max_bytes: int) -> int:
    """Drop whole files' records past the bounds. Returns how many listed changes were lost.

    Files with nothing listed go first, then those written longest ago. The newest always stays.
    """
    found = store.rows(
        "SELECT path, listed, length(packed) + (SELECT total(size) FROM texts WHERE digest IN"
        f" (SELECT value FROM {_DIGESTS})) FROM review ORDER BY listed > 0 DESC, at DESC"
    )
    count = used = lost = 0
    for index, (name, listed, own_size) in enumerate(found):
        count, used = count + listed, used + own_size
        if index and (count > MAX_CHANGES or used > max_bytes):
            forget(store, name)
            lost += listed
    if lost:
        memos.keep(store, _EVICTED_KEY, [time.time(), lost + recently_evicted(store)])
    return lost


def size(store: Store) -> int:
    """The bytes that the records take, with the texts that they refer to."""
    texts = store.value(f"SELECT total(size) FROM texts WHERE digest IN ({PINNED_DIGESTS})")
    return int(texts + store.value("SELECT total(length(packed)) FROM review"))


def copy_since(source: Store, target: Store, since: float) -> None:
    """Copy the ledgers saved since then. New changes get ids that the target has not given out."""
    for ledger in _select(source, "WHERE revision >= ?", int(since * 1e9)):
        known = {record.id for record in load(target, ledger.name).records}
        records = [r if r.id in known else r._replace(id=0) for r in ledger.records]
        save(target, ledger._replace(records=records))


def recently_evicted(store: Store) -> int:
    at, count = memos.recall(store, _EVICTED_KEY) or (0, 0)
    return int(count) if time.time() - at < _EVICTION_NOTE_S else 0


def eviction_note(count: int) -> str:
    return (
        f"The list of changes reached its bound ({MAX_CHANGES:,} changes, or half of "
        f"store.max_size_mb), so the oldest {count:,} were kept without review."
    )


def _replace(
    store: Store,
    ledger: Ledger,
    write_at: float | None = None,
    unwritten_digest: str | None = None,
    unwritten: bytes | None = None,
) -> None:
    store.rows("DELETE FROM review_authors WHERE path = ?", ledger.name)
    if not ledger.records and not unwritten:
        store.rows("DELETE FROM review WHERE path = ?", ledger.name)
        return
    records = _with_ids(store, ledger.records)
    digests = json.dumps(sorted({record.digest for record in records}))
    listed = sum(not record.hidden_at for record in records)
    at = max((record.at for record in records), default=0)
    store.rows(
        "REPLACE INTO review VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(ledger.name, time.time_ns(), at, listed, digests, write_at, ledger.encoding),
        *(_packed(records), unwritten_digest, unwritten),
    )
    versions: dict[str, set[str | None]] = {}
    for record in records:
        if record.notice or not record.hidden_at:
            is_plain = not record.notice and record.kind in (Kind.EDIT, Kind.CREATE)
            versions.setdefault(record.session, set()).add(record.digest if is_plain else None)
        elif not record.withdrawn:
            versions.setdefault(record.session, set())
    for session, found in versions.items():
        row = (session, ledger.name, found.pop() if len(found) == 1 else None)
        store.rows("REPLACE INTO review_authors VALUES (?, ?, NULL, ?)", *row)


def _with_ids(store: Store, records: Sequence[Record]) -> Sequence[Record]:
    if not (needed := sum(not record.id for record in records)):
        return records
    last = store.value("UPDATE review_ids SET last = last + ? RETURNING last", needed)
    ids = iter(range(last - needed + 1, last + 1))
    return [record if record.id else record._replace(id=next(ids)) for record in records]


def _select(store: Store, clause: str, *values: object) -> list[Ledger]:
    ledgers = []
    columns = "path, encoding, revision, packed, unwritten_digest, unwritten"
    for name, encoding, revision, packed, digest, unwritten in store.rows(
        f"SELECT {columns} FROM review {clause}", *values
    ):
        try:
            ledger = Ledger(name, _records(_unpacked(packed)), encoding, revision)
            if unwritten:
                ledger = ledger._replace(unwritten=(digest, _records(_unpacked(unwritten))))
            ledgers.append(ledger)
        except (zlib.error, ValueError, TypeError):
            forget(store, name)
            store.notify(f"The record of changes to {name} was damaged, so they count as kept.")
    return ledgers


def _packed(value: object) -> bytes:
    return zlib.compress(json.dumps(value).encode(), 1)


def _unpacked(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def _records(stored: list[Any]) -> list[Record]:
    records = []
    for number, session, at, kind, digest, span, *rest, notice in stored:
        rest.append(notice and Notice(Span(*notice[0]), *notice[1:]))
        records.append(Record(number, session, at, Kind(kind), digest, Span(*span), *rest))
    return records
