"""The remembered versions of one file, and the transitions from each to the current one."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.anchor import Range
from lsp_server.anchors.text import Text, version_of
from lsp_server.anchors.version_history import Step, writes_in_effect
from lsp_server.resolve.committed import committed_version
from lsp_server.store import memos, texts, timeline
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

# Texts and their comparisons are cached up to about this many lines, but always a few of them.
_CACHED_LINES = 100_000
_MIN_CACHED = 16


class Transition(NamedTuple):
    """From one version to the next: a write by Hashline, or else changes by anyone."""

    before: str
    after: str
    write: Step | None = None


def undo_key(digest: str) -> str:
    """The edit key of a write that undoes the write that made version `digest`."""
    return f"undo:{digest}"


class Versions:
    def __init__(self, workspace: Workspace, file: File) -> None:
        self.workspace = workspace
        self.file = file
        self.current_text = file.text
        self.history = workspace.history(file)
        self._key, self._current = (self.history.store, self.history.name), file.text.digest
        self._texts: dict[str, Text | None] = {}
        self._versions: dict[str, list[str]] = {}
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
            self._texts[digest] = texts.load(self.history.store, digest)
        return self._texts[digest]

    def digests_of(self, version: str) -> list[str]:
        """The known versions of this file that start with these eight digits; rarely two."""
        if version not in self._versions:
            known = timeline.digests_starting(*self._key, version)
            digests = {self.current_text.digest, *known}
            found = sorted(d for d in digests if version_of(d) == version and self.text_at(d))
            self._versions[version] = found or self.recover(version)
        return self._versions[version]

    def recover(self, version: str) -> list[str]:
        """Bring a version from git's history into the store, and give its digest."""
        store, key = self.history.store, f"version:{version}:{self.history.name}"
        if (digest := memos.recall(store, key)) and self.text_at(digest):
            return [digest]
        file = self.file._replace(name=self.history.name)
        if not (text := committed_version(self.history.workspace, file, version)):
            return []
        texts.save(store, text)
        memos.keep(store, key, text.digest)
        self._texts[text.digest] = text
        return [text.digest]

    def matching(self, digests: Iterable[str], anchors: Range) -> list[str]:
        """Those of the versions in which the anchors name lines."""
        return [d for d in digests if (text := self.text_at(d)) and anchors.matches(text.lines)]

    def was_applied(self, edit_key: str) -> bool:
        return edit_key in self._applied

    def transitions(self, digest: str) -> list[Transition]:
        """From a version to the current one. Older steps are not loaded, so they cost nothing."""
        if digest not in self._since:
            self._record_return()
            if digest not in self._loaded and (row := timeline.last_row(*self._key, digest)):
                self._load(timeline.recent_steps(*self._key, row, 4 * len(self._steps)))
            if digest in self._indexes:
                self._since[digest] = self._transitions[self._indexes[digest] :]
            else:
                writes = writes_in_effect(self._steps, self._current, digest)
                self._since[digest] = self._with_outside_changes(digest, writes)
        return self._since[digest]

    def _record_return(self) -> None:
        """If an undo or a checkout brought an earlier version back, note it before it is edited."""
        if not self._steps and timeline.last_row(*self._key, self._current):
            timeline.record_sighting(*self._key, self._current)

    def _load(self, steps: Sequence[Step]) -> None:
        self._steps, self._loaded = steps, {step.digest for step in steps}
        writes = writes_in_effect(steps, self._current)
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
        writes = writes_in_effect(timeline.steps(*self._key), self._current)
        first_from = {write.before: index for index, write in reversed([*enumerate(writes)])}
        index = len(writes)
        while index:
            write = writes[index := index - 1]
            if undo_key(write.digest) not in keys:
                keys.update(write.edits)
            # A write that brings an earlier version back, as a rejection may, ends those between.
            index = min(index, first_from.get(write.digest, index))
        return keys
