"""Recording who wrote which lines, so that a person can review them.

The records are worked out before the write and saved with its other records. Until the write is
confirmed they carry the earlier ones along, which hold again if it fails or is killed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.attribution.commits import Commits
from lsp_server.attribution.merging import Author, Merge, rebased, remembered
from lsp_server.attribution.reverting import reverted
from lsp_server.attribution.states import FileChanges, Located
from lsp_server.edits.hunks import ended_lines, splices_between, whole
from lsp_server.edits.splices import Spliced
from lsp_server.session.session import DEFAULT_SESSION, EDITOR_SESSION, Session
from lsp_server.store import review, texts, undo
from lsp_server.store.database import Store
from lsp_server.store.review import Kind, Ledger, Record
from lsp_server.write.changes import Change
from lsp_server.write.staging import missing_folders, mode_of

_TOP = Span(0, 0)


class Update(NamedTuple):
    """A file's ledger as it is to be after a write."""

    store: Store
    ledger: Ledger
    text: Text | None = None
    """A text that the ledger refers to, and that the write itself does not store."""
    is_arrival: bool = False
    """Whether the records come with a renamed file, and join those that the name has."""


def updates_for(
    session: Session,
    changes: Sequence[Change],
    at: float,
    undoes: int | None = None,
    *,
    by_person: bool = False,
) -> list[Update]:
    """Call under the files' locks. `undoes` is the entry of the undo log that is taken back."""
    undone = undo.origin(session.store, undoes) if undoes else None
    commits: dict[str, Commits] = {}
    updates: list[Update] = []
    for change in changes:
        home, name = session.workspace.history(change.file)
        file = change.file._replace(name=name)
        git = commits.setdefault(home.root, Commits(home))
        current = FileChanges(home, file, review.load(home.store, name), git)
        author = Author(None, at) if by_person else _author(session, current, undone, at)
        if author.session:
            session.workspace.note_write_in(home)
        if author.session or current.records:
            updates += _updates(current, change, author._replace(head=git.head))
    return combined(updates)


def begin(updates: Sequence[Update], at: float) -> None:
    for update in updates:
        with update.store.transaction():
            if update.text:
                texts.save(update.store, update.text)
            review.begin(update.store, update.ledger, at)


def confirm(updates: Sequence[Update], at: float) -> None:
    for store in {update.store for update in updates}:
        review.confirm(store, at)


def ledgers_after(current: FileChanges, records: Sequence[Record], to: str | None) -> list[Update]:
    """The updates that give a file these records. They go with it if it is renamed `to` a path."""
    if not to:
        return [_update(current, records)]
    # Those up to a removal are of an earlier file that had this name.
    removed = max((r.at for r in records if r.kind is Kind.REMOVE and not r.hidden_at), default=0)
    home = current.home.home_of(to)
    target = review.load(home.store, home.name_of(to))
    moving = [record for record in records if record.at > removed]
    arrival = Ledger(target.name, moving, current.file.encoding, unwritten=(None, target.records))
    return [
        _update(current, [record for record in records if record.at <= removed]),
        Update(home.store, arrival, is_arrival=True),
    ]


def combined(updates: Sequence[Update]) -> list[Update]:
    """One update for each file."""
    found = {(each.store, each.ledger.name): each for each in updates if not each.is_arrival}
    for arrival in (each for each in updates if each.is_arrival):
        key, ledger = (arrival.store, arrival.ledger.name), arrival.ledger
        stored = ledger.unwritten[1] if ledger.unwritten else ()
        base = found.get(key) or arrival._replace(ledger=ledger._replace(records=stored))
        records = [*base.ledger.records, *ledger.records]
        found[key] = base._replace(ledger=base.ledger._replace(records=records))
    return list(found.values())


def _update(current: FileChanges, records: Sequence[Record]) -> Update:
    file = current.file
    unwritten = (file.text.digest if file.exists else None, current.records)
    return Update(current.home.store, Ledger(file.name, records, file.encoding, 0, unwritten))


def _author(
    session: Session, current: FileChanges, undone: tuple[str, float] | None, at: float
) -> Author:
    name, written_at = undone or (session.name, at)
    undoes_rejection = any(
        record.withdrawn and record.hidden_at == written_at and record.session != name
        for record in current.records
    )
    if name == EDITOR_SESSION or undoes_rejection:
        return Author(None, at)
    # The default session is the person at the terminal when it undoes.
    lists_new = not undone or session.name not in (DEFAULT_SESSION, EDITOR_SESSION)
    return Author(name, at, lists_new=lists_new, is_absent=name != session.name)


