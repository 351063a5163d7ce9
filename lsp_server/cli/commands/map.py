import argparse

from lsp_server.features.index.show import DEFAULT_BUDGET, map_tool
from lsp_server.session.session import Result, Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each line is a symbol's anchored range and its signature, indented by nesting.\n"
        "The anchors can be used in an edit. Detail is dropped to fit the budget."
    )
    parser.add_argument(
        "path", nargs="?", default=".", metavar="PATH", help="a file or a folder (default: .)"
    )
    parser.add_argument(
        "--plain", action="store_true", help="no anchors: the same bytes until a signature changes"
    )
    parser.add_argument(
        "--budget", type=int, metavar="BYTES", help=f"the most to print (default: {DEFAULT_BUDGET})"
    )


def run(args: argparse.Namespace, session: Session) -> Result:
    return map_tool(session, args.path, plain=args.plain, budget=args.budget)
