"""The `changes` command: what sessions wrote, and nobody has reviewed yet."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.review import report
from lsp_server.review.changes import Decided, FileChanges
from lsp_server.review.listing import LAST_TURN, Selection, examine
from lsp_server.review.turns import turns_of
from lsp_server.session.session import Result, Session
from lsp_server.session.unguarded import take_for_review
from lsp_server.tools import terminal
from lsp_server.tools.arguments import BOOLEAN, STRING, STRINGS, Argument
from lsp_server.tools.tool import Tool
from lsp_server.workspace.workspace import is_within
from lsp_server.workspace.worktrees import other_worktrees, worktree_at

BY = Argument("by", STRING, "--by SESSION", "only this session's changes")
WORKTREE = Argument("worktree", STRING, "--worktree PATH", "act in another worktree")
_FILTERS = [
    BY,
    Argument("turn", STRING, "--turn ID", "only this turn's part, or with `last` the newest one's"),
    Argument("path", STRING, "--path PATH", "only the changes in this file or folder"),
    Argument("lines", STRING, "--lines N[-M]", "with --path, only these lines of a file"),
    WORKTREE,
]
CHOICE = [
    Argument("ids", STRINGS, "[ID...]", "ids, as `changes` prints them"),
    *_FILTERS,
    Argument("all", BOOLEAN, "--all", "every listed change", keyword="everything"),
]
"""The arguments by which `keep`, `reject` and `stage` choose changes."""
_NUMBER = "[0-9]{1,18}"


def changes(session: Session, options: terminal.Options, **filters: Any) -> Result | int:
    session, selection = chosen(session, everything=True, **filters)
    files = examine(session.workspace)
    listed = selection.of(files)
    notes = notes_on(session, files, selection, with_worktrees="worktree" not in filters)
    notes += take_for_review(session.workspace.root)
    if options.json:
        return Result("", {"changes": list(map(report.as_data, listed)), "notes": notes})
    turns = turns_of(session.workspace.log, listed)
    folded = [each for each in listed if each.is_format and not selection.path]
    in_full = [each for each in listed if not each.is_format or selection.path]
    lines = [*report.listing(in_full, turns), *report.formatting(folded, turns)]
    show(lines, report.totals(listed), notes)
    return 0


def show(lines: Iterable[report.StyledLine], total: str, notes: Sequence[str]) -> None:
    styled = [*lines, ("", total), *((report.YELLOW, f"[{note}]") for note in notes)]
    terminal.show_styled(report.rendered(styled, colour=terminal.wants_colour()))


def chosen(
    session: Session,
    ids: Sequence[str] = (),
    by: str | None = None,
    turn: str | None = None,
    path: str | None = None,
    lines: str | None = None,
    worktree: str | None = None,
    everything: bool = False,
) -> tuple[Session, Selection]:
    """The selection, with the session in the workspace that has those changes."""
    if not (ids or everything) and by is None and turn is None and path is None:
        why = "Name the changes: give ids, --turn, --by, --path or --all."
        raise HashlineError("invalid-usage", why)
    for each in ids:
        if not re.fullmatch(_NUMBER, each):
            raise HashlineError("invalid-usage", f"{each!r} is not an id. For a file, use --path.")
    if turn is not None and not re.fullmatch(f"last|{_NUMBER}", turn):
        raise HashlineError("invalid-usage", f"--turn takes an id or `last`, not {turn!r}.")
    if worktree is not None:
        home = worktree_at(session.workspace, os.path.join(session.cwd, worktree))
        session = Session(home, session.name)
    real = None if path is None else session.locate(path)
    if real:
        home = session.workspace.home_of(os.path.join(real, "") if os.path.isdir(real) else real)
        session = Session(home, session.name, session.cwd)
    number = None if turn is None else LAST_TURN if turn == "last" else int(turn)
    return session, Selection(tuple(map(int, ids)), by, real, number, _span(lines, real))


def _span(lines: str | None, path: str | None) -> Span | None:
    if lines is None:
        return None
    found = re.fullmatch(f"({_NUMBER})(?:-({_NUMBER}))?", lines)
    span = Span(int(found[1]) - 1, int(found[2] or found[1])) if found else None
    if not span or span.start < 0 or span.size < 1 or not path or os.path.isdir(path):
        raise HashlineError("invalid-usage", "--lines takes N or N-M, with a file for --path.")
    return span


def notes_on(
    session: Session, files: Sequence[FileChanges], selection: Selection, *, with_worktrees: bool
) -> list[str]:
    """What a reader of the list should know to be uncertain, or to be listed elsewhere."""
    workspace = session.workspace
    notes = [each.note for each in files if each.note]
    if selection.ids:
        return notes
    worktrees = other_worktrees(workspace)
    nested = [h for h in workspace.other_homes() if is_within(h.root, workspace.root)]
    places = {home.root: (home, "--path") for home in nested}
    places |= {home.root: (home, "--worktree") for home in worktrees}
    for home, flag in places.values():
        is_wanted = with_worktrees or flag == "--path"
        if is_wanted and (count := len(selection._replace(turn=None).of(examine(home)))):
            folder = shown_name(os.path.relpath(home.root, session.cwd))
            where = f"{folder} has a list of its own, with {counted(count, 'more change')}"
            notes.append(f"{where}. Name it with {flag}.")
    return notes


def decided(verb: str, outcome: Decided, session: Session, selection: Selection) -> Result:
    """The result of `keep`, `reject` or `stage`."""
    listed, notes = outcome.changes, notes_on(session, [], selection, with_worktrees=False)
    if outcome.overridden:
        whose = [report.client_of(name) if name else report.NOBODY for name in outcome.overridden]
        notes.append(f"Later work of {some_of(whose, 8)} went too. `hashline undo` brings it back.")
    if outcome.left:
        places = some_of([f"{each.id} ({report.place(each)})" for each in outcome.left], 8)
        notes.append(f"Left, as someone else may have made them while a command ran: {places}.")
    files = counted(len({each.file.name for each in listed}), "file")
    text = f"{verb.capitalize()} {counted(len(listed), 'change')} in {files}."
    text = text if listed or outcome.left else "No changes are listed."
    data: dict[str, Any] = {verb: list(dict.fromkeys(each.id for each in listed))}
    extras = {"notes": notes, "left": [each.id for each in outcome.left]}
    data |= {key: value for key, value in extras.items() if value}
    return Result("\n".join([*(f"[{each}]" for each in notes), text]), data)


TOOL = Tool(
    "changes",
    "List what agents changed, as diffs",
    _FILTERS,
    command=changes,
    details="Each diff stands under its id. A change is listed until it is kept, rejected, undone\n"
    "or committed by you. It is `touched` once someone else has changed its lines.",
)
