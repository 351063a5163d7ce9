"""The `apply` tool: a plan's edits, all or nothing."""

import os

from lsp_server.anchors.text import Text
from lsp_server.documents.apply import apply
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, STRING, Argument
from lsp_server.tools.terminal import read_input
from lsp_server.tools.tool import Tool
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.commit import refusals

_DETAILS = """\
A plan is a .hashline file, or the `hashline` blocks of a Markdown file:

  file src/cart.py @5d41402a
  replace 12:3c8..14:a01
  +    return round(total, 2)
  insert-after 20:d05
  +TAX = 0.2

The other edits are insert-before, delete, `move A..B after C`, copy and `replace-symbol NAME`."""


def _apply(session: Session, path: str, **flags: bool) -> Result:
    with refusals():
        if path == "-":
            text = Text(read_input())
            plan = File("", f"<stdin @{text.version}>", text)
        else:
            plan = _load_plan(path, session.workspace)
    return apply(session, plan, **flags)


def _load_plan(path: str, workspace: Workspace) -> File:
    """The user names it, and it is only read, so it may lie outside the workspace."""
    # Without --encoding, which is about the files to be edited and would garble the new text.
    reader = Workspace(workspace.root, workspace.notify, editors=workspace.editors)
    reader.settings = workspace.settings
    return reader.load(os.path.realpath(path), to_write=True)


TOOL = Tool(
    "apply",
    "Apply a plan, or show its diff",
    [
        Argument("path", STRING, "PLAN", "a file, or - for standard input"),
        Argument("dry_run", BOOLEAN, "--dry-run", "show the diff, and write nothing"),
        Argument("trust", BOOLEAN, "--trust", "accept anchors that have no history to check"),
        Argument("literal", BOOLEAN, "--literal", "allow anchors in the text; lose clipped lines"),
    ],
    _apply,
    details=_DETAILS,
    changes="files",
)
