"""The hook as a process: it lets the tool run, whatever is broken."""

import json
import os
import sqlite3
import subprocess
import threading
import time

import pytest

from lsp_server.guard import moments
from lsp_server.session.unguarded import take_for_review
from tests.support.hooked import TWIN_CHANGED, TWINS
from tests.support.project import HASHLINE

PATIENT = {"HASHLINE_HOOK_SECONDS": "100"}


@pytest.fixture
def twin_edit(project, claude):
    project.write("m.py", TWINS)
    claude.read("m.py")
    project.write("m.py", TWIN_CHANGED)
    edit = {"file_path": claude.path("m.py"), "old_string": "return 0", "new_string": "pass"}
    return claude.payload("PreToolUse", tool_name="Edit", tool_input=edit)


def test_cmd_may_pass_on_the_end_of_the_command_line(project, twin_edit):
    done = project.run("hook", "claude;", "exit", "0", stdin=twin_edit, env=PATIENT)
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("client", "payload"),
    [
        ("claude", "not json"),
        ("codex", '{"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": 3}'),
        ("gemini", '{"session_id": "s", "hook_event_name": "New"}'),
        ("opencode", "[]"),
        ("--unknown", "{}"),
    ],
)
def test_an_unknown_payload_or_client_gets_silence(project, client, payload):
    done = project.run("hook", client, stdin=payload, env=PATIENT)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_hook_that_hangs_gives_up_and_doctor_says_so(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    env = {**os.environ, "HASHLINE_HOOK_SECONDS": "0"}
    with subprocess.Popen(
        [*HASHLINE, "hook", "claude"], cwd=project.root, env=env, **pipes
    ) as hook:
        assert (hook.wait(120), hook.stdout.read()) == (0, b"")
    assert "claude: It hung for 4 seconds." in project.run("doctor").stdout


def test_a_store_that_takes_no_writes_denies_nothing(project, claude, twin_edit):
    with sqlite3.connect(project.session().store.path) as store:
        store.execute("PRAGMA user_version = 999")
    said = claude.edit("m.py", "return 0", "pass")
    assert not claude.denied and "the edit of m.py" in said and "cannot be used" in said


def test_the_model_and_review_hear_once_what_a_fault_left_unguarded(project, client, monkeypatch):
    monkeypatch.setattr(moments, "respond", lambda call: 1 / 0)
    client.may_fail = True
    said = [client.write(name, "x = 1\n") for name in ("a.py", "b.py")]
    assert "the edit of a.py" in said[0] and "ZeroDivisionError" in said[0] and not said[1]
    assert take_for_review(str(project.root.parent / "my")) == []
    [line] = take_for_review(str(project.root))
    assert "the edit of a.py, the edit of b.py" in line
    assert take_for_review(str(project.root)) == []


def test_a_check_that_runs_out_of_time_denies_until_the_file_is_read(
    project, claude, twin_edit, monkeypatch
):
    def edit():
        with monkeypatch.context() as slowly:
            slowly.setattr(moments, "respond", lambda call: over.wait())
            claude.seconds = 0.01
            reply = claude.fire("PreToolUse", **json.loads(twin_edit))
        claude.seconds = 600
        return reply.get("permissionDecisionReason", "")

    over = threading.Event()
    assert all("Read it again" in edit() for _ in range(2))
    claude.read("m.py", count=2)
    assert edit() == ""
    assert "It gave up after 0.01 seconds" in claude.read("m.py")
    over.set()


def test_recording_that_runs_out_of_time_finishes_in_the_background(project, claude):
    call = {"tool_name": "Write", "tool_input": {"file_path": "n.py", "content": "n = 1\n"}}
    claude.fire("PreToolUse", **call)
    project.write("n.py", "n = 1\n")
    after = claude.payload("PostToolUse", **call)
    done = project.run("hook", "claude", stdin=after, env={"HASHLINE_HOOK_SECONDS": "0"})
    assert "gave up" in done.stderr
    deadline = time.monotonic() + 60
    while not project.json("changes")["changes"]:
        assert time.monotonic() < deadline


def test_bad_settings_leave_the_defaults(project, claude, twin_edit):
    project.write("hashline.toml", "[hooks\n")
    claude.edit("m.py", "return 0", "pass")
    assert claude.denied and "The default settings apply" in claude.problems[0]


def test_files_that_are_not_text_or_not_there_are_left_to_the_client(project, claude):
    project.write("image.png", b"\x89PNG\0")
    for path in ("image.png", "missing.py", ".", ".git/config", "a\0b", "../outside.txt"):
        for tool in ("Read", "Edit"):
            arguments = {"file_path": path, "old_string": "a", "new_string": "b"}
            assert claude.use(tool, arguments, dict) == ""
    assert claude.problems == []
