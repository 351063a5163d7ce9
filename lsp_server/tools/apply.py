"""The `apply` tool: a plan, or JSON edits to several files, all or nothing."""

from functools import partial
from typing import Any

from lsp_server.anchors.text import BOM, Text
from lsp_server.edits.document import Kind, kind_of
from lsp_server.edits.json_edits import parse_files_request
from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, STRING, Argument, decode_nested, record, usage_error
from lsp_server.tools.edit import FILE_OPERATIONS, OPERATIONS
from lsp_server.tools.terminal import Options, read_input
from lsp_server.tools.tool import Tool, lazy
from lsp_server.workspace.files import File
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.workspace import Workspace

_DETAILS = """\
A plan is a .hashline file, or the `hashline` blocks of a Markdown file:

  file src/cart.py @5d41402a
  replace 12:3c8..14:a01
  +    return round(total, 2)
  insert-after 20:d05
  +TAX = 0.2

The other edits are insert-before, delete, `move A..B after C [in PATH]`, `move A..B to PATH`, copy,
`indent A..B by N`, `replace-symbol NAME`, `create PATH`, `remove PATH` and `rename PATH to PATH`.

PLAN may also be JSON: {"files": [{"path", "edits", "version"}, ...]}, with edits as for `edit`."""


def _files_schema(edit: dict[str, Any]) -> dict[str, Any]:
    fields = {"path": STRING, "edits": {"type": "array", "items": edit}, "version": STRING}
    return {"type": "array", "items": record(fields, ["path", "edits"])}


# A model is shown only the operations that `edit` does not list, to keep the definitions small.
_LISTED_FILES = _files_schema({**record(FILE_OPERATIONS), "additionalProperties": True})
_FILES = _files_schema(record(OPERATIONS))
_apply_plan = lazy("lsp_server.documents.apply:apply")
_edit_files = lazy("lsp_server.write.edit:edit_files")


def _apply(session: Session, path: str = "", files: object = None, **flags: bool) -> Result:
    if files and not path:
        return _edit_files(session, files=decode_nested(_FILES, files), **flags)
    try:
        if files or not path:
            raise usage_error("Give `path`, which names a plan, or `files`, and not both.")
        plan = _load_plan(session.locate(path), session.workspace)
    except HashlineError as error:
        raise error.prefixed(NOTHING_WRITTEN) from None
    return _apply_plan(session, plan=plan, **flags)


def _command(session: Session, options: Options, path: str, **flags: bool) -> Result:
    """The user names the plan, and it is only read, so it may lie outside the workspace."""
    given: dict[str, Any] = {"path": path, **flags}
    try:
        if path == "-":
            text = Text(read_input())
            plan = File("", f"<stdin @{text.version}>", text)
        else:
            plan = _load_plan(real_path(path), session.workspace)
        starts_as_json = plan.text.raw.removeprefix(BOM).lstrip().startswith(("{", "["))
        is_json = starts_as_json and kind_of(plan.name) is not Kind.MARKDOWN
        request = parse_files_request(plan.text.raw) if is_json else None
    except HashlineError as error:
        return TOOL.refuse(session, given, error)
    if request is None:
        return TOOL.tracked(session, given, partial(_apply_plan, plan=plan, **flags))
    flags = {
        name: True for name in ("dry_run", "literal") if name in flags or getattr(request, name)
    }
    given = {"files": request.files, **flags}
    return TOOL.tracked(session, given, partial(_edit_files, **given))


def _load_plan(real: str, workspace: Workspace) -> File:
    # Without --encoding, which is about the files to be edited and would garble the new text.
    reader = Workspace(workspace.root, workspace.notify, editors=workspace.editors)
    reader.settings = workspace.settings
    return reader.load(real, to_write=True)


TOOL = Tool(
    "apply",
    "Apply a plan, or JSON edits to several files, or show the diff",
    [
        Argument("path", STRING, "PLAN", "a file, or - for standard input", "Of a .hashline plan"),
        Argument("files", _LISTED_FILES),
        Argument("dry_run", BOOLEAN, "--dry-run", "show the diff, and write nothing"),
        Argument("trust", BOOLEAN, "--trust", "accept anchors that have no history to check", None),
        Argument("literal", BOOLEAN, "--literal", "write the text even if it looks like a mistake"),
    ],
    _apply,
    details=_DETAILS,
    description="Edit several files, all or nothing. edits takes all of edit's, and these. "
    "Paths and anchors mean the state before the call; lines can move into a file it creates.",
    classification="mutation",
    changes="files",
    command=_command,
)
