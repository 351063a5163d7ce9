"""The `write` tool: a whole file."""

from lsp_server.tools.arguments import BOOLEAN, STRING, Argument
from lsp_server.tools.tool import Tool, lazy

TOOL = Tool(
    "write",
    "Create a file, or replace one that was read, from standard input",
    [
        Argument("path", STRING, "FILE", required=True),
        Argument("content", STRING, required=True),
        Argument("version", STRING, "--version VERSION", "the version that you read"),
        Argument("literal", BOOLEAN, "--literal", "write the text even if it looks like a mistake"),
    ],
    lazy("lsp_server.write.overwrite:write"),
    details="An existing file must have been read whole, and be unchanged since.",
    description="Create a file, or replace one that you read whole and that is unchanged.",
    classification="mutation",
    changes="files",
    from_stdin=lambda text: {"content": text},
)
