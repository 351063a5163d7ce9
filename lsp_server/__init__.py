"""Hashline: line anchors for people and coding agents.

The names in `__all__` are the whole public Python API. Every submodule is private; programs
drive Hashline through its command line, its language server or its MCP server.
"""

from lsp_server.errors import HashlineError

__all__ = ["HashlineError", "__version__", "line_hash"]
__version__ = "0.3.0"


def line_hash(line: str) -> str:
    """The three hex digits of a line's anchor. `line` has no line ending."""
    from lsp_server.anchors import text  # A hook imports this package, and must start at once.

    return text.line_hash(line)
