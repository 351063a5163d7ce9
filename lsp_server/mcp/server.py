"""The SDK's server, with Hashline's tools."""

import json
import signal
from typing import Any

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from lsp_server import __version__
from lsp_server.anchors.rows import encodable
from lsp_server.mcp.connection import MAX_RESULT, Answer, Connection, ToolRequest
from lsp_server.mcp.transport import stdio
from lsp_server.tools import registry
from lsp_server.tools.arguments import input_schema
from lsp_server.tools.terminal import Options
from lsp_server.tools.tool import Tool

META_KEY = "hashline"
_ANCHORS = {
    "hashed": "Rows are ANCHOR|text, such as 12:3c8|x = 1.",
    "numbered": "Rows are a number, a tab and text. An anchor is the number as shown, ~ and the "
    "line's first words, enough to tell it from its neighbours: 12~return, 14~}, 13~ if blank.",
}
_PROMISE = "An edit lands on the lines you saw, even if they have moved, or nothing is written."
# Without these, Claude Code hides the tools behind a search, and may shorten a long result.
_CLAUDE_CODE = {"anthropic/alwaysLoad": True, "anthropic/maxResultSizeChars": MAX_RESULT.bytes}
TOOLS = {name: registry.load(name) for name in registry.names(registry.MCP)}


def serve(folder: str, options: Options) -> None:
    """Serve the workspace of `folder` until standard input closes."""
    connection = Connection(folder, options)
    # Python's own handler would wait for the thread that is blocked on standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        anyio.run(_serve, connection)
    finally:
        connection.close()


async def _serve(connection: Connection) -> None:
    # Calls run in the order that they came, so parallel edits of one file have one outcome. They
    # run off the event loop, which goes on answering pings and cancelling calls that still wait.
    turn = anyio.Lock()
    anchors = _ANCHORS[connection.row_style()]
    paths = connection.path_advice or "Paths are relative to the workspace."
    # Not every client shows instructions to its model, so the tools that need them repeat them.
    advice = {"edit": anchors, "write": connection.path_advice}

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        tools = [_listing(tool, advice.get(name, "")) for name, tool in TOOLS.items()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if (tool := TOOLS.get(params.name)) is None:
            message = f"Unknown tool {params.name!r:.60}. Known: {', '.join(TOOLS)}."
            raise MCPError(types.INVALID_PARAMS, message)
        hello = context.session.client_params
        client = hello.client_info.name if hello else ""
        request = ToolRequest(params.arguments or {}, client, dict(context.meta or {}))
        async with turn:
            answer = await anyio.to_thread.run_sync(connection.answer, tool, request)
        return _result(answer)

    server: Server[Any] = Server(
        "hashline",
        version=__version__,
        instructions=f"{anchors} {_PROMISE} {paths}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _listing(tool: Tool, advice: str) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=f"{tool.description} {advice}".strip(),
        input_schema=input_schema(tool.arguments),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.changes == "nothing",
            destructive_hint=tool.changes == "files",
            open_world_hint=False,
        ),
        _meta=_CLAUDE_CODE,
    )


def _result(answer: Answer) -> types.CallToolResult:
    # A byte of a file's name or text that is not UTF-8 could not be sent.
    meta = json.loads(encodable(json.dumps(answer.meta, ensure_ascii=False)))
    return types.CallToolResult(
        content=[types.TextContent(text=encodable(answer.text))],
        is_error=answer.is_error,
        _meta={META_KEY: meta},
    )
