"""Doubting a line that the best account parts from the lines around it.

    [staging]         [staging]
    debug = false     debug = true      the line above suggests this place,
                      [prod]
                      debug = false     though the text is here

An alignment prefers equal text. But if a neighbour went elsewhere, and has a lookalike beside it,
the equal text may be a copy, or belong to another entry.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from lsp_server.align.fixed import FEW
from lsp_server.align.layout import DISTINCTIVE, weight
from lsp_server.align.matching import Matching
from lsp_server.align.similarity import STANDING, alike, said
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import joined

_MAX_ENTRY = 50


class Neighbours:
    """The doubts that a matching's lines cast on each other."""

    def __init__(self, matching: Matching) -> None:
        self._matching, self._old, self._new = matching, matching.old, matching.new
        self._unique = matching.unique.pairs
        self._sources = {j: i for i, j in self._unique.items()}
        self._olds, self._news = list(self._unique), sorted(self._sources)

    def doubts(self) -> Iterator[tuple[int, int]]:
        """Each line that is in doubt, with the place that its neighbours suggest."""
        matching = self._matching
        aligned = {
            i: link.new.start
            for i, link in matching.aligned.items()
            if link.similarity == 1 and link.old.start == i
        }
        for then, now in aligned.items():
            if self._old.keys[then]:
                if (rival := self._in_entry(then, now)) is not None:
                    yield then, rival
                elif self._has_parted(then, now):
                    yield then, now
        runs = joined((i, j, 1) for i, j in (matching.plain | aligned).items())
        edges = [(0, 0, 0), *runs, (len(self._old.keys), len(self._new.keys), 0)]
        for above, (start, at, size), below in zip(edges, edges[1:], edges[2:], strict=False):
            lines = range(start, start + size)
            for line in {*lines[:FEW], *lines[-FEW:]} & self._unique.keys():
                if self._has_parted(line, line - start + at):
                    yield line, line - start + at
            yield from self._originals(lines, at - start, above[1] - above[0])
            yield from self._originals(lines[::-1], at - start, below[1] - below[0])

    def _originals(self, run: range, shift: int, other: int) -> Iterator[tuple[int, int]]:
        """The first lines of a run, if lookalikes stand where they were before an insertion."""
        old, new, step = self._old.lines, self._new.lines, run.step
        for count, line in enumerate(run[:FEW], 1):
            there, between = line + other, range(line + other + step, run[0] + shift, step)
            is_free = 0 <= there < len(new) and there not in self._matching.sources
            if not (between and is_free and alike(old[line], new[there])):
                return
            if old[line] != new[line + shift] or not said(self._old, [line]):
                continue
            if all(any(alike(old[i], new[j]) for i in run[:count]) for j in between):
                continue  # A list that grew.
            # A long insertion beside a long unchanged text, like a changelog's new entry, is no
            # copy unless it repeats the lines' surroundings too.
            then = self._old.next_worded(run[0], -step)
            now = self._new.next_worded(run[0] + shift, -step)
            is_repeated = then is not None and now is not None and alike(old[then], new[now])
            is_suspect = len(run) <= FEW or len(between) <= 2 * FEW or is_repeated
            if is_suspect and not self._is_in_whole_block(line, shift):
                yield line, there

    def _is_in_whole_block(self, line: int, shift: int) -> bool:
        """Whether a line belongs to a block that kept its unique header, place and lines."""
        old, new = self._old, self._new
        for header in old.owners(line):
            if old.block(header).size > 1 and self._unique.get(header) == (heir := header + shift):
                is_whole = old.block(header).of(old.lines) == new.block(heir).of(new.lines)
                return is_whole and old.header(header) == new.header(heir)
        return False

    def _in_entry(self, then: int, now: int) -> int | None:
        """A lookalike beside the unique line that a line goes with, if that went elsewhere."""
        old, new = self._old, self._new
        marks = _around(self._olds, then, len(old.keys))
        new_marks = _around(self._news, now, len(new.keys))
        for mark, other, new_mark in zip(marks, reversed(marks), new_marks, strict=True):
            there = self._unique.get(mark, new_mark)
            if there == new_mark or abs(mark - then) > _MAX_ENTRY:
                continue
            expected = there + then - mark
            near = range(*Span(expected, expected + 1).widened(FEW, len(new.keys)))
            lookalikes = (
                line
                for line in sorted(near, key=lambda line: abs(line - expected))
                if (line - there) * (then - mark) > 0
                and (line == now or line not in self._sources)
                and alike(old.lines[then], new.lines[line])
            )
            line = next(lookalikes, now)
            if line != now and self._bond(then, mark) >= self._bond(then, other):
                return line
        return None

    def _bond(self, one: int, other: int) -> tuple[int, ...]:
        """How firmly two lines belong together: that is up to the easiest cut between them."""
        start, stop = sorted((one, min(max(other, one - _MAX_ENTRY), one + _MAX_ENTRY)))
        return min(map(self._old.awkwardness, range(start + 1, stop + 1)))

    def _has_parted(self, then: int, now: int) -> bool:
        """Whether a line left its header, and little of its block came along.

        Such a `}` or `return None` more likely belongs to the block that it is in now.
        """
        old, new, matching = self._old, self._new, self._matching
        owners, homes = list(old.owners(then))[1:], list(new.owners(now))[1:]
        if not owners or self._has_unique_company(then, now, old.extent(owners[0])):
            return False
        if (link := matching.link(owners[0])) and (heir := link.new.start) in homes:
            before, after = old.keys[owners[0]], new.keys[heir]
            if before.partition("(")[0] == after.partition("(")[0]:
                return False
        lines = old.worded(old.extent(owners[0]))[:_MAX_ENTRY]
        links = {line: link for line in lines if (link := matching.link(line))}
        if homes and self._sources.get(homes[0], owners[0]) not in owners:  # Another old block.
            home = range(*new.extent(homes[0]))
            links = {i: link for i, link in links.items() if link.new.start in home and i != then}
        elif len(lines) < FEW or then in self._unique:
            return False
        along = sum(said(old, [line]) * link.similarity for line, link in links.items())
        return along < STANDING * said(old, lines)

    def _has_unique_company(self, then: int, now: int, block: Span) -> bool:
        """Whether a line is distinctive, or is still joined to a unique line of its block."""
        old, new = self._old.keys, self._new.keys
        for lines in (range(then, block.stop), range(then, block.start - 1, -1)):
            for line in lines[:_MAX_ENTRY]:
                there = line - then + now
                if not 0 <= there < len(new) or old[line] != new[there]:
                    break
                if line in self._unique and (line != then or weight(old[line]) >= DISTINCTIVE):
                    return True
        return False


def _around(marks: list[int], line: int, count: int) -> tuple[int, int]:
    """The nearest marks above and below a line, or else the lines beyond the text's ends."""
    above, below = bisect_left(marks, line), bisect_right(marks, line)
    return marks[above - 1] if above else -1, marks[below] if below < len(marks) else count
