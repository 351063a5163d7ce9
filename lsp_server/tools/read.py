"""The `read` tool: a file's rows, then a line that names its version."""

from lsp_server.anchors.anchor import Span
from lsp_server.errors import HashlineError
from lsp_server.features.index.show import file_map
from lsp_server.features.since import read_since
from lsp_server.maps.lookup import find_symbol
from lsp_server.session.display import file_data, file_notes, fitting_rows, footer
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, Argument
from lsp_server.tools.tool import Tool
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import outline_for, required_outline, unsupported


def read(
    session: Session,
    path: str,
    *,
    offset: int | None = None,
    limit: int | None = None,
    symbol: str | None = None,
    with_map: bool = False,
    plain: bool = False,
    since: str | None = None,
) -> Result:
    file = session.open(path)
    lines = file.text.lines
    whole = Span(0, len(lines))
    if symbol is not None:
        found = find_symbol(required_outline(session.workspace, file), symbol)
        whole = Span(found.start, found.stop)
    window = _window(file, whole, offset, limit)
    notes = file_notes(file)
    if with_map:
        notes += _map_notes(session, file, asked=True, plain=plain)
    if since is not None and (result := read_since(session, file, window, since, plain, notes)):
        return result

    body = fitting_rows(lines, window, plain)
    span = Span(window.start, window.start + len(body))
    session.record_view(file, [span], anchored=not plain)
    truncated = span.stop < window.stop
    if truncated and span.start == 0 and not with_map:
        notes += _map_notes(session, file, asked=False, plain=plain)
    next_offset = span.stop + 1 if span.stop < whole.stop else None
    place = f"lines {span.start + 1}-{span.stop} of {len(lines)}"
    text = "\n".join([*body, *notes, footer(file, place, next_offset)])
    data = {"start": span.start + 1, "end": span.stop, "next_offset": next_offset}
    return Result(text, {**file_data(file), **data, "rows": body, "notes": notes})


def _map_notes(session: Session, file: File, *, asked: bool, plain: bool) -> list[str]:
    """The map to put below a read's rows. Unless it was asked for, only one that has symbols."""
    outline = outline_for(session.workspace, file)
    if outline and (asked or outline.symbols):
        return [file_map(session, file, outline, plain=plain)]
    return [f"[{unsupported(file).message}]"] if asked else []


def _window(file: File, whole: Span, offset: int | None, limit: int | None) -> Span:
    for name, value in (("offset", offset), ("limit", limit)):
        if value is not None and value < 1:
            raise HashlineError("invalid-usage", f"{name} must be 1 or more, not {value}.")
    start = max(whole.start, (offset or 1) - 1)
    if start >= whole.stop:
        raise HashlineError(
            "offset-past-end", f"offset {offset} is past the end: {file.name}, {whole}."
        )
    return Span(start, min(whole.stop, start + limit) if limit else whole.stop)


TOOL = Tool(
    "read",
    "Show a file's lines with their anchors",
    [
        Argument("path", STRING, "FILE", required=True),
        Argument("offset", INTEGER, "--offset N", "the first line, from 1", "First line, from 1"),
        Argument("limit", INTEGER, "--limit N", "how many lines", "Number of lines"),
        Argument(
            "symbol",
            STRING,
            "--symbol NAME",
            "one symbol: Cart.total, or total@12",
            "Such as Cart.total",
        ),
        Argument(
            "map",
            BOOLEAN,
            "--map",
            "append the file's outline",
            "Append an outline",
            keyword="with_map",
        ),
        Argument("plain", BOOLEAN, "--plain", "no anchors", "No anchors"),
        Argument(
            "since",
            STRING,
            "--since VERSION",
            "only what changed since a version",
            "A version you still hold: get only what changed",
        ),
    ],
    read,
    details="Each row is LINE:HASH|text, and the last line names the file's version.\n"
    "One call gives at most 2,000 lines or 50 KB, and says how to go on.",
    description="Read a file as ANCHOR|text rows; the last line names its @version. Read once: "
    "anchors keep working after edits. Narrow a re-read with since, symbol, or offset and limit.",
    classification="read",
)
