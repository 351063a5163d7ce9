"""Finding the lines of a recorded change: by the resolver, or else by the lines around them."""

import os
import time
from collections.abc import Collection
from functools import cached_property

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run
from lsp_server.anchors.text import Lines, Text
from lsp_server.attribution.neighbours import Fit, Match, Matcher, lines_of
from lsp_server.edits.hunks import ended_lines, has_final_newline, real_lines, whole
from lsp_server.resolve.tracker import Tracker
from lsp_server.store import review
from lsp_server.store.review import Kind, Record
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_TOP = Span(0, 0)
# Cutting inserted lines looks like undoing them, until they are pasted into another file.
_PASTED_WITHIN_S = 600


class Finder:
    """For the file of `tracker`, which is in the file's own workspace."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._file = tracker, tracker.file
        self.is_missing_lines = False
        """Whether some change's lines are gone, so that they may turn up in any other file."""
        self._runs: dict[str, list[Run]] = {}
        self._matchers: dict[str, Matcher] = {}

    def surviving_runs(self, digest: str) -> list[Run]:
        if digest not in self._runs:
            self._runs[digest] = self._tracker.surviving_runs(digest) if self._file.exists else []
        return self._runs[digest]

    def find(self, record: Record) -> tuple[Match, File | None]:
        """How well the change fits the current text, and the file that it moved to, if any."""
        text = self._file.text
        if record.kind is not Kind.EDIT:
            return match_file(self._tracker.workspace, record, self._file), None
        if not self._file.exists:
            return Match(Fit.ALTERED, _TOP), None
        # An empty file and one blank line have the same digest.
        is_blank = record.digest == text.digest and not text.canonical
        if is_blank and record.before == "".join(ended_lines(text, whole(text))) != record.after:
            return Match(Fit.REVERTED, whole(text)), None
        if record.digest == text.digest and record.span.stop <= whole(text).stop:
            return self._with_same_lines(record, record.span), None
        if not (then := self._tracker.text_at(record.digest)):
            return Match(Fit.ALTERED, self._tracker.clamped(record.span)), None
        # Among equal lines, following could find a twin of a change that was plainly undone.
        if record.withdrawn and (place := _only_undone(record, then.lines, text.lines)):
            return Match(Fit.REVERTED, place), None
        # Following lines that are gone searches other files, which is needless where the
        # change was plainly undone, or rewritten in its place.
        is_gone = not self._current_lines.issuperset(record.span.of(then.lines))
        if is_gone or (record.hidden_at and not record.span.size):
            match = self._by_neighbours(record, then)
            is_rewritten = match.is_enclosed and 0 < match.span.size <= record.span.size
            if is_rewritten or _is_undone(record, match) or (record.withdrawn and is_gone):
                return match, None
        return self._followed(record, then)

    def _followed(self, record: Record, then: Text) -> tuple[Match, File | None]:
        # A deletion is followed by its two neighbours. At either end of a file, one is too few.
        span = record.span if record.span.size else record.span.widened(1, len(then.lines))
        can_follow = bool(record.span.size or span.size == 2) and not self._file.text.is_empty
        placement = self._tracker.follow(record.digest, span)
        gap = min(placement.span.start + record.span.start - span.start, placement.span.stop)
        place = placement.span if record.span.size else Span(gap, gap)
        if can_follow and placement.intact:
            return self._with_same_lines(record, place), None
        match = self._by_neighbours(record, then)
        if match.fit.stands:
            return match, None
        if placement.path and self._has_left(record, match, placement):
            is_whole = placement.state is State.MOVED and (record.span.size or span.size == 2)
            fit = Fit.EXACT if is_whole else Fit.ALTERED
            return Match(fit, place), self._tracker.file_of(placement)
        self.is_missing_lines |= placement.state is State.GONE
        if match.fit is Fit.ALTERED and not placement.path and (placement.vouched or place.size):
            return Match(Fit.ALTERED, place), None
        return match, None

    def _by_neighbours(self, record: Record, then: Text) -> Match:
        if record.digest not in self._matchers:
            runs = self.surviving_runs(record.digest)
            self._matchers[record.digest] = Matcher(then.lines, real_lines(self._file.text), runs)
        match = self._matchers[record.digest].match(record, restored=bool(record.overwritten_by))
        return self._with_same_lines(record, match.span) if match.fit is Fit.EXACT else match

    def _has_left(self, record: Record, match: Match, placement: Placement) -> bool:
        """Whether lines that turn up in another file are this change, and not one like it."""
        home = self._tracker.workspace
        if record.withdrawn or _is_undone(record, match) or not placement.vouched:
            return False
        if home.history_of(placement.path or "").store is not home.store:
            return False
        others = review.load(home.store, placement.path or "").records
        # Lines that are back in the file that the session took them from are the originals.
        lines = record.after.strip().splitlines()
        taken = (other.before for other in others if other.session == record.session)
        if lines and any(all(line in before for line in lines) for before in taken):
            return False
        return not any(
            record.after in other.after and other.session not in record.overwritten_by
            for other in others
            if record.after and not other.hidden_at
        )

    def _with_same_lines(self, record: Record, span: Span) -> Match:
        """A change of line endings, BOM or final newline is undone with its lines still there."""
        text = self._file.text
        # An editor shows neither a BOM nor mixed endings.
        if not span.size or self._file.unsaved or text.lines[span.start] not in record.before:
            return Match(Fit.EXACT, span)
        if not {*lines_of(record.before)}.issuperset(span.of(text.lines)):
            return Match(Fit.EXACT, span)
        now = "".join(ended_lines(text, span))
        is_undone = (
            (now != record.after and now in record.before)
            or record.had_bom == bool(text.bom)
            or record.had_final_newline == has_final_newline(text)
        )
        return Match(Fit.REVERTED if is_undone else Fit.EXACT, span)

    @cached_property
    def _current_lines(self) -> set[str]:
        return set(self._file.text.lines)


def match_file(home: Workspace, record: Record, file: File, freed: Collection[str] = ()) -> Match:
    """For a change that created, removed or renamed a file. `freed` names count as free."""
    if record.kind is Kind.REMOVE:
        is_back = record.digest == file.text.digest
        fit = Fit.EXACT if not file.exists else Fit.REVERTED if is_back else Fit.ALTERED
        return Match(fit, _TOP)
    if not file.exists:
        return Match(Fit.REVERTED, _TOP)
    if record.kind is Kind.RENAME:
        if file.name == record.before:
            return Match(Fit.REVERTED, _TOP)
        is_taken = record.before not in freed and os.path.lexists(home.path_of(record.before))
        return Match(Fit.ALTERED if is_taken or file.name != record.after else Fit.EXACT, _TOP)
    span = whole(file.text)
    if record.digest == file.text.digest:
        return Match(Fit.EXACT, span)
    is_earlier = any(list(real_lines(file.text)) == lines_of(each) for each in record.earlier)
    return Match(Fit.EARLIER if is_earlier else Fit.ALTERED, span)


def _is_undone(record: Record, match: Match) -> bool:
    is_long_gone = 0 < record.hidden_at < time.time() - _PASTED_WITHIN_S
    return match.fit is Fit.REVERTED and (bool(record.before) or is_long_gone)


def _only_undone(record: Record, then: Lines, now: Lines) -> Span | None:
    """Where the old lines are, if taking back an insertion is all that was done to the text."""
    (start, stop), before = record.span, lines_of(record.before)
    if not 0 < len(then) - len(now) == record.span.size - len(before):
        return None
    is_undone = [*then[:start], *before, *then[stop:]] == list(now)
    return Span(start, start + len(before)) if is_undone else None
