"""The hooks and the MCP server name a conversation's session alike."""

import json

import pytest

from lsp_server.mcp.connection import Connection, ToolRequest
from lsp_server.tools import registry
from lsp_server.tools.terminal import Options
from tests.support.hooked import TWIN_CHANGED, TWINS, Claude, Codex, Gemini
from tests.support.project import replace_lines, set_line


@pytest.fixture
def call(project):
    connection = Connection(str(project.root), Options())
    yield lambda tool, meta=(), **given: connection.answer(
        registry.load(tool), ToolRequest(given, "", dict(meta))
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


def own_edit(project, edit):
    """Hashline's `edit` of m.py, in the session of the hooks."""
    [(name,)] = project.session().store.rows("SELECT DISTINCT session FROM views")
    return project.run("edit", "m.py", "--session", name, stdin=json.dumps({"edits": [edit]}))


def test_a_built_in_edit_shows_no_line_under_a_new_number(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    claude.edit("m.py", "def a():", "import os\nimport re\n\n\ndef a():")
    # Line 6 is now the end of `a`, but the agent was only ever shown the end of `b` there.
    assert own_edit(project, set_line("6~return", "    return 9")).returncode == 0
    assert project.text("m.py").endswith("def a():\n    return 0\n\n\ndef b():\n    return 9\n")


def test_a_number_that_was_never_shown_is_refused(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    claude.edit("m.py", "def a():", "import os\ndef a():")
    assert "fits no line" in own_edit(project, set_line("3~return", "    return 9")).stderr


def test_an_edit_and_its_reversal_leave_the_numbers_of_the_read(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    claude.edit("m.py", "def a():", "import os\ndef a():")
    claude.edit("m.py", "import os\n", "")
    assert own_edit(project, set_line("6~return", "    return 9")).returncode == 0


@pytest.mark.parametrize("has_read_it", [True, False])
def test_the_rest_of_an_edited_line_is_known_only_if_it_was_read(project, claude, has_read_it):
    project.write("m.py", "first = 1\nsecond = old(key)\nthird = 3\n")
    for line in (1, 2, 3) if has_read_it else (1, 3):
        claude.read("m.py", line, 1)
    claude.edit("m.py", "old", "new")
    done = own_edit(project, replace_lines("1~first", "3~third", "only = 1"))
    assert done.returncode == (0 if has_read_it else 1)
    assert ("new(key)" in project.text("m.py")) != has_read_it


def test_what_a_formatter_adds_to_a_written_file_is_not_seen(project, claude):
    content = "first = 1\nthird = 3\n"
    arguments = {"file_path": claude.path("m.py"), "content": content}
    formatted = "first = 1\nadded = 2\nthird = 3\n"
    claude.use("Write", arguments, lambda: project.write("m.py", formatted) and {})
    assert own_edit(project, set_line("2~added", "gone = 2")).returncode == 1
    claude.write("m.py", content)
    assert own_edit(project, set_line("2~third", "last = 3")).returncode == 0


def test_a_refusal_of_hashlines_own_edit_does_not_open_the_twin(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    assert "return 1" in own_edit(project, set_line("2~return", "    return 9")).stderr
    claude.edit("m.py", "    return 0", "    return 9")
    assert claude.denied


def test_hashlines_own_edit_works_from_a_denials_rows(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    claude.edit("m.py", "    return 0", "    return 9")
    assert own_edit(project, set_line("2~return 1", "    return 9")).returncode == 0


@pytest.mark.parametrize("place", ["trees/b", "../b"])
@pytest.mark.parametrize("meta", [{"claudecode/toolUseId": "t"}, {}])
def test_a_call_acts_in_its_callers_worktree(project, call, claude, place, meta):
    def write(caller, content):
        given = {"path": "new.py", "content": content}
        caller.fire(
            "PreToolUse", tool_name="mcp__hashline__write", tool_input=given, tool_use_id="t"
        )
        assert not call("write", meta, **given).is_error

    project.write("sub/m.py", TWINS)
    project.commit()
    project.git("worktree", "add", "-q", "-b", "b", place)
    write(Claude(project, agent_id="a1", cwd=str(project.root / place / "sub")), "theirs = 1\n")
    write(claude, "mine = 1\n")
    assert project.text(f"{place}/new.py") == "theirs = 1\n"
    assert project.text("new.py") == "mine = 1\n"


def test_hashlines_own_write_creates_anew_what_a_denial_called_renamed(project, claude):
    project.write("m.py", TWINS)
    project.commit()
    claude.read("m.py")
    project.git("mv", "m.py", "n.py")
    assert "use Hashline's `write`" in claude.write("m.py", "x = 1\n")
    assert project.run("write", "m.py", "--session", "claude-5f0c2d1e", stdin="x\n").returncode == 0
