"""The SDK's stdio transport, wrapped so that every request gets a reply.

The SDK ignores a malformed line that has no id, where JSON-RPC asks for an error. It also drops
the replies that are still due when standard input closes, which in a shell's pipe is at once.
"""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

Incoming = MemoryObjectReceiveStream[SessionMessage | Exception]
Outgoing = MemoryObjectSendStream[SessionMessage]

_LAST_REPLIES_S = 5


@asynccontextmanager
async def stdio() -> AsyncIterator[tuple[Incoming, Outgoing]]:
    to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
    due: set[str] = set()

    async def relay_requests() -> None:
        async with to_server:
            async for item in from_client:
                if isinstance(item, SessionMessage):
                    _track_due(due, item.message)
                    await to_server.send(item)
                elif isinstance(item, ValidationError) and (error := _unanswered(item)):
                    reply = types.JSONRPCError(jsonrpc="2.0", id=None, error=error)
                    await to_client.send(SessionMessage(reply))
            with anyio.move_on_after(_LAST_REPLIES_S):
                while due:
                    await anyio.sleep(0.01)

    async def relay_replies() -> None:
        async with to_client:
            async for item in from_server:
                await to_client.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    due.discard(str(item.message.id))

    async with stdio_server() as (from_client, to_client), anyio.create_task_group() as relays:
        relays.start_soon(relay_requests)
        relays.start_soon(relay_replies)
        async with outgoing:
            yield incoming, outgoing


def _track_due(due: set[str], message: types.JSONRPCMessage) -> None:
    if isinstance(message, types.JSONRPCRequest):
        due.add(str(message.id))
    elif getattr(message, "method", None) == "notifications/cancelled":
        due.discard(str((getattr(message, "params", None) or {}).get("requestId")))


def _unanswered(failure: ValidationError) -> types.ErrorData | None:
    """The error for a malformed line, unless the SDK has replied or no reply is due."""
    errors = failure.errors()
    message: Any
    if errors[0]["type"] == "json_invalid":
        line = errors[0]["input"]
        try:
            message = json.loads(line)
        except json.JSONDecodeError:
            blank = not line.strip()
            return None if blank else types.ErrorData(code=types.PARSE_ERROR, message="Parse error")
        except (ValueError, RecursionError):
            return None
    else:
        # pydantic gives the whole message only with these kinds of error.
        whole = (e for e in errors if e["type"] in ("missing", "model_type") and len(e["loc"]) <= 2)
        if (error := min(whole, key=lambda each: each["type"], default=None)) is None:
            return None
        message = error["input"]
    if isinstance(message, dict) and (
        {"id", "method"} <= message.keys() or {"result", "error"} & message.keys()
    ):
        return None
    return types.ErrorData(code=types.INVALID_REQUEST, message="Invalid request")
