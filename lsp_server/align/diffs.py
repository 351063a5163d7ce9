"""A plain diff: the most lines that two texts have in the same order."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, count, pairwise
from operator import lt, ne

from rapidfuzz.distance import Indel

from lsp_server.anchors.runs import Run, as_pairs, joined, shifted
from lsp_server.anchors.text import Lines

Tokens = list[int]

# A diff takes time in proportion to this product. Past it, the texts are cut at unique lines.
_MAX_CELLS = 20_000**2


def tokens(old: Lines, new: Lines) -> tuple[Tokens, Tokens]:
    """A number for each line, the same for equal lines: diffs compare text, never hashes."""
    numbers: dict[str, int] = {}
    unused = count()
    return list(map(numbers.setdefault, old, unused)), list(map(numbers.setdefault, new, unused))


def common_runs(old: Lines, new: Lines) -> list[Run]:
    """A longest common subsequence, or a long one where the texts are huge."""
    return joined(_common_runs(*tokens(old, new), may_cut=True))


def both_ways(old: Lines, new: Lines) -> tuple[dict[int, int], dict[int, int]]:
    """The lines that a diff pairs when it runs top-down, and when it runs bottom-up."""
    up = common_runs(old[::-1], new[::-1])
    mirrored = [(len(old) - i - size, len(new) - j - size, size) for i, j, size in up]
    return dict(as_pairs(common_runs(old, new))), dict(as_pairs(mirrored))


def common_length(old: Sequence[object], new: Sequence[object]) -> int:
    """How many items at the start of both are equal."""
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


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


def unique_in_both(old: Sequence[object], new: Sequence[object]) -> dict[int, int]:
    """The items that each has exactly once, from old index to new index."""
    in_old, in_new, places = Counter(old), Counter(new), dict(zip(new, count()))
    return {i: places[item] for i, item in enumerate(old) if in_old[item] == in_new.get(item) == 1}


def _common_runs(a: Tokens, b: Tokens, *, may_cut: bool) -> Iterator[Run]:
    head = common_length(a, b)
    tail = common_length(a[head:][::-1], b[head:][::-1])
    yield from [(0, 0, head), (len(a) - tail, len(b) - tail, tail)]
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if len(a) * len(b) <= _MAX_CELLS:
        for block in Indel.editops(a, b).as_matching_blocks():
            yield head + block.a, head + block.b, block.size
    elif may_cut:
        cuts = [(0, 0), *increasing([*unique_in_both(a, b).items()]), (len(a), len(b))]
        for (i, j), (stop, new_stop) in pairwise(cuts):
            runs = _common_runs(a[i:stop], b[j:new_stop], may_cut=False)
            yield from shifted(runs, head + i, head + j)
