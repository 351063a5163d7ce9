"""The hooks and the MCP server name a conversation's session alike."""

import pytest

from lsp_server.mcp.connection import Connection, Request
from lsp_server.tools import registry
from lsp_server.tools.terminal import Options
from tests.support.hooked import TWIN_CHANGED, TWINS, Claude, Codex, Gemini


@pytest.fixture
def call(project):
    connection = Connection(str(project.root), Options())
    yield lambda tool, meta=(), **given: connection.answer(
        registry.load(tool), Request(given, "", dict(meta))
    )
    connection.close()


def is_guarded_after(read, client):
    client.project.write("m.py", TWINS)
    read()
    client.project.write("m.py", TWIN_CHANGED)
    client.edit("m.py", "    return 0", "    return 9")
    return client.denied


def test_a_client_that_gives_no_id_is_known_by_the_calls_arguments(project, call):
    gemini, given = Gemini(project), {"path": "m.py", "wait_for_previous": True}

    def read():
        gemini.use("mcp_hashline_read", given, lambda: call("read", **given) and {})

    assert is_guarded_after(read, gemini)


def test_codex_names_its_session_itself(project, call):
    meta = {"sessionId": "5f0c2d1e", "threadId": "5f0c2d1e"}
    assert is_guarded_after(lambda: call("read", meta, path="m.py"), Codex(project))


def test_a_conversation_is_a_track_and_a_subagent_is_another(project, call, claude):
    def enter(caller):
        given = {"action": "enter", "phase": "p"}
        caller.fire(
            "PreToolUse", tool_name="mcp__hashline__context", tool_input=given, tool_use_id="t"
        )
        return call("context", {"claudecode/toolUseId": "t"}, **given).text

    project.write("hashline.toml", '[context]\ncached = ["rules.md"]')
    project.write("rules.md", "Be brief.\n")
    assert "needs track" in call("context", action="enter", phase="p").text
    assert ["Be brief" in enter(claude) for _ in range(2)] == [True, False]
    assert "Be brief" in enter(Claude(project, agent_id="a1"))
    claude.fire("SessionStart", source="compact")
    assert "Be brief" in enter(claude)
