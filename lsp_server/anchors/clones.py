"""Hiding the blocks that were copied under a new name, so that no line is paired with a copy.

def total(xs):          def total(xs):          the original, edited
    net = sum(xs)           net = sum(xs, 0)
    return net              return net
                        def subtotal(xs):       a diff would pair the old lines with these
                            net = sum(xs)
                            return net
"""

from bisect import bisect_left
from collections import Counter, defaultdict

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.layout import MASK, Layout
from lsp_server.anchors.similarity import Link, link_lines

_MAX_TWINS = 6
_MAX_LINES = 400
_MAX_TRIED = 3
_MIN_RENAMED = 4
_SHORT = 12
_REPEATED = 0.1
# The share of the old lines that a clone has, and the share that the original has as well.
_COPIED = 0.7
_DOUBLED = 0.5
_LEAD_IN = ("@", "#", "//", "/*", "*", "--")


class Clones:
    def __init__(self, old: Layout, new: Layout) -> None:
        self.masked = new
        """The new text, with a mask for each line of a clone."""
        self.doubts: dict[int, set[int]] = {}
        """Where both blocks have new names, either may be the original: each old line's places."""
        self._old, self._new = old, new
        novel = (j for j, key in enumerate(new.keys) if key and key not in old.counts)
        if not (blocks := [b for b in map(new.block, novel) if 1 < b.size <= _MAX_LINES]):
            return
        if not any(map(self._may_repeat, blocks)):
            return
        self._counts = new.counts.copy()
        self._old_lines = _grouped(old.keys)
        self._old_names, self._new_names = (
            _grouped(list(map(side.name, range(len(side.keys))))) for side in (old, new)
        )
        self._blocks = [block for block in blocks if new.name(block.start) not in self._old_names]
        lines = list(new.lines)
        # Largest first: a line that one clone accounts for is no evidence of another.
        for block in sorted(self._blocks, key=lambda block: -block.size):
            is_candidate = lines[block.start] == new.lines[block.start] and self._may_repeat(block)
            if is_candidate and (original := self._original(block)):
                # If both have a comment or a decorator above them, that was copied too.
                is_introduced = _lead_in(new, original.start) < original.start
                start = _lead_in(new, block.start) if is_introduced else block.start
                mask = " " * new.indent(block.start) + MASK
                lines[start : block.stop] = [mask] * (block.stop - start)
        if lines != list(new.lines):
            self.masked = Layout(lines)

    def _may_repeat(self, block: Span) -> bool:
        """A quick test: a long copy leaves some lines more often in the text than they were."""
        old, new = self._old, self._new
        keys = [key for key in block.of(new.keys)[1:] if key in old.counts]
        more = sum(new.counts[key] > old.counts[key] for key in keys if key)
        return bool(keys) and (block.size <= _SHORT or more >= _REPEATED * len(keys))

    def _original(self, block: Span) -> Span | None:
        """The block that a new one repeats, if that still stands under its own name."""
        old, new = self._old, self._new
        places = {new.keys[j]: j for j in new.worded(block)[1:]}
        copied = Counter(new.keys[j] for j in new.worded(block)[1:])
        votes = Counter(
            header
            for key in copied
            if len(twins := self._old_lines.get(key, ())) <= _MAX_TWINS
            for line in twins
            for header in old.ancestors(line)
            if old.indent(header) == new.indent(block.start)
        )
        for header, _ in votes.most_common(_MAX_TRIED):
            if old.block(header).size > _MAX_LINES:
                continue
            body = old.worded(old.block(header))[1:]
            if sum(old.keys[i] in copied for i in body) < _COPIED * len(body):
                continue
            if (standing := self._standing(header)) and self._doubled(body, standing, copied):
                self._counts.subtract(copied)
                return standing
            is_function = "(" in old.keys[header] and old.keys[header][-1] in ":{"
            is_renamed = is_function and old.name(header) not in self._new_names
            for other in self._beside(block) if is_renamed and len(body) >= _MIN_RENAMED else ():
                if links := self._doubled(body, other, copied):
                    rivals = {link.old.start: link.new.start for link in links}
                    for i in body:
                        copy = places.get(old.keys[i], block.start)
                        self.doubts[i] = {rivals.get(i, other.start), copy}
        return None

    def _standing(self, header: int) -> Span | None:
        """The new block that has an old header's name, inside blocks of the same names."""
        old, new = self._old, self._new
        then, now = self._old_names[old.name(header)], self._new_names.get(old.name(header), [])
        if len(then) != len(now):
            return None
        same = now[then.index(header)]
        is_same = [*map(old.name, old.ancestors(header))] == [*map(new.name, new.ancestors(same))]
        return new.block(same) if is_same and new.block(same).size <= _MAX_LINES else None

    def _beside(self, block: Span) -> list[Span]:
        """The nearest other blocks with new names, at the same depth."""
        new, at = self._new, bisect_left(self._blocks, block)
        near = self._blocks[max(at - _MAX_LINES // 10, 0) : at + _MAX_LINES // 10]
        others = [b for b in near if b != block and new.indent(b.start) == new.indent(block.start)]
        return sorted(others, key=lambda other: abs(other.start - block.start))[:2]

    def _doubled(self, body: list[int], block: Span, copied: Counter[str]) -> list[Link]:
        """The links from `body` to `block`, if most of them are for lines that were also copied."""
        old, new = self._old, self._new
        links = link_lines(old, new, body, new.worded(block)[1:])
        doubled = 0
        for link in links:
            key = old.keys[link.old.start]
            # Without the copy, the text must still have as many of this line as it had.
            left = self._counts[key] - copied[key] + (new.keys[link.new.start] != key)
            doubled += key in copied and left >= old.counts[key]
        return links if doubled >= _DOUBLED * len(body) else []


def _lead_in(layout: Layout, header: int) -> int:
    """The first of the comments and decorators directly above a header."""
    while header and layout.keys[header - 1].startswith(_LEAD_IN):
        header -= 1
    return header


def _grouped(keys: list[str]) -> dict[str, list[int]]:
    lines = defaultdict(list)
    for index, key in enumerate(keys):
        lines[key].append(index)
    return dict(lines)
