"""The `setup` command."""

from lsp_server.agent_clients import CLIENTS
from lsp_server.features.setup.setup import set_up
from lsp_server.tools.arguments import BOOLEAN, Argument, choice
from lsp_server.tools.tool import Tool

TOOL = Tool(
    "setup",
    "Register the MCP server and the hooks with an agent client",
    [
        Argument("client", choice(CLIENTS), "[CLIENT]", ", ".join(CLIENTS)),
        Argument("all", BOOLEAN, "--all", "every client that is found", keyword="every"),
        Argument("user", BOOLEAN, "--user", "for all of your projects, not only this one"),
        Argument("remove", BOOLEAN, "--remove", "take Hashline out of the client's settings"),
        Argument("dry_run", BOOLEAN, "--dry-run", "show the changes, and write nothing"),
    ],
    set_up,
    details="Alone, it lists the clients that it finds, and whether each is set up.\n"
    "Everything else in a client's files is kept. The hooks run `hashline hook CLIENT`,\n"
    "which checks the edits of the client's own tools and records them for review.",
    needs_settings=False,
)
