"""What became of some lines, from two texts that are short enough to compare whole.

Every answer is read from one table: each old line's link, and whether it is in doubt.
"""

from collections.abc import Iterator

from lsp_server.align.gaps import Link
from lsp_server.align.layout import DISTINCTIVE, Layout
from lsp_server.align.locate import Locator
from lsp_server.align.matching import Matching
from lsp_server.align.neighbours import Neighbours
from lsp_server.align.placement import Placement, State
from lsp_server.align.similarity import CLOSE, said
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines

_MAX_CANDIDATES = 5


class Comparison:
    """The answers of a `Mapping` for one part of its texts."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = Layout(old), Layout(new)
        self._matching = matching = Matching(self._old, self._new)
        self._locator = Locator(matching)
        self._doubts = matching.doubts
        for line, place in Neighbours(matching).doubts():
            self._doubts[line].add(place)
        aligned = {
            i: link.new.start
            for i, link in matching.aligned.items()
            if link.old.size == link.new.size == 1
        }
        self.certain = {
            i: j
            for i, j in (matching.plain | aligned).items()
            if old[i] == new[j] and i not in self._doubts
        }
        """The lines that are intact, from old line to new line."""

    def place(self, span: Span) -> Placement:
        if now := self._intact(span):
            return Placement.found(span, now)
        guess = self._locator.locate(span)
        if self._is_reformatted(span):
            return guess._replace(state=State.REFORMATTED)
        return self._ambiguous(span) or guess

    def remains(self, line: int) -> float:
        """How much of an old line still stands, from 0 to 1."""
        link = self._locator.link(line)
        return link.similarity if link else float(bool(self._doubts.get(line)))

    def reformatted(self, span: Span) -> Iterator[tuple[Span, Span]]:
        """The groups of lines that start in `span`, and that `place` finds reformatted."""
        for line in range(*span):
            link = None if line in self.certain else self._matching.link(line)
            if link and link.old.start == line and self._is_reformatted(link.old):
                yield link.old, link.new

    def _intact(self, span: Span) -> Span | None:
        """Where a range is, if it is unchanged, its ends are certain, and no line is elsewhere.

        With a unique line in it, blank lines at its ends may be in doubt.
        """
        is_known = not self._matching.unique.pairs.keys().isdisjoint(range(*span))
        core = self._old.worded(span) if is_known else range(*span)
        if not (core and core[0] in self.certain and core[-1] in self.certain):
            return None
        shift, *others = {self.certain[i] - i for i in range(*span) if i in self.certain}
        now = span.moved_to(span.start + shift)
        is_same = now.start >= 0 and span.of(self._old.lines) == now.of(self._new.lines)
        return now if is_same and not others else None

    def _is_reformatted(self, span: Span) -> bool:
        """Whether lines are certainly still together, with the same code in another layout."""
        old, new = self._old, self._new
        lines = old.worded(span) or range(*span)
        ends = [self._matching.link(line) for line in [*lines[:1], *lines[-1:]]]
        if len(links := [link for link in ends if link and self._is_certain(link)]) < 2:
            return False
        first, last = links
        then, now = Span(first.old.start, last.old.stop), Span(first.new.start, last.new.stop)
        if then.of(old.lines) == now.of(new.lines):
            return False
        is_indented = [*map(str.strip, then.of(old.lines))] == [*map(str.strip, now.of(new.lines))]
        return is_indented or (now.size > 0 and old.code(then) == new.code(now))

    def _is_certain(self, link: Link) -> bool:
        """Whether a link is beyond doubt, and no chance: it says much, or has company."""
        matching, lines = self._matching, range(*link.old)
        if any(line in self._doubts for line in lines):
            return False
        if lines[0] in matching.plain or said(self._old, lines) >= DISTINCTIVE:
            return True
        for i, j, step in ((lines[0], link.new.start, -1), (lines[-1], link.new.stop - 1, 1)):
            then, now = self._old.next_worded(i, step), self._new.next_worded(j, step)
            other = None if then is None else matching.link(then)
            if then is now is None or (
                other and other.similarity >= CLOSE and now in range(*other.new)
            ):
                return True
        return False

    def _ambiguous(self, span: Span) -> Placement | None:
        """The places of lines that may be unchanged, though that is not certain."""
        starts: set[int] = set()
        for line in {span.start, span.stop - 1, *self._old.worded(span)[:1]} if span.size else ():
            link = self._locator.link(line)
            places = [*self._doubts.get(line, ()), *([link.new.start] if link else [])]
            starts.update(max(place - line + span.start, 0) for place in places)
        spans = [span.moved_to(start).widened(0, len(self._new.lines)) for start in sorted(starts)]
        if not any(span.of(self._old.lines) == each.of(self._new.lines) for each in spans):
            return None
        return Placement(State.AMBIGUOUS, spans[0], tuple(spans[:_MAX_CANDIDATES]))
