"""What became of each line: the best account of two texts, and the lines that it leaves in doubt.

Copied blocks are left out, unique lines are fixed, and each gap between those is aligned by one
cost. A line is in doubt if another account comes within a margin of the best one.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from lsp_server.align.blocks import Blocks
from lsp_server.align.candidates import Side
from lsp_server.align.chain import MARGIN
from lsp_server.align.diffs import both_ways
from lsp_server.align.fixed import UniqueLines
from lsp_server.align.gaps import Claim, Link, claims
from lsp_server.align.layout import Layout
from lsp_server.anchors.anchor import Span


class Matching:
    """The links of the old lines. `new` is the new text without its copies."""

    def __init__(self, old: Layout, new: Layout) -> None:
        unique = UniqueLines(old, new)
        blocks = Blocks(old, new, unique)
        self.old, self.new = old, blocks.without_copies()
        self.unique = unique if self.new is new else UniqueLines(old, self.new)
        self.plain = self.unique.fixed()
        """From old line to new line: the fixed ones, and those in gaps that kept all their keys."""
        self.aligned: dict[int, Link] = {}
        """The links of other old lines."""
        self.doubts: dict[int, set[int]] = defaultdict(set)
        """The old lines that are in doubt, with other places where they may be."""
        self._align(list(self._changed_gaps()))
        for header, heirs in blocks.contested.items():
            self._contest(header, heirs)

    def link(self, line: int) -> Link | None:
        """What an old line most likely became."""
        return Link.of(line, self.plain[line]) if line in self.plain else self.aligned.get(line)

    @cached_property
    def sources(self) -> dict[int, int]:
        """The old line of each new line that has one."""
        found = {j: link.old.start for link in self.aligned.values() for j in range(*link.new)}
        return found | dict(zip(self.plain.values(), self.plain, strict=True))

    def in_block(self, header: int, heir: int) -> dict[int, Link]:
        """What the lines of an old block would be if it had become a given new one."""
        then, now = (
            Side(side, [side.extent(n)]) for side, n in ((self.old, header), (self.new, heir))
        )
        return {line: link for link, *_ in claims(then, now, {}, {}) for line in range(*link.old)}

    def _changed_gaps(self) -> Iterator[tuple[Side, Side]]:
        """The lines between fixed ones, and the new lines that they may have become.

        Those follow the fixed line above, or precede the one below: two places, after a move.
        A gap that kept all its keys is paired at once.
        """
        old, new = self.old, self.new
        fixed = {-1: -1, **self.plain, len(old.keys): len(new.keys)}
        marks, unique = sorted(fixed.values()), set(self.unique.pairs.values())
        for (above, start), (below, stop) in pairwise(fixed.items()):
            if below == above + 1:
                continue
            gap = Span(above + 1, below)
            following = Span(start + 1, marks[bisect_left(marks, start) + 1])
            preceding = Span(marks[bisect_left(marks, stop) - 1] + 1, stop)
            if following == preceding and gap.of(old.keys) == following.of(new.keys):
                self.plain.update(zip(range(*gap), range(*following), strict=True))
            else:
                places = [following] if following == preceding else [following, preceding]
                yield Side(old, [gap], self.unique.pairs), Side(new, places, unique)

    def _align(self, sides: list[tuple[Side, Side]]) -> None:
        """Links the lines of each gap. What is clear in one is known to those below it."""
        known, sources = {i: i for i in self.plain}, {j: i for i, j in self.plain.items()}
        gaps = []
        for then, now in sides:
            gaps.append(gap := claims(then, now, known, sources))
            for link in (claim.link for claim in gap if not claim.rivals):
                known[link.old.start] = sources[link.new.start] = link.old.start
        self._grant(gaps)
        for (then, now), gap in zip(sides, gaps, strict=True):
            self._check(then, now, gap)

    def _check(self, then: Side, now: Side, gap: list[Claim]) -> None:
        """Doubts the links that a plain diff disputes, unless a bond breaks the tie.

        A bond overrules a diff only beside a move, which the diff cannot see.
        """
        old, new = self.old.lines, self.new.lines
        diffs = both_ways([old[i] for i in then.lines], [new[j] for j in now.lines]) if gap else ()
        for link, _, _, is_bound in gap:
            i, j = link.old.start, link.new.start
            places = [now.lines[pairs[at]] for pairs in diffs if (at := i - then.lines[0]) in pairs]
            header = None if (parent := self.old.parent(i)) is None else self.link(parent)
            is_bound &= not header or header.similarity == 1
            is_beside = self.plain.get(i - 1) == j - 1 or self.plain.get(i + 1) == j + 1
            if len(now.places) > 1:
                is_clear = is_bound or is_beside or self.unique.diffed.get(i) == j
            else:
                is_clear = places.count(j) + (is_bound or (is_beside and not old[i].strip())) > 1
            if old[i] == new[j] and not is_clear:
                self.doubts[i].update(places)

    def _grant(self, gaps: list[list[Claim]]) -> None:
        """Where two gaps claim a new line, the margin decides again."""
        bids: dict[int, dict[int, float]] = defaultdict(dict)
        for number, gap in enumerate(gaps):
            for link, worth, rivals, _ in gap:
                others = [rival.new.start for rival in rivals if rival.old == link.old]
                for line in [*range(*link.new), *others]:
                    bids[line][number] = worth
        for number, gap in enumerate(gaps):
            for link, worth, rivals, _ in gap:
                against = [
                    bid for j in range(*link.new) for n, bid in bids[j].items() if n != number
                ]
                lead = worth - max(against, default=-MARGIN)
                for line in range(*link.old):
                    if lead > -MARGIN:
                        self.aligned[line] = link
                    if rivals or abs(lead) < MARGIN:
                        self.doubts[line] |= {r.new.start for r in rivals if line in range(*r.old)}

    def _contest(self, header: int, heirs: list[int]) -> None:
        """Doubts the lines of a block that may as well be any of several new ones."""
        for heir in heirs:
            links = self.in_block(header, heir)
            for line in self.old.worded(self.old.extent(header)):
                self.doubts[line].add(links[line].new.start if line in links else heir)
