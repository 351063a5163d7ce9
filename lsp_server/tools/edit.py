"""The `edit` tool: a batch of edits to one file."""

from typing import Any, get_type_hints

from lsp_server.edits.json_edits import SHAPES, parse_request
from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, Argument, record
from lsp_server.tools.tool import Tool, lazy

_TYPES = {str: STRING, int: INTEGER, bool: BOOLEAN}
# Spelled out because some clients let a model write only the keys that a schema names.
OPERATIONS = {
    key: record({name: _TYPES[kind] for name, kind in get_type_hints(shape).items()})
    for key, shape in SHAPES.items()
}
FILE_OPERATIONS = {key: schema for key, schema in OPERATIONS.items() if key.endswith("_file")}
_LINE_OPERATIONS = {key: each for key, each in OPERATIONS.items() if key not in FILE_OPERATIONS}


def _usage_of(key: str) -> str:
    shape = SHAPES[key]
    fields = [f"{name}?" if name in shape._field_defaults else name for name in shape._fields]
    return f"  {key:<16}{', '.join(fields)}".rstrip()


_USAGES = "\n".join(map(_usage_of, SHAPES))
_DETAILS = f"""\
Standard input: {{"edits": [...], "version": "5d41402a", "literal": false}}
`version` is the one printed with the rows that the anchors came from. An anchor is LINE:HASH, or
LINE~ and the start of that line. Each edit is one of these keys, with an object of its fields:
{_USAGES}

Example:
  echo '{{"edits": [{{"set_line": {{"anchor": "1~x", "new_text": "y"}}}}]}}' | hashline edit a.py"""


def _request(text: str) -> dict[str, Any]:
    return parse_request(text)._asdict()


TOOL = Tool(
    "edit",
    "Apply anchored edits, given as JSON on standard input",
    [
        Argument("path", STRING, "FILE", required=True),
        Argument(
            "edits",
            {"type": "array", "items": record(_LINE_OPERATIONS)},
            hint="One key each",
            required=True,
        ),
        Argument("version", STRING, hint="Printed with the anchors' rows"),
        Argument("literal", BOOLEAN, hint="Skip the checks for mistaken text"),
    ],
    lazy("lsp_server.write.edit:edit"),
    details=_DETAILS,
    description="Edit a file by anchors, all or nothing. Batch a file's edits: every anchor means "
    "the text as you saw it. No re-read is needed. Empty new_text deletes. new_body is the whole "
    "definition, with decorators. to_path alone moves to that file's end. by is in spaces; "
    "negative dedents.",
    classification="mutation",
    changes="files",
    from_stdin=_request,
)
