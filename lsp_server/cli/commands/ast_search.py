import argparse

from lsp_server.cli.search_options import add_search_options, search_options
from lsp_server.features.search.ast_search import ast_search
from lsp_server.session.session import Result, Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pattern", metavar="PATTERN", help="code, with $NAME for one node and $$$NAME for several"
    )
    parser.add_argument("--lang", metavar="NAME", help="one language (default: by file name)")
    add_search_options(parser)


def run(args: argparse.Namespace, session: Session) -> Result:
    return ast_search(session, args.pattern, lang=args.lang, **search_options(args))
