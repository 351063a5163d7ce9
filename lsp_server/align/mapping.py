"""Following lines from one text to another, and refusing where the texts leave doubt."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from lsp_server.align.comparison import Comparison
from lsp_server.align.diffs import common_length, increasing
from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, joined
from lsp_server.anchors.text import Lines

# Longer texts are cut at landmarks, and only the parts that are asked about are compared.
_WHOLE_TEXT_LINES = 5_000
# How many lines are compared above the first difference and below the last.
_CONTEXT_LINES = 200
_LANDMARK_SPACING = 400
_LANDMARK_TRIES = 12
_LANDMARK_CONTEXT = 4


class _Part(NamedTuple):
    """Corresponding parts of two texts, and where each starts. Equal ones are not compared."""

    comparison: Comparison | None
    old_start: int
    new_start: int

    def to_local(self, span: Span) -> Span:
        return span.moved_to(span.start - self.old_start)

    def to_new(self, local: Span) -> Span:
        return local.moved_to(local.start + self.new_start)


class Mapping:
    """What became of each line of one text in another. All its queries give the same answer."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = old, new
        self._parts: dict[tuple[int, int], _Part] = {}

    def place(self, span: Span) -> Placement:
        """What became of `span`. To be intact, every line must be unchanged and still adjacent."""
        part = self._part_around(span)
        if not part.comparison:
            return Placement.found(span, part.to_new(part.to_local(span)))
        local = part.comparison.place(part.to_local(span))
        now, *others = map(part.to_new, (local.span, *local.candidates))
        if local.intact:
            return Placement.found(span, now)
        return Placement(local.state, now, tuple(others))

    def remains(self, line: int) -> float:
        """How much of an old line still stands, from 0 to 1."""
        part = self._part_around(Span(line, line + 1))
        return part.comparison.remains(line - part.old_start) if part.comparison else 1

    def certain_runs(self) -> list[Run]:
        """The lines that `place` finds intact."""
        runs: list[Run] = []
        for (comparison, old, new), span in self._stretches():
            if comparison:
                pairs = comparison.certain
                runs += [(old + i, new + pairs[i], 1) for i in range(*span) if i in pairs]
            else:
                runs.append((old + span.start, new + span.start, span.size))
        return joined(runs)

    def reformatted(self) -> list[tuple[Span, Span]]:
        """The least groups of old lines that `place` finds reformatted, each with its new lines."""
        return [
            (then.moved_to(then.start + part.old_start), part.to_new(now))
            for part, span in self._stretches()
            if part.comparison
            for then, now in part.comparison.reformatted(span)
        ]

    @property
    def is_in_parts(self) -> bool:
        """Whether the texts are so long that `place` misses a block that moved far."""
        return max(span.size for span in self._changed) > _WHOLE_TEXT_LINES

    def _stretches(self) -> Iterator[tuple[_Part, Span]]:
        """The lines from each landmark to the next, in the part that answers for them."""
        for (start, _), (stop, _) in pairwise(self._landmarks):
            if start < stop:
                part = self._part_around(Span(start, stop))
                yield part, part.to_local(Span(start, stop))

    def _part_around(self, span: Span) -> _Part:
        """The part that reaches one landmark beyond those that enclose `span`."""
        marks = self._landmarks
        first = max(bisect_right(marks, span.start, key=lambda mark: mark[0]) - 2, 0)
        last = min(bisect_left(marks, span.stop, key=lambda mark: mark[0]) + 1, len(marks) - 1)
        if (first, last) not in self._parts:
            (start, new_start), (stop, new_stop) = marks[first], marks[last]
            old, new = list(self._old[start:stop]), list(self._new[new_start:new_stop])
            comparison = None if old == new else Comparison(old, new)
            self._parts[first, last] = _Part(comparison, start, new_start)
        return self._parts[first, last]

    @cached_property
    def _changed(self) -> tuple[Span, Span]:
        """The old and the new lines in which the texts differ, with some context.

        The equal start and the equal end overlap where it is open which of some twins is new.
        """
        old, new = self._old, self._new
        head, tail = common_length(old, new), common_length(old[::-1], new[::-1])
        shorter = min(len(old), len(new))
        if head == len(old) == len(new):
            return Span(0, 0), Span(0, 0)
        head, tail = (
            max(min(a, shorter - b) - _CONTEXT_LINES, 0) for a, b in ((head, tail), (tail, head))
        )
        return Span(head, len(old) - tail), Span(head, len(new) - tail)

    @cached_property
    def _landmarks(self) -> list[tuple[int, int]]:
        """Where the texts are cut. The ends of the change count twice, so no part goes past one."""
        (start, stop), (_, new_stop) = self._changed
        ends = [(start, start)] * 2, [(stop, new_stop)] * 2
        inner = self._inner_landmarks(start, stop, new_stop) if self.is_in_parts else []
        return [(0, 0), *ends[0], *inner, *ends[1], (len(self._old), len(self._new))]

    def _inner_landmarks(self, start: int, stop: int, new_stop: int) -> list[tuple[int, int]]:
        """Lines that are unique in each text and have the same neighbours."""
        old, new = self._old, self._new
        starts = range(start + _LANDMARK_SPACING, stop - _LANDMARK_TRIES, _LANDMARK_SPACING)
        tried = {line for n in starts for line in old[n : n + _LANDMARK_TRIES]}
        in_old = Counter(filter(tried.__contains__, old))
        in_new: dict[str, int] = {}
        for index in [index for index, line in enumerate(new) if line in tried]:
            in_new[new[index]] = -1 if new[index] in in_new else index

        def is_landmark(index: int) -> bool:
            twin, reach = in_new.get(old[index], -1), _LANDMARK_CONTEXT
            return (
                start + reach <= twin < new_stop
                and in_old[old[index]] == 1
                and [*old[index - reach : index + reach]] == [*new[twin - reach : twin + reach]]
            )

        found = (next(filter(is_landmark, range(n, n + _LANDMARK_TRIES)), 0) for n in starts)
        pairs = [(index, in_new[old[index]]) for index in found if index]
        return increasing(pairs)


def align(old: Lines, new: Lines) -> Mapping:
    """The mapping from `old` to `new`. Its parts are worked out as they are asked for."""
    return Mapping(old, new)


def occurrences(wanted: Lines, lines: Lines, near: int, limit: int) -> list[Span]:
    """The places nearest to line `near` where `lines` has `wanted`, in the order of the text."""
    starts = [index for index, line in enumerate(lines) if line == wanted[0]]
    starts.sort(key=lambda index: abs(index - near))
    tried = (Span(start, start + len(wanted)) for start in starts[: 20 * limit])
    return sorted([span for span in tried if span.of(lines) == wanted][:limit])
