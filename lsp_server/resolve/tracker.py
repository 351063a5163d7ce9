"""Following lines from a remembered version of a file to where they are now, in any file."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from lsp_server.align.crossing import Crossing, across_write
from lsp_server.align.mapping import occurrences
from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.history.timeline import Transition
from lsp_server.resolve.elsewhere import OtherFileSearch
from lsp_server.resolve.in_file import InFileTracker
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.store import steps
from lsp_server.store.steps import Departure
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

__all__ = ["Tracker", "Transition"]

_MAX_CANDIDATES = 5
_MAX_FILES_CROSSED = 30


class Tracker(InFileTracker):
    """Finds the old lines of one file as things are now. Make a new one when a file changes."""

    def __init__(
        self, workspace: Workspace, file: File, surroundings: Surroundings | None = None
    ) -> None:
        self.surroundings = surroundings or Surroundings(workspace)
        super().__init__(workspace, file, self.surroundings.kept)
        self.is_missing = not file.exists and file.text.is_empty and not os.path.exists(file.path)
        self._searches: dict[str, OtherFileSearch] = {}
        self._followed: dict[tuple[str, Span], Placement] = {}
        self._others: dict[str, Tracker] = {}
        self._files_crossed = 0

    @classmethod
    def of_missing(
        cls, workspace: Workspace, real: str, surroundings: Surroundings | None = None
    ) -> Self:
        """A tracker for a file that no longer exists. Its current text counts as empty."""
        tracker = cls(workspace, workspace.absent(real))
        tracker.surroundings = surroundings or tracker.surroundings
        return tracker

    def renamed_to(self) -> str | None:
        """The name that a missing file has now, if that is certain.

        Raises `git.GitError` if git cannot tell, and `too-large` if too much has changed.
        """
        return self._renamed.name if self._renamed else None

    def file_of(self, placement: Placement) -> File:
        """The file that the lines of a placement are in."""
        if not placement.path:
            return self.file
        known = self.surroundings.file(self.workspace.path_of(placement.path))
        return known or self.workspace.open(placement.path)

    def follow(self, digest: str, span: Span) -> Placement:
        """What became of lines `span` of the version `digest`, in this file or another."""
        if self._kept and digest == self._current:  # After the next keystroke it is an old version.
            self._kept.keep(self.file.path, self.current_text)
        placement, then = self._follow(digest, span), self.text_at(digest)
        if not placement.vouched:
            return self._with_candidates(placement, then, span)
        if not then:
            return Placement(State.UNKNOWN, self.clamped(span))
        if span.of(then.lines) == placement.span.of(self.file_of(placement).text.lines):
            stayed = placement.span == span and not placement.path
            return placement._replace(state=State.FRESH if stayed else State.MOVED)
        if placement.state is State.REFORMATTED:
            return placement
        return Placement.lost(self.clamped(placement.span))

    def agree(self, digests: Sequence[str], span: Span) -> Placement:
        """The placement that all these versions lead to. It is ambiguous if they differ."""
        placements = [self.follow(digest, span) for digest in reversed(digests)]
        if not placements:
            return Placement(State.UNKNOWN, self.clamped(span))
        vouched = [each for each in placements if each.vouched]
        outcomes = {(each.vouched, each.intact, each.path, each.span) for each in placements}
        if not vouched or len(outcomes) == 1:
            return placements[0]
        path = min((each.path for each in vouched), key=bool)
        places = sorted({each.span for each in vouched if each.path == path})
        return Placement(State.AMBIGUOUS, places[0], tuple(places[:_MAX_CANDIDATES]), path)

    def _follow(self, digest: str, span: Span) -> Placement:
        # Many versions of one anchor lead through the same transitions, so each result is kept.
        visited = []
        result = Placement.found(span, span)
        transitions = self.transitions(digest)
        for index, transition in enumerate(transitions):
            key = (transition.before, result.span)
            if known := self._followed.get(key):
                result = known
                break
            here = self.cross(transition, result.span)
            away = None if here.vouched else self._away(digest, transition, result.span, here)
            if away or not (here.vouched or here.state is State.CHANGED):
                result = away or here
                if not away or away.reason:
                    result = self._last_known_place(result, transitions[index + 1 :])
                self._followed[key] = result
                break
            visited.append((key, here.state))
            result = Placement.found(here.span, here.span)
        for key, state in reversed(visited):
            result = self._followed[key] = result.after(state)
        return result

    def _away(
        self, origin: str, transition: Transition, span: Span, here: Placement
    ) -> Placement | None:
        """Where lines are now that left the file in a transition. None if they did not leave.

        `origin` is the version that they were seen in, and `here` what this file has of them.
        """
        for departure in transition.write.departures if transition.write else ():
            if placement := self._after_departure(transition.before, departure, span):
                return placement
        old, new = self.text_at(transition.before), self.text_at(transition.after)
        if not old or not new:
            return None
        in_renamed = elsewhere = None
        try:
            if renamed := self._renamed if transition.after == self._current else None:
                new = renamed.text
                in_renamed = self._crossing_of(old, new).place(span)._replace(path=renamed.name)
            if not (in_renamed and in_renamed.vouched):
                elsewhere = self._elsewhere(origin, old, new, span, renamed)
        except HashlineError as error:
            if here.state is not State.GONE:
                return None
            reason = f"It may have moved to another file. {error.message}".removesuffix(".")
            return Placement(State.UNKNOWN, here.span, reason=reason)
        if elsewhere and elsewhere.reason:
            return elsewhere._replace(span=here.span)
        return elsewhere or in_renamed

    def _elsewhere(
        self, origin: str, old: Text, new: Text, span: Span, besides: File | None
    ) -> Placement | None:
        """The place in another file of lines that `new` has lost, if they can be recognized."""
        if not (stretch := self.lost_stretch(old, new, span)):
            return None
        losses = self._crossing_of(old, new).losses
        return self._search(old, origin).place(losses, stretch, span, besides)

    def _after_departure(self, before: str, departure: Departure, span: Span) -> Placement | None:
        arrived = across_write(departure, span)
        if self._files_crossed > _MAX_FILES_CROSSED or not (arrived or departure.is_rename):
            return None
        other = self._other(departure.path)
        if not arrived:  # The write that renamed the file also changed these lines.
            old, new = self.text_at(before), other.text_at(departure.digest)
            if not old or not new:
                return None
            arrived = Crossing(old.lines, new.lines, departure).place(span)
        if arrived.span.size:
            found = other._follow(departure.digest, arrived.span).after(arrived.state)
        else:
            found = other._last_known_place(arrived, other.transitions(departure.digest))
        if found.reason or (other.is_missing and not found.path):
            return None
        path = found.path or other.file.name
        return found._replace(path=None if path == self.file.name else path)

    def _search(self, old: Text, origin: str) -> OtherFileSearch:
        if old.digest not in self._searches:
            seen_at = steps.first_seen(*self._key, origin)
            self._searches[old.digest] = OtherFileSearch(self.surroundings, self.file, old, seen_at)
        return self._searches[old.digest]

    def _other(self, name: str) -> "Tracker":
        """The tracker of another file, by its name in the workspace that keeps this history."""
        if name not in self._others:
            real = os.path.normpath(os.path.join(self.history.workspace.root, name))
            if file := self.surroundings.file(real):
                other = Tracker(self.workspace, file, self.surroundings)
            else:
                other = Tracker.of_missing(self.workspace, real, self.surroundings)
            other._files_crossed = self._files_crossed + 1
            self._others[name] = other
        return self._others[name]

    def _with_candidates(self, lost: Placement, then: Text | None, span: Span) -> Placement:
        if lost.candidates or lost.path or not then or not any(map(str.strip, span.of(then.lines))):
            return lost
        if then.lines[span.start] not in self._current_lines:  # Spares a search for each anchor.
            return lost
        same = occurrences(
            span.of(then.lines), self.current_text.lines, lost.span.start, _MAX_CANDIDATES
        )
        return lost._replace(candidates=tuple(same))

    @cached_property
    def _renamed(self) -> File | None:
        if not self.is_missing or self._files_crossed > _MAX_FILES_CROSSED:
            return None
        seen = None
        if last := steps.latest(*self._key):
            if renames := [each.path for each in last.departures if each.is_rename]:
                other = self._other(renames[0])
                return other._renamed if other.is_missing else other.file
            was_removed = last.before and last.digest == self._current
            seen = self.text_at(last.before if last.before and was_removed else last.digest)
        if seen and (file := self._search(seen, seen.digest).renamed()):
            return file
        committed = self.surroundings.last_committed(self.file)
        return self._search(committed, committed.digest).renamed() if committed else None

    @cached_property
    def _current_lines(self) -> set[str]:
        return set(self.current_text.lines)
