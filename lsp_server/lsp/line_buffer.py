"""An editor's text as lines, so that a keystroke costs the same in a file of any length.

pygls's own document splits at form feeds and other characters that end no line in an editor.
"""

import re
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

from lsprotocol import types

from lsp_server.anchors.text import Lines
from lsp_server.lsp.positions import Positions

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_LF_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_LONE_CR = re.compile(r"\r(?!\n)")
_MAX_RECENT_TEXTS = 2_000


class LineBuffer:
    """`lines` keep their endings. The last has none, and is empty after a final newline."""

    def __init__(self, text: str, positions: Positions, *, lf_only: bool) -> None:
        self._positions = positions
        # Such an editor takes a lone CR for a line ending only in a file that has no other.
        self.lf_only = lf_only and ("\n" in text or "\r" not in text)
        self.numbers_differ = self.lf_only and has_lone_cr(text)
        """Whether the editor's line numbers may differ from those of anchors."""
        self.lines = split_keeping_ends(text, lf_only=self.lf_only)
        # For each recent text, its fingerprint minus that of the first. The last is the current.
        self._recent = deque([0], _MAX_RECENT_TEXTS)

    def reset(self, text: str) -> None:
        self.numbers_differ = self.lf_only and has_lone_cr(text)
        self._splice(0, len(self.lines), split_keeping_ends(text, lf_only=self.lf_only))

    def replace(self, where: types.Range, text: str) -> None:
        lines = self.lines
        (first, start), (last, stop) = sorted(map(self._place, (where.start, where.end)))
        merged = lines[first][:start] + text + lines[last][stop:]
        if first and merged.startswith("\n") and lines[first - 1].endswith("\r"):
            first -= 1
            merged = lines[first] + merged
        new = split_keeping_ends(merged, lf_only=self.lf_only)
        self._splice(first, last + 1, new if last == len(lines) - 1 else new[:-1])
        self.numbers_differ |= self.lf_only and has_lone_cr(merged)

    def recently_held(self, lines: Lines) -> bool:
        """Whether the buffer had these lines since `forget_recent`. If so, older texts are dropped.

        Auto-save writes a text that is a few keystrokes old by the time that we see the file.
        """
        origin = _fingerprint(self.lines) - self._recent[-1]
        for candidate in (lines, [*lines, ""]):
            if (wanted := _fingerprint(candidate) - origin) in self._recent:
                while self._recent[0] != wanted:
                    self._recent.popleft()
                return True
        return False

    def forget_recent(self) -> None:
        self._recent = deque([self._recent[-1]], _MAX_RECENT_TEXTS)

    def _splice(self, start: int, stop: int, new: list[str]) -> None:
        above, below = self.lines[max(start - 1, 0) : start], self.lines[stop : stop + 1]
        old = self.lines[start:stop]
        change = _fingerprint(above + new + below) - _fingerprint(above + old + below)
        self._recent.append(self._recent[-1] + change)
        self.lines[start:stop] = new

    def _place(self, position: types.Position) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        content = self.lines[position.line].rstrip("\n" if self.lf_only else "\r\n")
        return position.line, self._positions.column(content, position.character)


def _fingerprint(lines: Iterable[str]) -> int:
    """A sum over neighbouring lines, so that a keystroke changes only a few of its terms."""
    pairs = pairwise(["\0", *(line.rstrip("\r\n") for line in lines)])
    # Joined, because hashes of tuples often add up to the same sum when lines are reordered.
    return sum(map(hash, map("\n".join, pairs)))


def has_lone_cr(text: str) -> bool:
    return bool(_LONE_CR.search(text))


def split_keeping_ends(text: str, *, lf_only: bool = False) -> list[str]:
    lines: list[str] = (_LF_LINE if lf_only else _LINE).findall(text)
    if not lines or lines[-1].endswith("\n" if lf_only else ("\n", "\r")):
        lines.append("")
    return lines
