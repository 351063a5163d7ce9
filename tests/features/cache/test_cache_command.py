"""`hashline cache`, as a process."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.cache import PYTHON
from tests.support.project import HASHLINE

ASK = ("--prompt", "Review auth", "--scope", "auth/**")
RUN = [*HASHLINE, "cache", "run", *ASK, "--", *PYTHON]
ECHO = """
import os, sys
os.write(2, os.urandom(8))
sys.stdout.buffer.write(sys.stdin.buffer.read() + repr(sys.argv[1:]).encode())
"""
WARM = """
[[cache.warm]]
prompt = "Review auth"
scope = ["auth/**"]
command = ["sh", "-c", "echo x >> tally; echo findings"]

[[cache.warm]]
prompt = "Broken"
scope = ["auth/**"]
command = ["sh", "-c", "echo no key >&2; exit 4"]
"""


def test_both_streams_are_replayed_to_the_byte_and_piped_input_counts(project, cache):
    def run(piped):
        command = [*RUN, ECHO, "--json", "--", "--scope"]
        done = subprocess.run(command, cwd=project.root, input=piped, capture_output=True)
        assert (done.returncode, done.stdout) == (0, piped + b"['--json', '--', '--scope']")
        return done.stderr

    piped = b"\xff\0\r\n" * 100_000
    assert run(piped) == run(piped) != run(b"")


def test_output_is_live_and_an_interrupted_command_is_not_stored(project, cache):
    script = "import signal, sys; signal.signal(15, lambda *_: sys.exit())\n"
    script += "import time; print('half', flush=True); time.sleep(60)"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*RUN, script], cwd=project.root, **pipes) as process:
        assert process.stdout.readline() == b"half\n"
        process.send_signal(signal.SIGTERM)
        assert b"the command was interrupted" in process.communicate()[1]
    assert cache.entries() == []


def test_a_terminal_is_not_read_and_is_told_of_a_replay(project, cache):
    cache.run("print(repr(open(0).read()))")
    screen, terminal = os.openpty()
    ends = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
    done = subprocess.run([*RUN, "print(repr(open(0).read()))"], cwd=project.root, **ends)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert shown.read(100).startswith(b"hashline: Replayed from the cache, saving ")
    assert done.stdout == b"''\n"


def test_a_hit_imports_nothing_slow(project, cache):
    cache.configure("ttl.default = '1h'")
    project.write("cache-config.json", "{}")
    cache.run("pass")
    profile = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = project.run("cache", "run", "--json", *ASK, "--", *PYTHON, "pass", env=profile)
    assert json.loads(done.stdout)["hit"]
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"cattrs", "pathspec", "dataclasses", "tree_sitter"}


def test_a_script_can_get_work_and_put(project, cache):
    miss = project.run("cache", "get", *ASK)
    assert (miss.returncode, "nothing is stored" in miss.stderr) == (1, True)
    assert project.run("cache", "put", miss.stdout, stdin="\ufeffcaf\udce9").returncode == 0
    hit = project.run("cache", "get", *ASK)
    assert (hit.returncode, hit.stdout, hit.stderr) == (0, "\ufeffcaf\udce9", "")
    cache.store("first\n", run="audit", step=1)
    resumed = project.run("cache", "resume", "audit")
    assert (resumed.stdout, "Step 1 is the last valid" in resumed.stderr) == ("first\n", True)


def test_status_list_explain_and_clear(project, cache, wait):
    wait(-0.01)
    ticket = cache.get(agent="security")["ticket"]
    wait(0.01)
    entry = cache.put(ticket)["id"]
    cache.get(agent="security")
    status = project.json("cache", "status")
    assert (status["entries"], status["hits"], status["misses"]) == (1, 1, 1)
    assert status["seconds_saved"] >= 36
    project.write("auth/login.js", "a = 2\n")
    listed = project.run("cache", "list").stdout
    assert listed.startswith(f"{entry}  stale  result         1 hit")
    assert listed.endswith("security: Review auth  (auth/login.js changed)\n")
    explained = project.run("cache", "explain", *ASK)
    assert explained.returncode == 1
    assert explained.stdout == (
        "Miss. Against the closest entry:\n  it was for another agent\n  auth/login.js changed\n"
    )
    assert project.json("cache", "clear", "0000")["error"]["code"] == "entry-not-found"
    assert project.run("cache", "clear", entry).stdout == "Cleared 1 entry.\n"


def test_a_command_that_is_missing_is_reported_as_a_shell_would(project, cache):
    assert project.run("cache", "run", *ASK).returncode == 2
    done = project.run("cache", "run", *ASK, "--", "no-such-program")
    assert (done.returncode, "[command-not-found]" in done.stderr) == (127, True)


def test_only_warm_runs_the_configured_queries(project, cache):
    project.write("hashline.toml", WARM)
    cache.store()
    cache.run()
    cache.entries()
    assert project.run("cache", "warm", "--dry-run").stdout.startswith("due     Review auth: sh -c")
    assert not (project.root / "tally").exists()
    done = project.run("cache", "warm", cwd=project.root / "auth")
    assert done.stdout == "stored  Review auth\nfailed  Broken: exit status 4. no key\n"
    assert done.returncode == 1
    assert project.json("cache", "warm")["queries"][0]["outcome"] == "fresh"
    assert cache.run(command=["sh", "-c", "echo x >> tally; echo findings"])["hit"]
    assert project.text("tally") == "x\n"


@pytest.mark.parametrize("env", [{"CLAUDECODE": "1"}, {"HASHLINE_SESSION": "agent"}])
def test_a_command_needs_no_prompt_and_an_agent_is_told_that_nothing_ran(project, cache, env):
    request = ["cache", "run", "--scope", "auth", "--", sys.executable, "-c"]
    first, replayed = (project.run(*request, "print(id([]))", env=env) for _ in range(2))
    assert (first.stderr, replayed.stdout) == ("", first.stdout)
    assert "Nothing ran" in replayed.stderr
    assert project.run(*request, "print('other')").stdout == "other\n"
    assert "print" in project.run("cache", "list").stdout
