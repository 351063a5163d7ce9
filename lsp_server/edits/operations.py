"""The edits that a call or a plan can ask for, before their anchors are resolved."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.indentation import indented
from lsp_server.edits.splices import Splice


class Verb(StrEnum):
    """The values are the plan language's words."""

    REPLACE = "replace"
    DELETE = "delete"
    INSERT_AFTER = "insert-after"
    INSERT_BEFORE = "insert-before"
    MOVE = "move"
    COPY = "copy"
    INDENT = "indent"


class FileVerb(StrEnum):
    CREATE = "create"
    REMOVE = "remove"
    RENAME = "rename"


class LineEdit(NamedTuple):
    verb: Verb
    target: Range
    body: Lines = ()
    destination: Range | None = None
    """The line that moved or copied lines go after. Without one, they go to the end."""
    to_path: str | None = None
    """The file that they go to, which `destination` is then a line of."""
    by: int = 0
    """How much indentation is added."""

    @property
    def ranges(self) -> list[Range]:
        return [self.target, self.destination] if self.destination else [self.target]

    @property
    def overwrites(self) -> bool:
        return self.verb in (Verb.REPLACE, Verb.DELETE)

    def splices(self, spans: Sequence[Span], text: Text, label: str) -> list[Splice]:
        """`spans` are where the target stands in `text`, and then where the destination stands.

        The splice that puts moved or copied lines in their new place comes last.
        """
        target, gap = spans[0], Span(spans[-1].stop, spans[-1].stop)
        lines, endings = target.of(text.lines), target.of(text.endings)
        match self.verb:
            case Verb.REPLACE | Verb.DELETE:
                return [Splice(target, self.body, label)]
            case Verb.INSERT_AFTER:
                return [Splice(gap, self.body, label)]
            case Verb.INSERT_BEFORE:
                above = Span(target.start, target.start)
                return [Splice(above, self.body, label, anchored_below=True)]
            case Verb.INDENT:
                shifted = indented(text.lines, target, self.by, label)
                return [Splice(target, shifted, label, endings=endings, reindents=True)]
            case Verb.COPY:
                return [Splice(gap, lines, label, endings=endings)]
            case Verb.MOVE:
                moved = Splice(gap, lines, label, endings=endings, moved_from=target.start)
                return [Splice(target, (), label), moved]


class SymbolEdit(NamedTuple):
    symbol: str
    body: Lines


class TextEdit(NamedTuple):
    """Both texts have LF line endings."""

    old_text: str
    new_text: str
    everywhere: bool


class FileEdit(NamedTuple):
    verb: FileVerb
    content: str = ""
    """Of a created file."""
    to_path: str = ""
    """Of a renamed file."""


Edit = LineEdit | SymbolEdit | TextEdit | FileEdit
