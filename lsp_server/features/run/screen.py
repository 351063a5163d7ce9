"""The lines that a terminal would be left showing, from a stream that arrives in pieces.

Where the pieces are cut never changes the result.
"""

import re

# How far back the cursor can go, and so how many lines are held.
HEIGHT = 100
MAX_LINE_CHARS = 2**18

_ESCAPE = (
    r"\x1b(?:\[[0-?]{0,200}[ -/]{0,4}[@-~]"
    r"|[\]PX^_][^\x07\x1b\n]{0,4000}(?:\x07|\x1b\\)"
    r"|[ -/]{0,4}[0-Z\\^-~])"
)
_CONTROL = re.compile(rf"({_ESCAPE}|[\r\x07\x08])")
_UNFINISHED = re.compile(
    r"\x1b(?:\[[0-?]{0,200}[ -/]{0,4}|[\]PX^_][^\x07\x1b\n]{0,4000}\x1b?|[ -/]{0,4})\Z"
)
_LONGEST_ESCAPE = 4_004
_CURSOR = re.compile(r"\x1b\[([0-9]{0,9})([ABEFGJK])")


class Screen:
    """A terminal without columns: text written at a line's start replaces the whole line."""

    def __init__(self) -> None:
        self._rows = [""]
        self._row = 0
        self._at_start = True
        self._held = ""
        self._after_return = False
        self._is_erase_pending = False

    def feed(self, text: str) -> list[str]:
        """The lines that nothing can change any more."""
        text, self._held = self._held + text, ""
        if unfinished := _UNFINISHED.search(text, max(len(text) - _LONGEST_ESCAPE, 0)):
            text, self._held = text[: unfinished.start()], unfinished[0]
        for index, piece in enumerate(_CONTROL.split(text)):
            if index % 2:
                self._apply_control(piece)
            elif piece:
                self._write(piece)
        finished = self._rows[:-HEIGHT]
        del self._rows[:-HEIGHT]
        self._row -= len(finished)
        return finished

    def close(self) -> list[str]:
        self._erase_if_pending()
        while len(self._rows) > self._row + 1 and not self._rows[-1]:
            self._rows.pop()
        return self._rows if self._rows[-1] else self._rows[:-1]

    def _write(self, text: str) -> None:
        self._after_return = self._is_erase_pending = False
        first, *rest = text.split("\n")
        self._put(first)
        for index, line in enumerate(rest):
            if self._row == len(self._rows) - 1 and len(text) <= MAX_LINE_CHARS:
                self._rows += rest[index:]
                self._row = len(self._rows) - 1
                self._at_start = not rest[-1]
                return
            self._next_row()
            self._put(line)

    def _put(self, text: str) -> None:
        if not text:
            return
        line = text if self._at_start else self._rows[self._row] + text
        while len(line) > MAX_LINE_CHARS:
            self._rows[self._row], line = line[:MAX_LINE_CHARS], line[MAX_LINE_CHARS:]
            self._next_row()
        self._rows[self._row] = line
        self._at_start = False

    def _next_row(self) -> None:
        self._row += 1
        self._at_start = True
        if self._row == len(self._rows):
            self._rows.append("")

    def _apply_control(self, control: str) -> None:
        if control == "\r":
            self._at_start = self._after_return = True
        elif control == "\b" and not self._at_start:
            self._rows[self._row] = self._rows[self._row][:-1]
        elif control[-1] != "m" and (cursor := _CURSOR.fullmatch(control)):
            self._move_or_erase(cursor[2], int(cursor[1] or 0))

    def _erase_if_pending(self) -> None:
        if self._is_erase_pending:
            self._rows[self._row] = ""
        self._after_return = self._is_erase_pending = False

    def _move_or_erase(self, letter: str, number: int) -> None:
        last = len(self._rows) - 1
        if letter in "KJ" and not number and self._after_return and self._row == last:
            # Tools such as grep colour a CRLF line as `text CR erase LF`, which must keep its text.
            self._is_erase_pending = True
            return
        self._erase_if_pending()
        if letter in "AF":
            self._row = max(self._row - max(number, 1), last + 1 - HEIGHT, 0)
            self._at_start = True
        elif letter in "BE":
            self._row = min(self._row + max(number, 1), last)
            self._at_start = True
        elif letter == "G":
            self._at_start = number <= 1
        elif letter == "K" and (number or self._at_start):
            self._rows[self._row] = ""
        elif letter == "J" and not number:  # Clearing the whole screen hides nothing here.
            first = self._row + (not self._at_start)
            self._rows[first:] = [""] * (last + 1 - first)
