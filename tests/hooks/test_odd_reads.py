"""Reads and files that are out of the ordinary."""

import json

import pytest

from lsp_server.workspace import files
from tests.support.hooked import TWIN_CHANGED, TWINS


@pytest.mark.parametrize("command", ["cat < m.py", "cat missing m.py 2>&1", "head -9 < m.py"])
def test_a_shells_read_counts(project, codex, command):
    project.write("m.py", TWINS)
    codex.shell(command)
    project.write("m.py", TWIN_CHANGED)
    assert "return 1" in codex.edit("m.py", "    return 0", "    return 9")


@pytest.mark.parametrize("command", ["cat m.py", "ls; sed -n 1,9p m.py; true > log", "cat < m.py"])
@pytest.mark.parametrize("theirs", [b"theirs = 1\n", b"\0"])
def test_a_file_that_was_found_missing_is_not_written_over(project, codex, command, theirs):
    codex.shell(command)
    path = project.write("m.py", theirs)
    codex.write("m.py", "mine = 1\n")
    assert codex.denied and path.read_bytes() == theirs


def test_a_file_that_a_command_makes_before_it_reads_it_was_not_missing(project, codex):
    codex.shell("seq 9 > m.txt; head -2 m.txt; cat new.txt")
    for name in ("m.txt", "new.txt"):
        codex.write(name, "mine\n")
        assert project.text(name) == "mine\n"


@pytest.mark.parametrize("more", ["\0", "#" * 200], ids=["binary", "large"])
def test_a_file_that_is_no_longer_text_is_written_only_after_a_read(
    project, client, monkeypatch, more
):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    project.write("m.py", TWINS)
    client.read("m.py")
    project.write("m.py", TWIN_CHANGED + more)
    for _ in range(2):
        assert "Read it again" in client.write("m.py", "x = 1\n")
        assert "Read it again" in client.edit("m.py", "    return 0", "    return 9")
    client.read("m.py")
    client.write("m.py", "x = 1\n")
    assert project.text("m.py") == "x = 1\n"


def test_a_client_counts_no_line_at_a_lone_cr(project, claude):
    top = "# a\r# b\r# c\r# d\r# e\n"
    project.write("m.py", top + TWINS)
    claude.read("m.py", 2, 2)
    project.write("m.py", top + TWIN_CHANGED)
    assert "return 1" in claude.edit("m.py", "    return 0", "    return 9")


def test_a_number_from_below_a_lone_cr_names_no_other_line(project, claude):
    project.write("m.py", "a\rb\nx = 0\nx = 0\n")
    claude.read("m.py")
    edits = json.dumps({"edits": [{"set_line": {"anchor": "3~x = 0", "new_text": "x = 1"}}]})
    project.run("edit", "m.py", "--session", "claude-5f0c2d1e", stdin=edits)
    assert project.text("m.py") == "a\rb\nx = 0\nx = 0\n"
