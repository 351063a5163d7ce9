import argparse
import os

from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.workspace.workspace import find_root


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "One connection is one session, unless --session or HASHLINE_SESSION names one.\n"
        "The server exits when its standard input closes."
    )
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="in the workspace (default: .)"
    )


def run(args: argparse.Namespace, session: Session) -> int:
    if not os.path.isdir(args.folder):
        raise HashlineError("invalid-usage", f"{args.folder} is not a folder.")
    from lsp_server.mcp.connection import Connection
    from lsp_server.mcp.server import serve

    name = args.session or os.environ.get("HASHLINE_SESSION")
    root = find_root(args.folder)
    serve(Connection(root, name, encoding=args.encoding, allow_outside=args.allow_outside))
    return 0
