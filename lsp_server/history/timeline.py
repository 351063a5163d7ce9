"""The remembered versions of one file, and the transitions from each to the current one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.runs import swapped
from lsp_server.anchors.text import Text
from lsp_server.store import blobs, steps, texts
from lsp_server.store.steps import Step
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import History, Workspace

# Texts and their comparisons are cached up to about this many lines, but always a few of them.
_CACHED_LINES = 100_000
_MIN_CACHED = 16


class Transition(NamedTuple):
    """From one version to the next: a write by Hashline, or else changes by anyone."""

    before: str
    after: str
    write: Step | None = None

    @property
    def author(self) -> str | None:
        """The session that made it, if that is known."""
        return self.write.session if self.write else None


def undo_key(digest: str) -> str:
    """The edit key of a write that undoes the write that made version `digest`."""
    return f"undo:{digest}"


def text_of(history: History, digest: str) -> Text | None:
    """A version of a file that was shown or written. None once it has expired."""
    return texts.load(history.store, digest) or blobs.with_lines(history.log, digest)


class Timeline:
    """The way from each version of one file to its current text."""

    def __init__(self, workspace: Workspace, file: File) -> None:
        self.workspace = workspace
        self.file = file
        self.current_text = file.text
        self.history = workspace.history(file)
        self._key, self._current = (self.history.log, self.history.name), file.text.digest
        self._texts: dict[str, Text | None] = {}
        self._since: dict[str, list[Transition]] = {self._current: []}
        # The newest steps, their versions, and the transitions that they make up.
        self._steps: Sequence[Step] = ()
        self._loaded: set[str] = set()
        self._transitions: list[Transition] = []
        self._indexes: dict[str, int] = {}

    def text_at(self, digest: str) -> Text | None:
        if digest == self.current_text.digest:
            return self.current_text
        if digest not in self._texts:
            if len(self._texts) >= self._cache_size:
                self._texts.clear()
            self._texts[digest] = text_of(self.history, digest)
        return self._texts[digest]

    def was_applied(self, edit_key: str) -> bool:
        return edit_key in self._applied

    def transitions(self, digest: str) -> list[Transition]:
        """The transitions from a version to the current one. Older steps are not loaded."""
        if digest not in self._since:
            self._record_return()
            if digest not in self._loaded and (row := steps.last_row(*self._key, digest)):
                self._load(steps.recent_timeline(*self._key, row, 4 * len(self._steps)))
            if digest in self._indexes:
                self._since[digest] = self._transitions[self._indexes[digest] :]
            else:
                writes = _writes_in_effect(self._steps, self._current, digest)
                self._since[digest] = self._with_outside_changes(digest, writes)
        return self._since[digest]

    def _record_return(self) -> None:
        """If an undo or a checkout brought an earlier version back, note it before it is edited."""
        if not self._steps and steps.last_row(*self._key, self._current):
            steps.record_sighting(*self._key, self._current)

    def _load(self, recent: Sequence[Step]) -> None:
        self._steps, self._loaded = recent, {step.digest for step in recent}
        writes = _writes_in_effect(recent, self._current)
        self._transitions = (
            self._with_outside_changes(writes[0].before or "", writes) if writes else []
        )
        self._indexes = {each.before: index for index, each in enumerate(self._transitions)}

    def _with_outside_changes(self, start: str, writes: Sequence[Step]) -> list[Transition]:
        transitions = []
        for write in [*writes, Step(self._current, self._current)]:
            before = write.before or start
            if before != start:
                transitions.append(Transition(start, before))
            transitions.append(Transition(before, write.digest, write))
            start = write.digest
        return transitions[:-1]

    @cached_property
    def _cache_size(self) -> int:
        return max(_CACHED_LINES // (len(self.current_text.lines) + 200), _MIN_CACHED)

    @cached_property
    def _applied(self) -> set[str]:
        self._record_return()
        keys: set[str] = set()
        writes = _writes_in_effect(steps.timeline(*self._key), self._current)
        first_from = {write.before: index for index, write in reversed([*enumerate(writes)])}
        index = len(writes)
        while index:
            write = writes[index := index - 1]
            if undo_key(write.digest) not in keys:
                keys.update(write.edits)
            # After writes from A to B, B to C and C back to A, none of the three is in effect.
            index = min(index, first_from.get(write.digest, index))
        return keys


def _writes_in_effect(known: Sequence[Step], current: str, since: str | None = None) -> list[Step]:
    """The writes that led to version `current`, oldest first; only those after version `since`.

    When an earlier version comes back, by an undo or a branch switch, the writes in between no
    longer count. If `since` is one of the versions that were undone, its write is given in reverse.
    If `since` is not on the timeline, no write is known to come after it.
    """
    known = [*known, Step(current)]
    floor = 0
    if since is not None:
        sightings = (n for n, step in enumerate(known) if since in (step.digest, step.before))
        floor = next(sightings, len(known))
    writes = {(step.before, step.digest): step for step in known if step.before}
    return list(_walk_back(known[floor:], since, writes))[::-1]


def _walk_back(
    known: Sequence[Step], since: str | None, writes: Mapping[tuple[str, str], Step]
) -> Iterator[Step]:
    last_seen: dict[str, int] = {}
    seen_before = []
    for index, step in enumerate(known):
        seen_before.append(last_seen.get(step.digest))
        last_seen[step.digest] = index
    index = len(known) - 1
    while index >= 0 and known[index].digest != since:
        step, earlier = known[index], seen_before[index]
        if step.before is None and earlier is None and index:
            previous = known[index - 1].digest
            if undone := writes.get((step.digest, previous)):
                kept, reindented = swapped(undone.kept), swapped(undone.reindented)
                step = Step(step.digest, previous, kept, reindented=reindented)
        if step.before is not None:
            yield step
            if step.before == since:
                return
        index = earlier if step.before is None and earlier is not None else index - 1
