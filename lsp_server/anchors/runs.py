"""A pairing of old and new lines, as sorted runs of lines that both texts share."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from lsp_server.anchors.anchor import Span

# (first line before, first line after, how many)
Run = tuple[int, int, int]


def joined(runs: Iterable[Run]) -> list[Run]:
    """Sorted by the old line, with each run as long as it can be."""
    result: list[Run] = []
    for old, new, size in sorted(run for run in runs if run[2] > 0):
        if result and result[-1][0] + result[-1][2] == old and sum(result[-1][1:]) == new:
            result[-1] = (*result[-1][:2], result[-1][2] + size)
        else:
            result.append((old, new, size))
    return result


def shifted(runs: Iterable[Run], old_by: int, new_by: int) -> list[Run]:
    return [(old + old_by, new + new_by, size) for old, new, size in runs]


def swapped(runs: Iterable[Run]) -> list[Run]:
    return sorted((new, old, size) for old, new, size in runs)


def index_at(runs: Sequence[Run], line: int) -> int:
    """The index of the last run that starts at or before `line`, or -1."""
    return bisect_right(runs, line, key=itemgetter(0)) - 1


def map_span(runs: Sequence[Run], span: Span) -> Span | None:
    """Where `span` went, if one run holds all of it."""
    if (index := index_at(runs, span.start)) < 0:
        return None
    old, new, size = runs[index]
    return span.moved_to(span.start - old + new) if span.stop <= old + size else None


def approximate_span(runs: Sequence[Run], span: Span, new_count: int) -> Span:
    """The new lines in the place of `span`, judged only by the unchanged lines around it."""

    def place(line: int) -> Span:
        if kept := map_span(runs, Span(line, line + 1)):
            return kept
        index = index_at(runs, line)
        old, new, size = runs[index] if index >= 0 else (0, 0, 0)
        hole = Span(new + size, runs[index + 1][1] if index + 1 < len(runs) else new_count)
        if hole.size <= 0:
            return Span(hole.start, hole.start)
        same_depth = min(hole.start + line - old - size, hole.stop - 1)
        return Span(same_depth, same_depth + 1)

    first = place(span.start)
    return Span(first.start, max(first.start, place(span.stop - 1).stop if span.size else 0))


def composed(first: Sequence[Run], second: Sequence[Run]) -> list[Run]:
    """The lines that survive `first` and then `second`."""
    result = []
    for old, middle, size in first:
        for index in range(max(index_at(second, middle), 0), len(second)):
            source, new, length = second[index]
            if source >= middle + size:
                break
            start, stop = max(middle, source), min(middle + size, source + length)
            result.append((old + start - middle, new + start - source, stop - start))
    return joined(result)


def carried(spans: Iterable[Span], runs: Sequence[Run]) -> list[Span]:
    """The new places of those lines of `spans` that the runs hold."""
    kept = composed([(span.start, span.start, span.size) for span in spans], runs)
    return [Span(new, new + size) for _, new, size in kept]


def common(first: Sequence[Run], second: Sequence[Run]) -> list[Run]:
    """The pairs of lines that both pairings have."""
    there_and_back = composed(first, swapped(second))
    return composed([run for run in there_and_back if run[0] == run[1]], first)


def as_pairs(runs: Iterable[Run]) -> Iterator[tuple[int, int]]:
    """Each old line with its new line."""
    for old, new, size in runs:
        yield from zip(range(old, old + size), range(new, new + size), strict=True)
