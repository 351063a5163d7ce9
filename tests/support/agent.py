"""The MCP SDK's own client, connected to a real `hashline mcp`, for tests that are not async."""

import json
import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.project import HASHLINE


class Agent:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def start(self, tool, /, **arguments):
        """A future of the call's result."""
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def result(self, tool, /, **arguments):
        return self.start(tool, **arguments).result()

    def call(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        result = self.result(tool, **arguments)
        assert not result.is_error, text_of(result)
        return text_of(result)

    def refusal(self, tool, /, **arguments):
        """The text of a call that must fail."""
        result = self.result(tool, **arguments)
        assert result.is_error, text_of(result)
        return text_of(result)

    def meta(self, tool, /, **arguments):
        return self.result(tool, **arguments).meta["hashline"]


def text_of(result):
    [content] = result.content
    return content.text


def definitions_size(tools):
    """The bytes that a client puts into each request for these tools."""
    definitions = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
        for tool in tools
    ]
    return len(json.dumps(definitions, separators=(",", ":")).encode())


@contextmanager
def connect(project, *options, env=None, cwd=None, command=HASHLINE, mode="auto", **client):
    server = StdioServerParameters(
        command=command[0],
        args=[*command[1:], "mcp", *options],
        cwd=cwd or project.root,
        env={**os.environ, **(env or {})},
    )
    client = Client(server, mode=mode, read_timeout_seconds=120, **client)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
