"""A text's lines apart from their formatting, and the blocks that their indentation shows."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines

# Stands for a line that nothing may be paired with. Its key is empty.
MASK = ";;;;"
_MAX_DEPTH = 40
# These lines belong to the block above them, though they are not indented under it.
_CLOSER = re.compile(r"[)\]}]|\{$|</|(?:end|fi|done|esac)\W*$")
_CLOSER_INITIALS = ")]}{<efd"  # A quicker test, which most lines fail.
# Comments and decorators, which belong to the line below them.
_LEAD_IN = ("@", "#", "//", "/*", "*", "--")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|[-+*/<>=&|!]+|\S""")


def keys_of(lines: Lines) -> list[str]:
    """Each line without what a formatter may change. A blank line's key is empty."""
    text = "\n".join(lines).replace("'", '"')
    for mark in " \t,;\\":
        text = text.replace(mark, "")
    return text.split("\n") if lines else []


def name_of(key: str) -> str:
    """What a header keeps when its parameters change."""
    return key.partition("(")[0]


def weight(key: str) -> int:
    """How much a line says: its letters and digits."""
    return sum(map(str.isalnum, key[:200]))


def is_reformatted(old: Lines, new: Lines) -> bool:
    """Whether only spacing, line breaks, trailing commas or the kind of quotes differ.

    This is stricter than equal keys: the spaces in a string and between two words count.
    """
    return _tokens(old) == _tokens(new)


def _tokens(lines: Lines) -> list[str]:
    found = [token for line in lines for token in _TOKEN.findall(line.removesuffix("\\"))]
    return [
        re.sub(r"""\\?['"]""", '"', token)
        for token, following in zip(found, [*found[1:], ")"], strict=False)
        if token != "," or following not in ")]}"
    ]


class Layout:
    """Blocks are read from indentation alone, so that this works for any language."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.keys = keys_of(lines)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.keys)

    @cached_property
    def headers(self) -> dict[str, list[int]]:
        """The lines that own others, by their keys and by their names."""
        found: dict[str, list[int]] = {}
        for index in sorted({*self._tree[0].values(), *self._introduced.values()}):
            for label in {self.keys[index], self.name(index)}:
                found.setdefault(label, []).append(index)
        return found

    def worded(self, span: Span) -> list[int]:
        """The lines of `span` that are not blank."""
        return [index for index in range(*span) if self.keys[index]]

    def next_worded(self, index: int, step: int) -> int | None:
        """The nearest line above (`step` -1) or below (1) that is not blank."""
        lines = range(index + step, len(self.keys) if step > 0 else -1, step)
        return next((line for line in lines if self.keys[line]), None)

    def name(self, index: int) -> str:
        return name_of(self.keys[index])

    def indent(self, index: int) -> int:
        return len(self.lines[index]) - len(self.lines[index].lstrip())

    def is_closer(self, index: int) -> bool:
        text = self.lines[index].strip()
        if text == "{" and (above := self.next_worded(index, -1)) is not None:
            # It opens the body of the header above, unless it is an entry of a list.
            return not self.lines[above].rstrip().endswith((",", "[", "("))
        return bool(_CLOSER.match(text))

    def parent(self, index: int) -> int | None:
        """The line that opens the block around a line. That of a `}` is its `{`."""
        return self._tree[0].get(index)

    def ancestors(self, index: int) -> Iterator[int]:
        parents = self._tree[0]
        for _ in range(_MAX_DEPTH):
            if index not in parents:
                return
            yield (index := parents[index])

    def block(self, index: int) -> Span:
        """A line with all that is indented under it, and its closer."""
        return Span(index, self._tree[1].get(index, index + 1))

    def owners(self, index: int) -> Iterator[int]:
        """A line, and then the headers that it stands under or, like a comment, above."""
        for _ in range(_MAX_DEPTH):
            yield index
            is_lead_in = self.keys[index].startswith(_LEAD_IN) and index in self._introduced
            if (owner := self._introduced[index] if is_lead_in else self.parent(index)) is None:
                return
            index = owner

    def extent(self, index: int) -> Span:
        """A line's block, with the comments and decorators directly above it."""
        start = index
        while start and index in self.owners(start - 1):
            start -= 1
        return Span(start, self.block(index).stop)

    def awkwardness(self, cut: int) -> tuple[int, bool, bool]:
        """How badly it fits to cut the text above a line.

        One would cut before the least indented line, best after a blank one, and never before `}`.
        """
        below = self.next_worded(cut - 1, 1)
        if below is None:
            return 0, False, False
        is_spaced = not cut or below > cut or not self.keys[cut - 1]
        return self.indent(below), self.is_closer(below), not is_spaced

    def role(self, index: int) -> tuple[str, int] | None:
        """What tells twin brackets apart: how the block that this line opens or closes starts.

        The number is a difference in indentation, which wrapping the block does not change.
        """
        partner = self.next_worded(index, 1) if self.block(index).size > 1 else None
        if self.is_closer(index):
            partner = self.parent(index)
        if partner is None:
            return None
        first = self.next_worded(partner, 1) if partner < index else None
        key = self.keys[partner] + ("" if first is None else self.keys[first])
        return key, self.indent(partner) - self.indent(index)

    @cached_property
    def _introduced(self) -> dict[int, int]:
        """The line that each comment or decorator stands directly above."""
        keys, found = self.keys, dict[int, int]()
        for index in reversed([n for n, key in enumerate(keys) if key.startswith(_LEAD_IN)]):
            below = self.block(index).stop
            if below == len(keys) or not keys[below] or self.indent(below) != self.indent(index):
                continue
            if below in found or not keys[below].startswith(_LEAD_IN):
                found[index] = found.get(below, below)
        return found

    @cached_property
    def _tree(self) -> tuple[dict[int, int], dict[int, int]]:
        """Each line's parent, and where its block stops."""
        parents: dict[int, int] = {}
        stops: dict[int, int] = {}
        indents = {-1: -1}
        last = -1
        for index, line in enumerate(self.lines):
            if not (text := line.lstrip()):
                continue
            depth = indents[index] = len(line) - len(text)
            if text[0] in _CLOSER_INITIALS and self.is_closer(index):
                depth += 1
            parent = last
            while indents[parent] >= depth:
                stops[parent], parent = last + 1, parents.get(parent, -1)
            if parent >= 0:
                parents[index] = parent
            last = index
        parent = last
        while parent >= 0:
            stops[parent], parent = last + 1, parents.get(parent, -1)
        return parents, stops


def unique_in_both(old: Layout, new: Layout) -> dict[int, int]:
    """The lines whose key each text has exactly once, from old index to new index."""
    once = {key for key, count in old.counts.items() & new.counts.items() if key and count == 1}
    places = {key: j for j, key in enumerate(new.keys)}
    return {i: places[key] for i, key in enumerate(old.keys) if key in once}
