"""The `replace` tool."""

import json
import os

import pytest

from lsp_server.limits import MAX_EDITS
from tests.support.author import numbered


def test_unread_matches_are_shown_first_and_the_same_call_then_lands(project, author):
    project.write("a.py", "def fetch(): ...\r\n" + numbered(9))
    project.write("lib/b.py", "fetch()\nprefetch()\nfetché = x.fetch")
    before = author.files()
    error = author.refused("replace", "fetch", "load", word=True)
    assert error.code == "lines-not-shown" and error.details["paths"] == ["a.py", "lib/b.py"]
    assert "def fetch" in error.message and "prefetch" not in error.message
    done = author.replace("fetch", "load", word=True)
    assert done.text == "Replaced 3 matches in 2 files: a.py (1), lib/b.py (2)."
    assert project.text("a.py") == "def load(): ...\r\n" + numbered(9)
    assert project.text("lib/b.py") == "load()\nprefetch()\nfetché = x.load"
    author.undo()
    assert author.files() == before


def test_a_match_that_appeared_or_changed_after_it_was_shown_stops_it_all(project, author):
    author.given("a.py", "old(1)\n")
    author.given("b.py", "old(2)\n")
    project.write("b.py", "old(2, 3)\n")
    error = author.refused("replace", "old", "new")
    assert error.details["paths"] == ["b.py"]


def test_paths_and_globs_choose_the_files(project, author):
    for name in ("src/a.py", "src/a.md", "lib/b.py", "c.py"):
        author.given(name, "old\n")
    done = author.replace("old", "new", ["src", "lib"], "*.py")
    assert [file["path"] for file in done.data["files"]] == ["lib/b.py", "src/a.py"]
    assert project.text("c.py") == project.text("src/a.md") == "old\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (r"(\w+)\((\d)\)", r"\1[\2]", "f[1]\ng[2] é\n"),
        (r"(?P<name>\w+)\((\d)\)", r"${name}($2, $3, \g<name>)", "f(1, $3, f)\ng(2, $3, g) é\n"),
        (r"^g.*\n", "", "f(1)\n"),
        (r"\)$", r")\n\\", "f(1)\n\\\ng(2) é\n"),
        (r"(x)?é", r"<\1>", "f(1)\ng(2) <>\n"),
    ],
)
def test_a_pattern_gives_its_groups_to_the_new_text(project, author, old, new, expected):
    author.given("a.txt", "f(1)\ng(2) é\n")
    author.replace(old, new, regex=True)
    assert project.text("a.txt") == expected


def test_without_regex_both_texts_are_literal(project, author):
    author.given("a.txt", "a.b\naxb\n")
    author.replace("a.b", r"\1 $1")
    assert project.text("a.txt") == "\\1 $1\naxb\n"


@pytest.mark.parametrize(
    ("arguments", "options", "code"),
    [
        (("", "x"), {}, "invalid-pattern"),
        (("a*", "x"), {"regex": True}, "invalid-pattern"),
        ((r"\b", "x"), {"regex": True}, "invalid-pattern"),
        (("(", "x"), {"regex": True}, "invalid-pattern"),
        (("one", r"\2"), {"regex": True}, "invalid-pattern"),
        (("absent", "x"), {}, "text-not-found"),
        (("one", "one"), {}, "no-op"),
        (("one", "x", ".."), {}, "outside-workspace"),
        (("z", "y"), {}, "too-large"),
    ],
)
def test_bad_input_is_refused(project, author, arguments, options, code):
    author.given("a.txt", "one\n" + "z" * (MAX_EDITS + 1))
    assert author.refused("replace", *arguments, **options).code == code


def test_two_hard_links_of_one_file_are_changed_once(project):
    os.link(project.write("a.py", "old = 1\n"), project.root / "b.py")
    assert [project.run("replace", "old", "older").returncode for _ in range(2)] == [1, 0]
    assert project.text("a.py") == project.text("b.py") == "older = 1\n"


@pytest.mark.parametrize("ignored", ["", "trees/"])
def test_another_worktree_is_entered_only_when_it_is_named(project, ignored):
    project.write(".gitignore", ignored)
    project.write("m.py", "old = 1\n")
    project.commit()
    project.git("worktree", "add", "-q", "-b", "b", "trees/b")
    assert "trees" not in project.run("grep", "old", ".", "trees").stdout
    assert project.run("replace", "old", "new", ".", "trees").returncode == 0
    assert (project.text("m.py"), project.text("trees/b/m.py")) == ("new = 1\n", "old = 1\n")
    assert "old = 1" in project.run("grep", "old", "trees/b").stdout


@pytest.mark.parametrize(
    ("name", "settings"), [(".gitignore", ".env"), ("hashline.toml", 'context.never = [".env"]')]
)
def test_no_refusal_shows_a_line_of_an_ignored_or_never_file(project, name, settings):
    def run(*words, edit=None):
        done = project.run(*words, stdin=json.dumps({"edits": [edit]}))
        assert done.returncode == 1 and "secret" not in done.stdout + done.stderr
        return done.stderr

    project.write(".env", "PORT=1\nKEY=secret\n")
    project.run("read", ".env", "--limit", "1")
    project.write(name, settings)
    assert "text-not-found" in run("replace", "KEY", "K")
    assert "no rows are shown" in run("replace", "KEY", "KEY", ".env")
    assert "no rows are shown" in run("write", ".env")
    assert "no rows" in run(
        "edit", ".env", edit={"replace": {"old_text": "KEY", "new_text": "KEY"}}
    )
    project.write(".env", "HOST=1\nKEY=secret\n")
    assert "no rows" in run(
        "edit", ".env", edit={"set_line": {"anchor": "1~PORT", "new_text": "x"}}
    )
