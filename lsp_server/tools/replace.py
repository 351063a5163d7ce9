"""The `replace` tool: one text or pattern, across files."""

from lsp_server.tools.arguments import BOOLEAN, STRING, STRINGS, Argument
from lsp_server.tools.tool import Tool, lazy

TOOL = Tool(
    "replace",
    "Replace a text wherever it stands in some files, all or nothing",
    [
        Argument("old_text", STRING, "OLD", required=True),
        Argument("new_text", STRING, "NEW", required=True),
        Argument("path", STRINGS, "[PATH...]", "files or folders (default: .)"),
        Argument("glob", STRINGS, "-g --glob GLOB", "only these files; !GLOB excludes"),
        Argument("regex", BOOLEAN, "--regex", r"OLD is RE2, and NEW may hold \1", r"RE2; \1"),
        Argument("word", BOOLEAN, "-w --word", "only whole words"),
    ],
    lazy("lsp_server.write.replace:replace"),
    details="Only lines that the session was shown are changed. If there are others, they are\n"
    "shown and nothing is written; the same command again then lands.",
    description="Replace every match across files, all or nothing. Unseen matches are shown "
    "first; repeat the call to land it.",
    classification="mutation",
    changes="files",
)
