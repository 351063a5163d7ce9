"""What the server knows about one tool."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from lsp_server.mcp.arguments import Schema
from lsp_server.session.session import Result


class Tool(NamedTuple):
    name: str
    description: str
    """Paid for in every transcript, as is the schema."""
    schema: Schema
    run: Callable[..., Result]
    """Takes the session, then the arguments by keyword."""
    changes: Literal["nothing", "state", "files"] = "nothing"
    keywords: dict[str, str] = {}
    """The keyword of `run` for each argument that is spelled otherwise."""
