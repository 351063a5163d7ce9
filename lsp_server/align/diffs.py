"""Several reasonable ways to pair the lines of two texts."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from operator import lt, ne

from rapidfuzz.distance import Indel

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, approximate_span, joined, map_span, shifted
from lsp_server.anchors.text import Lines

Tokens = list[int]

# An LCS takes time in proportion to this product. Past it, what lies between the common head
# and tail stays unpaired, and so is never edited.
_MAX_LCS_CELLS = 20_000**2
_MAX_PATIENCE_DEPTH = 8
_TIE_REACH = 200


def tokens(old: Lines, new: Lines) -> tuple[Tokens, Tokens]:
    """A number for each line, the same for equal lines: diffs compare text, never hashes."""
    numbers: dict[str, int] = {}
    unused = count()
    return list(map(numbers.setdefault, old, unused)), list(map(numbers.setdefault, new, unused))


class Diffs:
    """LCS and patience, each run top-down and bottom-up. The top-down LCS is first."""

    def __init__(self, a: Tokens, b: Tokens) -> None:
        self.a, self.b = a, b
        self.pairings: list[list[Run]] = []
        for method in (_lcs, _patience):
            upside_down = method(a[::-1], b[::-1])
            self.pairings.append(joined(method(a, b)))
            self.pairings.append(
                joined((len(a) - i - n, len(b) - j - n, n) for i, j, n in upside_down)
            )

    def places(self, span: Span) -> tuple[list[Span], bool]:
        """Where the diffs put `span`, and whether they all agree."""
        verdicts = {map_span(runs, span) for runs in self.pairings}
        return sorted(filter(None, verdicts)), len(verdicts) == 1

    def is_tied(self, then: Span, now: Span) -> bool:
        """Whether either end may as well be a twin, and no unique line settles it."""
        if not self._unique.isdisjoint(self.a[then.start : then.stop]):
            return False
        ends = {(then.start, now.start), (then.stop - 1, now.stop - 1)}
        return any(_has_equal_rival(self.a, self.b, self.pairings[0], i, j) for i, j in ends)

    @cached_property
    def _unique(self) -> set[int]:
        in_old, in_new = Counter(self.a), Counter(self.b)
        return {token for token, times in in_old.items() if times == in_new[token] == 1}


def patience(a: Tokens, b: Tokens) -> list[Run]:
    return joined(_patience(a, b))


def _has_equal_rival(a: Tokens, b: Tokens, runs: Sequence[Run], i: int, j: int) -> bool:
    """Whether a pairing as good as `runs` can do without `a[i]` or without `b[j]`.

    All four diffs may choose the same one of two equally good twins. This test finds such ties.
    """
    around = Span(i, i + 1).widened(_TIE_REACH, len(a))
    start, stop = approximate_span(runs, around, len(b))
    start = 0 if around.start == 0 else start
    stop = len(b) if around.stop == len(a) else stop
    start, stop = max(start, j - 4 * _TIE_REACH), min(stop, j + 4 * _TIE_REACH)
    best = Indel.distance(x := a[around.start : around.stop], y := b[start:stop])
    without_old = [*a[around.start : i], *a[i + 1 : around.stop]]
    without_new = [*b[start:j], *b[j + 1 : stop]]
    return min(Indel.distance(without_old, y), Indel.distance(x, without_new)) < best


def increasing(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence of `pairs` whose second items increase."""
    values = [value for _, value in pairs]
    if all(map(lt, values, values[1:])):
        return list(pairs)
    tails: list[int] = []
    depths = []
    for value in values:
        depth = bisect_left(tails, value)
        tails[depth : depth + 1] = [value]
        depths.append(depth)
    chain: list[tuple[int, int]] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tails) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


def _common_length(a: Tokens, b: Tokens) -> int:
    return next(compress(count(), map(ne, a, b)), min(len(a), len(b)))


def _between_common_ends(
    a: Tokens, b: Tokens, method: Callable[[Tokens, Tokens], list[Run]]
) -> list[Run]:
    head = _common_length(a, b)
    tail = _common_length(a[head:][::-1], b[head:][::-1])
    a_middle, b_middle = a[head : len(a) - tail], b[head : len(b) - tail]
    middle = method(a_middle, b_middle) if a_middle and b_middle else []
    return [(0, 0, head), *shifted(middle, head, head), (len(a) - tail, len(b) - tail, tail)]


def _lcs(a: Tokens, b: Tokens) -> list[Run]:
    def blocks(a: Tokens, b: Tokens) -> list[Run]:
        if len(a) * len(b) > _MAX_LCS_CELLS:
            return []
        return [(at.a, at.b, at.size) for at in Indel.editops(a, b).as_matching_blocks()]

    return _between_common_ends(a, b, blocks)


def _patience(a: Tokens, b: Tokens, depth: int = 0) -> list[Run]:
    def split(a: Tokens, b: Tokens) -> Iterator[Run]:
        unique = increasing(_unique_pairs(a, b)) if depth < _MAX_PATIENCE_DEPTH else []
        if not unique:
            yield from _lcs(a, b)
            return
        # The run that is growing starts at `start`, and has reached `old` and `new`.
        start = old = new = 0
        for i, j in unique:
            if (i != old or j != new) and a[old:i] != b[new:j]:
                yield start, start + new - old, old - start
                yield from shifted(_patience(a[old:i], b[new:j], depth + 1), old, new)
                start = i
            old, new = i + 1, j + 1
        yield start, start + new - old, old - start
        yield from shifted(_patience(a[old:], b[new:], depth + 1), old, new)

    return _between_common_ends(a, b, lambda a, b: list(split(a, b)))


def _unique_pairs(a: Tokens, b: Tokens) -> list[tuple[int, int]]:
    in_a, in_b = Counter(a), Counter(b)
    places = dict(zip(b, count()))
    return [(i, places[token]) for i, token in enumerate(a) if in_a[token] == in_b.get(token) == 1]
