"""An editor's text as lines, so that a keystroke costs the same in a file of any length.

pygls's own document splits at form feeds and other characters that end no line in an editor.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import xxhash
from lsprotocol import types

from lsp_server.anchors.text import BOM, Lines, Text, utf8
from lsp_server.lsp.positions import Positions

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_LF_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_LONE_CR = re.compile(r"\r(?!\n)")
_MAX_RECENT_TEXTS = 2_000
_BLOCK_LINES = 1_000


class BufferText(Text):
    """A buffer's text at one moment. It shares its lines with the buffer, and joins them late.

    One call on all of a long text would keep the interpreter from the next keystroke.
    """

    def __init__(self, lines: list[str], endings: list[str]) -> None:
        self._bom = BOM if lines[0].startswith(BOM) else ""
        self.lines, self.endings = rows, ends = lines.copy(), endings.copy()
        rows[0] = rows[0].removeprefix(BOM)
        if len(rows) > 1 and not rows[-1]:
            del rows[-1], ends[-1]

    @cached_property
    def raw(self) -> str:  # type: ignore[override]
        return self._bom + "".join(map(str.__add__, self.lines, self.endings))

    @property
    def bom(self) -> str:
        return self._bom

    @property
    def is_empty(self) -> bool:
        return not (self.lines[0] or self.endings[0])

    def blocks(self) -> Iterator[str]:
        for start in range(0, len(self.lines), _BLOCK_LINES):
            yield "\n" * bool(start) + "\n".join(self.lines[start : start + _BLOCK_LINES])

    @cached_property
    def digest(self) -> str:
        hasher = xxhash.xxh3_128()
        for block in self.blocks():
            hasher.update(utf8(block))
        return hasher.hexdigest()


class LineBuffer:
    """A buffer's `lines` and their `endings`. After a final newline is one more, empty line."""

    def __init__(self, text: str, positions: Positions, *, lf_only: bool) -> None:
        self._positions = positions
        # Such an editor takes a lone CR for a line ending only in a file that has no other.
        self.lf_only = lf_only and ("\n" in text or "\r" not in text)
        self.numbers_differ = self.lf_only and has_lone_cr(text)
        """Whether the editor's line numbers may differ from those of anchors."""
        self.lines, self.endings = _apart(split_keeping_ends(text, lf_only=self.lf_only))
        # For each recent text, its fingerprint minus that of the first. The last is the current.
        self._recent = deque([0], _MAX_RECENT_TEXTS)

    def text(self) -> Text:
        if self.numbers_differ:
            return Text("".join(map(self._ended, range(len(self.lines)))))
        return BufferText(self.lines, self.endings)

    def reset(self, text: str) -> None:
        self.numbers_differ = self.lf_only and has_lone_cr(text)
        self._splice(0, len(self.lines), split_keeping_ends(text, lf_only=self.lf_only))

    def replace(self, where: types.Range, text: str) -> None:
        (first, start), (last, stop) = sorted(map(self._place, (where.start, where.end)))
        merged = self._ended(first)[:start] + text + self._ended(last)[stop:]
        if first and merged.startswith("\n") and self.endings[first - 1].endswith("\r"):
            first -= 1
            merged = self._ended(first) + merged
        new = split_keeping_ends(merged, lf_only=self.lf_only)
        self._splice(first, last + 1, new if last == len(self.lines) - 1 else new[:-1])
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

    def _ended(self, index: int) -> str:
        return self.lines[index] + self.endings[index]

    def _splice(self, start: int, stop: int, ended: list[str]) -> None:
        new, self.endings[start:stop] = _apart(ended)
        above, below = self.lines[max(start - 1, 0) : start], self.lines[stop : stop + 1]
        old = self.lines[start:stop]
        for end in (0, -1):  # To `align.kept`, a line that is the same object was not touched.
            if new and new[end] == old[end]:
                new[end] = old[end]
        change = _fingerprint(above + new + below) - _fingerprint(above + old + below)
        self._recent.append(self._recent[-1] + change)
        self.lines[start:stop] = new

    def _place(self, position: types.Position) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self._ended(-1))
        content = self._ended(position.line).rstrip("\n" if self.lf_only else "\r\n")
        return position.line, self._positions.column(content, position.character)


def _apart(ended: list[str]) -> tuple[list[str], list[str]]:
    lines = [line.rstrip("\r\n") for line in ended]
    return lines, list(map(str.removeprefix, ended, lines))


def _fingerprint(lines: Iterable[str]) -> int:
    """A sum over neighbouring lines, so that a keystroke changes only a few of its terms."""
    pairs = pairwise(["\0", *lines])
    # Joined, because hashes of tuples often add up to the same sum when lines are reordered.
    return sum(map(hash, map("\n".join, pairs)))


def has_lone_cr(text: str) -> bool:
    return bool(_LONE_CR.search(text))


def split_keeping_ends(text: str, *, lf_only: bool = False) -> list[str]:
    lines: list[str] = (_LF_LINE if lf_only else _LINE).findall(text)
    if not lines or lines[-1].endswith("\n" if lf_only else ("\n", "\r")):
        lines.append("")
    return lines
