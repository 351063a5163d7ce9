"""A read does not count for an edit that the model wrote in the same message."""

import json
import time
from datetime import UTC, datetime

import pytest

from lsp_server.hooks.clients import claude as claude_adapter
from lsp_server.mcp.connection import Connection, ToolRequest
from lsp_server.tools import registry
from lsp_server.tools.terminal import Options
from tests.support.hooked import TWIN_CHANGED, TWINS, Claude
from tests.support.project import set_line


def new_message(client, tmp_path):
    """Leave the traces that the real client leaves of a message, for all of the next calls."""
    calls = [f"t{number}" for number in range(20)]
    parts = [{"type": "tool_use", "id": each} for each in calls]
    record = {
        "claude": {"type": "assistant", "message": {"id": "m", "content": parts}},
        "codex": {"payload": {"type": "custom_tool_call", "call_id": "c"}},
        "gemini": {"type": "gemini", "toolCalls": [{"name": "replace"}, {"name": "write_file"}]},
    }.get(client.name, {})
    transcript, now = tmp_path / "5f0c2d1e.jsonl", time.time()
    stamp = datetime.fromtimestamp(now, UTC).isoformat()
    transcript.write_text(json.dumps({**record, "timestamp": stamp}) + '\n{"half')
    client.fields |= {"transcript_path": str(transcript), "askedAt": now}


def read_before_a_change(client):
    client.project.write("m.py", TWINS)
    client.read("m.py")
    client.project.write("m.py", TWIN_CHANGED)


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_read_counts_only_for_the_next_message(project, client, tmp_path, is_whole):
    def send():
        if is_whole:
            return client.write("m.py", TWINS.replace("a()", "c()"))
        return client.edit("m.py", "    return 0", "    return 9")

    read_before_a_change(client)
    new_message(client, tmp_path)
    client.read("m.py")
    for _ in range(2):
        assert "return 1" in send() and client.denied
        new_message(client, tmp_path)
    client.read("m.py")
    new_message(client, tmp_path)
    send()
    assert not client.denied


def test_a_right_edit_passes_and_does_not_clear_the_way_for_a_wrong_one(client, tmp_path):
    read_before_a_change(client)
    new_message(client, tmp_path)
    client.read("m.py")
    client.edit("m.py", "def b():", "def c():")
    assert not client.denied
    client.edit("m.py", "    return 0", "    return 9")
    assert client.denied


def test_a_read_counts_where_the_message_cannot_be_told(client, tmp_path, monkeypatch):
    """As for a subagent whose calls are not in the transcript."""
    monkeypatch.setattr(claude_adapter, "_TRANSCRIPT_LAG_S", 0.01)
    read_before_a_change(client)
    new_message(client, tmp_path)
    transcript = tmp_path / "5f0c2d1e.jsonl"
    other = transcript.read_text().replace("replace", "invoke_agent").replace('"t1', '"x')
    answered = json.dumps({"payload": {"type": "custom_tool_call_output", "call_id": "c"}})
    transcript.write_text(f"{other}\n{answered}".replace('"t2"', '"x"'))
    del client.fields["askedAt"]
    client.read("m.py")
    client.edit("m.py", "    return 0", "    return 9")
    assert not client.denied


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write", {"content": TWINS.replace("a()", "c()")}),
        ("edit", {"edits": [set_line("2~return", "    return 9")]}),
    ],
)
def test_hashlines_own_tools_in_one_message(project, tmp_path, tool, arguments):
    def use(name, **given):
        request = ToolRequest(given, "", {})
        run = lambda: connection.answer(registry.load(name), request) and {}  # noqa: E731
        claude.use(f"mcp__hashline__{name}", given, run)

    claude, connection = Claude(project), Connection(str(project.root), Options())
    read_before_a_change(claude)
    new_message(claude, tmp_path)
    use("read", path="m.py")
    use(tool, path="m.py", **arguments)
    assert project.text("m.py") == TWIN_CHANGED
    use("read", path="m.py")
    new_message(claude, tmp_path)
    use(tool, path="m.py", **arguments)
    connection.close()
    assert project.text("m.py") != TWIN_CHANGED


@pytest.mark.parametrize(
    "record",
    [
        ["tool_use", "call_id", "gemini"],
        {"type": "assistant", "message": "tool_use", "payload": "call_id"},
        {"type": "gemini", "toolCalls": None},
        {"payload": {"type": "function_call", "call_id": "c"}, "timestamp": "noon"},
    ],
)
def test_a_transcript_of_another_form_leaves_no_edit_unguarded(
    client, tmp_path, monkeypatch, record
):
    monkeypatch.setattr(claude_adapter, "_TRANSCRIPT_LAG_S", 0.01)
    read_before_a_change(client)
    new_message(client, tmp_path)
    (tmp_path / "5f0c2d1e.jsonl").write_text(json.dumps(record))
    client.read("m.py")
    client.edit("m.py", "    return 1", "    return 9")
    assert not client.denied and not client.problems
