"""The listed changes of a workspace, as they stand now."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.errors import HashlineError
from lsp_server.history.checkpoints import OPEN
from lsp_server.history.current import tracked_files
from lsp_server.history.replay import WOVEN, update_checkpoints
from lsp_server.review import commits
from lsp_server.review.changes import FileChanges, Listed
from lsp_server.store import calls, operations
from lsp_server.store.names import as_json
from lsp_server.store.operations import Act, conversation_of
from lsp_server.store.steps import Effect, Entry
from lsp_server.workspace.workspace import Workspace, is_within

LAST_TURN = -1
_ROUNDS = 3


class Selection(NamedTuple):
    """The changes that meet every condition given."""

    ids: Collection[int] = ()
    session: str | None = None
    """A conversation's name stands for its subagents too."""
    path: str | None = None
    """The real path of a file or a folder."""
    turn: int | None = None
    """Only this turn's part of each change. It may be `LAST_TURN`."""
    lines: Span | None = None
    """Only the changes on these lines of the file `path`."""
    deltas: frozenset[int] | None = None
    """Only these parts of each change: those that an editor has shown."""

    @property
    def takes_unsure(self) -> bool:
        """Whether it names changes by their place, rather than by who may have made them."""
        return bool(self.ids or self.path) or (self.session is None and self.turn is None)

    def of(self, files: Sequence[FileChanges]) -> list[Listed]:
        """The chosen changes, by path and line."""
        files = list(filter(self._covers, files))
        if self.turn != LAST_TURN:
            return in_order(each for file in files for each in self._in(file))
        turns = {d.turn for file in files for d in file.open if self._is_by(d.session)}
        parts = (self._replace(turn=turn).of(files) for turn in sorted(turns, reverse=True))
        return next(filter(None, parts), [])

    def void_in(self, file: FileChanges) -> set[int]:
        """The chosen deltas that cancel each other. They are not listed, but may be staged."""
        if not self._covers(file) or file.tracked.problem:
            return set()
        own = [d for d in file.open if self._is_by(d.session) and self.turn in (None, d.turn)]
        void = {d.id for d in own if d.sure}.difference(*(each.ids for each in file.of(own)))
        return void if file.tracked.layers.with_those_above(void) == void else set()

    def _covers(self, file: FileChanges) -> bool:
        return not self.path or is_within(file.tracked.file.path, self.path)

    def _in(self, file: FileChanges) -> Iterator[Listed]:
        listed = file.listed
        if self.turn is not None or self.deltas is not None:
            shown = (each for each in file.open if self.deltas is None or each.id in self.deltas)
            listed = file.of(each for each in shown if self.turn in (None, each.turn))
        elif self.ids and not {*self.ids}.isdisjoint(d.id for c in listed for d in c.deltas[1:]):
            whole = {n for each in listed if each.id in self.ids for n in each.ids}
            parts = [each for each in file.by_turn() if each.id not in whole]
            listed = [*(each for each in listed if each.id in whole), *parts]
        for each in listed:
            is_there = not self.lines or _is_on(each.span, self.lines)
            if is_there and (not self.ids or each.id in self.ids) and self._is_by(each.session):
                yield each

    def _is_by(self, session: str) -> bool:
        return self.session in (None, session, conversation_of(session))


def _is_on(span: Span, lines: Span) -> bool:
    return span.start < lines.stop and lines.start < span.stop + (not span.size)


def in_order(listed: Iterable[Listed]) -> list[Listed]:
    return sorted(listed, key=lambda each: (each.file.name, each.span, each.id))


def examine(home: Workspace, names: Collection[str] | None = None) -> list[FileChanges]:
    """The changes of these files, or of all, and of those that their lines have moved to.

    What git or a person is found to have done with them is logged on the way.
    """
    for attempt in range(_ROUNDS):
        update_checkpoints(home.log)
        woven = operations.counter(home.log, WOVEN)
        named = "" if names is None else " AND path IN (SELECT value FROM json_each(?))"
        values = [] if names is None else [as_json(names)]
        files = list(map(FileChanges, tracked_files(home, OPEN + named, *values)))
        readable = [each for each in files if not each.tracked.problem]
        found = commits.observe(home, readable) or _observe(home, readable)
        if not found or attempt == _ROUNDS - 1 or not _log(home, found, woven):
            break
        if names is not None:
            names = {*names, *(e.effect.renamed_to or e.path for e, _ in found if e.effect)}
    return files


def _observe(home: Workspace, files: Sequence[FileChanges]) -> list[commits.Observation]:
    """What a person has moved, and what they have undone, before they write something else there.

    Inserted lines that are gone are not noted as undone, since they may only be on the clipboard.
    """
    lost = [f for f in files if _has_vanished(f) or any(d.last_seen for d in f.tracked.deltas())]
    if not lost or calls.running(home.log):  # A running command may be what moved them.
        return []
    from lsp_server.review.following import observe  # Most lists need no resolver.

    undone = (f.tracked for f in lost if f.tracked.text)
    return observe(home, lost) or [
        commits.observation(each, Effect(None, None))
        for each in undone
        if any(each.layers.removed.get(number) for number in each.newly_off if number > 0)
    ]


def _has_vanished(file: FileChanges) -> bool:
    stored = file.tracked.checkpoint
    return bool(stored and stored.present and not file.tracked.file.exists)


def _log(home: Workspace, found: Sequence[commits.Observation], woven: int) -> bool:
    """Log what a reader found, unless a write is under way or has come in between."""
    from lsp_server.session.session import EDITOR_SESSION, Session
    from lsp_server.write.record import Record

    record = Record(Session(home, EDITOR_SESSION), Act.NOTICE)
    entries: list[Entry] = []
    for entry, text in found:
        record.add(home, entry, [text])
        entries.append(entry)
    with if_free(home.path_of(entry.path) for entry in entries) as is_free:
        if is_free and not operations.select(home.log, "WHERE id > ? LIMIT 1", woven):
            record.append()
    return is_free


@contextmanager
def if_free(paths: Iterable[str]) -> Iterator[bool]:
    """Hold the files' locks if nobody else does. A reader never waits for a writer."""
    from lsp_server.write.locks import holding, lock_name

    with ExitStack() as stack:
        try:
            stack.enter_context(holding(map(lock_name, paths), wait=0))
            is_free = True
        except HashlineError:
            is_free = False
        yield is_free
