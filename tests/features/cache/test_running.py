"""Which runs of a command are stored, and what is replayed."""

import sys

import pytest

from lsp_server.features.cache import run

MEDDLE = "open('auth/login.js', 'w').write('a = 2\\n')"


@pytest.mark.parametrize(
    ("script", "status", "notice"),
    [
        ("raise SystemExit(3)", 3, None),
        ("import os; os.kill(os.getpid(), 9)", 137, None),
        (MEDDLE, 0, "while the command ran, auth/login.js changed"),
        ("open('auth/new.js', 'w')", 0, "while the command ran, auth/new.js was added"),
        (
            f"{MEDDLE}; {MEDDLE.replace('2', '1')}",
            0,
            "while the command ran, auth/login.js was written to",
        ),
        (
            "open('.git/HEAD', 'w').write('ref: refs/heads/other')",
            0,
            "while the command ran, the branch changed from main to other",
        ),
        (
            "import os, time; os.fork() or time.sleep(3)",
            0,
            "the command left a process running that may still write output",
        ),
    ],
)
def test_what_is_not_stored(project, cache, script, status, notice):
    outcome = cache.run(script)
    assert (outcome["exit_status"], outcome["stored"], cache.entries()) == (status, False, [])
    assert project.notices == ([f"The result was not stored: {notice}."] if notice else [])


def test_a_scope_that_matches_nothing_is_run_every_time(project, cache):
    assert cache.run(scope=["atuh/**"])["stdout"] == "findings\n"
    assert project.notices == [
        "The scope atuh/** matches no file.",
        "The result was not stored: its scope matches no file.",
    ]


def test_silence_is_a_result(cache):
    cache.run("pass")
    assert cache.run("pass")["hit"]


def test_no_cache_runs_the_command_and_replaces_the_entry(cache):
    script = "import os; print(os.urandom(8).hex())"
    first, second = cache.run(script), cache.run(script, no_cache=True)
    assert first["stdout"] != second["stdout"] == cache.run(script)["stdout"]


def test_the_folder_and_the_script_are_inputs(project, cache):
    project.write("tools/audit.py", "print(1)")
    question = {"command": [sys.executable, "-S", "tools/audit.py"]}
    cache.run(**question)
    project.write("tools/audit.py", "print(2)")
    outcome = cache.run(**question)
    assert (outcome["reason"], outcome["stdout"]) == ("tools/audit.py changed", "2\n")
    cache.run()
    cache.folder = "tools"
    assert cache.run(scope=["../auth/**"])["reason"] == "its command ran in another folder"


def test_a_symbol_narrows_a_file_that_the_command_names(project, cache):
    question = {"command": ["cat", "a.py"], "scope": ["a.py::f"]}
    project.write("a.py", "def f(): pass\n")
    cache.run(**question)
    project.write("a.py", "def f(): pass\ndef g(): pass\n")
    assert cache.run(**question)["hit"]


@pytest.mark.parametrize(("setting", "entries"), [("true", 0), ("false", 1)])
def test_output_comes_before_storing_unless_a_setting_says_otherwise(cache, setting, entries):
    cache.configure(f"performance.async_storage = {setting}")
    seen = []
    cache.run(emit=lambda stream, data: seen.append((data, len(cache.entries()))))
    assert seen == [(b"findings\n", entries)]


@pytest.mark.parametrize("setting", ["true", "false"])
def test_output_past_the_limit_is_passed_on_whole(project, cache, monkeypatch, setting):
    cache.configure(f"performance.async_storage = {setting}")
    monkeypatch.setattr(run, "MAX_OUTPUT_BYTES", 100_000)
    seen = []
    outcome = cache.run("print(*range(50_000))", emit=lambda stream, data: seen.append(data))
    assert b"".join(seen).split() == [b"%d" % number for number in range(50_000)]
    assert (outcome["stored"], outcome["truncated"]) == (False, True)
    assert "larger than the limit" in project.notices[0]
