"""Choosing the links that are worth most together, and the rivals that come within a margin."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple, TypeVar

from lsp_server.anchors.anchor import Span

# By how much the best account must beat another one. A pair of equal lines is worth 1.
MARGIN = 0.15

Pair = TypeVar("Pair", bound=tuple[Span, Span])


class Option(NamedTuple):
    """A possible link. The spans are positions in the two lists of lines that are compared."""

    old: Span
    new: Span
    similarity: float
    worth: float


def best_chain(options: Sequence[Option]) -> Iterator[tuple[Option, list[Option]]]:
    """The options, in order on both sides, that are worth most. Each comes with its rivals.

    A rival rules the option out, and is part of a chain that is worth nearly as much.
    """
    if not options:
        return
    ahead, previous = _totals([(*each.old, *each.new, each.worth) for each in options])
    behind, _ = _totals([(-o.stop, -o.start, -n.stop, -n.start, w) for o, n, _, w in options])
    enough, chosen = max(ahead) - MARGIN, [options[index] for index in _best(ahead, previous)]
    rivals: list[list[Option]] = [[] for _ in chosen]
    old_starts, old_stops = zip(*(each.old for each in chosen), strict=True)
    new_starts, new_stops = zip(*(each.new for each in chosen), strict=True)
    for option, above, below in zip(options, ahead, behind, strict=True):
        if above + below - option.worth > enough:
            old, new = option.old, option.new
            first = min(bisect_right(old_stops, old.start), bisect_right(new_stops, new.start))
            stop = max(bisect_left(old_starts, old.stop), bisect_left(new_starts, new.stop))
            for index in range(first, stop):
                if chosen[index] is not option:
                    rivals[index].append(option)
    yield from zip(chosen, rivals, strict=True)


def heaviest(pairs: Sequence[Pair], weights: Iterable[float]) -> list[Pair]:
    """The heaviest choice of (old, new) spans that has the same order in both texts."""
    boxes = [(*old, *new, weight) for (old, new), weight in zip(pairs, weights, strict=True)]
    return [pairs[index] for index in _best(*_totals(boxes))]


def _best(totals: Sequence[float], previous: Sequence[int]) -> list[int]:
    chain, at = [], max(range(len(totals)), key=totals.__getitem__, default=-1)
    while at >= 0:
        chain.append(at)
        at = previous[at]
    return chain[::-1]


def _totals(boxes: Sequence[tuple[int, int, int, int, float]]) -> tuple[list[float], list[int]]:
    """For each option, the worth of the best chain that ends with it, and the option before it."""
    totals, previous = [0.0] * len(boxes), [-1] * len(boxes)
    # The best chains that end above the current old line: each ends later and is worth more.
    stops, worths, ends = [float("-inf")], [0.0], [-1]
    waiting: list[tuple[int, int, int]] = []
    for index in sorted(range(len(boxes)), key=boxes.__getitem__):
        old_start, old_stop, new_start, new_stop, worth = boxes[index]
        while waiting and waiting[0][0] <= old_start:
            _, stop, end = heappop(waiting)
            if totals[end] > worths[bisect_right(stops, stop) - 1]:
                beaten = slice(bisect_left(stops, stop), bisect_right(worths, totals[end]))
                stops[beaten], worths[beaten], ends[beaten] = [stop], [totals[end]], [end]
        best = bisect_right(stops, new_start) - 1
        totals[index], previous[index] = worths[best] + worth, ends[best]
        heappush(waiting, (old_stop, new_stop, index))
    return totals, previous
