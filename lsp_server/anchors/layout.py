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
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|[-+*/<>=&|!]+|\S""")


def keys_of(lines: Lines) -> list[str]:
    """Each line without what a formatter may change. A blank line's key is empty."""
    text = "\n".join(lines).replace("'", '"')
    for mark in " \t,;\\":
        text = text.replace(mark, "")
    return text.split("\n") if lines else []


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

    def worded(self, span: Span) -> list[int]:
        """The lines of `span` that are not blank."""
        return [index for index in range(*span) if self.keys[index]]

    def next_worded(self, index: int, step: int) -> int | None:
        """The nearest line above (`step` -1) or below (1) that is not blank."""
        lines = range(index + step, len(self.keys) if step > 0 else -1, step)
        return next((line for line in lines if self.keys[line]), None)

    def name(self, index: int) -> str:
        """What a header keeps when its parameters change."""
        return self.keys[index].partition("(")[0]

    def indent(self, index: int) -> int:
        return len(self.lines[index]) - len(self.lines[index].lstrip())

    def is_closer(self, index: int) -> bool:
        return bool(_CLOSER.match(self.lines[index].strip()))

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
    def _tree(self) -> tuple[dict[int, int], dict[int, int]]:
        """Each line's parent, and where its block stops."""
        parents: dict[int, int] = {}
        stops: dict[int, int] = {}
        opened: list[tuple[int, int]] = []
        stop = 0
        for index, line in enumerate(self.lines):
            if not (text := line.lstrip()):
                continue
            indent = len(line) - len(text)
            depth = indent + 1 if _CLOSER.match(text) else indent
            while opened and opened[-1][0] >= depth:
                stops[opened.pop()[1]] = stop
            if opened:
                parents[index] = opened[-1][1]
            opened.append((indent, index))
            stop = index + 1
        return parents, stops | {index: stop for _, index in opened}


def unique_in_both(old: Layout, new: Layout) -> dict[int, int]:
    """The lines whose key each text has exactly once, from old index to new index."""
    places = {key: j for j, key in enumerate(new.keys) if key and new.counts[key] == 1}
    return {
        i: places[key] for i, key in enumerate(old.keys) if key in places and old.counts[key] == 1
    }
