"""Following lines from a remembered version of a file to its current text."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from lsp_server.anchors.alignment import Alignment, occurrences
from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.runs import Run, approximate_span, composed, map_span
from lsp_server.anchors.text import Text, version_of
from lsp_server.anchors.version_history import Step, writes_in_effect
from lsp_server.resolve.committed import committed_version
from lsp_server.store import memos, texts, timeline
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_MAX_CANDIDATES = 5
_CACHED_TEXTS = 16


class Transition(NamedTuple):
    """From one version to the next: a write by Hashline, or else changes by anyone."""

    before: str
    after: str
    write: Step | None = None


def undo_key(digest: str) -> str:
    """The edit key of a write that undoes the write that made version `digest`."""
    return f"undo:{digest}"


class Tracker:
    """Finds old lines in one file as it is now. Make a new one when the file changes."""

    def __init__(self, workspace: Workspace, file: File) -> None:
        self.workspace = workspace
        self.file = file
        self.current_text = file.text
        self.history = workspace.history(file)
        self.is_missing = False
        self._texts: dict[str, Text | None] = {}
        self._alignments: dict[tuple[str, str], Alignment | None] = {}
        self._transitions: dict[str, list[Transition]] = {}
        self._versions: dict[str, list[str]] = {}
        self._followed: dict[tuple[str, Span], Placement] = {}

    @classmethod
    def of_missing(cls, workspace: Workspace, real: str) -> Self:
        """For a file that no longer exists. Its current text counts as empty."""
        name = workspace.name_of(real)
        tracker = cls(workspace, File(real, name, Text(""), workspace.encoding_of(name)))
        tracker.is_missing = True
        return tracker

    def renamed_to(self) -> str | None:
        """The name that a missing file has now, if that is certain."""
        departures = self._steps[-1].departures if self.is_missing and self._steps else ()
        return next((each.path for each in departures if each.is_rename), None)

    def file_of(self, placement: Placement) -> File:
        """The file that the lines of a placement are in."""
        return self.workspace.open(placement.path) if placement.path else self.file

    def text_at(self, digest: str) -> Text | None:
        if digest == self.current_text.digest:
            return self.current_text
        if digest not in self._texts:
            if len(self._texts) >= _CACHED_TEXTS:
                self._texts.clear()
            self._texts[digest] = texts.load(self.history.store, digest)
        return self._texts[digest]

    def digests_of(self, version: str) -> list[str]:
        """The known versions of this file that start with these eight digits; rarely two."""
        if version not in self._versions:
            known = {self.current_text.digest, *(step.digest for step in self._steps)}
            found = sorted(d for d in known if version_of(d) == version and self.text_at(d))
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
        if digest not in self._transitions:
            self._transitions[digest] = self._transitions_from(digest)
        return self._transitions[digest]

    def follow(self, digest: str, span: Span) -> Placement:
        """What became of lines `span` of the version `digest`."""
        placement = self._follow(digest, span)
        if not placement.intact:
            return self._with_candidates(placement, digest, span)
        then = self.text_at(digest)
        if not then:
            return Placement(State.UNKNOWN, self.clamped(span))
        if span.of(then.lines) != placement.span.of(self.current_text.lines):
            return Placement.lost(self.clamped(placement.span))
        return Placement.found(span, placement.span)

    def follow_directly(self, digest: str, span: Span) -> Placement:
        """Like `follow`, but compares only the two texts, and ignores the writes between them."""
        return self.cross(Transition(digest, self.current_text.digest), span)

    def agree(self, digests: Sequence[str], span: Span) -> Placement:
        """The placement that all these versions lead to. It is ambiguous if they differ."""
        placements = [self.follow(digest, span) for digest in reversed(digests)]
        if not placements:
            return Placement(State.UNKNOWN, self.clamped(span))
        places = sorted({placement.span for placement in placements if placement.intact})
        if not places or (len(places) == 1 and all(each.intact for each in placements)):
            return placements[0]
        return Placement(State.AMBIGUOUS, places[0], tuple(places[:_MAX_CANDIDATES]))

    def surviving_runs(self, digest: str) -> list[Run]:
        """All the lines of a version that are still intact."""
        then = self.text_at(digest)
        runs: list[Run] = [(0, 0, len(then.lines))] if then else []
        for transition in self.transitions(digest):
            if transition.write:
                runs = composed(runs, transition.write.kept)
            else:
                alignment = self._alignment(transition)
                runs = composed(runs, alignment.certain_runs() if alignment else [])
        return runs

    def cross(self, transition: Transition, span: Span) -> Placement:
        if not transition.write:
            alignment = self._alignment(transition)
            return alignment.place(span) if alignment else Placement(State.UNKNOWN, span)
        if now := map_span(transition.write.kept, span):
            return Placement.found(span, now)
        after = self.text_at(transition.after) or self.current_text
        return Placement.lost(approximate_span(transition.write.kept, span, len(after.lines)))

    def clamped(self, span: Span) -> Span:
        count = len(self.current_text.lines)
        return Span(min(span.start, count), min(span.stop, count))

    def _follow(self, digest: str, span: Span) -> Placement:
        # Many versions of one anchor lead through the same transitions, so each result is kept.
        visited = []
        placement = Placement.found(span, span)
        transitions = self.transitions(digest)
        for index, transition in enumerate(transitions):
            if known := self._followed.get((transition.before, placement.span)):
                placement = known
                break
            visited.append((transition.before, placement.span))
            placement = self.cross(transition, placement.span)
            if not placement.intact:
                placement = self._last_known_place(placement, transitions[index + 1 :])
                break
        self._followed.update(dict.fromkeys(visited, placement))
        return placement

    def _last_known_place(self, lost: Placement, transitions: Sequence[Transition]) -> Placement:
        span = lost.span
        for transition in transitions:
            span = self.cross(transition, Span(span.start, max(span.stop, span.start + 1))).span
        span = self.clamped(span if lost.span.size else Span(span.start, span.start))
        return Placement(lost.state, span, () if transitions else lost.candidates)

    def _with_candidates(self, lost: Placement, digest: str, span: Span) -> Placement:
        then = self.text_at(digest)
        if lost.candidates or not then or not any(map(str.strip, span.of(then.lines))):
            return lost
        if then.lines[span.start] not in self._current_lines:  # Spares a search for each anchor.
            return lost
        same = occurrences(
            span.of(then.lines), self.current_text.lines, lost.span.start, _MAX_CANDIDATES
        )
        return lost._replace(candidates=tuple(same))

    def _alignment(self, transition: Transition) -> Alignment | None:
        key = (transition.before, transition.after)
        if key not in self._alignments:
            if len(self._alignments) >= _CACHED_TEXTS:
                self._alignments.clear()
            old, new = self.text_at(transition.before), self.text_at(transition.after)
            self._alignments[key] = Alignment(old.lines, new.lines) if old and new else None
        return self._alignments[key]

    def _transitions_from(self, digest: str) -> list[Transition]:
        if digest == self.current_text.digest:
            return []
        if digest in self._transition_indexes:
            return self._all_transitions[self._transition_indexes[digest] :]
        return self._with_outside_changes(
            digest, writes_in_effect(self._steps, self.current_text.digest, digest)
        )

    def _with_outside_changes(self, start: str, writes: Sequence[Step]) -> list[Transition]:
        transitions = []
        for write in [*writes, Step(self.current_text.digest, self.current_text.digest)]:
            before = write.before or start
            if before != start:
                transitions.append(Transition(start, before))
            transitions.append(Transition(before, write.digest, write))
            start = write.digest
        return transitions[:-1]

    @cached_property
    def _current_lines(self) -> set[str]:
        return set(self.current_text.lines)

    @cached_property
    def _all_transitions(self) -> list[Transition]:
        writes = writes_in_effect(self._steps, self.current_text.digest)
        return self._with_outside_changes(writes[0].before or "", writes) if writes else []

    @cached_property
    def _transition_indexes(self) -> dict[str, int]:
        return {transition.before: index for index, transition in enumerate(self._all_transitions)}

    @cached_property
    def _applied(self) -> set[str]:
        writes = [transition.write for transition in self._all_transitions if transition.write]
        keys: set[str] = set()
        for write in reversed(writes):
            if undo_key(write.digest) not in keys:
                keys.update(write.edits)
        return keys

    @cached_property
    def _steps(self) -> Sequence[Step]:
        store, name, current = self.history.store, self.history.name, self.current_text.digest
        steps = timeline.steps(store, name)
        # An undo or a checkout brought an earlier version back. Record it before it is edited.
        if steps and steps[-1].digest != current and any(step.digest == current for step in steps):
            timeline.record_sighting(store, name, current)
        return steps
