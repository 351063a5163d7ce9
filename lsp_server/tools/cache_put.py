"""The `cache_put` tool."""

from lsp_server.tools.arguments import STRING, Argument
from lsp_server.tools.tool import Tool, lazy

TOOL = Tool(
    "cache_put",
    "Store standard input, unless the inputs changed since `get`",
    [
        Argument("ticket", STRING, "TICKET", required=True),
        Argument("result", STRING, required=True),
    ],
    lazy("lsp_server.features.cache.tickets:cache_put"),
    description="Store a finished result under cache_get's ticket, unless the scope changed.",
    classification="command",
    changes="state",
)
