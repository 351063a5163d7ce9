"""The `check` tool: stale anchors in plans and citations."""

from lsp_server.tools.arguments import BOOLEAN, STRINGS, Argument, choice
from lsp_server.tools.tool import Tool, lazy

_DETAILS = """\
Prints `path:line:col: code message`. Exits 1 for any warning; with --strict, for moved anchors too.

To exempt text that only quotes anchors, put in a comment `hashline: ignore` (that line),
`hashline: off` and `hashline: on` (the lines between) or `hashline: ignore-file`; open a block
with ```hashline ignore; or list globs under `exclude` in [check] of hashline.toml."""

TOOL = Tool(
    "check",
    "Report stale anchors in plans and citations",
    [
        Argument("path", STRINGS, "[PATH...]", "files or folders (default: the workspace)"),
        Argument("fix", BOOLEAN, "--fix", "rewrite the anchors that moved"),
        Argument("accept", STRINGS, "--accept DOCUMENT:LINE", "take the changed lines", None),
        Argument("strict", BOOLEAN, "--strict", "fail on moved anchors too", None),
        Argument("links", BOOLEAN, "--links", "also check path#L12, path#L12-L20 and path:12"),
        Argument(
            "format", choice(["text", "github"]), "--format", "github: workflow annotations", None
        ),
    ],
    lazy("lsp_server.documents.check_report:check_and_report"),
    details=_DETAILS,
    description="Find stale anchors in documents and plans. links: also path#L12. fix: rewrite "
    "those that moved.",
    classification="read",
    changes="files",
)
