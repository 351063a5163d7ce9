"""How the deltas of a weave lie on one another."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines
from lsp_server.history.weave import Weave, lines_in


class Layers:
    """An index of a weave. It holds until the weave's segments change."""

    def __init__(self, weave: Weave) -> None:
        self.weave = weave
        self.rank = {number: rank for rank, number in enumerate(weave.deltas)}
        self.added: dict[int, list[int]] = defaultdict(list)
        """The indexes of the segments that each delta added."""
        self.removed: dict[int, list[int]] = defaultdict(list)
        for index, segment in enumerate(weave.segments):
            for number in segment.added_by:
                self.added[number].append(index)
            for number in segment.removed_by:
                self.removed[number].append(index)
        self.moved = {number for delta in weave.deltas.values() for number in delta.carried}
        self.moved.update(each.added_by[0] for each in weave.segments if each.added_by[1:])
        self.moved.update(
            n
            for each in weave.segments
            if each.added_by
            for n in each.removed_by[:1]
            if self.rank[n] < self.rank[each.added_by[-1]]
        )
        """The deltas whose lines another has moved, so that they are in two places."""
        self.reformers = [n for n, delta in weave.deltas.items() if delta.form]

    @cached_property
    def starts(self) -> list[int]:
        """The line at which each segment starts or would start, and then the number of lines."""
        segments, off = self.weave.segments, self.weave.off
        return [0, *accumulate(len(s.lines) if s.shows(off) else 0 for s in segments)]

    def indexes(self, number: int) -> list[int]:
        """A delta's segments. If its lines were moved, only those in their present place."""
        found = self.added.get(number, []) + self.removed.get(number, [])
        if number in self.moved:
            return [index for index in found if self._is_here(number, index)]
        return found

    def extent(self, numbers: Iterable[int]) -> Span | None:
        """The indexes from the first segment of some deltas to the last. None if they have none."""
        found = [index for number in numbers for index in self.indexes(number)]
        return Span(min(found), max(found) + 1) if found else None

    def span(self, numbers: Iterable[int]) -> Span:
        """The lines that stand where some deltas are."""
        start, stop = self.extent(numbers) or (0, 0)
        return Span(self.starts[start], self.starts[stop])

    def lines(self, extent: Span | None, without: Collection[int] = ()) -> Lines:
        """The lines of some segments, as they would be without some deltas."""
        segments = self.weave.segments[slice(*extent or (0, 0))]
        return lines_in(segments, self.weave.off.union(without))

    def endings(self, extent: Span | None, without: Collection[int]) -> list[str]:
        """The endings of the lines that `lines` gives."""
        segments, off = self.weave.segments[slice(*extent or (0, 0))], {*self.weave.off, *without}
        return [each.ending for each in segments if each.shows(off) for _ in each.lines]

    def indents(self, number: int) -> bool:
        """Whether a delta changed how far some line, or the start of a statement, is indented."""
        segments = self.weave.segments
        old, new = (
            [
                line[: len(line) - len(line.lstrip())]
                for index in side.get(number, ())
                for line in segments[index].lines
                if line.strip()
            ]
            for side in (self.removed, self.added)
        )
        return old != new if len(old) == len(new) else old[:1] != new[:1]

    def above(self, number: int) -> Iterator[int]:
        """The later deltas that rewrote a delta's lines, wrote among them, or took their place."""
        weave, rank = self.weave, self.rank[number]
        indexes = self.indexes(number)
        found = [n for index in indexes for n in weave.segments[index].removed_by]
        own = [index for index in indexes if number in weave.segments[index].added_by]
        for segment in weave.segments[own[0] : own[-1]] if own else ():
            if number not in segment.added_by:
                found += segment.added_by
        form = weave.deltas[number].form
        if "exists" in form:
            found += weave.deltas
        for other in self.reformers:
            theirs = weave.deltas[other].form
            if "exists" in theirs or ("name" in theirs and "name" in form):
                found += [other] * bool(indexes or form)
        return (n for n in found if self.rank[n] > rank and number not in weave.deltas[n].carried)

    def with_those_above(self, numbers: Iterable[int]) -> set[int]:
        """Some deltas, and all that are on and would have to go with them."""
        found, waiting = set(numbers), list(numbers)
        while waiting:
            for other in self.above(waiting.pop()):
                if other not in found and other not in self.weave.off:
                    found.add(other)
                    waiting.append(other)
        return found

    def obstacles(self, numbers: Collection[int], going: set[int] | None = None) -> set[int]:
        """Other work that taking some deltas back would take too.

        A formatter's does not count, and neither does work that its author has since reversed.
        `going` is `with_those_above(numbers)`, for a caller that has it.
        """
        by_author: dict[tuple[str, str], set[int]] = defaultdict(set)
        for other in (going or self.with_those_above(numbers)).difference(numbers):
            if not (delta := self.weave.deltas[other]).is_format:
                by_author[delta.session, delta.mark].add(other)
        return {n for some in by_author.values() if not self._cancel_out(some) for n in some}

    def below(self, number: int) -> Iterator[int]:
        """The deltas that added the lines which this one removed."""
        segments = self.weave.segments
        added = (n for index in self.removed.get(number, ()) for n in segments[index].added_by)
        return (n for n in added if self.rank[n] < self.rank[number])

    def rivals(self, number: int) -> Iterator[int]:
        """The deltas that are on and removed lines which this one, if it were on, would remove.

        One that was there before it only lay under it, as an older deletion does.
        """
        weave, since = self.weave, self.weave.deltas[number].decided_at
        for index in self.removed.get(number, ()):
            for other in weave.segments[index].removed_by:
                delta = weave.deltas[other]
                is_newer = self.rank[other] > self.rank[number] or delta.decided_at > since
                if delta.is_on and is_newer and number not in delta.carried:
                    yield other

    def around(self, number: int) -> Iterator[int]:
        """The deltas whose hidden lines stand on both sides of this one's."""
        if not (extent := self.extent([number])) or not 0 < extent.start < extent.stop < len(
            self.weave.segments
        ):
            return
        off = self.weave.off
        above, below = (self.weave.segments[i] for i in (extent.start - 1, extent.stop))
        yield from {*above.added_by} & {*below.added_by} & off
        yield from (n for n in {*above.removed_by} & {*below.removed_by} - off if n < 0)

    def _cancel_out(self, numbers: set[int]) -> bool:
        if len(numbers) < 2 or any(self.weave.deltas[n].form for n in numbers):
            return False
        extent = self.extent(numbers)
        return self.lines(extent, numbers) == self.lines(extent)

    def _is_here(self, number: int, index: int) -> bool:
        weave, segment = self.weave, self.weave.segments[index]
        movers = (n for n in segment.added_by if self.rank[n] > self.rank[number])
        return all(n not in weave.off for n in movers) and not any(
            n not in weave.off and number in weave.deltas[n].carried for n in segment.removed_by
        )
