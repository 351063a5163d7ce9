import argparse

from lsp_server.session.session import Result, Session
from lsp_server.tools.read import read


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each row is LINE:HASH|text, and the last line names the file's version.\n"
        "One call gives at most 2,000 lines or 50 KB, and says how to go on."
    )
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("--offset", type=int, metavar="N", help="the first line, counted from 1")
    parser.add_argument("--limit", type=int, metavar="N", help="how many lines")
    parser.add_argument("--symbol", metavar="NAME", help="one symbol: Cart.total, or total@12")
    parser.add_argument("--map", action="store_true", help="append the file's structural map")
    parser.add_argument("--plain", action="store_true", help="no anchors")
    parser.add_argument("--since", metavar="VERSION", help="only what changed since a version")


def run(args: argparse.Namespace, session: Session) -> Result:
    return read(
        session,
        args.path,
        offset=args.offset,
        limit=args.limit,
        symbol=args.symbol,
        with_map=args.map,
        plain=args.plain,
        since=args.since,
    )
