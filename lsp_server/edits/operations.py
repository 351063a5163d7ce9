"""The edits that a call or a plan can ask for, before their anchors are resolved."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.splices import Splice


class Verb(StrEnum):
    """The values are the plan language's words."""

    REPLACE = "replace"
    DELETE = "delete"
    INSERT_AFTER = "insert-after"
    INSERT_BEFORE = "insert-before"
    MOVE = "move"
    COPY = "copy"


class LineEdit(NamedTuple):
    verb: Verb
    target: Range
    body: Lines = ()
    destination: Range | None = None
    """The line that moved or copied lines go after."""

    @property
    def ranges(self) -> list[Range]:
        return [self.target, self.destination] if self.destination else [self.target]

    @property
    def overwrites(self) -> bool:
        return self.verb in (Verb.REPLACE, Verb.DELETE)

    def splices(self, spans: Sequence[Span], text: Text, label: str) -> list[Splice]:
        """`spans` are where `ranges` stand in `text`."""
        target, gap = spans[0], Span(spans[-1].stop, spans[-1].stop)
        match self.verb:
            case Verb.REPLACE | Verb.DELETE:
                return [Splice(target, self.body, label)]
            case Verb.INSERT_AFTER:
                return [Splice(gap, self.body, label)]
            case Verb.INSERT_BEFORE:
                above = Span(target.start, target.start)
                return [Splice(above, self.body, label, anchored_below=True)]
        copy = Splice(gap, target.of(text.lines), label, endings=target.of(text.endings))
        if self.verb is Verb.COPY:
            return [copy]
        return [Splice(target, (), label), copy._replace(moved_from=target.start)]


class SymbolEdit(NamedTuple):
    symbol: str
    body: Lines


class TextEdit(NamedTuple):
    """Both texts have LF line endings."""

    old_text: str
    new_text: str
    everywhere: bool


Edit = LineEdit | SymbolEdit | TextEdit
