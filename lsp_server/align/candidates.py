"""The links that are worth weighing between some old and new lines: equal, rewrapped or similar."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from lsp_server.align.layout import MASK, Layout
from lsp_server.align.similarity import CLOSE, RELATED, clipped_keys, nearest, similarity
from lsp_server.anchors.anchor import Span

_LOOKALIKES = 6
_MAX_WRAPPED = 200
# How many pairs of lines are tried: with one key, and with unequal keys.
_MAX_TWIN_PAIRS = 6_000
_MAX_COMPARED = 2_000_000
_SMALL_GAP = 10_000
# What wrapping may add or drop: brackets, and the quotes and prefixes of a string's pieces.
_WRAPPING = re.compile(r'[()]|[fuU]?"')


class Side:
    """The lines of one text that are compared, from one place or two. A position indexes them."""

    def __init__(self, layout: Layout, places: Sequence[Span], unique: Container[int] = ()) -> None:
        self.layout, self.places, self._unique = layout, places, unique
        self.lines = [line for place in places for line in range(*place)]

    def span(self, positions: Span) -> Span:
        return Span(self.lines[positions.start], self.lines[positions.stop - 1] + 1)

    def key(self, at: int) -> str:
        return self.layout.keys[self.lines[at]]

    def text(self, at: int) -> str:
        return self.layout.lines[self.lines[at]]

    def code(self, at: int) -> str:
        return self.layout.code(Span(self.lines[at], self.lines[at] + 1))

    def is_free(self, at: int) -> bool:
        """Whether a line may be an edited one. If each text has it once, it is itself."""
        return bool(self.key(at)) and self.lines[at] not in self._unique

    def continues(self, at: int) -> bool:
        """Whether the line at a position comes directly after the one before it, and has text."""
        is_next = 0 < at < len(self.lines) and self.lines[at] == self.lines[at - 1] + 1
        return is_next and bool(self.text(at).strip())


class Candidate(NamedTuple):
    """A possible link between positions."""

    old: Span
    new: Span
    similarity: float


def candidates(old: Side, new: Side) -> list[Candidate]:
    """Every link that is worth weighing. Between huge sides, only those of equal keys."""
    is_feasible = 0 < len(old.lines) * len(new.lines) <= _MAX_COMPARED
    return [*_equal(old, new), *(_unequal(old, new) if is_feasible else ())]


def _equal(old: Side, new: Side) -> Iterator[Candidate]:
    """The pairs with equal keys. Of very many twins, only those of about the same rank."""
    places: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for which, side in enumerate((old, new)):
        for at in range(len(side.lines)):
            places[side.key(at) or side.text(at).strip()][which].append(at)
    places.pop(MASK, None)
    for olds, news in places.values():
        growth = len(news) - len(olds)
        if min(len(olds), len(news)) * (abs(growth) + 3) > _MAX_TWIN_PAIRS:
            continue
        slack = _MAX_TWIN_PAIRS // (6 * len(olds) + 1) + 1
        for rank, a in enumerate(olds):
            first, last = rank + min(growth, 0) - slack, rank + max(growth, 0) + slack
            for b in news[max(first, 0) : last + 1]:
                yield Candidate(Span(a, a + 1), Span(b, b + 1), 1)


def _unequal(old: Side, new: Side) -> Iterator[Candidate]:
    """The lines that were broken or joined in other places, and those that are similar."""
    olds, news = clipped_keys(old.layout, old.lines), clipped_keys(new.layout, new.lines)
    # Among many lines, a faint likeness is only chance.
    at_least = RELATED / 2 if len(olds) * len(news) <= _SMALL_GAP else (RELATED + CLOSE) / 2
    by_initial = defaultdict(list)
    for b, key in enumerate(news):
        if bare := _WRAPPING.sub("", key):
            by_initial[bare[0]].append((b, bare))
    for a, key in enumerate(olds):
        bare, wrapped = _WRAPPING.sub("", key), set()
        for b, other in by_initial[bare[:1]]:
            may_wrap = (other.startswith(bare) or bare.startswith(other)) and news[b] != key
            if may_wrap and (found := _rewrapped(old, new, a, b)):
                wrapped.add(b)
                yield found
        near = {b for _, b in nearest(key, news, at_least, _LOOKALIKES)}
        for b in sorted({*near, a, a + len(news) - len(olds)} - wrapped) if old.is_free(a) else ():
            if 0 <= b < len(news) and new.key(b) != old.key(a) and new.is_free(b):
                alike = similarity(old.text(a), new.text(b))
                if alike >= RELATED:
                    yield Candidate(Span(a, a + 1), Span(b, b + 1), alike)


def _rewrapped(old: Side, new: Side, a: int, b: int) -> Candidate | None:
    """The fewest lines from two positions on that spell the same keys, or else the same code."""
    for text in (Side.key, Side.code):
        one, other, stop, new_stop = text(old, a), text(new, b), a + 1, b + 1
        while one != other and max(stop - a, new_stop - b) < _MAX_WRAPPED:
            if other.startswith(one) and old.continues(stop):
                one, stop = one + text(old, stop), stop + 1
            elif one.startswith(other) and new.continues(new_stop):
                other, new_stop = other + text(new, new_stop), new_stop + 1
            else:
                break
        if one == other:
            return Candidate(_bracketed(old, a, stop), _bracketed(new, b, new_stop), 1)
    return None


def _bracketed(side: Side, start: int, stop: int) -> Span:
    """Some positions, with a line beside them that is only a bracket that changes nothing."""
    opens = side.continues(start) and side.key(start - 1) == "(" and not side.code(start - 1)
    closes = side.continues(stop) and side.key(stop) == ")" and not side.code(stop)
    return Span(start - opens, stop + closes)
