"""Finding what was done to a weave's lines, from the text alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from lsp_server.align.chain import heaviest
from lsp_server.align.layout import weight
from lsp_server.align.mapping import Mapping, align
from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span, merged, without
from lsp_server.anchors.runs import Run, joined, map_span
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.hunks import Hunk, overlap, real_lines
from lsp_server.history.layers import Layers
from lsp_server.history.pieces import (
    are_alike,
    gaps,
    is_indentation,
    piece_for,
    transfers_of,
    with_blocks_joined,
)
from lsp_server.history.returns import switch_returns
from lsp_server.history.weave import Weave
from lsp_server.store.steps import Piece, Transfer

_PASSES = 3


def found_pieces(weave: Weave, text: Text | None, at: float) -> tuple[list[Piece], list[Transfer]]:
    """Switch the deltas that returned, and give the pieces that then still make `text`.

    A line counts as unchanged only if the aligner vouches for it, or if it says nothing.
    """
    new = list(real_lines(text)) if text else []
    switched: set[int] = set()
    for attempt in range(_PASSES + 1):
        if (old := weave.lines) == new:
            return [], []
        mapping = align(old, new)
        if not text or attempt == _PASSES or not switch_returns(weave, new, mapping, at, switched):
            break
    return _Difference(weave, old, new, mapping).pieces()


class _Difference:
    def __init__(self, weave: Weave, old: Lines, new: Lines, mapping: Mapping) -> None:
        self._old, self._new, self._mapping = old, new, mapping
        layers = Layers(weave)
        spans = (layers.span([n]) for n, delta in weave.deltas.items() if delta.is_on)
        self._written = sorted({span for span in spans if span.size}) if new else []
        """The lines of each delta."""

    def pieces(self) -> tuple[list[Piece], list[Transfer]]:
        old, new = self._old, self._new
        runs = self._runs()
        same = {Hunk(Span(i, i + size), Span(j, j + size)) for i, j, size in runs}
        taken = merged([each.old for each in same]), merged([each.new for each in same])
        groups = {
            Hunk(*group)
            for group in self._mapping.reformatted()
            if all(without([span], some) == [span] for span, some in zip(group, taken, strict=True))
        }
        pairs = sorted(same | groups)
        chain = heaviest(pairs, [each.old.size for each in pairs])
        pieces = [Piece(*each, is_format=True) for each in chain if each in groups]
        for gap in gaps(chain, Hunk(Span(0, len(old)), Span(0, len(new)))):
            pieces += (piece_for(each, old, new) for each in self._parts(gap))
        pieces = with_blocks_joined(sorted(pieces), old, new)
        moved = [
            (a.start, b.start, a.size)
            for a, b in set(pairs).difference(chain)
            if are_alike(a.of(old), b.of(new))
        ]
        transfers = transfers_of(joined(moved), pieces, pieces)
        transfers += (Transfer(p.old, p.new.start) for p in pieces if is_indentation(p, old, new))
        return pieces, transfers

    def _runs(self) -> list[Run]:
        """The certain lines. Lines that are in doubt one by one may be certain as a range."""
        runs = self._mapping.certain_runs()
        for span in self._written:
            if not map_span(runs, span) and (found := self._mapping.place(span)).intact:
                shift = found.span.start - span.start
                rest = [
                    (part.start, part.start + j - i, part.size)
                    for i, j, size in runs
                    for part in without(
                        [Span(i, i + size)],
                        merged([span, found.span.moved_to(found.span.start + i - j)]),
                    )
                ]
                runs = joined([*rest, (span.start, span.start + shift, span.size)])
        return runs

    def _parts(self, gap: Hunk) -> Iterator[Hunk]:
        """A gap, cut so that a delta's lines are not in one piece with more than replaced them."""
        gap = self._trimmed(gap)
        first = bisect_left(self._written, (gap.old.start,))
        stop = bisect_right(self._written, (gap.old.stop,))
        cuts: list[Hunk] = []
        for span in self._written[first:stop]:
            if span.stop > gap.old.stop or span == gap.old or not gap.new.size:
                continue
            found = self._mapping.place(span)
            above = cuts[-1] if cuts else Hunk(*(Span(side.start, side.start) for side in gap))
            fits = above.new.stop <= found.span.start < found.span.stop <= gap.new.stop
            if found.state is State.CHANGED and fits and not overlap(above.old, span):
                cuts.append(Hunk(span, found.span))
        yield from (each for each in (*cuts, *gaps(cuts, gap)) if each.old.size or each.new.size)

    def _trimmed(self, gap: Hunk) -> Hunk:
        """A gap without the blank lines and brackets that both texts have at its ends."""
        old, new = self._old, self._new
        (top, bottom), (new_top, new_bottom) = gap
        while top < bottom and new_top < new_bottom and _is_same_filler(old[top], new[new_top]):
            top, new_top = top + 1, new_top + 1
        while (
            top < bottom
            and new_top < new_bottom
            and _is_same_filler(old[bottom - 1], new[new_bottom - 1])
        ):
            bottom, new_bottom = bottom - 1, new_bottom - 1
        return Hunk(Span(top, bottom), Span(new_top, new_bottom))


def _is_same_filler(one: str, other: str) -> bool:
    return one == other and not weight(one)
