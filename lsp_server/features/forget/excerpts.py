"""Recognizing parts of a file in other text, such as a command's output."""

import re

from lsp_server.anchors.text import Text, utf8

_MIN_CHARS = 6
_MAX_EXCERPTS = 2_000
_PIECE_CHARS = 200
# A command may print a secret without the rest of its line: a value after `=` or `:`, or a long
# word with a digit in it.
_VALUE = re.compile(r"""[=:]\s*["']?([^\s"',;]{6,})""")
_WORD = re.compile(r"[\w+/-]{8,}")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")


def telling_lines(text: Text) -> set[str]:
    return {line for line in map(str.strip, text.lines) if len(line) >= _MIN_CHARS}


class Excerpts:
    """Past a bound there are too many to look for, and any text counts as holding one."""

    def __init__(self) -> None:
        self.lines: set[str] = set()
        self._excerpts: set[bytes] = set()

    @property
    def is_full(self) -> bool:
        return len(self._excerpts) > _MAX_EXCERPTS

    def add(self, text: Text) -> None:
        lines = telling_lines(text) or set(filter(None, map(str.strip, text.lines)))
        for line in lines - self.lines:
            if self.is_full:
                break
            words = [word for word in _WORD.findall(line) if any(map(str.isdigit, word))]
            pieces = (line, *_VALUE.findall(line), *words)
            self._excerpts.update(utf8(piece[:_PIECE_CHARS]) for piece in pieces)
        self.lines |= lines

    def are_in(self, value: object) -> bool:
        """For bytes, a string, or a JSON value."""
        if isinstance(value, dict | list | tuple):
            return any(map(self.are_in, value.values() if isinstance(value, dict) else value))
        if not isinstance(value, str | bytes):
            return False
        data = _COLOUR.sub(b"", utf8(value) if isinstance(value, str) else value)
        return self.is_full or any(excerpt in data for excerpt in self._excerpts)
