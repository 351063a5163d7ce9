"""The `index` command, with its progress bar."""

import sys

from lsp_server.features.index.index import index_tool
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import STRING, Argument
from lsp_server.tools.tool import Tool

_BAR_WIDTH = 24


def _index(session: Session, path: str | None = None) -> Result:
    if not sys.stderr.isatty():
        return index_tool(session, path)
    try:
        return index_tool(session, path, _draw_bar)
    finally:
        _redraw("")


def _draw_bar(done: int, total: int) -> None:
    filled = "#" * (_BAR_WIDTH * done // max(total, 1))
    _redraw(f"Indexing [{filled:.<{_BAR_WIDTH}}] {done}/{total}")


def _redraw(line: str) -> None:
    print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)


TOOL = Tool(
    "index",
    "Fill the map cache, on all cores",
    [Argument("path", STRING, "[DIR]", "a folder (default: the whole workspace)")],
    _index,
    details="Text that was mapped before, under any name or branch, is not parsed again.",
)
