"""The `read` tool: a file's rows, then a line that names its version.

Outlines and `since` are imported where they are used. They load worker processes and rapidfuzz,
which would take longer than a plain read does.
"""

import copy
from collections.abc import Sequence
from operator import ge
from typing import Any

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.session.budget import Budget
from lsp_server.session.display import Page, file_data, file_notes, footer, rows_within
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, STRINGS, Argument, usage_error
from lsp_server.tools.never import FORCE, refuse_never
from lsp_server.tools.tool import Tool
from lsp_server.workspace.files import File

# No further file is started with less room than this.
_ROOM_FOR_A_FILE = Budget(4_000, 60)
_NAMES_LEFT_OUT = Budget(600, 20)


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
    force: bool = False,
) -> Result:
    file = session.open(path)
    refuse_never(session, file.name, force)
    lines = file.text.lines
    whole = Span(0, len(lines)) if symbol is None else _span_of(session, file, symbol)
    window = _window(file, whole, offset, limit)
    notes = file_notes(file)
    if with_map:
        notes += _map_notes(session, file, asked=True, plain=plain)
    if since is not None:
        from lsp_server.features.since import read_since

        if result := read_since(session, file, window, since, plain, notes):
            return result

    rows = rows_within(session.budget, lines, window, "plain" if plain else session.rows)
    if len(rows) < window.size and window.start == 0 and not with_map:
        notes += _map_notes(session, file, asked=False, plain=plain)
    rows = session.budget_beside(*notes, shown_name(file.name)).fitting(rows)
    stop = window.start + len(rows)
    session.record_view(file, [Span(window.start, stop)], anchored=not plain)
    next_offset = stop + 1 if stop < whole.stop else None
    place = f"lines {window.start + 1}-{stop} of {len(lines)}"
    text = "\n".join([*rows, *notes, footer(file, place, next_offset)])
    data = {"start": window.start + 1, "end": stop, "next_offset": next_offset}
    return Result(text, {**file_data(file), **data, "rows": rows, "notes": notes})


def _read_any(
    session: Session,
    path: str = "",
    paths: Sequence[str] = (),
    hashes: bool = False,
    **options: Any,
) -> Result:
    if hashes:
        session = copy.copy(session)
        session.row_style = "hashed"
    names = list(dict.fromkeys([path, *paths] if path else paths))
    if not names:
        raise usage_error("Missing argument: path.")
    if len(names) == 1:
        return read(session, names[0], **options)
    if "since" in options:
        raise usage_error("since is the version of one file, so it takes one path.")
    return _read_several(session, names, options)


def _read_several(session: Session, paths: list[str], options: dict[str, Any]) -> Result:
    """One after another, in one budget. A file that cannot be read does not stop the others."""
    page = Page(session)
    files, errors = [], []
    left_out = list(paths)
    while left_out and all(map(ge, page.room, _ROOM_FOR_A_FILE)):
        path = left_out.pop(0)
        page.add(f"[{shown_name(path)}]")
        rest = copy.copy(session)
        rest.limit = page.room
        try:
            result = read(rest, path, **options)
        except HashlineError as error:
            if error.code == "invalid-usage":
                raise
            page.add(f"[Not read: {error.describe()}]")
            errors.append({"path": path, "code": error.code, "message": error.message})
        else:
            if not result.data["rows"]:  # Its first row alone is too long for what is left.
                page.lines.pop()
                left_out.insert(0, path)
                break
            page.add(result.text)
            files.append(result.data)
    if errors and not files and not left_out:
        raise HashlineError(errors[0]["code"], "\n".join(each["message"] for each in errors))
    if left_out:
        names = list(map(shown_name, left_out))
        listed = some_of(names, len(_NAMES_LEFT_OUT.fitting(names)))
        page.add(f"[No room for {counted(len(left_out), 'file')}: {listed}]")
    data = {"files": files, "errors": errors, "left_out": left_out}
    return Result("\n".join(page.lines), data, exit_code=int(bool(errors)))


def _span_of(session: Session, file: File, symbol: str) -> Span:
    from lsp_server.maps.lookup import find_symbol
    from lsp_server.workspace.outlines import required_outline

    found = find_symbol(required_outline(session.workspace, file), symbol)
    return Span(found.start, found.stop)


def _map_notes(session: Session, file: File, *, asked: bool, plain: bool) -> list[str]:
    """The map to put below a read's rows. Unless it was asked for, only one that has symbols."""
    from lsp_server.features.index.show import file_map
    from lsp_server.workspace.outlines import outline_for, unsupported

    outline = outline_for(session.workspace, file)
    if outline and (asked or outline.symbols):
        return [file_map(session, file, outline, plain=plain)]
    return [f"[{unsupported(file).message}]"] if asked else []


def _window(file: File, whole: Span, offset: int | None, limit: int | None) -> Span:
    if limit is not None and limit < 1:
        raise usage_error(f"limit must be 1 or more, not {limit}.")
    if offset == 0:
        raise usage_error("offset must be 1 or more, not 0; or negative, to count from the end.")
    offset = offset or 1
    start = max(whole.start, offset - 1 if offset > 0 else whole.stop + offset)
    if start >= whole.stop:
        raise HashlineError(
            "offset-past-end", f"offset {offset} is past the end: {file.name}, {whole}."
        )
    return Span(start, min(whole.stop, start + limit) if limit else whole.stop)


TOOL = Tool(
    "read",
    "Show files' lines with their anchors",
    [
        Argument("path", STRING),
        Argument("paths", STRINGS, "FILE...", "several files share one budget"),
        Argument("offset", INTEGER, "--offset N", "the first line; -N: the last N", "-N: last N"),
        Argument("limit", INTEGER, "--limit N", "how many lines"),
        Argument("symbol", STRING, "--symbol NAME", "Cart.total, or total@12", "As Cart.total"),
        Argument(
            "map", BOOLEAN, "--map", "append an outline", "Add an outline", keyword="with_map"
        ),
        Argument("plain", BOOLEAN, "--plain", "no anchors", "No anchors"),
        Argument("hashes", BOOLEAN, hint="For plans and citations"),
        Argument("since", STRING, "--since VERSION", "only what changed", "A version you hold"),
        FORCE,
    ],
    _read_any,
    details="Each row is LINE:HASH|text, and the last line names the file's version.\n"
    "One call gives at most 2,000 lines or 50 KB, and says how to go on.",
    description="Read files as rows; the last line names the @version. Read once: anchors keep "
    "working after edits. since gives only what changed.",
    classification="read",
)
