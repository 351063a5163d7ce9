"""The `undo` tool."""

from lsp_server.tools.tool import Tool
from lsp_server.write.undo import undo

TOOL = Tool(
    "undo",
    "Take back the last write",
    run=undo,
    details="Changes made since are kept; if they touch what was written, nothing is undone.\n"
    "Run it again to go further back. With --session, only that session's writes count.",
    changes="files",
)
