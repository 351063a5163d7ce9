"""Recognizing a block that left its place among the lines that another text gained."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from lsp_server.align.layout import MASK, Layout, keys_of, says_enough, tells, weight
from lsp_server.align.mapping import Mapping, align
from lsp_server.align.placement import Placement, State
from lsp_server.align.similarity import CLOSE, STANDING
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines

_STANDING_WEIGHT = 12
_REACH = 200
_MAX_SKIPPED = 3
_CACHED_STRETCHES = 20


class Arrivals:
    """A text, with only the lines that none of its `earlier` versions had."""

    def __init__(self, lines: Lines, earlier: Sequence[Lines], *, same_file: bool = False) -> None:
        self.keys = keys_of(lines)
        self.gained = list(lines)
        counts = Counter(self.keys)
        for before in earlier:
            had = {
                n
                for _, at, size in align(before, lines).certain_runs()
                for n in range(at, at + size)
            }
            # A line that was only reformatted, or moved within its file, did not arrive either.
            more = counts if same_file else counts - Counter(keys_of(before))
            for n, key in enumerate(self.keys):
                if key and (n in had or key not in more):
                    self.gained[n] = MASK

    def is_gained(self, line: int) -> bool:
        return self.gained[line] != MASK


class Departed:
    """A stretch of old lines of which little or nothing is left in place.

    `remains` says, from 0 to 1, how much of an old line still stands in its own file.
    """

    def __init__(self, old: Layout, stretch: Span, remains: Callable[[int], float]) -> None:
        self._old, self.stretch, self._remains = old, stretch, remains
        self._alignments: dict[Arrivals, Mapping] = {}

    def telling_keys(self, span: Span, count: int) -> list[str]:
        """The keys of the departed lines nearest to `span` that are worth searching for."""
        at = bisect_left(self._telling_lines, span.start)
        near = self._telling_lines[max(at - count, 0) : at + count]
        near.sort(key=lambda line: abs(line - span.start))
        return list(dict.fromkeys(self._old.keys[line] for line in near))[:count]

    @cached_property
    def is_recognizable(self) -> bool:
        return self._says_enough([n for n in self._telling_lines if self._remains(n) < CLOSE])

    def find(self, span: Span, arrivals: Arrivals) -> Placement | None:
        """Where `span` is among the gained lines, if enough of its neighbours came with it."""
        if arrivals not in self._alignments:
            self._alignments[arrivals] = align(self.stretch.of(self._old.lines), arrivals.gained)
        found = self._alignments[arrivals].place(span.moved_to(span.start - self.stretch.start))
        if not found.span.size or not self._came_with_block(span, found.span.start, arrivals):
            return None
        return found._replace(state=State.MOVED) if found.intact else found

    @cached_property
    def _telling_lines(self) -> list[int]:
        return [n for n in range(*self.stretch) if tells(self._old.keys[n])]

    def _says_enough(self, lines: Sequence[int]) -> bool:
        return says_enough(self._old.keys[line] for line in lines)

    def _came_with_block(self, span: Span, place: int, arrivals: Arrivals) -> bool:
        old = self._old
        above = _equal_lines(old.keys, arrivals.keys, span.start - 1, place - 1, -1)
        below = _equal_lines(old.keys, arrivals.keys, span.start, place, 1)
        lines = sorted(i for i, j in [*above, *below] if arrivals.is_gained(j))
        weights = {line: weight(old.keys[line]) for line in lines}
        left = sum(said * self._remains(line) for line, said in weights.items())
        if left >= STANDING * sum(weights.values()):
            return False  # The original still stands, so this is a copy.
        core = sorted(set(lines).intersection(self._telling_lines))
        if not self._says_enough(core):
            return False
        # The lines at the edges may match by chance, as a `}` above both places does.
        extent = Span(min(lines[0], span.start), max(lines[-1] + 1, span.stop))
        block = _natural_block(old, extent, Span(core[0], core[-1] + 1))
        return block.start < span.stop and span.start < block.stop


def _natural_block(layout: Layout, extent: Span, core: Span) -> Span:
    """`core`, widened within `extent` to where one would cut the text."""
    starts = reversed(layout.worded(Span(extent.start, core.start + 1)))
    stops = (n + 1 for n in layout.worded(Span(core.stop - 1, extent.stop)))
    return Span(min(starts, key=layout.awkwardness), min(stops, key=layout.awkwardness))


def _equal_lines(old: Lines, new: Lines, i: int, j: int, step: int) -> Iterator[tuple[int, int]]:
    """The pairs of equal keys from `i` and `j` onward, past a few changed lines at a time."""

    def following(keys: Lines, start: int) -> list[int]:
        stop = min(start + _REACH, len(keys)) if step > 0 else max(start - _REACH, -1)
        return [n for n in range(start, stop, step) if keys[n]]

    olds, news = following(old, i), following(new, j)
    skips = sorted(
        ((x, y) for x in range(_MAX_SKIPPED + 1) for y in range(2 * _MAX_SKIPPED + 1)), key=sum
    )
    a = b = 0
    while True:
        for x, y in skips:
            if a + x < len(olds) and b + y < len(news):
                key = old[olds[a + x]]
                if key == new[news[b + y]] and (x == y == 0 or tells(key)):
                    break
        else:
            return
        yield olds[a + x], news[b + y]
        a, b = a + x + 1, b + y + 1


class Losses:
    """The stretches of an old text that its new text has lost."""

    def __init__(self, old: Lines, remains: Callable[[int], float]) -> None:
        self._old, self._remains = Layout(old), remains
        self._found: deque[Departed] = deque(maxlen=_CACHED_STRETCHES)

    def around(self, span: Span) -> Departed | None:
        """The lost stretch that holds `span`, if it could be recognized in another place."""
        for known in self._found:
            if known.stretch.start <= span.start and span.stop <= known.stretch.stop:
                return known if known.is_recognizable else None
        if all(map(self._stands, range(*span))):
            return None
        limits = span.widened(5 * _REACH, len(self._old.keys))
        above = filter(self._stands, reversed(range(limits.start, span.start)))
        below = filter(self._stands, range(span.stop, limits.stop))
        stretch = Span(next(above, limits.start - 1) + 1, next(below, limits.stop))
        self._found.append(Departed(self._old, stretch, self._remains))
        return self.around(span)

    def _stands(self, line: int) -> bool:
        """Whether a line is still there, and not by chance: it says much, or has company."""
        old = self._old
        if not old.keys[line] or self._remains(line) < CLOSE:
            return False
        if weight(old.keys[line]) >= _STANDING_WEIGHT:
            return True
        company = (old.next_worded(line, step) for step in (-1, 1))
        return bool(weight(old.keys[line])) and all(
            n is not None and weight(old.keys[n]) and self._remains(n) >= CLOSE for n in company
        )
