"""The listed changes of a workspace, as they stand now."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.attribution.commits import Commits
from lsp_server.attribution.merging import rebased
from lsp_server.attribution.states import FileChanges, Located, Status
from lsp_server.errors import HashlineError
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.store import review, texts
from lsp_server.store.review import Kind, Ledger, Record
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace, is_within
from lsp_server.write.locks import holding, lock_name


class Listed(NamedTuple):
    record: Record
    status: Status
    file: File
    """Where the change is now."""
    span: Span
    ledger: str
    """The name of the file whose ledger has the record."""


class Examined(NamedTuple):
    """What one file's ledger comes to."""

    changes: FileChanges
    listed: list[Listed]
    problem: HashlineError | None = None
    """Why the file could not be read. Its changes then count as touched."""
    is_saved: bool = False
    """Whether the store agrees with what was found."""
    note: str | None = None
    """What the reader of the list should know about this file."""

    @property
    def records(self) -> Sequence[Record]:
        changes = self.changes
        return changes.records if self.problem else [one.record for one in changes.located]


class Selection(NamedTuple):
    """The changes that meet every condition given."""

    ids: Collection[int] = ()
    session: str | None = None
    path: str | None = None
    """The real path of a file or a folder."""

    def of(self, listed: Iterable[Listed]) -> list[Listed]:
        ids = set(self.ids)
        return [
            each
            for each in listed
            if (not ids or each.record.id in ids)
            and self.session in (None, each.record.session)
            and (self.path is None or is_within(each.file.path, self.path))
        ]


def all_listed(workspace: Workspace) -> list[Listed]:
    return in_order(examine(workspace).values())


def in_order(examined: Iterable[Examined]) -> list[Listed]:
    return sorted_by_place(each for one in examined for each in one.listed)


def sorted_by_place(listed: Iterable[Listed]) -> list[Listed]:
    return sorted(listed, key=lambda each: (each.file.name, each.span))


def notes(workspace: Workspace, about_files: Iterable[str | None]) -> list[str]:
    """What a reader of the list should know to be missing from it, or uncertain."""
    evicted = review.recently_evicted(workspace.store)
    return list(filter(None, [*about_files, review.eviction_note(evicted) if evicted else None]))


def examine(
    workspace: Workspace, names: Iterable[str] | None = None, commits: Commits | None = None
) -> dict[str, Examined]:
    """Bring these files' ledgers up to date, or all, and those that their changes moved to."""
    store, commits = workspace.store, commits or Commits(workspace)
    ledgers = review.load_all(store) if names is None else [review.load(store, n) for n in names]
    commits.prefetch(ledgers)
    surroundings = Surroundings(workspace)
    examined = {ledger.name: _examine(ledger, commits, surroundings) for ledger in ledgers}
    moved: set[str] = set()
    for name, one in examined.items():
        try:
            moved.update(_follow_moves(one))
        except HashlineError as error:
            note = f"{name} is gone, and its changes may be in a renamed file. {error.message}"
            examined[name] = one._replace(note=note)
    for name in sorted(moved):
        examined[name] = _examine(review.load(store, name), commits, surroundings)
    return examined


def move_records(source: FileChanges, moving: Sequence[Located], name: str) -> bool:
    """Put records in the ledger of the file that their lines went to. False if either is busy."""
    workspace, store = source.home, source.home.store
    ids = {one.record.id for one in moving}
    try:
        file = _load(workspace, review.load(store, name))
    except HashlineError:
        return False
    with _if_free(source.file.path, file.path) as is_free:
        ledger, target = review.load(store, source.ledger.name), review.load(store, name)
        if not is_free or not ids <= {record.id for record in ledger.records}:
            return False
        arrived = [
            rebased(one.record, file.text, one.span)
            if one.moved_to and one.status is Status.PENDING
            else one.record
            for one in moving
        ]
        staying = [record for record in ledger.records if record.id not in ids]
        with store.transaction():
            texts.save(store, file.text)
            review.save(store, ledger._replace(records=staying))
            review.save(store, Ledger(name, [*target.records, *arrived], file.encoding))
    return True


