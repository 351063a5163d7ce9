"""Pairing the lines of a changed stretch with the lines that they most likely became."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from lsp_server.align.diffs import increasing
from lsp_server.align.layout import Layout, weight
from lsp_server.anchors.anchor import Span

# A pair this similar needs no support from its neighbours.
CLOSE = 0.7
_RELATED = 0.42
_COMPARED_CHARS = 300
_CONTAINED = 0.55
_MIN_CONTAINED = 8
_MAX_PIECES = 40
# Up to this many pairs of lines are all scored. More are first split at close matches.
_MAX_SCORED = 10_000
_MAX_SEARCHED = 2_000_000
_NAME = re.compile(r"\w+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_]+|[^\s_,;]")

# By how much an old line is likely to have been indented.
Shift = Callable[[int], int]


class Link(NamedTuple):
    """Old lines and what they became. A side has several lines where line breaks changed."""

    old: Span
    new: Span
    similarity: float
    """1 where the keys are equal."""


class _Content(NamedTuple):
    key: str
    words: list[int]
    shape: str
    """The text with every name replaced by the same letter."""

    @classmethod
    def of(cls, layout: Layout, indexes: Sequence[int]) -> "_Content":
        text = " ".join(layout.lines[n][:_COMPARED_CHARS] for n in indexes).replace("'", '"')
        key = "".join(layout.keys[n][:_COMPARED_CHARS] for n in indexes)
        words = [hash(word.lower()) for word in _WORD.findall(text)]
        return cls(key, words, _NAME.sub("x", text.rstrip(",;")))

    def similarity(self, other: "_Content") -> float:
        """Below 1. Unrelated lines share letters, and one new name changes many, so words count."""
        letters = Indel.normalized_similarity(self.key, other.key)
        if letters < _RELATED / 2:
            return 0
        return 0.495 * (letters + Indel.normalized_similarity(self.words, other.words))


class _Stretch:
    """Some lines of one text. They need not be adjacent, and none is blank."""

    def __init__(self, layout: Layout, indexes: Sequence[int], shift: Shift = lambda _: 0) -> None:
        self.layout, self.indexes = layout, indexes
        self.keys = [layout.keys[n] for n in indexes]
        self.contents = [_Content.of(layout, [n]) for n in indexes]
        self.indents = [layout.indent(n) for n in indexes]
        self.expected_indents = [layout.indent(n) + shift(n) for n in indexes]
        self.statements = {
            at: (size, _Content.of(layout, indexes[at : at + size]))
            for at in range(len(indexes))
            if (size := self._statement_size(at)) > 1
        }

    def span(self, at: int, size: int) -> Span:
        return Span(self.indexes[at], self.indexes[at + size - 1] + 1)

    def continues(self, at: int) -> bool:
        """Whether the line at `at` comes directly after the one before it."""
        return at < len(self.indexes) and self.indexes[at] == self.indexes[at - 1] + 1

    def neighbour(self, at: int, step: int) -> str:
        index = self.indexes[at] + step
        return self.layout.keys[index] if 0 <= index < len(self.layout.keys) else ""

    def _statement_size(self, at: int) -> int:
        """Over how many lines an open bracket or a dangling operator carries a statement."""
        depth = 0
        for end in range(at, min(at + _MAX_PIECES // 4, len(self.keys))):
            key = self.keys[end]
            depth += sum(map(key.count, "([")) - sum(map(key.count, ")]"))
            follows = self.continues(end + 1) and self.indents[end + 1] >= self.indents[at]
            dangles = (
                follows
                and self.indents[end + 1] > self.indents[at]
                and (key[-1] in "=+&|?." or self.keys[end + 1][0] in "+&|?:.")
            )
            if depth <= 0 and not dangles:
                return end - at + 1
            if not follows:
                break
        return 1


def link_lines(
    old: Layout, new: Layout, olds: Sequence[int], news: Sequence[int], shift: Shift = lambda _: 0
) -> list[Link]:
    """The best pairing, in order, of some old and new lines. Empty if there are too many."""
    if not olds or not news:
        return []
    if [old.keys[i] for i in olds] == [new.keys[j] for j in news]:
        return [Link(Span(i, i + 1), Span(j, j + 1), 1) for i, j in zip(olds, news, strict=True)]
    if len(olds) * len(news) <= _MAX_SCORED:
        return _supported(_best_links(_Stretch(old, olds, shift), _Stretch(new, news)), olds, news)
    if len(olds) * len(news) > _MAX_SEARCHED:
        return []
    cuts = _close_matches([old.keys[i] for i in olds], [new.keys[j] for j in news])
    return [
        link
        for (a, b), (c, d) in pairwise([(0, 0), *cuts, (len(olds), len(news))])
        if (c - a) * (d - b) <= _MAX_SCORED
        for link in link_lines(old, new, olds[a:c], news[b:d], shift)
    ]


def closest(key: str, others: Sequence[str], at_least: float) -> int | None:
    """The index of the key that is clearly the most similar one."""
    scorer, clip = Indel.normalized_similarity, lambda text: text[:_COMPARED_CHARS]
    best = process.extract(key, others, scorer=scorer, processor=clip, limit=2, score_cutoff=CLOSE)
    scores = [score for _, score, _ in best] + [0, 0]
    return best[0][2] if scores[0] >= max(at_least, scores[1] + 0.03) else None


def _close_matches(olds: list[str], news: list[str]) -> list[tuple[int, int]]:
    found = ((at, closest(key, news, CLOSE)) for at, key in enumerate(olds) if weight(key) > 8)
    return increasing([(at, match) for at, match in found if match is not None])


def _best_links(old: _Stretch, new: _Stretch) -> list[Link]:
    """Dynamic programming, as for an LCS, in which a pair is worth more the more alike it is."""
    rows, columns = len(old.keys), len(new.keys)
    totals = [[0.0] * (columns + 1) for _ in range(rows + 1)]
    taken: dict[tuple[int, int], tuple[int, int, float]] = {}
    for a in reversed(range(rows)):
        for b in reversed(range(columns)):
            best = max(totals[a + 1][b], totals[a][b + 1])
            for down, right, similarity, worth in _options(old, new, a, b):
                if (total := totals[a + down][b + right] + worth) >= best:
                    best, taken[a, b] = total, (down, right, similarity)
            totals[a][b] = best
    links = []
    a = b = 0
    while a < rows and b < columns:
        if (a, b) in taken:
            down, right, similarity = taken[a, b]
            links.append(Link(old.span(a, down), new.span(b, right), similarity))
        else:
            down, right = (1, 0) if totals[a + 1][b] >= totals[a][b + 1] else (0, 1)
        a, b = a + down, b + right
    return links


def _options(
    old: _Stretch, new: _Stretch, a: int, b: int
) -> Iterator[tuple[int, int, float, float]]:
    """Each way to link the lines from `a` and `b` on: both sizes, the similarity and the worth."""
    aligned = 0.05 * (old.expected_indents[a] == new.indents[b])
    if old.keys[a] == new.keys[b]:
        yield 1, 1, 1, 3 * aligned + _worth_of_equal(old, new, a, b)
        return
    if sizes := _rewrapped(old, new, a, b):
        yield *sizes, 1, aligned + 0.9 + 0.3 * sum(sizes)
        return
    one, other = old.contents[a], new.contents[b]
    similarity = one.similarity(other)
    shorter, longer = sorted((one.key, other.key), key=len)
    if len(shorter) >= _MIN_CONTAINED and shorter in longer:
        similarity = max(similarity, _CONTAINED)
    elif one.shape == other.shape:
        similarity = max(similarity, _RELATED)
    if similarity + aligned >= _RELATED:
        yield 1, 1, similarity, aligned + similarity - 0.3
    if b in new.statements:
        size, whole = new.statements[b]
        if (joined := one.similarity(whole)) >= max(similarity, 0.6):
            yield 1, size, joined, aligned + joined - 0.3
    if a in old.statements:
        size, whole = old.statements[a]
        if (joined := whole.similarity(other)) >= max(similarity, 0.6):
            yield size, 1, joined, aligned + joined - 0.3


def _worth_of_equal(old: _Stretch, new: _Stretch, a: int, b: int) -> float:
    """Among twins, the one with the same role and the same neighbours wins."""
    worth = 0.8 if any(map(str.isalnum, old.keys[a])) else 0.3
    worth += 0.06 * sum(old.neighbour(a, step) == new.neighbour(b, step) for step in (-1, 1))
    then, now = old.layout.role(old.indexes[a]), new.layout.role(new.indexes[b])
    if then and now and then[1] == now[1]:
        alike = Indel.normalized_similarity(then[0][:_COMPARED_CHARS], now[0][:_COMPARED_CHARS])
        worth += 0.3 * alike**2
    return worth


def _rewrapped(old: _Stretch, new: _Stretch, a: int, b: int) -> tuple[int, int] | None:
    """How many lines on each side spell the same text, with line breaks in other places."""
    one, other, down, right = old.keys[a], new.keys[b], 1, 1
    while one != other:
        if down + right > _MAX_PIECES:
            return None
        if other.startswith(one) and old.continues(a + down):
            one, down = one + old.keys[a + down], down + 1
        elif one.startswith(other) and new.continues(b + right):
            other, right = other + new.keys[b + right], right + 1
        else:
            return None
    return down, right


def _supported(links: list[Link], olds: Sequence[int], news: Sequence[int]) -> list[Link]:
    """Without the faint likenesses that stand alone, which unrelated code has by chance."""
    first = Link(Span(0, olds[0]), Span(0, news[0]), 1)
    last = Link(Span(olds[-1] + 1, 0), Span(news[-1] + 1, 0), 1)
    near = [
        max(below.old.start - above.old.stop, below.new.start - above.new.stop) <= 2
        for above, below in pairwise([first, *links, last])
    ]
    return [
        link for at, link in enumerate(links) if link.similarity >= CLOSE or any(near[at : at + 2])
    ]
