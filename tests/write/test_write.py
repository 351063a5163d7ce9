import os

import pytest

from tests.support.author import Author, numbered
from tests.support.project import anchors_in, set_line


def test_a_new_file_is_written_as_given_and_its_rows_can_be_edited(project, author):
    done = author.write("new/deep/a.txt", "alpha\r\nbeta")
    assert (project.text("new/deep/a.txt"), done.data["created"]) == ("alpha\r\nbeta", True)
    author.edit("new/deep/a.txt", set_line(anchors_in(done.text)[2], "x"))
    assert project.text("new/deep/a.txt") == "alpha\r\nx"


def test_a_new_file_may_be_empty_and_has_the_usual_mode(project, author):
    author.write("empty.txt", "")
    assert project.text("empty.txt") == ""
    assert os.stat(project.root / "empty.txt").st_mode == project.write("b", "").stat().st_mode


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        ("a\r\nb\r\n", "x\ny\n", "x\r\ny\r\n"),
        ("\ufeffa\n", "x\n", "\ufeffx\n"),
        ("\ufeffa\n", "x\r\n", "\ufeffx\r\n"),
        ("a\n", "x", "x"),
        ("a\n", "", ""),
        ("", "x\n", "x\n"),
    ],
)
def test_what_rows_do_not_show_is_kept(project, author, before, content, after):
    author.given("a.txt", before)
    author.write("a.txt", content)
    assert project.text("a.txt") == after


def test_a_file_must_be_read_whole_first(project, author):
    project.write("a.txt", numbered(4))
    assert author.refused("write", "a.txt", "x").code == "file-not-read"
    author.read("a.txt", limit=2)
    author.read("a.txt", offset=3, plain=True)
    author.write("a.txt", "x")
    assert project.text("a.txt") == "x"


def test_a_change_since_the_read_is_shown_and_not_overwritten(project, author):
    author.given("a.txt", numbered(9))
    project.write("a.txt", numbered(9).replace("line 7", "alpha") + "more\n" * 5)
    error = author.refused("write", "a.txt", "x")
    assert (error.code, ">>> 7:3c8|alpha" in error.message) == ("hash-mismatch", True)
    assert author.refused("write", "a.txt", "x").code == "hash-mismatch"
    author.read("a.txt")
    author.write("a.txt", "x")
    assert project.text("a.txt") == "x"


def test_another_session_s_edit_is_a_change(project, author):
    author.given("a.txt", numbered(3))
    other = Author(project, "other")
    other.edit("a.txt", set_line(other.anchors("a.txt")[1], "theirs"))
    assert author.refused("write", "a.txt", "x").code == "hash-mismatch"


@pytest.mark.parametrize("states_it", [False, True])
def test_its_own_edit_needs_no_second_read(project, author, states_it):
    done = author.edit("a.txt", set_line(author.given("a.txt", numbered(3))[1], "mine"))
    author.write("a.txt", "x", version=done.data["version"] if states_it else None)
    assert project.text("a.txt") == "x"


def test_a_stated_version_must_be_today_s_whoever_changed_the_file(author):
    at, version = author.given("a.txt", numbered(3)), author.version("a.txt")
    author.edit("a.txt", set_line(at[1], "by another agent of this session"))
    assert author.refused("write", "a.txt", "x", version=version).code == "hash-mismatch"


def test_a_stated_version_stands_in_for_a_read(project, author):
    project.write("a.txt", numbered(3))
    version = Author(project, "other").version("a.txt")
    assert author.refused("write", "a.txt", "x", version="0123abcd").code == "hash-mismatch"
    Author(project, "third").write("a.txt", "x", version=version)
    assert project.text("a.txt") == "x"


def test_a_file_deleted_since_its_stated_version_is_not_brought_back(project, author):
    path = project.write("a.txt", "a\n")
    version = author.version("a.txt")
    path.unlink()
    assert author.refused("write", "a.txt", "x", version=version).code == "file-not-found"


def test_pasted_rows_and_clipped_lines_need_literal(project, author):
    author.given("a.txt", "alpha\n")
    assert author.refused("write", "a.txt", "1:3c8|alpha\n").code == "anchor-in-text"
    author.given("long.txt", "x" * 3_000)
    assert author.refused("write", "long.txt", "short").code == "clipped-line"
    author.write("long.txt", "short", literal=True)
    assert project.text("long.txt") == "short"


@pytest.mark.parametrize(
    ("name", "content", "code", "words"),
    [
        ("a.txt", "a\n", "no-op", "as it is"),
        ("sub", "x", "not-a-file", "is a directory"),
        ("a.txt/below/b.txt", "x", "file-not-found", "a.txt is not a directory"),
        ("b.txt", "\0", "binary-file", "NUL"),
        ("b.txt", "caf\udce9", "invalid-encoding", "not UTF-8"),
        ("n" * 300, "x", "io-error", "too long"),
    ],
)
def test_what_cannot_be_written(project, author, name, content, code, words):
    author.given("a.txt", "a\n")
    (project.root / "sub").mkdir()
    error = author.refused("write", name, content)
    assert (error.code, words in error.message) == (code, True), error.message


@pytest.mark.parametrize(("name", "window"), [("a.txt", {}), ("copy.txt", {"limit": 1})])
def test_the_last_line_of_a_plain_read_is_not_written_back(project, author, name, window):
    project.write("a.txt", "alpha\nbeta\n")
    piped = author.read("a.txt", plain=True, **window).text + "\n"
    assert author.refused("write", name, piped).code == "anchor-in-text"
    author.write(name, piped, literal=True)
    assert project.text(name) == piped


def test_a_folder_s_name_does_not_become_a_file(author):
    assert author.refused("write", "new/", "x").code == "not-a-file"


def test_a_tilde_is_the_home_folder(project, author, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root.parent))
    assert author.refused("write", "~/a.txt", "x").code == "outside-workspace"
    author.write(f"~/{project.root.name}/a.txt", "x")
    assert project.text("a.txt") == "x"


def test_a_write_does_not_put_back_what_was_rejected(project, author):
    author.given("a.txt", "one\ntwo\n")
    author.write("a.txt", "one\nrejected\n")
    assert project.run("reject", "--all").returncode == 0
    assert author.refused("write", "a.txt", "one\nrejected\nmore\n").code == "hash-mismatch"


def test_a_write_brings_back_a_renamed_file_only_after_a_refusal_has_said_so(project, author):
    author.given("a.txt", numbered(9))
    project.commit()
    project.git("mv", "a.txt", "b.txt")
    assert "renamed to b.txt" in author.refused("write", "a.txt", numbered(8)).message
    author.write("a.txt", "new\n")
    assert project.text("a.txt") == "new\n"
