"""What the command line adds to the tools: streams, exit statuses, flags and the environment."""

import json
import os
import subprocess

import pytest

from lsp_server import __version__
from tests.support.author import numbered
from tests.support.confinement import unprivileged
from tests.support.project import HASHLINE, anchors_in, set_line, version_in

TO_BETA = json.dumps({"edits": [set_line("1:3c8", "beta")]})


@pytest.fixture(autouse=True)
def alpha(project):
    return project.write("src/a.txt", "alpha\n")


def test_read_edit_and_undo_from_a_subfolder(project, alpha):
    def run(*arguments, **options):
        done = project.run(*arguments, cwd=alpha.parent, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    shown = run("read", "a.txt")
    assert shown == f"1:3c8|alpha\n[src/a.txt @{version_in(shown)}, lines 1-1 of 1]\n"
    assert run("edit", "a.txt", stdin=TO_BETA).startswith("Edited.\n1:")
    assert alpha.read_text() == "beta\n"
    assert run("undo") == f"Undone.\n1:3c8|alpha\n[src/a.txt @{version_in(shown)}, 1 line]\n"
    assert alpha.read_text() == "alpha\n"


def test_write_takes_bytes_as_they_come_whatever_the_locale(project):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    done = project.run("write", "b.txt", stdin="caf\u00e9\r\n", env=ascii_only)
    assert "|caf\u00e9\n" in done.stdout
    assert project.text("b.txt") == "caf\u00e9\r\n"


def test_the_options_of_read(project):
    project.write("b.py", "x = 1\n\n\ndef f():\n    a()\n    b()\n")
    shown = project.json("read", "b.py", "--symbol", "f", "--offset", 5, "--limit", 1, "--map")
    assert (list(anchors_in(shown["rows"][0])), shown["next_offset"]) == ([5], 6)
    assert "def f()" in shown["notes"][0]
    project.write("b.py", project.text("b.py") + "y = 2\n")
    news = project.json("read", "b.py", "--plain", "--since", shown["version"])
    assert news["rows"] == ["[after old line 6]", "y = 2"]


def test_a_refusal_is_a_message_or_one_json_object(project):
    done = project.run("edit", "src/a.txt", stdin=TO_BETA)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Nothing was written. ")
    assert done.stderr.endswith(" [file-not-read]\n")
    done = project.run("--json", "edit", "src/a.txt", stdin="{edits}")
    error = json.loads(done.stdout)["error"]
    assert (done.returncode, done.stderr, error["code"]) == (1, "", "invalid-json")
    assert error["message"].startswith("Nothing was written. ")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["frobnicate"],
        ["read"],
        ["read", "src/a.txt", "--limit", "many"],
        ["read", "src/a.txt", "--offset", "0"],
        ["read", "src/a.txt", "--encoding", "klingon"],
    ],
)
def test_wrong_usage_exits_with_2(project, arguments):
    done = project.run(*arguments, "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (2, "invalid-usage")


def test_help_and_version(project):
    assert project.run("--version").stdout == f"hashline {__version__}\n"
    assert json.loads(project.run("--json", "--version").stdout) == {"version": __version__}
    assert "Take back the last write" in project.run("--help").stdout
    assert "replace_symbol" in project.run("edit", "--help").stdout


def test_a_session_is_named_by_the_flag_or_else_the_environment(project, alpha):
    project.run("read", "src/a.txt", "--session", "one")
    named = {"stdin": TO_BETA, "env": {"HASHLINE_SESSION": "one"}}
    assert "file-not-read" in project.run("edit", "src/a.txt", "--session", "two", **named).stderr
    assert project.run("edit", "src/a.txt", **named).returncode == 0
    assert alpha.read_text() == "beta\n"


def test_a_codec_given_by_flag_is_remembered_for_undo(project, alpha):
    alpha.write_bytes(before := "alpha\ncaf\u00e9\n".encode("utf-16"))
    assert "|caf\u00e9" in project.run("read", "src/a.txt", "--encoding", "utf-16").stdout
    project.run("--encoding", "utf-16", "edit", "src/a.txt", stdin=TO_BETA)
    assert alpha.read_bytes() == "beta\ncaf\u00e9\n".encode("utf-16")
    project.run("undo")
    assert alpha.read_bytes() == before


def test_only_the_user_s_flag_reaches_outside(project):
    outside = project.root.parent / "outside.txt"
    assert project.run("write", outside, "--allow-outside", stdin="x").returncode == 0
    assert project.json("undo")["error"]["code"] == "outside-workspace"
    assert outside.read_text() == "x"


def test_faulty_settings_stop_a_command(project):
    project.write("hashline.toml", "[edit]\nsyntax_check = 'maybe'\n")
    done = project.run("read", "src/a.txt")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("hashline.toml: edit.syntax_check: expected one of")


@pytest.mark.posix
def test_a_file_that_may_not_be_read(project, alpha):
    alpha.chmod(0o200)
    done = project.run("read", "src/a.txt", **unprivileged())
    assert done.stderr == "src/a.txt: Permission denied. [permission-denied]\n"


@pytest.mark.posix
def test_a_folder_that_may_not_be_written_to(project, alpha):
    project.read("src/a.txt")
    alpha.parent.chmod(0o555)
    error = project.json("edit", "src/a.txt", stdin=TO_BETA, **unprivileged())["error"]
    assert (error["code"], "folder" in error["message"]) == ("permission-denied", True)
    assert alpha.read_text() == "alpha\n"


@pytest.mark.posix
def test_the_store_is_its_owner_s_alone(project, tmp_path):
    project.run("write", "b.txt", stdin="secret", umask=0)
    stored = [tmp_path / "store", *(tmp_path / "store").rglob("*")]
    assert any(path.name == "cache.sqlite3" for path in stored)
    assert [path for path in stored if path.stat().st_mode & 0o077] == []


def test_a_reader_that_has_gone_ends_it_quietly(project):
    project.write("b.txt", numbered(2_000))
    closed, pipe = os.pipe()
    os.close(closed)
    command = [*HASHLINE, "read", "b.txt"]
    done = subprocess.run(command, cwd=project.root, stdout=pipe, stderr=subprocess.PIPE)
    os.close(pipe)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_read_imports_nothing_slow(project):
    project.write("hashline.toml", "edit.syntax_check = 'off'")
    project.read("src/a.txt")
    report = project.run("read", "src/a.txt", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    slow = {"cattrs", "filelock", "rapidfuzz", "re2", "subprocess", "yaml"}
    assert "sqlite3" in imported
    assert not imported & {*slow, "tree_sitter", "pygls", "mcp", "pathspec"}


def test_an_unknown_argument_points_to_the_commands_help(project):
    assert "--nope. See `hashline read --help`" in project.run("read", "a", "--nope").stderr


@pytest.mark.posix
def test_closed_standard_input_is_not_an_empty_file(project):
    done = project.run("write", "new.txt", preexec_fn=lambda: os.close(0))
    assert (done.returncode, (project.root / "new.txt").exists()) == (2, False)
