"""The parts that results are made of: rows that fit, notes about a file, and the last line."""

from bisect import bisect_right
from itertools import accumulate

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import rows, shown, shown_name
from lsp_server.anchors.text import Lines
from lsp_server.limits import MAX_READ_BYTES, MAX_READ_LINES
from lsp_server.workspace.files import File, encoding_advice


def fitting_rows(lines: Lines, span: Span, plain: bool, room: int = MAX_READ_BYTES) -> list[str]:
    """As many rows from the start of `span` as one call may give."""
    span = Span(span.start, min(span.stop, span.start + MAX_READ_LINES))
    body = list(map(shown, span.of(lines))) if plain else rows(lines, span)
    ends = list(accumulate(len(text.encode()) + 1 for text in body))
    return body[: bisect_right(ends, room)]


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


def size_of(*lines: str) -> int:
    """The bytes that some lines take when printed."""
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)
