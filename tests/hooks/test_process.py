"""The hook as a process: it lets the tool run, whatever is broken."""

import json
import sqlite3
import subprocess

import pytest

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
    with subprocess.Popen([*HASHLINE, "hook", "claude"], cwd=project.root, **pipes) as hook:
        assert (hook.wait(120), hook.stdout.read()) == (0, b"")
    assert "claude: It gave up after 1.7 seconds." in project.run("doctor").stdout


def test_a_store_that_takes_no_writes_denies_nothing(project, claude, twin_edit):
    with sqlite3.connect(project.session().store.path) as store:
        store.execute("PRAGMA user_version = 999")
    claude.edit("m.py", "return 0", "pass")
    assert not claude.denied and "cannot be used" in claude.problems[0]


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
