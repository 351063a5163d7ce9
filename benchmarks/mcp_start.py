"""From starting `hashline mcp` to its list of tools, against an empty server on the same SDK."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HASHLINE, Figure, at_most, compared, report, scratch_workspace
from tests.support.agent import connect

ROUNDS = 21
GOAL = 1.1
EMPTY_SERVER = """
import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return types.ListToolsResult(tools=[])

async def main():
    server = Server("empty", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""
OURS, EMPTY = [HASHLINE], [sys.executable, "-c", EMPTY_SERVER]


def to_list_of_tools(root: Path, command: list[str]) -> float:
    start = time.perf_counter()
    with connect(None, cwd=root, command=command, mode="legacy") as agent:
        tools = agent.tools()
        taken = time.perf_counter() - start
    assert bool(tools) == (command is OURS)
    return taken


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        pairs = [
            (to_list_of_tools(root, OURS), to_list_of_tools(root, EMPTY)) for _ in range(ROUNDS)
        ]
    yield at_most("`hashline mcp`, to the list of tools", "an empty server", GOAL, compared(pairs))


if __name__ == "__main__":
    sys.exit(report(figures()))
