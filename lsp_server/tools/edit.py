"""The `edit` tool: a batch of edits to one file."""

from typing import Any

from lsp_server.edits.json_edits import parse_request
from lsp_server.tools.arguments import BOOLEAN, STRING, Argument, Schema, record
from lsp_server.tools.tool import Tool
from lsp_server.write.edit import edit

_DETAILS = """\
Standard input: {"edits": [...], "version": "5d41402a", "literal": false}
`version` is the one printed with the rows that the anchors came from. Each edit is one of:
  {"set_line":       {"anchor", "new_text"}}
  {"replace_lines":  {"start_anchor", "end_anchor", "new_text"}}
  {"insert_after":   {"anchor", "new_text"}}, and "insert_before"
  {"move_lines":     {"start_anchor", "end_anchor", "after_anchor"}}, and "copy_lines"
  {"replace_symbol": {"symbol", "new_body"}}
  {"replace":        {"old_text", "new_text", "all"}}

Example:
  echo '{"edits": [{"set_line": {"anchor": "1:3c8", "new_text": "beta"}}]}' | hashline edit a.txt"""


def _fields(*required: str, **optional: Schema) -> Schema:
    return record(dict.fromkeys(required, STRING) | optional, required)


# Spelled out because some clients let a model write only the keys that a schema names.
_OPERATIONS = {
    "set_line": _fields("anchor", "new_text"),
    "replace_lines": _fields("start_anchor", "end_anchor", "new_text"),
    "insert_after": _fields("anchor", "new_text"),
    "insert_before": _fields("anchor", "new_text"),
    "move_lines": _fields("start_anchor", "end_anchor", "after_anchor"),
    "copy_lines": _fields("start_anchor", "end_anchor", "after_anchor"),
    "replace_symbol": _fields("symbol", "new_body"),
    "replace": _fields("old_text", "new_text", all=BOOLEAN),
}
_EDITS = {"type": "array", "items": record(_OPERATIONS)}
_EXAMPLE = 'One key each: [{"set_line":{"anchor":"12:3c8","new_text":"x = 2"}}]'


def _request(text: str) -> dict[str, Any]:
    return parse_request(text)._asdict()


TOOL = Tool(
    "edit",
    "Apply anchored edits, given as JSON on standard input",
    [
        Argument("path", STRING, "FILE", required=True),
        Argument("edits", _EDITS, hint=_EXAMPLE, required=True),
        Argument("version", STRING, hint="The one printed with the anchors' rows"),
        Argument("literal", BOOLEAN, hint="Allow anchors in new text, and replacing clipped lines"),
    ],
    edit,
    details=_DETAILS,
    description="Edit a file by anchors, all or nothing. Batch a file's edits in one call; every "
    "anchor means the text before it. new_text is literal, without anchors; empty deletes. "
    "new_body is the whole definition, with decorators. No re-read is needed afterwards.",
    classification="mutation",
    changes="files",
    from_stdin=_request,
)
