"""Hiding the blocks that were copied under a new name, so that no line is paired with a copy.

def total(xs):          def total(xs):          the original, edited
    net = sum(xs)           net = sum(xs, 0)
    return net              return net
                        def subtotal(xs):       a diff would pair the old lines with these
                            net = sum(xs)
                            return net
"""

from collections import Counter, defaultdict

from lsp_server.align.layout import MASK, Layout
from lsp_server.align.similarity import link_lines
from lsp_server.anchors.anchor import Span

_MAX_TWINS = 6
_MAX_LINES = 400
_MAX_TRIED = 3
_SHORT = 12
_REPEATED = 0.1
# The share of the old lines that a clone has, and the share that the original has as well.
_COPIED = 0.7
_DOUBLED = 0.5


class Clones:
    def __init__(self, old: Layout, new: Layout) -> None:
        self.masked = new
        """The new text, with a mask for each line of a clone."""
        self._old, self._new = old, new
        novel = (j for j, key in enumerate(new.keys) if key and key not in old.counts)
        if not (blocks := [b for b in map(new.block, novel) if 1 < b.size <= _MAX_LINES]):
            return
        if not any(map(self._may_repeat, blocks)):
            return
        self._counts = new.counts.copy()
        self._old_lines = defaultdict(list)
        for index, key in enumerate(old.keys):
            self._old_lines[key].append(index)
        blocks = [block for block in blocks if new.name(block.start) not in old.headers]
        lines = list(new.lines)
        # Largest first: a line that one clone accounts for is no evidence of another.
        for block in sorted(blocks, key=lambda block: -block.size):
            is_candidate = lines[block.start] == new.lines[block.start] and self._may_repeat(block)
            if is_candidate and self._is_clone(block):
                start = new.extent(block.start).start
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

    def _is_clone(self, block: Span) -> bool:
        """Whether a new block repeats one that still stands under its own name."""
        old, new = self._old, self._new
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
                return True
        return False

    def _standing(self, header: int) -> Span | None:
        """The new block that has an old header's name, inside blocks of the same names."""
        old, new = self._old, self._new
        then, now = old.headers[old.name(header)], new.headers.get(old.name(header), [])
        if len(then) != len(now):
            return None
        same = now[then.index(header)]
        is_same = [*map(old.name, old.ancestors(header))] == [*map(new.name, new.ancestors(same))]
        return new.block(same) if is_same and new.block(same).size <= _MAX_LINES else None

    def _doubled(self, body: list[int], block: Span, copied: Counter[str]) -> bool:
        """Whether `block` has most of the lines of `body` that were also copied."""
        old, new = self._old, self._new
        links = link_lines(old, new, body, new.worded(block)[1:])
        doubled = 0
        for link in links:
            key = old.keys[link.old.start]
            # Without the copy, the text must still have as many of this line as it had.
            left = self._counts[key] - copied[key] + (new.keys[link.new.start] != key)
            doubled += key in copied and left >= old.counts[key]
        return doubled >= _DOUBLED * len(body)
