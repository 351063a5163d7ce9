"""The `undo` tool."""

from lsp_server.tools.arguments import BOOLEAN, Argument
from lsp_server.tools.tool import Tool, lazy

TOOL = Tool(
    "undo",
    "Take back the last write, keep or rejection",
    [Argument("skip", BOOLEAN, "--skip", "leave the last write standing, to reach earlier ones")],
    lazy("lsp_server.review.undo:undo"),
    details="Changes made since are kept; if they touch what was written, nothing is undone.\n"
    "Run it again to go further back. With --session, only that session's writes count.",
    description="Take back your last write, whole. Repeat to go further back.",
    classification="mutation",
    changes="files",
)
