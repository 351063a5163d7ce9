import argparse
import sys

from lsp_server.features.index.index import index_tool
from lsp_server.session.session import Result, Session

_BAR_WIDTH = 24


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Text that was mapped before, under any name or branch, is not parsed again."
    parser.add_argument(
        "path", nargs="?", metavar="DIR", help="a folder (default: the whole workspace)"
    )


def run(args: argparse.Namespace, session: Session) -> Result:
    if not sys.stderr.isatty():
        return index_tool(session, args.path)
    try:
        return index_tool(session, args.path, _draw_bar)
    finally:
        _redraw("")


def _draw_bar(done: int, total: int) -> None:
    filled = "#" * (_BAR_WIDTH * done // max(total, 1))
    _redraw(f"Indexing [{filled:.<{_BAR_WIDTH}}] {done}/{total}")


def _redraw(line: str) -> None:
    print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
