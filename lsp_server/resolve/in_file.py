"""The remembered versions of one file, and what each change made of their lines in that file."""

from collections.abc import Iterable, Sequence

from lsp_server.align.crossing import Crossing, across_write
from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.runs import Run, approximate_span, composed
from lsp_server.anchors.text import Text, version_of
from lsp_server.history.timeline import Timeline, Transition
from lsp_server.resolve.committed import committed_version
from lsp_server.resolve.kept import KeptVersions
from lsp_server.store import steps, texts
from lsp_server.store.memos import Memo
from lsp_server.store.steps import Step
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_RECOVERED = Memo("version", str)


class InFileTracker(Timeline):
    """Finds old lines in the current text of their own file. It looks at no other file."""

    def __init__(self, workspace: Workspace, file: File, kept: KeptVersions | None) -> None:
        super().__init__(workspace, file)
        self._kept = kept if file.unsaved else None
        self._crossings: dict[tuple[str, str, bool], Crossing] = {}
        self._versions: dict[str, list[str]] = {}

    def text_at(self, digest: str) -> Text | None:
        kept = self._kept if digest != self._current else None
        return (kept and kept.text(self.file.path, digest)) or super().text_at(digest)

    def digests_of(self, version: str) -> list[str]:
        """The known versions of this file that start with these eight digits; rarely two."""
        if version not in self._versions:
            known = steps.digests_starting(*self._key, version)
            digests = {self.current_text.digest, *known}
            found = sorted(d for d in digests if version_of(d) == version and self.text_at(d))
            self._versions[version] = found or self.recover(version)
        return self._versions[version]

    def recover(self, version: str) -> list[str]:
        """Bring a version from git's history into the store, and give its digest."""
        store, key = self.history.store, (version, self.history.name)
        if (digest := _RECOVERED.get(store, *key)) and self.text_at(digest):
            return [digest]
        file = self.file._replace(name=self.history.name)
        if not (text := committed_version(self.history.workspace, file, version)):
            return []
        texts.save(store, text)
        _RECOVERED.put(store, text.digest, *key)
        self._texts[text.digest] = text
        return [text.digest]

    def matching(self, digests: Iterable[str], anchors: Range) -> list[str]:
        """Those of the versions in which the anchors name lines."""
        return [d for d in digests if (text := self.text_at(d)) and anchors.matches(text.lines)]

    def follow_directly(self, digest: str, span: Span) -> Placement:
        """What became of lines of a version, by the two texts alone and not the writes between."""
        return self.cross(Transition(digest, self.current_text.digest), span)

    def first_change(self, digest: str, span: Span) -> Transition | None:
        """The first transition that did not leave these lines of a version intact, if any."""
        for transition in self.transitions(digest):
            if not (placement := self.cross(transition, span)).intact:
                return transition
            span = placement.span
        return None

    def surviving_runs(self, digest: str) -> list[Run]:
        """All the lines of a version that are still intact."""
        then = self.text_at(digest)
        runs: list[Run] = [(0, 0, len(then.lines))] if then else []
        for transition in self.transitions(digest):
            if transition.write:
                runs = composed(runs, transition.write.kept)
            else:
                crossing = self._crossing(transition)
                runs = composed(runs, crossing.alignment.certain_runs() if crossing else [])
        return runs

    def cross(self, transition: Transition, span: Span) -> Placement:
        """What one transition made of `span`."""
        write = transition.write
        if write and (known := across_write(write, span)):
            return known
        if crossing := self._crossing(transition):
            return crossing.place(span)
        if write:
            return Placement.lost(approximate_span(write.kept, span, len(self.current_text.lines)))
        return Placement(State.UNKNOWN, span)

    def lost_stretch(self, old: Text, new: Text, span: Span) -> Span | None:
        """The old lines that went with `span`, if they could be recognized in another place."""
        departed = self._crossing_of(old, new).losses.around(span)
        return departed.stretch if departed else None

    def clamped(self, span: Span) -> Span:
        count = len(self.current_text.lines)
        return Span(min(span.start, count), min(span.stop, count))

    def _last_known_place(self, lost: Placement, transitions: Sequence[Transition]) -> Placement:
        span = lost.span
        for transition in transitions:
            span = self.cross(transition, Span(span.start, max(span.stop, span.start + 1))).span
        span = self.clamped(span if lost.span.size else Span(span.start, span.start))
        return lost._replace(span=span, candidates=() if transitions else lost.candidates)

    def _crossing(self, transition: Transition) -> Crossing | None:
        old, new = self.text_at(transition.before), self.text_at(transition.after)
        return self._crossing_of(old, new, transition.write) if old and new else None

    def _crossing_of(self, old: Text, new: Text, write: Step | None = None) -> Crossing:
        if (key := (old.digest, new.digest, bool(write))) not in self._crossings:
            if len(self._crossings) >= self._cache_size:
                self._crossings.clear()
            kept = self._kept if new is self.current_text and not write else None
            mapping = kept.keep(self.file.path, old).mapping_to(new.lines) if kept else None
            self._crossings[key] = Crossing(old.lines, new.lines, write, mapping)
        return self._crossings[key]
