"""A text's lines apart from their formatting, and the blocks that their indentation shows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from lsp_server.align.formatting import code_of
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines

# Stands for a line that nothing may be paired with. Its key is empty.
MASK = ";;;;"
# Letters and digits. Less than this may well be deleted here and typed there by chance.
DISTINCTIVE = 20
# A line or two, or a few short ones, are boilerplate that many files have.
MIN_BLOCK_LINES = 3
_MIN_BLOCK_WEIGHT = 24
_TELLING_WEIGHT = 3
_MAX_DEPTH = 40
_CLOSER = re.compile(r"[)\]}]|\{$|</|(?:end|fi|done|esac)\W*$")
_CLOSER_INITIALS = ")]}{<efd"  # A quicker test, which most lines fail.
# Comments and decorators, which belong to the line below them.
_LEAD_IN = ("@", "#", "//", "/*", "*", "--")
# What stands before the bracket is no name in `if (` or in `test("title"`.
_NAMELESS = re.compile(
    r"""\W*(?:else|el)?(?:if|for|while|switch|catch|with|return)\(|[^(]*\(["`]"""
)


def keys_of(lines: Lines) -> list[str]:
    """Each line without what a formatter may change. A blank line's key is empty."""
    text = "\n".join(lines).replace("'", '"')
    for mark in " \t,;\\":
        text = text.replace(mark, "")
    return text.split("\n") if lines else []


@lru_cache(maxsize=4096)
def weight(key: str) -> int:
    """How much a line says: its letters and digits."""
    return sum(map(str.isalnum, key[:200]))


def tells(key: str) -> bool:
    """Whether a line says more than a bracket does."""
    return weight(key) >= _TELLING_WEIGHT


def says_enough(keys: Iterable[str]) -> bool:
    """Whether some lines are more than boilerplate, so that they are known in another file."""
    weights = [weight(key) for key in set(keys) if tells(key)]
    return len(weights) >= MIN_BLOCK_LINES and sum(weights) >= _MIN_BLOCK_WEIGHT


class Layout:
    """A text's keys and blocks. Blocks are read from indentation alone, for any language."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.keys = keys_of(lines)
        self._codes: dict[int, str] = {}

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.keys)

    @cached_property
    def headers(self) -> dict[str, list[int]]:
        """The lines that have others under them, by name."""
        found: dict[str, list[int]] = {}
        for index in sorted(set(self._tree[0].values())):
            found.setdefault(self.name(index), []).append(index)
        return found

    def code(self, span: Span) -> str:
        """The code of some lines, which is the same however they are formatted."""
        for index in range(*span):
            if index not in self._codes and self.lines[index].strip():
                start, stop = index, index + 1
                while start and self.lines[start - 1].strip():
                    start -= 1
                while stop < len(self.lines) and self.lines[stop].strip():
                    stop += 1
                self._codes.update(enumerate(code_of(self.lines[start:stop]), start))
        return "".join(self._codes.get(index, "") for index in range(*span))

    def worded(self, span: Span) -> list[int]:
        """The lines of `span` that are not blank."""
        return [index for index in range(*span) if self.keys[index]]

    def next_worded(self, index: int, step: int) -> int | None:
        """The nearest line above (`step` -1) or below (1) that is not blank."""
        lines = range(index + step, len(self.keys) if step > 0 else -1, step)
        return next((line for line in lines if self.keys[line]), None)

    def name(self, index: int) -> str:
        """What a header keeps when its parameters change."""
        key = self.keys[index]
        return key if _NAMELESS.match(key) else key.partition("(")[0]

    def indent(self, index: int) -> int:
        return len(self.lines[index]) - len(self.lines[index].lstrip())

    def is_closer(self, index: int) -> bool:
        """Whether a line belongs to the block above it, though it is not indented under it."""
        text = self.lines[index].strip()
        if not _CLOSER.match(text) or (above := self.next_worded(index, -1)) is None:
            return False
        last = self.lines[above].rstrip()
        if text == "{":  # It opens the body of the header above, unless it is an entry of a list.
            return not last.endswith((",", "[", "("))
        return self.indent(above) > self.indent(index) or last.endswith(("{", "[", "("))

    def parent(self, index: int) -> int | None:
        """The line that opens the block around a line. That of a `}` is its `{`."""
        return self._tree[0].get(index)

    def header(self, index: int) -> str | None:
        """The name of a line's parent."""
        parent = self.parent(index)
        return None if parent is None else self.name(parent)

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

    def awkwardness(self, cut: int) -> tuple[int, bool, bool, bool]:
        """How badly it fits to cut the text above a line.

        One would cut before the least indented line, best after a blank one, and not before `}`
        or after a comment.
        """
        below = self.next_worded(cut - 1, 1)
        if below is None:
            return 0, False, False, False
        is_spaced = not cut or below > cut or not self.keys[cut - 1]
        is_introduced = not is_spaced and self.keys[cut - 1].startswith(_LEAD_IN)
        return self.indent(below), self.is_closer(below), not is_spaced, is_introduced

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
