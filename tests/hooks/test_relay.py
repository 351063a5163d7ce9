"""A running `hashline mcp` answers hooks, and a hook does without one that cannot."""

import json
import os
import signal
import stat
import subprocess
import threading
from contextlib import chdir

import pytest

import lsp_server
from lsp_server.hooks import answering, relay
from lsp_server.hooks.hosting import answering_hooks
from tests.support.hooked import TWIN_CHANGED, TWINS
from tests.support.project import HASHLINE

PATIENT = {"HASHLINE_HOOK_SECONDS": "100", "PYTHONPROFILEIMPORTTIME": "1"}


@pytest.fixture
def twin_edit(project, claude):
    """With no folder in the payload, and a path that starts at the hook's own."""
    project.write("sub/m.py", TWINS)
    claude.read("sub/m.py")
    project.write("sub/m.py", TWIN_CHANGED)
    edit = {"file_path": "m.py", "old_string": "return 0", "new_string": "pass"}
    return claude.payload("PreToolUse", tool_name="Edit", tool_input=edit, cwd=None)


@pytest.fixture
def ask(project, twin_edit, monkeypatch):
    monkeypatch.setattr(relay, "SILENCE_S", 60)
    with chdir(project.root / "sub"), answering_hooks(str(project.root)):
        yield lambda: relay.ask("claude", twin_edit.encode(), 100)


@pytest.fixture
def server(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*HASHLINE, "mcp"], cwd=project.root, **pipes) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdout.readline()
        yield process
        process.kill()


def hook(project, payload):
    """The reply, and whether the hook's own process did the work."""
    done = project.run("hook", "claude", stdin=payload, env=PATIENT, cwd=project.root / "sub")
    return json.loads(done.stdout), "lsp_server.hooks.answering" in done.stderr


@pytest.mark.posix
def test_the_result_is_the_same_with_a_live_a_stuck_and_a_dead_server(project, twin_edit, server):
    [(_, _, _, address)] = relay.entries()
    assert stat.S_IMODE(os.stat(os.path.dirname(address)).st_mode) == 0o700

    def wait_until_it_answers():
        return next(
            reply for _ in range(50) for reply, is_own in [hook(project, twin_edit)] if not is_own
        )

    denial = wait_until_it_answers()
    assert denial["hookSpecificOutput"]["permissionDecision"] == "deny"
    server.send_signal(signal.SIGSTOP)
    assert hook(project, twin_edit) == (denial, True)
    assert relay.entries() == []
    server.send_signal(signal.SIGCONT)
    assert wait_until_it_answers() == denial
    server.kill()
    server.wait()
    assert hook(project, twin_edit) == (denial, True)
    assert relay.entries() == [] and not os.path.exists(os.path.dirname(address))


def test_a_server_answers_in_the_hooks_folder(ask):
    reply, problem = ask()
    assert "In sub/m.py" in reply and not problem


@pytest.mark.parametrize("name", ["XDG_CACHE_HOME", "GIT_CONFIG_GLOBAL", "version", "folder"])
def test_a_server_that_could_answer_otherwise_is_not_asked(project, ask, monkeypatch, name):
    if name == "version":
        monkeypatch.setattr(lsp_server, "__version__", "99")
    elif name == "folder":
        os.chdir(project.root.parent)
    else:
        monkeypatch.setenv(name, "elsewhere")
    assert ask() is None


def test_a_server_that_is_only_slow_is_waited_for(ask, monkeypatch):
    def slowly(*arguments):
        threading.Event().wait(1.5)
        return answering.HookAnswer("late")

    monkeypatch.setattr(relay, "SILENCE_S", 1)
    monkeypatch.setattr(answering, "answer", slowly)
    assert ask() == ("late", "")


def test_a_server_that_ends_leaves_nothing_behind(project):
    with answering_hooks(str(project.root)):
        [(_, _, _, address)] = relay.entries()
    assert relay.entries() == [] and not os.path.exists(os.path.dirname(address) + "/socket")


def test_notices_are_kept_if_nobody_waits_for_the_reply(project, claude):
    claude.write("n.py", "n = 1\n")
    project.run("reject", "--all")
    prompt = claude.payload("UserPromptSubmit").encode()
    assert not answering.answer("claude", prompt, "", 100, lambda: False).reply
    assert "[Rejected: " in answering.answer("claude", prompt, "", 100).reply