def _updates(current: FileChanges, change: Change, author: Author) -> Iterator[Update]:
    located, file = current.located, current.file
    if change.deletes:
        records, removed = _after_removal(located, change, author)
        yield _update(current, records)._replace(text=removed)
        return
    if not file.exists:
        records = _after_creation(located, change.after, author)
    else:
        records = _after_edit(located, file.text, change.spliced, author)
    if to := change.renamed_to and change.renamed_to.path:
        records = _after_rename(current, records, to, change.after, author)
    if folders := list(map(current.home.name_of, missing_folders([change.result.path]))):
        records = [
            r._replace(new_folders=[*folders, *r.new_folders])
            if r.kind is not Kind.EDIT and r.session == author.session and not r.hidden_at
            else r
            for r in records
        ]
    yield from ledgers_after(current, records, to)


def _own(located: Sequence[Located], author: Author, kind: Kind) -> Located | None:
    return next((one for one in located if author.owns(one, kind)), None)


def _others(located: Sequence[Located], *merged: Located) -> list[Located]:
    ids = {one.record.id for one in merged}
    return [one for one in located if one.record.id not in ids]


def _after_edit(
    located: Sequence[Located], before: Text, spliced: Spliced, author: Author
) -> list[Record]:
    if spliced.text.raw == before.raw:
        return [one.record for one in located]
    if not (created := _own(located, author, Kind.CREATE)):
        return Merge(before, spliced, author).records(located)
    earlier = remembered(["".join(ended_lines(before, whole(before))), *created.record.earlier])
    record = rebased(created.record, spliced.text, whole(spliced.text))
    after = "".join(ended_lines(spliced.text, record.span))
    record = record._replace(at=author.at, after=after, earlier=earlier, replaced_by=None)
    return [record, *(one.record for one in _others(located, created))]


def _after_creation(located: Sequence[Located], text: Text, author: Author) -> list[Record]:
    if removal := _own(located, author, Kind.REMOVE):
        old = Text(removal.record.before)
        edits = Merge(old, splices_between(old, text), author._replace(lists_new=True)).records([])
        if edits:
            edits[0] = edits[0]._replace(id=removal.record.id)
        others = [one.record for one in _others(located, removal)]
        return [*(edits or [author.cancelled(removal, _TOP)]), *others]
    records = [author.overwrote(one.record) for one in located]
    if author.session and author.lists_new:
        after = "".join(ended_lines(text, whole(text)))
        records.append(author.record(Kind.CREATE, text.digest, whole(text), "", after))
    return records


def _after_removal(
    located: Sequence[Located], change: Change, author: Author
) -> tuple[list[Record], Text | None]:
    if created := _own(located, author, Kind.CREATE):
        return [
            author.cancelled(created, _TOP),
            *(o.record for o in _others(located, created)),
        ], None
    if not author.session or not author.lists_new:
        return [one.record for one in located], None
    own = [one for one in located if author.owns(one, Kind.EDIT)]
    original = reverted(change.file.text, [(one.record, one.span) for one in own]).text
    removal = author.record(Kind.REMOVE, original.digest, _TOP, original.raw, "")
    records = [author.overwrote(one.record) for one in _others(located, *own)]
    mode = change.mode or mode_of(change.file.path)
    removal = removal._replace(id=own[0].record.id if own else 0, mode=mode)
    return [*records, removal], original


def _after_rename(
    current: FileChanges, records: list[Record], to: str, text: Text, author: Author
) -> list[Record]:
    old, new = current.file.name, current.home.name_of(to)
    if _own(current.located, author, Kind.CREATE):
        return records
    if earlier := _own(current.located, author, Kind.RENAME):
        renamed = earlier.record._replace(after=new, at=author.at)
        merged = author.cancelled(earlier, _TOP) if earlier.record.before == new else renamed
        return [merged if record.id == merged.id else record for record in records]
    records = [r if r.kind is Kind.EDIT else author.overwrote(r) for r in records]
    if author.session and author.lists_new:
        records.append(author.record(Kind.RENAME, text.digest, _TOP, old, new))
    return records
