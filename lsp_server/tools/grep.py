"""The `grep` tool, and the arguments that it shares with `ast_search`."""

from typing import Any

from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import BOOLEAN, INTEGER, STRING, STRINGS, Argument, choice
from lsp_server.tools.never import FORCE, never_test
from lsp_server.tools.tool import Tool, lazy

DETAILS = """\
Rows are PATH:>>LINE:HASH|match and PATH:  LINE:HASH|context, then the file's version.
They can be edited without a read. The last line gives the totals and what was left out."""
SEARCH_ARGUMENTS = [
    Argument("path", STRING),
    Argument("paths", STRINGS, "[PATH...]", "files and folders (default: .)"),
    Argument(
        "glob", STRINGS, "-g --glob GLOB", "only these files; !GLOB excludes", "!GLOB excludes"
    ),
    Argument("context", INTEGER, "-C --context N", "lines around each match", "Lines around"),
    Argument("limit", INTEGER, "--limit N", "the most matches to show"),
    Argument("summary", BOOLEAN, "--summary", "only a count for each file", "Only counts by file"),
    Argument("scope", choice(["line", "symbol"]), "--scope", "symbol: the whole definition"),
]


def search(handler: str, session: Session, force: bool = False, **arguments: Any) -> Result:
    return lazy(handler)(session, is_never=never_test(session, force), **arguments)


def _grep(session: Session, files: bool = False, **arguments: Any) -> Result:
    if files and "pattern" in arguments:  # The command line's first word is a path then.
        arguments["paths"] = [arguments.pop("pattern"), *arguments.get("paths", ())]
    return search("lsp_server.features.search.grep:grep", session, **arguments)


TOOL = Tool(
    "grep",
    "Find lines by a regular expression, as rows that can be edited; or list files",
    [
        Argument("pattern", STRING, "[PATTERN]", "in RE2's syntax", "RE2. Omit to list files"),
        *SEARCH_ARGUMENTS,
        Argument("ignoreCase", BOOLEAN, "-i --ignore-case", "either case", keyword="ignore_case"),
        Argument("literal", BOOLEAN, "-F --literal", "PATTERN is plain text", "No regex"),
        Argument("files", BOOLEAN, "--files", "list the files of each PATH; no PATTERN", None),
        FORCE,
    ],
    _grep,
    details=DETAILS,
    description="Search files, except gitignored ones. Edit by the rows' anchors without a read.",
    classification="search",
)
