"""Every tool, and the frontends that offer it. A tool's module is imported only when needed."""

from importlib import import_module

from lsp_server.tools.tool import Tool

CLI, MCP = "cli", "mcp"

# Each name is a module of this package that defines `TOOL`. Lists show them in this order.
_TOOLS = {
    "read": (CLI, MCP),
    "edit": (CLI, MCP),
    "write": (CLI, MCP),
    "apply": (CLI, MCP),
    "replace": (CLI, MCP),
    "undo": (CLI, MCP),
    "changes": (CLI,),
    "turns": (CLI,),
    "keep": (CLI,),
    "reject": (CLI,),
    "stage": (CLI,),
    "comment": (CLI, MCP),
    "blame": (CLI,),
    "check": (CLI, MCP),
    "grep": (CLI, MCP),
    "ast_search": (CLI, MCP),
    "map": (CLI, MCP),
    "index": (CLI,),
    "context": (CLI, MCP),
    "cache": (CLI,),
    "cache_get": (MCP,),
    "cache_put": (MCP,),
    "run": (CLI,),
    "stats": (CLI,),
    "forget": (CLI,),
    "setup": (CLI,),
    "doctor": (CLI,),
}


def names(frontend: str) -> list[str]:
    return [name for name, frontends in _TOOLS.items() if frontend in frontends]


def load(name: str) -> Tool:
    tool: Tool = import_module(f"lsp_server.tools.{name}").TOOL
    return tool
