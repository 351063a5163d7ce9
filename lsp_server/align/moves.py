"""Finding the blocks that were moved past other lines, which a diff sees as deleted and added."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsp_server.align.layout import Layout, weight
from lsp_server.align.similarity import Link, link_lines
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, as_pairs

# Letters and digits. Less than this may well be deleted here and typed there by chance.
_UNIQUE_WEIGHT = 20
_REPEATED_WEIGHT = 40
_TELLING_LINE = 6
# If this much of a block still stands in its old place, the block was copied.
COPY_SHARE = 0.4
_MAX_DESTINATIONS = 4
# Each line may be compared about this often. Past that, no more moves are looked for.
_COMPARISONS_PER_LINE = 20


class Move(NamedTuple):
    extent: Span
    """All the old lines that have equal keys `shift` lines further on."""
    block: Span
    """Those that belong together. The others may match by chance, as a `}` above both places."""
    shift: int
    has_unique_line: bool

    @property
    def destination(self) -> Span:
        return self.block.moved_to(self.block.start + self.shift)


class Moves:
    """`in_order` is a diff of the keys, and `unique` pairs the keys that each text has once."""

    def __init__(
        self, old: Layout, new: Layout, in_order: Sequence[Run], unique: Mapping[int, int]
    ) -> None:
        self.by_line: dict[int, Move] = {}
        """By old line."""
        self.doubts: dict[int, set[int]] = defaultdict(set)
        """The old lines that may have gone to several places, with those places."""
        self._old, self._new, self._unique = old, new, unique
        self._kept = dict(as_pairs(in_order))
        if not (candidates := list(self._candidates())):
            return
        self._fixed = [(i, j) for i, j in self._kept.items() if i in unique]
        self._arrived = {j for m in candidates if m.has_unique_line for j in range(*m.destination)}
        self._in_place: dict[int, dict[int, Link]] = {}
        sources: dict[int, int] = {}
        for move in sorted(candidates, key=lambda m: (not m.has_unique_line, -m.block.size)):
            self._accept(move, sources)

    def _candidates(self) -> Iterator[Move]:
        old, new = self._old.keys, self._new.keys
        self._gained: dict[str, list[int]] = defaultdict(list)
        for j in sorted(set(range(len(new))).difference(self._kept.values())):
            self._gained[new[j]].append(j)
        budget = _COMPARISONS_PER_LINE * len(old)
        reached: dict[int, int] = {}
        for i in sorted(set(range(len(old))).difference(self._kept)):
            places = self._gained.get(old[i], ())
            if not 0 < len(places) <= _MAX_DESTINATIONS or not weight(old[i]):
                continue
            for shift in (j - i for j in places if reached.get(j - i, 0) <= i):
                start, stop = i, i + 1
                while min(start, start + shift) and old[start - 1] == new[start - 1 + shift]:
                    start -= 1
                while stop < min(len(old), len(new) - shift) and old[stop] == new[stop + shift]:
                    stop += 1
                reached[shift] = stop
                if (budget := budget - (stop - start)) < 0:
                    return
                if move := self._move(Span(start, stop), shift):
                    yield move

    def _move(self, extent: Span, shift: int) -> Move | None:
        """None where the lines say too little to be recognized in another place."""
        old = self._old
        unique = [i for i in range(*extent) if i in self._unique]
        if any(i in self._kept for i in unique):
            return None
        core = unique or [i for i in old.worded(extent) if i not in self._kept]
        block = natural_block(old, extent, Span(core[0], core[-1] + 1))
        said = [weight(old.keys[i]) for i in core]
        if unique:
            is_named = any(
                old.block(i).size > 1 and old.block(i).stop <= block.stop for i in unique
            )
            is_enough = is_named or sum(said) >= _UNIQUE_WEIGHT
        else:
            is_enough = sum(said) >= _REPEATED_WEIGHT and sum(map(bool, said)) >= 3
        return Move(extent, block, shift, bool(unique)) if is_enough else None

    def _accept(self, move: Move, sources: dict[int, int]) -> None:
        """`sources` has the old line of each new line that a move accounts for."""
        keys, destination = self._old.keys, range(*move.destination)
        weights = {i: weight(keys[i]) for i in self._old.worded(move.block)}
        half = sum(weights.values()) / 2
        remains = {i: link for i in weights if (link := self._left_in_place(i, destination))}
        if (
            sum(weights[i] * link.similarity for i, link in remains.items())
            >= COPY_SHARE * 2 * half
        ):
            return  # The original still stands, so this is a copy.
        others = {
            i: {
                j
                for j in self._gained.get(keys[i], ())[: 2 * _MAX_DESTINATIONS]
                if j not in destination and j not in self._arrived
            }
            for i in weights
        }
        has_rival = sum(weights[i] for i in weights if others[i]) > half
        for i, j in zip(range(*move.block), destination, strict=True):
            rivals = set(others.get(i, ())) if has_rival else set()
            if i in remains and remains[i].similarity == 1 and weights[i] >= _TELLING_LINE:
                rivals.add(remains[i].new.start)
            for line in {i, sources.get(j, i)} & self.by_line.keys():
                if move.has_unique_line or not self.by_line[line].has_unique_line:
                    self.doubts[line].add(line + self.by_line.pop(line).shift)
                    rivals.add(j)
            if rivals or i in self.doubts:
                self.doubts[i] |= {j, *rivals}
            elif i not in self.by_line and j not in sources:
                self.by_line[i], sources[j] = move, i

    def _left_in_place(self, line: int, destination: range) -> Link | None:
        """What resembles an old line between the unique lines that were around it."""
        fixed, old, new = self._fixed, self._old, self._new
        gap = bisect_left(fixed, (line, 0))
        if gap not in self._in_place:
            i, j = fixed[gap - 1] if gap else (-1, -1)
            stop, new_stop = fixed[gap] if gap < len(fixed) else (len(old.keys), len(new.keys))
            news = [n for n in new.worded(Span(j + 1, new_stop)) if n not in self._arrived]
            links = link_lines(old, new, old.worded(Span(i + 1, stop)), news)
            self._in_place[gap] = {n: link for link in links for n in range(*link.old)}
        link = self._in_place[gap].get(line)
        if not link and line in self._kept and self._kept[line] not in self._arrived:
            # The gap may have been too large to compare.
            kept = self._kept[line]
            link = (
                None if self._in_place[gap] else Link(Span(line, line + 1), Span(kept, kept + 1), 1)
            )
        return link if link and link.new.start not in destination else None


def natural_block(layout: Layout, extent: Span, core: Span) -> Span:
    """`core`, widened within `extent` to where one would cut the text."""
    starts = reversed(layout.worded(Span(extent.start, core.start + 1)))
    stops = (n + 1 for n in layout.worded(Span(core.stop - 1, extent.stop)))
    return Span(min(starts, key=layout.awkwardness), min(stops, key=layout.awkwardness))
