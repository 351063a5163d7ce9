"""Checking a line against the unique line that it goes with, where entries were reordered.

[web]            [worker]
retries = 3      retries = 3      a diff leaves the line here,

[worker]         [web]
retries = 3      retries = 3      but its entry is here now

An entry needs no header and no indentation: a line goes with the nearest unique line on the side
from which it is harder to cut it off.
"""

from bisect import bisect_left, bisect_right

from lsp_server.align.copies import alike
from lsp_server.align.matching import Matching
from lsp_server.anchors.anchor import Span

_MAX_ENTRY = 50
# How many lines an entry may have gained or lost on its way.
_SLACK = 3


class Entries:
    def __init__(self, matching: Matching) -> None:
        self._old, self._new, self._unique = matching.old, matching.new, matching.unique
        self._olds, self._news = list(self._unique), sorted(self._unique.values())
        self._known = set(self._news)

    def rival(self, then: int, now: int) -> int | None:
        """Where else old line `then` may be, if it is paired with new line `now`."""
        old, new = self._old, self._new
        marks = _around(self._olds, then, len(old.keys))
        new_marks = _around(self._news, now, len(new.keys))
        for mark, other, new_mark in zip(marks, reversed(marks), new_marks, strict=True):
            there = self._unique.get(mark, new_mark)
            if there == new_mark or abs(mark - then) > _MAX_ENTRY:
                continue
            expected = there + then - mark
            near = range(*Span(expected, expected + 1).widened(_SLACK, len(new.keys)))
            lookalikes = (
                line
                for line in sorted(near, key=lambda line: abs(line - expected))
                if (line - there) * (then - mark) > 0
                and (line == now or line not in self._known)
                and alike(old.lines[then], new.lines[line])
            )
            line = next(lookalikes, now)
            if line != now and self._bond(then, mark) >= self._bond(then, other):
                return line
        return None

    def _bond(self, one: int, other: int) -> tuple[int, bool, bool]:
        """How firmly two lines belong together: that is up to the easiest cut between them."""
        start, stop = sorted((one, min(max(other, one - _MAX_ENTRY), one + _MAX_ENTRY)))
        return min(map(self._old.awkwardness, range(start + 1, stop + 1)))


def _around(marks: list[int], line: int, count: int) -> tuple[int, int]:
    """The nearest marks above and below a line, or else the lines beyond the text's ends."""
    above, below = bisect_left(marks, line), bisect_right(marks, line)
    return marks[above - 1] if above else -1, marks[below] if below < len(marks) else count
