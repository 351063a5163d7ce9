"""The `map` tool."""

from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, Argument
from lsp_server.tools.tool import Tool, lazy

TOOL = Tool(
    "map",
    "Outline the symbols of a file or a folder",
    [
        Argument("path", STRING, "[PATH]", "a file or a folder (default: .)"),
        Argument("plain", BOOLEAN, "--plain", "no anchors: stable until a signature changes"),
        Argument("budget", INTEGER, "--budget BYTES", "the most to print", "Bytes"),
    ],
    lazy("lsp_server.features.index.show:map_tool"),
    details="Each line is a symbol's anchored range and its signature, indented by nesting.\n"
    "The anchors can be used in an edit. Detail is dropped to fit the budget.",
    description="Outline a file's or folder's symbols, with anchors. Use it to pick what to read.",
    classification="read",
)
