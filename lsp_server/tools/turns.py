"""The `turns` command: what each prompt brought about."""

import time
from collections.abc import Iterator
from typing import Any

from lsp_server.anchors.rows import counted, shown_name, some_of
from lsp_server.review import report
from lsp_server.review.listing import examine
from lsp_server.review.turns import TurnSummary, summaries
from lsp_server.session.session import Result, Session
from lsp_server.tools import terminal
from lsp_server.tools.changes import BY, WORKTREE, chosen, notes_on, show
from lsp_server.tools.tool import Tool

_NAMED_FILES = 4
_DECIDED_SHOWN = 5


def turns(session: Session, options: terminal.Options, **filters: Any) -> Result | int:
    session, selection = chosen(session, everything=True, **filters)
    files = examine(session.workspace)
    found = summaries(session.workspace.log, files, selection.session)
    notes = notes_on(session, files, selection, with_worktrees="worktree" not in filters)
    if options.json:
        return Result("", {"turns": [each.as_data() for each in found], "notes": notes})
    decided = {
        each.turn.id for each in [each for each in found if not each.is_listed][:_DECIDED_SHOWN]
    }
    shown = (each for each in found if each.is_listed or each.turn.id in decided)
    count = sum(each.is_listed for each in found)
    total = f"{counted(count, 'turn')} to review." if count else "No turns are left to review."
    show((line for each in shown for line in _lines(each)), total, notes)
    return 0


def _lines(summary: TurnSummary) -> Iterator[report.StyledLine]:
    turn, style = summary.turn, report.BOLD if summary.is_listed else report.DIM
    is_today = time.localtime(turn.at)[:3] == time.localtime()[:3]
    when = time.strftime("%H:%M" if is_today else "%Y-%m-%d %H:%M", time.localtime(turn.at))
    yield (
        style,
        f"{turn.id}  {turn.title or '(no title)'}" + "  (reviewed)" * (not summary.is_listed),
    )
    names = some_of(list(map(shown_name, summary.paths)), _NAMED_FILES)
    counts = f"+{summary.added} -{summary.removed}"
    yield report.DIM, f"    {report.client_of(turn.session)}, {when}  {counts}  {names}"


TOOL = Tool(
    "turns",
    "List the prompts that changed something, newest first",
    [BY, WORKTREE],
    command=turns,
    details="Give an id, or `last`, to --turn of `changes`, `keep`, `reject` or `stage`.",
)