def save_if_unchanged(changes: FileChanges, records: Sequence[Record]) -> bool:
    """Store what a reader found, unless a write is under way or has come in between."""
    store, ledger = changes.home.store, changes.ledger
    with _if_free(changes.file.path) as is_free:
        if not is_free or review.revision_of(store, ledger.name) != ledger.revision:
            return False
        review.save(store, ledger._replace(records=records))
        changes.ledger = review.load(store, ledger.name)
    return True


def _examine(ledger: Ledger, commits: Commits, surroundings: Surroundings) -> Examined:
    name, workspace = ledger.name, surroundings.workspace
    try:
        changes = FileChanges(workspace, _load(workspace, ledger), ledger, commits, surroundings)
    except HashlineError as error:
        file = File(workspace.path_of(name), name, Text(""))
        shown = (record for record in ledger.records if not record.hidden_at)
        listed = [Listed(record, Status.TOUCHED, file, record.span, name) for record in shown]
        unreadable = FileChanges(workspace, file, ledger._replace(unwritten=None), commits)
        return Examined(unreadable, listed, error, note=error.message if listed else None)
    listed = [
        Listed(one.record, one.status, one.moved_to or changes.file, one.span, name)
        for one in changes.located
        if one.status is not Status.HIDDEN
    ]
    records = [one.record for one in changes.located]
    is_same = {r.id: r for r in records} == {r.id: r for r in changes.records}
    is_saved, failure = is_same or save_if_unchanged(changes, records), changes.committed.error
    note = failure and f"The changes to {name} may have been committed. {failure.message}"
    return Examined(changes, listed, None, is_saved, note or None)


def _load(workspace: Workspace, ledger: Ledger) -> File:
    path = workspace.locate(ledger.name)
    if workspace.name_of(path) != ledger.name:
        raise HashlineError("not-a-file", f"{ledger.name} has become a link to another file.")
    try:
        # An editor that does not answer may hold the change, so the disk is no stand-in.
        if ledger.records and all(record.kind is Kind.RENAME for record in ledger.records):
            return workspace.load_to_rename(path, ledger.encoding)
        return workspace.load(path, to_write=True, encoding=ledger.encoding)
    except HashlineError as error:
        if error.code != "file-not-found":
            raise
    return File(path, ledger.name, Text(""), ledger.encoding)


def _follow_moves(examined: Examined) -> Iterator[str]:
    """The names of the ledgers that were changed by it."""
    changes = examined.changes
    if examined.problem:
        return
    moving: dict[str, list[Located]] = {}
    if changes.file.exists:
        # While the move is itself a listed change, rejecting that must find these records here.
        movers = {one.record.session for one in changes.located if not one.record.hidden_at}
        for one in changes.located:
            if one.moved_to and movers.isdisjoint(one.record.overwritten_by):
                moving.setdefault(one.moved_to.name, []).append(one)
    elif all(one.record.kind is not Kind.REMOVE for one in changes.located):
        waiting = [one for one in changes.located if not one.record.withdrawn]
        if waiting and (name := changes.tracker.renamed_to()):
            # Hidden changes go along only if the other file shows them, or they would pile up.
            shown = {record.id for record in changes.records if not record.hidden_at}
            text = _load(changes.home, Ledger(name, encoding=changes.file.encoding)).text.raw
            moving[name] = [o for o in waiting if o.record.id in shown or o.record.after in text]
    for name, located in moving.items():
        if located and move_records(changes, located, name):
            yield from (changes.ledger.name, name)


@contextmanager
def _if_free(*paths: str) -> Iterator[bool]:
    """Hold the files' locks if nobody else does. A reader never waits for a writer."""
    with ExitStack() as stack:
        try:
            stack.enter_context(holding(map(lock_name, paths), wait=0))
            is_free = True
        except HashlineError:
            is_free = False
        yield is_free
