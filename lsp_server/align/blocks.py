"""Which new block an old one became, where several have its lines.

    def total(xs):          def total(xs):          the original, edited
        net = sum(xs)           net = sum(xs, 0)
        return net              return net
                            def subtotal(xs):       a diff would pair the old lines with these
                                net = sum(xs)
                                return net

The block with the old name wins, and then the one in the old place. The others are copies, which
are left out of the comparison. If none wins, the old block's lines are in doubt.
"""

from collections import Counter, defaultdict
from functools import cached_property

from lsp_server.align.fixed import MAX_BLOCK, UniqueLines
from lsp_server.align.layout import DISTINCTIVE, MASK, Layout, weight
from lsp_server.align.similarity import STANDING, held, said

_MAX_TWINS = 8


class Blocks:
    """The copies and the contested blocks, found from the headers that the new text gained."""

    def __init__(self, old: Layout, new: Layout, unique: UniqueLines) -> None:
        self._old, self._new, self._unique = old, new, unique
        self.contested: dict[int, list[int]] = {}
        """For an old header, the new ones that have an equal claim to be it."""
        self._copies: set[int] = set()
        claims = defaultdict(list)
        gained = new.counts - old.counts
        for line, key in enumerate(new.keys):
            if key and key in gained and 1 < new.block(line).size <= MAX_BLOCK:
                for header in self._originals(line):
                    claims[header].append(line)
        self._heirs: set[int] = set()
        for header in sorted(claims):  # Outermost first.
            if self.contested.keys().isdisjoint(old.owners(header)):
                self._settle(header, claims[header])

    def without_copies(self) -> Layout:
        """The new text, with a mask for each line of a copy."""
        new, lines = self._new, list(self._new.lines)
        for header in sorted(self._copies - self._heirs, reverse=True):
            start, stop = new.extent(header)
            lines[start:stop] = [" " * new.indent(header) + MASK] * (stop - start)
        return Layout(lines) if self._copies else new

    def _originals(self, line: int) -> list[int]:
        """The old blocks that a new one may be: its namesakes, or else the one most like it."""
        old, new = self._old, self._new
        if namesakes := old.headers.get(new.name(line)):
            return namesakes if len(namesakes) == 1 else []
        votes: Counter[int] = Counter()
        for key in {new.keys[j] for j in self._body(new, line)}:
            if len(twins := self._old_lines.get(key, [])) <= _MAX_TWINS:
                for header in {header for twin in twins for header in old.owners(twin)}:
                    if header not in twins and old.indent(header) == new.indent(line):
                        votes[header] += weight(key)
        size = said(new, self._body(new, line))
        shares = {
            header: shared / max(said(old, self._body(old, header)), size)
            for header, shared in votes.most_common(_MAX_TWINS)
            if shared and 1 < old.block(header).size <= MAX_BLOCK
        }
        most = max([*shares.values(), STANDING / 2])
        return [header for header, share in shares.items() if share == most]

    def _settle(self, header: int, claimants: list[int]) -> None:
        """Finds the heir of an old block, and its copies or its rivals."""
        old, new = self._old, self._new
        twins, namesakes = old.headers[old.name(header)], new.headers.get(old.name(header), [])
        if len(twins) > 1:
            namesakes = namesakes[twins.index(header) :][: len(twins) == len(namesakes)]
        place, body = self._unique.place_of(old.extent(header)), self._body(old, header)
        ranks = {
            line: (line in namesakes and is_home, line in range(*place), is_home)
            for line in [*namesakes[:_MAX_TWINS], *claimants[:_MAX_TWINS]]
            for is_home in [old.header(header) == new.header(line)]
            if new.block(line).size <= MAX_BLOCK and self._copies.isdisjoint(new.owners(line))
        }
        if len(ranks) < 2 or len(body) > MAX_BLOCK:
            self._heirs.update(ranks)
            return
        kept = {line: held(old, body, new, self._body(new, line)) for line in ranks}
        best = max(ranks, key=lambda line: (ranks[line], said(old, kept[line])))
        if not any(ranks[best][:2]) and old.keys[header] in place.of(new.keys):
            return  # It is one of several namesakes, and still in its place.
        self._heirs.add(best)
        for line in ranks:
            if line == best or not self._are_doubles(best, line, kept):
                continue
            own = set(new.block(line).of(new.keys))
            exact = said(old, (i for i in body if old.keys[i] in own))
            if ranks[line] == ranks[best]:
                self.contested.setdefault(header, [best]).append(line)
            elif exact >= (1 - STANDING) * said(old, body):
                self._copies.add(line)

    def _are_doubles(self, one: int, other: int, kept: dict[int, set[int]]) -> bool:
        """Whether two new blocks kept much of the same old lines, and neither wraps the other."""
        old, new = self._old, self._new
        both = set(new.block(one).of(new.keys)).intersection(new.block(other).of(new.keys))
        # A line that both have was only copied if the text has more of it than it had.
        twins_before = {key for key in both if new.counts[key] == old.counts[key]}
        doubled = said(old, (i for i in kept[one] & kept[other] if old.keys[i] not in twins_before))
        most = max(said(old, kept[one]), said(old, kept[other]), DISTINCTIVE)
        return doubled >= STANDING * most and new.indent(one) == new.indent(other)

    @staticmethod
    def _body(layout: Layout, header: int) -> list[int]:
        return layout.worded(layout.block(header))[1:]

    @cached_property
    def _old_lines(self) -> dict[str, list[int]]:
        lines = defaultdict(list)
        for index, key in enumerate(self._old.keys):
            lines[key].append(index)
        return lines
