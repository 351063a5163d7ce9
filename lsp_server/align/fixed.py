"""The lines that are recognized by their text alone, between which all others are aligned."""

from bisect import bisect_left
from collections.abc import Iterator

from lsp_server.align.diffs import both_ways, unique_in_both
from lsp_server.align.layout import DISTINCTIVE, Layout
from lsp_server.align.similarity import STANDING, held, said
from lsp_server.anchors.anchor import Span

# How many lines count as a few.
FEW = 3
MAX_BLOCK = 400


class UniqueLines:
    """The lines whose key each text has exactly once."""

    def __init__(self, old: Layout, new: Layout) -> None:
        self._old, self._new = old, new
        self.pairs = {i: j for i, j in unique_in_both(old.keys, new.keys).items() if old.keys[i]}
        down, up = both_ways(old.keys, new.keys)
        self.diffed = {i: j for i, j in down.items() if up.get(i) == j}
        """All the lines that a diff pairs, whether it runs top-down or bottom-up."""
        self.in_order = {i: j for i, j in self.pairs.items() if i in self.diffed}
        self._marks = [(-1, -1), *self.in_order.items(), (len(old.keys), len(new.keys))]

    def place_of(self, span: Span) -> Span:
        """The new lines between the nearest lines around `span` that kept their order."""
        above, below = (bisect_left(self._marks, (line, -1)) for line in span)
        return Span(self._marks[above - 1][1] + 1, self._marks[below][1])

    def fixed(self) -> dict[int, int]:
        """Those that kept their order, or clearly moved. From old line to new line, sorted."""
        found, weak = dict(self.in_order), []
        for piece in self._strays():
            if self._has_moved(piece):
                found |= {i: self.pairs[i] for i in piece}
            else:
                weak += piece
        taken = set(found.values())
        for i, j in (pair for line in weak for pair in self._nudged(line)):
            if i not in found and j not in taken:
                found[i] = j
                taken.add(j)
        return dict(sorted(found.items()))

    def _strays(self) -> Iterator[list[int]]:
        """The lines that are out of order, in pieces that stayed together."""
        if len(self.pairs) == len(self.in_order):
            return
        ranks = {j: rank for rank, j in enumerate(sorted(self.pairs.values()))}
        piece: list[int] = []
        for i, j in self.pairs.items():
            if piece and (i in self.in_order or ranks[j] != ranks[self.pairs[piece[-1]]] + 1):
                yield piece
                piece = []
            piece += [i] * (i not in self.in_order)
        yield from filter(None, [piece])

    def _has_moved(self, piece: list[int]) -> bool:
        """Whether lines say enough to be known elsewhere, and left nothing like them behind."""
        old, new = self._old, self._new
        is_whole_block = any(
            old.block(i).size > 1
            and old.block(i).of(old.keys) == new.block(self.pairs[i]).of(new.keys)
            for i in piece
        )
        if said(old, piece) < DISTINCTIVE and not is_whole_block:
            return False
        place = self.place_of(Span(piece[0], piece[-1] + 1))
        novel = [j for j in range(*place)[:MAX_BLOCK] if new.keys[j] not in old.counts]
        return said(old, held(old, piece, new, novel)) < STANDING * said(old, piece)

    def _nudged(self, i: int) -> Iterator[tuple[int, int]]:
        """The pair of a line that only changed places with its neighbour, and the neighbour's."""
        old, new, j = self._old.keys, self._new.keys, self.pairs[i]
        for step in (-1, 1):
            a, b = min(i, i + step), min(j, j - step)
            around, new_around = (
                [*k[n - 1 : n], *k[n + 2 : n + 3]] for k, n in ((old, a), (new, b))
            )
            if min(a, b) >= 0 and old[a : a + 2] == new[b : b + 2][::-1] and around == new_around:
                yield i, j
                if old[i + step] not in around:  # Or else its twin may have moved.
                    yield i + step, j - step
