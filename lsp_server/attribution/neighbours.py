"""Finding a recorded change by the lines around it, where its own lines cannot be followed.

That is so for a deletion, for a change that was undone, and for one that was overwritten and
then restored. In each case the nearest lines that survive above and below it enclose a region,
and the region's old text is compared with its current one.
"""

from bisect import bisect_left
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Indel

from lsp_server.align.mapping import Mapping, align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, approximate_span, index_at, map_span
from lsp_server.anchors.text import Lines, split_lines
from lsp_server.edits.hunks import Hunk
from lsp_server.store.review import Record

# A diff may pair a change's lines with twins nearby, so a wider region is tried too.
_MARGINS = (0, 3)
_MAX_REWRITTEN_NEIGHBOURS = 3
_COMPARED_CHARS = 4_000
_ALIKE = 0.6


class Fit(Enum):
    EXACT = auto()
    NEAR = auto()
    """A deletion, of which only one neighbour is as it was."""
    EARLIER = auto()
    """One of the session's earlier texts stands there."""
    REVERTED = auto()
    ALTERED = auto()

    @property
    def stands(self) -> bool:
        return self in (Fit.EXACT, Fit.NEAR, Fit.EARLIER)


class Match(NamedTuple):
    fit: Fit
    span: Span
    is_enclosed: bool = False
    """For altered lines: whether the line above them and the line below are as they were."""


def lines_of(ended: str) -> Lines:
    return split_lines(ended)[:-1]


def likeness(one: Lines, other: Lines) -> float:
    """From 0 to 1, without regard to white space."""
    a, b = ("".join("".join(lines)[:_COMPARED_CHARS].split()) for lines in (one, other))
    return Indel.normalized_similarity(a, b)


def alike(one: Lines, other: Lines) -> bool:
    return likeness(one, other) >= _ALIKE


class Matcher:
    """For the changes recorded in one version, `old`. `runs` are its lines that are in `new`."""

    def __init__(self, old: Lines, new: Lines, runs: list[Run]) -> None:
        self._old, self._new, self._runs = old, new, runs

    def match(self, record: Record, *, restored: bool = False) -> Match:
        """`restored` says that a write may have overwritten the lines and another put them back."""
        span = record.span
        if span.size and (now := map_span(self._runs, span)):
            return Match(Fit.EXACT, now)
        regions = [self._region(span.widened(margin, len(self._old))) for margin in _MARGINS]
        texts = [(Fit.EXACT, record.after), (Fit.REVERTED, record.before)]
        for fit, text in [*texts, *((Fit.EARLIER, text) for text in record.earlier)]:
            for region in filter(None, regions):
                if place := self._holding(region, span, lines_of(text)):
                    return Match(fit, place)
        if not regions[0]:
            return Match(Fit.ALTERED, approximate_span(self._runs, span, len(self._new)))
        region = self._trimmed(regions[0], span)
        if restored and span.size:
            found = self._alignment.place(span)
            if found.intact and region.new.start <= found.span.start < region.new.stop:
                return Match(Fit.EXACT, found.span)
        return self._beside_other_changes(record, region)

    def _region(self, span: Span) -> Hunk | None:
        """From the surviving line above `span` to the one below. None if those moved apart."""
        runs = self._runs
        old_start = new_start = 0
        if (index := index_at(runs, span.start - 1)) >= 0:
            old, new, size = runs[index]
            old_start = min(old + size, span.start)
            new_start = old_start - old + new
        index = index_at(runs, span.stop)
        if index < 0 or runs[index][0] + runs[index][2] <= span.stop:
            index += 1
        old, new, _ = runs[index] if index < len(runs) else (len(self._old), len(self._new), 0)
        old_stop = max(old, span.stop)
        region = Hunk(Span(old_start, old_stop), Span(new_start, old_stop - old + new))
        first, last = (bisect_left(self._by_new_line, (line,)) for line in region.new)
        moved_in = any(not old_start <= old < old_stop for _, old in self._by_new_line[first:last])
        return None if region.new.size < 0 or moved_in else region

    def _holding(self, region: Hunk, span: Span, lines: Lines) -> Span | None:
        """Where `lines` are, if the region is as it was but has them in place of `span`."""
        if region.new.size != region.old.size - span.size + len(lines):
            return None
        above, below = self._margins(region, span)
        start = region.new.start + len(above)
        same = list(region.new.of(self._new)) == [*above, *lines, *below]
        return Span(start, start + len(lines)) if same else None

    def _margins(self, region: Hunk, span: Span) -> tuple[Lines, Lines]:
        return self._old[region.old.start : span.start], self._old[span.stop : region.old.stop]

    def _trimmed(self, region: Hunk, span: Span) -> Hunk:
        """Without the lines at its ends that are the same, though a twin left them in doubt."""
        (top, bottom), (new_top, new_bottom) = region
        while top < span.start and new_top < new_bottom and self._old[top] == self._new[new_top]:
            top, new_top = top + 1, new_top + 1
        while (
            bottom > span.stop
            and new_bottom > new_top
            and self._old[bottom - 1] == self._new[new_bottom - 1]
        ):
            bottom, new_bottom = bottom - 1, new_bottom - 1
        return Hunk(Span(top, bottom), Span(new_top, new_bottom))

    def _beside_other_changes(self, record: Record, region: Hunk) -> Match:
        """For a region in which someone has also changed the lines next to the change."""
        above, below = self._margins(region, record.span)
        now, before = list(region.new.of(self._new)), list(lines_of(record.before))
        start, stop = region.new
        if not {line for line in lines_of(record.after) if line.strip()} & {*now} - {*before}:
            if not before and not now:
                return Match(Fit.REVERTED, region.new)
            if before and not above and now[: len(before)] == before:
                return Match(Fit.REVERTED, Span(start, start + len(before)))
            if before and not below and now[-len(before) :] == before:
                return Match(Fit.REVERTED, Span(stop - len(before), stop))
        if record.span.size:
            return Match(Fit.ALTERED, region.new, is_enclosed=not above and not below)
        if (above and below) or not _is_unrelated(now, [*above, *below], before):
            return Match(Fit.ALTERED, Span(start, start) if above or below else region.new)
        gap = stop if above or (not below and record.span.start == 0) else start
        return Match(Fit.NEAR, Span(gap, gap))

    @cached_property
    def _by_new_line(self) -> list[tuple[int, int]]:
        return sorted((new, old) for old, new, _ in self._runs)

    @cached_property
    def _alignment(self) -> Mapping:
        return align(self._old, self._new)


def _is_unrelated(now: Lines, neighbours: Lines, deleted: Lines) -> bool:
    """Whether the lines beside a deletion are new or rewritten ones, not the deleted ones back."""
    if not now or len(neighbours) > _MAX_REWRITTEN_NEIGHBOURS:
        return False  # What the deleted lines belonged to may be gone.
    new = {line.strip() for line in now} - {line.strip() for line in neighbours} - {""}
    if not new.isdisjoint(line.strip() for line in deleted):
        return False
    return bool(neighbours) or not alike(now, deleted)
