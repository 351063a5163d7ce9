"""The `ast_search` tool."""

from functools import partial

from lsp_server.tools.arguments import STRING, Argument
from lsp_server.tools.grep import DETAILS, SEARCH_ARGUMENTS, search
from lsp_server.tools.never import FORCE
from lsp_server.tools.tool import Tool

_PATTERN = "ast-grep: $X is one node, $$$XS any number, as in foo($X, $$$XS)"

TOOL = Tool(
    "ast_search",
    "Find code by an ast-grep pattern, as rows that can be edited",
    [
        Argument("pattern", STRING, "PATTERN", _PATTERN, _PATTERN, required=True),
        Argument("lang", STRING, "--lang NAME", "one language (default: by file name)"),
        *(argument._replace(hint="") for argument in SEARCH_ARGUMENTS),
        FORCE,
    ],
    partial(search, "lsp_server.features.search.ast_search:ast_search"),
    details=DETAILS,
    description="Search code by syntax. Rows and options as for grep.",
    classification="search",
)
