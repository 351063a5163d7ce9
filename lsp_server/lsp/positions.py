"""Converting between columns in characters and the editor's code units."""

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.text import Text

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    def __init__(self, encoding: str) -> None:
        self._codec, self._width = _CODECS[encoding]

    def units(self, text: str) -> int:
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._width

    def column(self, line: str, units: int) -> int:
        """A position's column. Past the end it is the end; inside a character, its start."""
        if line.isascii():
            return min(units, len(line))
        low, high = 0, min(units, len(line))
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.units(line[:middle]) <= units else (low, middle - 1)
        return low

    def position(self, text: Text, line: int, column: int) -> types.Position:
        before = (text.bom if line == 0 else "") + text.lines[line][:column] if column else ""
        return types.Position(line=line, character=self.units(before))

    def place(self, text: Text, position: types.Position) -> tuple[int, int]:
        """The line and the column. The line may be the empty one after a final newline."""
        if position.line >= len(text.lines):
            return position.line, 0
        bom = text.bom if position.line == 0 else ""
        column = self.column(bom + text.lines[position.line], position.character)
        return position.line, max(column - len(bom), 0)

    def extent(self, text: Text, extent: Extent) -> types.Range:
        line = min(extent.line, len(text.lines) - 1)
        start, end = (self.position(text, line, column) for column in extent[1:])
        return types.Range(start=start, end=end)

    def lines(self, text: Text, span: Span) -> types.Range:
        last = min(max(span.stop, span.start + 1), len(text.lines)) - 1
        start = types.Position(line=min(span.start, last), character=0)
        return types.Range(start=start, end=self.position(text, last, len(text.lines[last])))


def selected_lines(text: Text, selection: types.Range) -> Span:
    """The lines of a selection. One that ends at a line's start does not take that line."""
    start, end = sorted([selection.start, selection.end])
    stop = end.line + (end.character > 0 or end.line == start.line)
    first = min(start.line, len(text.lines) - 1)
    return Span(first, min(max(stop, first + 1), len(text.lines)))
