import argparse
import os

from lsp_server.anchors.text import Text
from lsp_server.cli.output import read_input
from lsp_server.documents.apply import apply
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.commit import refusals

_EPILOG = """\
A plan is a .hashline file, or the `hashline` blocks of a Markdown file:

  file src/cart.py @5d41402a
  replace 12:3c8..14:a01
  +    return round(total, 2)
  insert-after 20:d05
  +TAX = 0.2

The other edits are insert-before, delete, `move A..B after C`, copy and `replace-symbol NAME`."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("plan", metavar="PLAN", help="a file, or - for standard input")
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and write nothing")
    parser.add_argument(
        "--trust", action="store_true", help="accept anchors that only today's text vouches for"
    )
    parser.add_argument(
        "--literal", action="store_true", help="write text that looks like rows; cut clipped lines"
    )


def run(args: argparse.Namespace, session: Session) -> Result:
    with refusals():
        if args.plan == "-":
            text = Text(read_input())
            plan = File("", f"<stdin @{text.version}>", text)
        else:
            plan = _load(args.plan, session.workspace)
    return apply(session, plan, dry_run=args.dry_run, trust=args.trust, literal=args.literal)


def _load(path: str, workspace: Workspace) -> File:
    """The user names it, and it is only read, so it may lie outside the workspace."""
    # Without --encoding, which is about the files to be edited and would garble the new text.
    reader = Workspace(workspace.root, workspace.notify, editors=workspace.editors)
    reader.settings = workspace.settings
    return reader.load(os.path.realpath(path), to_write=True)
