"""The `stats` command: what each session cost, and how its edits fared."""

import time

from lsp_server.session.session import Result, Session
from lsp_server.store import sessions
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool

_HEADINGS = ["calls", "bytes served", "saved by since", "landed", "moved", "refused"]


def stats(session: Session, options: Options) -> Result:
    """One session's figures or everyone's, the most recently used first."""
    name = options.session
    records = sessions.records(session.store, name)
    data = [
        {"session": each.name, "last_call": int(each.at), **each.tally._asdict()}
        for each in records
    ]
    if not records:
        who = "No session has" if name is None else f"The session {name} has not"
        return Result(f"{who} used the agent tools in this workspace.", {"sessions": data})
    rows = [
        [each.name, _minute(each.at), *(f"{count:,}" for count in each.tally)] for each in records
    ]
    return Result(_table([["session", "last call", *_HEADINGS], *rows]), {"sessions": data})


def _minute(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _table(rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )


TOOL = Tool(
    "stats",
    "Show what each session was served, and how its edits fared",
    command=stats,
    details="One row for each session, the most recently used first; --session shows just one.\n"
    "Landed, moved and refused count edits. A moved edit landed too.",
)
