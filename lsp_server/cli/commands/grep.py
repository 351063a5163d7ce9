import argparse

from lsp_server.cli.search_options import add_search_options, search_options
from lsp_server.features.search.grep import grep
from lsp_server.session.session import Result, Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", metavar="PATTERN", help="a regular expression, in RE2's syntax")
    parser.add_argument("-i", "--ignore-case", action="store_true", help="match either case")
    parser.add_argument("-F", "--literal", action="store_true", help="PATTERN is plain text")
    add_search_options(parser)


def run(args: argparse.Namespace, session: Session) -> Result:
    options = search_options(args)
    return grep(
        session, args.pattern, ignore_case=args.ignore_case, literal=args.literal, **options
    )
