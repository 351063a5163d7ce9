import argparse

from lsp_server.cli.output import read_input
from lsp_server.session.session import Result, Session
from lsp_server.write.commit import refusals
from lsp_server.write.overwrite import write


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "An existing file must have been read whole, and be unchanged since."
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("--version", metavar="VERSION", help="the version that you read")
    parser.add_argument(
        "--literal", action="store_true", help="allow anchors in the text, and losing clipped lines"
    )


def run(args: argparse.Namespace, session: Session) -> Result:
    with refusals():
        content = read_input()
    return write(session, args.path, content, version=args.version, literal=args.literal)
