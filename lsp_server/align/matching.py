"""The best guess at what became of each line, through moves, reformatting and rewriting.

A guess is enough to locate a line. To vouch for one, `comparison` asks for more.
"""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import pairwise

from lsp_server.align.diffs import Tokens, patience, tokens
from lsp_server.align.layout import Layout, unique_in_both, weight
from lsp_server.align.moves import Moves
from lsp_server.align.similarity import Link, closest, link_lines
from lsp_server.anchors.anchor import Span

# A line this far inside a run of equal keys is taken as paired without a closer look.
_DEEP = 8
_DISTINCTIVE_WEIGHT = 16
_FAR_SIMILARITY = 0.78


class Matching:
    """Unique and moved lines are paired first. The gaps between them are compared on demand."""

    def __init__(self, old: Layout, new: Layout) -> None:
        self.old, self.new = old, new
        self.unique = unique_in_both(old, new)
        a, b = tokens(old.keys, new.keys)
        in_order = patience(a, b)
        self.moves = Moves(old, new, in_order, self.unique)
        if self.moves.by_line:
            in_order = patience(*self.without_moves(a, b))
        self._fixed = {i: i + move.shift for i, move in self.moves.by_line.items()}
        for start, at, size in in_order:
            lines, shift = range(start, start + size), at - start
            ends = filter(self.unique.__contains__, [*lines[:_DEEP], *lines[-_DEEP:]])
            self._fixed |= {i: i + shift for i in [*ends, *lines[_DEEP:-_DEEP]]}
        self._fixed_old = [-1, *sorted(self._fixed), len(a)]
        self._fixed_new = [-1, *sorted(self._fixed.values()), len(b)]
        self._fixed |= {-1: -1, len(a): len(b)}
        self._gaps: dict[int, dict[int, Link]] = {}

    def without_moves(self, a: Tokens, b: Tokens) -> tuple[Tokens, Tokens]:
        """The tokens, with each moved line made unlike any other."""
        a, b, unused = list(a), list(b), len(a) + len(b)
        for i, move in self.moves.by_line.items():
            a[i], b[i + move.shift] = unused + 2 * i, unused + 2 * i + 1
        return a, b

    def link(self, line: int) -> Link | None:
        """What an old line became among the lines around it. None for a blank one."""
        if not self.old.keys[line]:
            return None
        if line in self._fixed:
            return Link(Span(line, line + 1), Span(self._fixed[line], self._fixed[line] + 1), 1)
        return self._gap(bisect_left(self._fixed_old, line)).get(line)

    def far_link(self, line: int) -> Link | None:
        """For a line with no `link`: a new line elsewhere that is clearly it, rewritten."""
        key = self.old.keys[line]
        if weight(key) < _DISTINCTIVE_WEIGHT or key in self.new.counts:
            return None
        novel = self._novel_lines
        found = closest(key, [self.new.keys[j] for j in novel], _FAR_SIMILARITY)
        if found is None:
            return None
        return Link(Span(line, line + 1), Span(novel[found], novel[found] + 1), _FAR_SIMILARITY)

    def hole(self, line: int) -> tuple[Span, Span]:
        """The unlinked old lines around one, and the unlinked new lines in their place."""
        old_count, new_count = len(self.old.keys), len(self.new.keys)
        at = bisect_left(self.links, line, key=lambda link: link.old.start)
        above = self.links[at - 1] if at else Link(Span(0, 0), Span(0, 0), 1)
        stop = self.links[at].old.start if at < len(self.links) else old_count
        taken = self._linked_new
        following = bisect_left(taken, above.new.stop)
        new_stop = taken[following] if following < len(taken) else new_count
        return Span(above.old.stop, stop), Span(above.new.stop, new_stop)

    def place_of(self, span: Span) -> Span:
        """The new lines between the nearest unique lines around `span` that did not move."""
        marks = self._unmoved
        above, below = (
            marks[bisect_left(marks, span.start) - 1],
            marks[bisect_left(marks, span.stop)],
        )
        return Span(self._fixed[above] + 1, self._fixed[below])

    @cached_property
    def _unmoved(self) -> list[int]:
        inner = (i for i in self._fixed_old if i in self.unique and i not in self.moves.by_line)
        return [-1, *inner, len(self.old.keys)]

    def is_certain(self, link: Link) -> bool:
        """Whether a link of equal keys is the only reasonable one for its lines."""
        i, j = link.old.start, link.new.start
        if link.similarity < 1 or i in self.moves.doubts:
            return False
        if i in self.moves.by_line:
            return True
        if i not in self._fixed:
            olds, news = self._gap_lines(bisect_left(self._fixed_old, i))
            if _twins(self.old, olds, i) != _twins(self.new, news, j):
                return False
        said = sum(map(weight, link.old.of(self.old.keys)))
        is_single = self.old.counts[self.old.keys[i]] == 1 and (
            i in self.unique or i not in self._fixed
        )
        return (said >= _DISTINCTIVE_WEIGHT and is_single) or self._has_equal_neighbour(link)

    def _has_equal_neighbour(self, link: Link) -> bool:
        old, new = self.old, self.new
        for i, j, step in (
            (link.old.start, link.new.start, -1),
            (link.old.stop - 1, link.new.stop - 1, 1),
        ):
            then, now = old.next_worded(i, step), new.next_worded(j, step)
            if then is None or now is None:
                continue
            if (other := self.link(then)) and other.similarity == 1 and now in range(*other.new):
                return True
        return len(self.links) == 1

    def _gap(self, index: int) -> dict[int, Link]:
        if index not in self._gaps:
            links = link_lines(self.old, self.new, *self._gap_lines(index), self._likely_shift)
            self._gaps[index] = {line: link for link in links for line in range(*link.old)}
        return self._gaps[index]

    def _likely_shift(self, line: int) -> int:
        """A line is indented along with the fixed lines of the smallest block that has any."""
        old, at = self.old, bisect_left(self._fixed_old, line)
        nearest = self._fixed_old[at - 1 : at + 1]
        closes = True
        for header in [line, *old.ancestors(line)]:
            inside = [n for n in nearest if header < n < old.block(header).stop]
            is_own = header in self._fixed and (closes or not inside)
            for model in [header] if is_own else inside:
                return self.new.indent(self._fixed[model]) - old.indent(model)
            closes &= old.is_closer(header)
        return 0

    def _gap_lines(self, index: int) -> tuple[list[int], list[int]]:
        """The old lines before a fixed line, and the new lines that they may have become.

        Those follow the fixed line above or precede the one below: two places, after a move.
        """
        above, below = self._fixed_old[index - 1 : index + 1]
        start, stop, fixed = self._fixed[above], self._fixed[below], self._fixed_new
        following = Span(start + 1, fixed[bisect_right(fixed, start)])
        preceding = Span(fixed[bisect_left(fixed, stop) - 1] + 1, stop)
        news = [j for span in dict.fromkeys([following, preceding]) for j in self.new.worded(span)]
        return self.old.worded(Span(above + 1, below)), news

    @cached_property
    def links(self) -> list[Link]:
        """All of them, in the order of the old text."""
        links: list[Link] = []
        for index, (above, below) in enumerate(pairwise(self._fixed_old), 1):
            if below > above + 1:
                links += dict.fromkeys(self._gap(index).values())
            if below < len(self.old.keys) and (link := self.link(below)):
                links.append(link)
        return links

    @cached_property
    def _linked_new(self) -> list[int]:
        return sorted({j for link in self.links for j in range(*link.new)})

    @cached_property
    def unlinked(self) -> list[int]:
        """The new lines that are not blank, and that no old line became."""
        lines = set(range(len(self.new.keys))).difference(self._linked_new)
        return sorted(j for j in lines if self.new.keys[j])

    @cached_property
    def _novel_lines(self) -> list[int]:
        return [j for j in self.unlinked if self.new.keys[j] not in self.old.counts]


def _twins(layout: Layout, lines: list[int], line: int) -> int:
    """How many other lines have the same key and role."""
    key, role = layout.keys[line], layout.role(line)
    return sum(layout.keys[n] == key and layout.role(n) == role for n in lines if n != line)
