"""The `changes` command: what sessions wrote, and nobody has reviewed yet."""

import os
from collections.abc import Sequence

from lsp_server.anchors.rows import counted, shown_name
from lsp_server.errors import HashlineError
from lsp_server.features.review import report
from lsp_server.features.review.listing import (
    Listed,
    Selection,
    all_listed,
    examine,
    in_order,
    notes,
)
from lsp_server.session.session import Result, Session
from lsp_server.tools import terminal
from lsp_server.tools.arguments import BOOLEAN, STRING, STRINGS, Argument
from lsp_server.tools.tool import Tool

_FILTERS = [
    Argument("by", STRING, "--by SESSION", "only this session's changes"),
    Argument("path", STRING, "--path PATH", "only the changes in this file or folder"),
]
CHOICE = [
    Argument("ids", STRINGS, "[ID...]", "ids, as `changes` prints them"),
    *_FILTERS,
    Argument("all", BOOLEAN, "--all", "every listed change", keyword="everything"),
]
"""The arguments by which `keep` and `reject` choose changes."""


def changes(
    session: Session, options: terminal.Options, by: str | None = None, path: str | None = None
) -> Result | int:
    session, selection = chosen(session, by=by, path=path, everything=True)
    examined = examine(session.workspace).values()
    listed = selection.of(in_order(examined))
    remarks = notes(session.workspace, (each.note for each in examined))
    remarks += _left_out(session, selection)
    if options.json:
        return Result("", {"changes": list(map(report.as_data, listed)), "notes": remarks})
    terminal.show_styled(report.listing(listed, remarks, colour=terminal.wants_colour()))
    return 0


def chosen(
    session: Session,
    ids: Sequence[str] = (),
    by: str | None = None,
    path: str | None = None,
    everything: bool = False,
) -> tuple[Session, Selection]:
    """The session is given back in the workspace of `path`, which may be a nested one."""
    if not (ids or everything) and by is None and path is None:
        raise HashlineError("invalid-usage", "Name the changes: give ids, --by, --path or --all.")
    for each in ids:
        if not (each.isascii() and each.isdigit() and len(each) < 19):
            raise HashlineError("invalid-usage", f"{each!r} is not an id. For a file, use --path.")
    real = None if path is None else session.locate(path)
    if real:
        home = session.workspace.home_of(os.path.join(real, "") if os.path.isdir(real) else real)
        session = Session(home, session.name, session.cwd)
    return session, Selection(tuple(map(int, ids)), by, real)


def _left_out(session: Session, selection: Selection) -> list[str]:
    """A note for each nested workspace whose own list has changes that fit the selection."""
    remarks = []
    for home in [] if selection.ids else session.workspace.nested_homes():
        if count := len(selection.of(all_listed(home))):
            folder = shown_name(os.path.relpath(home.root, session.cwd))
            where = f"{folder} has a list of its own, with {counted(count, 'more change')}"
            remarks.append(f"{where}. Name it with --path.")
    return remarks


def decided(verb: str, listed: Sequence[Listed], session: Session, selection: Selection) -> Result:
    """The result of `keep` or `reject`."""
    files = counted(len({each.file.name for each in listed}), "file")
    text = f"{verb.capitalize()} {counted(len(listed), 'change')} in {files}."
    ids = [each.record.id for each in listed]
    remarks = _left_out(session, selection)
    lines = [*(f"[{each}]" for each in remarks), text if listed else "No changes are listed."]
    return Result("\n".join(lines), {verb: ids} | ({"notes": remarks} if remarks else {}))


TOOL = Tool(
    "changes",
    "List what agents changed, as diffs",
    _FILTERS,
    command=changes,
    details="Each diff stands under its id and its session. A change is listed until it is kept,\n"
    "rejected, undone or committed. It is `touched` once someone else has changed its lines.",
)
