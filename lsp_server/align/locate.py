"""Saying where to look for lines that cannot be vouched for."""

from functools import cached_property

from lsp_server.align.fixed import FEW, MAX_BLOCK
from lsp_server.align.gaps import Link
from lsp_server.align.layout import DISTINCTIVE
from lsp_server.align.matching import Matching
from lsp_server.align.placement import Placement, State
from lsp_server.align.similarity import CLOSE, clipped_keys, nearest, said
from lsp_server.anchors.anchor import Span

_MAX_INSERTED = 10
_FAR_SIMILARITY = 0.78


class Locator:
    """Best guesses, which go further than a matching's links."""

    def __init__(self, matching: Matching) -> None:
        self._matching, self._old, self._new = matching, matching.old, matching.new
        self._in_heirs: dict[int, dict[int, Link]] = {}

    def link(self, line: int) -> Link | None:
        """What an old line became, even in a block that moved and changed too much to follow."""
        if link := self._matching.link(line):
            return link
        owners = reversed(list(self._old.owners(line))) if self._old.keys[line] else ()
        return next(filter(None, (self._in_heir(header).get(line) for header in owners)), None)

    def locate(self, span: Span) -> Placement:
        """The lines that `span` became, or the place where it was."""
        lines = self._old.worded(span) or list(range(*span))
        links = list(dict.fromkeys(filter(None, map(self.link, lines))))
        if not links and len(lines) <= FEW:
            links = list(filter(None, map(self._far_link, lines)))
        if not links:
            return self._replacement(span)
        first = last = links[0]
        for link in links[1:]:  # If the lines were scattered, the first ones are followed.
            if not 0 <= link.new.start - last.new.stop <= _MAX_INSERTED + len(lines):
                break
            last = link
        start, stop = self._within(first, lines[0]).start, self._within(last, lines[-1]).stop
        return Placement(State.CHANGED, Span(start, stop))

    def _within(self, link: Link, line: int) -> Span:
        """The new lines of a link that hold the code of one of its old lines."""
        if link.old.size == 1 or link.new.size == 1 or line not in range(*link.old):
            return link.new
        start, stop = (len(self._old.code(Span(link.old.start, n))) for n in (line, line + 1))
        at, holding = 0, []
        for j in range(*link.new):
            if at < stop and (at := at + len(self._new.code(Span(j, j + 1)))) > start:
                holding.append(j)
        return Span(holding[0], holding[-1] + 1) if holding else link.new

    def _in_heir(self, header: int) -> dict[int, Link]:
        """The links of a block that has no counterpart, but one namesake that has none either."""
        if header not in self._in_heirs:
            matching, block = self._matching, self._old.block(header)
            is_lost = 1 < block.size <= MAX_BLOCK and not matching.link(header)
            namesakes = self._new.headers.get(self._old.name(header), []) if is_lost else []
            heirs = [line for line in namesakes if line not in matching.sources]
            self._in_heirs[header] = matching.in_block(header, heirs[0]) if len(heirs) == 1 else {}
        return self._in_heirs[header]

    def _far_link(self, line: int) -> Link | None:
        """A new line anywhere that is clearly an old one, rewritten."""
        if said(self._old, [line]) < DISTINCTIVE or self._old.keys[line] in self._new.counts:
            return None
        lines, keys = self._novel
        best = [*nearest(clipped_keys(self._old, [line])[0], keys, CLOSE, 2), (0, 0), (0, 0)]
        (score, at), (second, _) = best[:2]
        return (
            Link.of(line, lines[at], score)
            if score >= max(_FAR_SIMILARITY, second + 0.03)
            else None
        )

    @cached_property
    def _novel(self) -> tuple[list[int], list[str]]:
        """The new lines that are like no old one, and their keys."""
        known, sources = self._old.counts, self._matching.sources
        lines = [j for j, key in enumerate(self._new.keys) if key not in known and j not in sources]
        return lines, clipped_keys(self._new, lines)

    def _replacement(self, span: Span) -> Placement:
        """Lines with no counterpart are gone, unless others stand in exactly their place."""
        old, new, matching = self._old, self._new, self._matching
        start, stop = span
        while start and not (old.keys[start - 1] and matching.link(start - 1)):
            start -= 1
        while stop < len(old.keys) and not (old.keys[stop] and matching.link(stop)):
            stop += 1
        above, below = matching.link(start - 1), matching.link(stop)
        new_start = new_stop = above.new.stop if above else 0
        while new_stop < len(new.keys) and not (
            new.keys[new_stop] and new_stop in matching.sources
        ):
            new_stop += 1
        worded, olds = old.worded(span), old.worded(Span(start, stop))
        news = new.worded(Span(new_start, new_stop))
        twin = next((n for n in news if worded and new.lines[n] == old.lines[worded[0]]), None)
        if twin is not None:  # The gap was too large to compare.
            return Placement(State.AMBIGUOUS, Span(twin, twin + 1))
        is_isolated = all(link.similarity == 1 for link in (above, below) if link)
        fits = len(olds) <= FEW or len(olds) == len(news) or olds == worded
        if not (worded and news and is_isolated and fits):
            return Placement(State.GONE, Span(new_start, new_start))
        first, last = (news[min(olds.index(n), len(news) - 1)] for n in (worded[0], worded[-1]))
        return Placement(State.CHANGED, Span(first, last + 1))
