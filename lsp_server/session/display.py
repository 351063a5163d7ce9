"""The parts that results are made of: rows that fit, notes about a file, and the last line."""

from collections.abc import Iterable

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import RowStyle, rows, shown_name
from lsp_server.anchors.text import Lines
from lsp_server.session.budget import Budget, size_of
from lsp_server.session.session import Session
from lsp_server.workspace.files import File, encoding_advice

__all__ = ["Page", "file_data", "file_notes", "footer", "size_of"]


class Page:
    """The lines of a result, which take rows until the budget is spent."""

    def __init__(self, session: Session, budget: Budget | None = None, plain: bool = False) -> None:
        self.lines: list[str] = []
        self.room = budget or session.budget
        self.is_full = False
        self._session = session
        self._style: RowStyle = "plain" if plain else session.rows

    def add(self, *lines: str) -> None:
        """Add lines that are not rows, whether or not they fit."""
        self.lines += lines
        self.room = self.room.less(*lines)

    def add_rows(self, file: File, spans: Iterable[Span]) -> list[Span]:
        """Add as many of these lines as fit, and record them as seen. Returns those lines."""
        shown = []
        for span in spans:
            if self.is_full:
                break
            fitting = rows_within(self.room, file.text.lines, span, self._style)
            self.add(*fitting)
            self.is_full = len(fitting) < span.size
            if fitting:
                shown.append(Span(span.start, span.start + len(fitting)))
        if shown:
            self._session.record_view(file, shown, anchored=self._style != "plain")
        return shown


def rows_within(budget: Budget, lines: Lines, span: Span, style: RowStyle) -> list[str]:
    """As many rows from the start of `span` as fit."""
    span = Span(span.start, min(span.stop, span.start + max(budget.lines, 0)))
    return budget.fitting(rows(lines, span, style))


def footer(file: File, place: str, next_offset: int | None = None) -> str:
    onward = f"; continue with offset {next_offset}" if next_offset else ""
    return f"[{shown_name(file.name)} @{file.text.version}, {place}{onward}]"


def file_notes(file: File) -> list[str]:
    notes = ["[This is an editor's unsaved text.]"] if file.unsaved else []
    return [*notes, f"[{encoding_advice(shown_name(file.name))}]"] if file.is_misdecoded else notes


def file_data(file: File) -> dict[str, object]:
    return {
        "path": file.name,
        "version": file.text.version,
        "total_lines": len(file.text.lines),
        "unsaved": file.unsaved,
    }
