"""Following lines from a remembered version of a file to today's text."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.runs import Run, approximate_span, composed, map_span
from lsp_server.anchors.text import Text, version_of
from lsp_server.anchors.version_history import Step, writes_in_effect
from lsp_server.store import memos, texts, timeline
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.anchors.alignment import Alignment

_MAX_CANDIDATES = 5
_TEXTS_AT_HAND = 16


class Transition(NamedTuple):
    """One leg of the way to today's text: a write by Hashline, or else anyone's changes."""

    before: str
    after: str
    write: Step | None = None


def undo_key(digest: str) -> str:
    """Among a write's edit keys: it takes back the write that made the version `digest`."""
    return f"undo:{digest}"


class Tracker:
    """Answers for one file as it is today. Make a new one when the file changes."""

    def __init__(self, workspace: Workspace, file: File) -> None:
        self.workspace = workspace
        self.file = file
        self.current_text = file.text
        self._texts: dict[str, Text | None] = {}
        self._alignments: dict[tuple[str, str], Alignment | None] = {}
        self._routes: dict[str, list[Transition]] = {}
        self._versions: dict[str, list[str]] = {}
        self._followed: dict[tuple[str, Span], Placement] = {}

    def text_at(self, digest: str) -> Text | None:
        if digest == self.current_text.digest:
            return self.current_text
        if digest not in self._texts:
            if len(self._texts) >= _TEXTS_AT_HAND:
                self._texts.clear()
            self._texts[digest] = texts.load(self.workspace.store, digest)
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
        from lsp_server.resolve.committed import committed_version

        store, key = self.workspace.store, f"version:{version}:{self.file.name}"
        if (digest := memos.recall(store, key)) and self.text_at(digest):
            return [digest]
        if not (text := committed_version(self.workspace, self.file, version)):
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
        if digest not in self._routes:
            self._routes[digest] = self._route_from(digest)
        return self._routes[digest]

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
        """By the two texts alone, whatever came between them."""
        return self.cross(Transition(digest, self.current_text.digest), span)

    def agree(self, digests: Sequence[str], span: Span) -> Placement:
        """The one result that all these versions lead to; else ambiguous."""
        placements = [self.follow(digest, span) for digest in reversed(digests)]
        if not placements:
            return Placement(State.UNKNOWN, self.clamped(span))
        places = sorted({placement.span for placement in placements if placement.intact})
        if not places or (len(places) == 1 and all(each.intact for each in placements)):
            return placements[0]
        return Placement(State.AMBIGUOUS, places[0], tuple(places[:_MAX_CANDIDATES]))

    def surviving_runs(self, digest: str) -> list[Run]:
        """All the lines of a version that are intact today."""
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
        # Many versions of one anchor share the rest of their way, so each leg is remembered.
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
        if then.lines[span.start] not in self._lines_today:  # Spares a search for each anchor.
            return lost
        from lsp_server.anchors.alignment import occurrences

        same = occurrences(
            span.of(then.lines), self.current_text.lines, lost.span.start, _MAX_CANDIDATES
        )
        return lost._replace(candidates=tuple(same))

    def _alignment(self, transition: Transition) -> "Alignment | None":
        from lsp_server.anchors.alignment import Alignment

        key = (transition.before, transition.after)
        if key not in self._alignments:
            if len(self._alignments) >= _TEXTS_AT_HAND:
                self._alignments.clear()
            old, new = self.text_at(transition.before), self.text_at(transition.after)
            self._alignments[key] = Alignment(old.lines, new.lines) if old and new else None
        return self._alignments[key]

    def _route_from(self, digest: str) -> list[Transition]:
        if digest == self.current_text.digest:
            return []
        if digest in self._places_on_route:
            return self._whole_route[self._places_on_route[digest] :]
        return self._joined_up(
            digest, writes_in_effect(self._steps, self.current_text.digest, digest)
        )

    def _joined_up(self, start: str, writes: Sequence[Step]) -> list[Transition]:
        transitions = []
        for write in [*writes, Step(self.current_text.digest, self.current_text.digest)]:
            before = write.before or start
            if before != start:
                transitions.append(Transition(start, before))
            transitions.append(Transition(before, write.digest, write))
            start = write.digest
        return transitions[:-1]

    @cached_property
    def _lines_today(self) -> set[str]:
        return set(self.current_text.lines)

    @cached_property
    def _whole_route(self) -> list[Transition]:
        writes = writes_in_effect(self._steps, self.current_text.digest)
        return self._joined_up(writes[0].before or "", writes) if writes else []

    @cached_property
    def _places_on_route(self) -> dict[str, int]:
        return {transition.before: index for index, transition in enumerate(self._whole_route)}

    @cached_property
    def _applied(self) -> set[str]:
        writes = [transition.write for transition in self._whole_route if transition.write]
        keys: set[str] = set()
        for write in reversed(writes):
            if undo_key(write.digest) not in keys:
                keys.update(write.edits)
        return keys

    @cached_property
    def _steps(self) -> Sequence[Step]:
        store, name, today = self.workspace.store, self.file.name, self.current_text.digest
        steps = timeline.steps(store, name)
        # An earlier version is back, by an undo or a checkout. Later typing would hide that.
        if steps and steps[-1].digest != today and any(step.digest == today for step in steps):
            timeline.record_sighting(store, name, today)
        return steps
