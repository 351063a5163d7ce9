"""Following lines from one text to another, and refusing where the texts leave doubt."""

from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from lsp_server.align.comparison import Comparison
from lsp_server.align.diffs import increasing
from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, joined, shifted
from lsp_server.anchors.text import Lines

# Longer texts are cut at landmarks, and only the parts that are asked about are compared.
_WHOLE_TEXT_LINES = 5_000
_LANDMARK_SPACING = 400
_LANDMARK_TRIES = 12
_LANDMARK_CONTEXT = 4


class _Part(NamedTuple):
    """Corresponding parts of two texts, and where each starts."""

    comparison: Comparison
    old_start: int
    new_start: int

    def place(self, span: Span) -> Placement:
        local = self.comparison.place(span.moved_to(span.start - self.old_start))
        now, *others = (
            s.moved_to(s.start + self.new_start) for s in (local.span, *local.candidates)
        )
        return (
            Placement.found(span, now) if local.intact else Placement(local.state, now, (*others,))
        )

    def certain_runs(self, span: Span) -> list[Run]:
        runs = self.comparison.certain_runs(span.moved_to(span.start - self.old_start))
        return shifted(runs, self.old_start, self.new_start)

    def reformatted(self, span: Span) -> list[tuple[Span, Span]]:
        groups = self.comparison.reformatted(span.moved_to(span.start - self.old_start))
        return [
            (old.moved_to(old.start + self.old_start), new.moved_to(new.start + self.new_start))
            for old, new in groups
        ]


class Mapping:
    """What became of each line of one text in another.

    Lines count as followed only where every reasonable diff pairs them the same way.
    """

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = old, new
        self._parts: dict[tuple[int, int], _Part] = {}

    def place(self, span: Span) -> Placement:
        """What became of `span`. Every line must be unchanged and still adjacent."""
        return self._part_around(span).place(span)

    def remains(self, line: int) -> float:
        """How much of an old line still stands, from 0 to 1."""
        part = self._part_around(Span(line, line + 1))
        return part.comparison.remains(line - part.old_start)

    @property
    def is_in_parts(self) -> bool:
        """If so, `place` does not see a block that moved from one part to another."""
        return len(self._landmarks) > 2

    def certain_runs(self) -> list[Run]:
        """The lines that `place` finds intact."""
        spans = (Span(start, stop) for (start, _), (stop, _) in pairwise(self._landmarks))
        return joined(run for span in spans for run in self._part_around(span).certain_runs(span))

    def reformatted(self) -> list[tuple[Span, Span]]:
        """The least groups of old lines, in order, and the new lines with the same code."""
        spans = (Span(start, stop) for (start, _), (stop, _) in pairwise(self._landmarks))
        return [group for span in spans for group in self._part_around(span).reformatted(span)]

    def _part_around(self, span: Span) -> _Part:
        """The part that reaches one landmark beyond those that enclose `span`."""
        marks = self._landmarks
        first = max(bisect_right(marks, span.start, key=lambda mark: mark[0]) - 2, 0)
        last = min(bisect_left(marks, span.stop, key=lambda mark: mark[0]) + 1, len(marks) - 1)
        if (first, last) not in self._parts:
            (start, new_start), (stop, new_stop) = marks[first], marks[last]
            old, new = self._old[start:stop], self._new[new_start:new_stop]
            self._parts[first, last] = _Part(Comparison(old, new), start, new_start)
        return self._parts[first, last]

    @cached_property
    def _landmarks(self) -> list[tuple[int, int]]:
        """Both ends, and lines that are unique in each text and have the same neighbours."""
        old, new = self._old, self._new
        if max(len(old), len(new)) <= _WHOLE_TEXT_LINES:
            return [(0, 0), (len(old), len(new))]
        starts = range(_LANDMARK_SPACING, len(old) - _LANDMARK_TRIES, _LANDMARK_SPACING)
        tried = {line for start in starts for line in old[start : start + _LANDMARK_TRIES]}
        in_old = Counter(filter(tried.__contains__, old))
        in_new: dict[str, int] = {}
        for index in [index for index, line in enumerate(new) if line in tried]:
            in_new[new[index]] = -1 if new[index] in in_new else index

        def is_landmark(index: int) -> bool:
            twin, reach = in_new.get(old[index], -1), _LANDMARK_CONTEXT
            return (
                twin >= reach
                and in_old[old[index]] == 1
                and old[index - reach : index + reach] == new[twin - reach : twin + reach]
            )

        found = (next(filter(is_landmark, range(n, n + _LANDMARK_TRIES)), 0) for n in starts)
        pairs = [(index, in_new[old[index]]) for index in found if index]
        return [(0, 0), *increasing(pairs), (len(old), len(new))]


def align(old: Lines, new: Lines) -> Mapping:
    """The mapping from `old` to `new`. Its parts are worked out as they are asked for."""
    return Mapping(old, new)


def occurrences(wanted: Lines, lines: Lines, near: int, limit: int) -> list[Span]:
    """The places nearest to line `near` where `lines` has `wanted`, in the order of the text."""
    starts = [index for index, line in enumerate(lines) if line == wanted[0]]
    starts.sort(key=lambda index: abs(index - near))
    tried = (Span(start, start + len(wanted)) for start in starts[: 20 * limit])
    return sorted([span for span in tried if span.of(lines) == wanted][:limit])
