"""The `replace` edit, which names text and no anchor."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_server.anchors.text import Text
from lsp_server.edits.operations import TextEdit
from lsp_server.edits.replacements import text_splices
from lsp_server.edits.splices import apply_splices
from tests.support.author import numbered, replace
from tests.support.project import set_line


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a b c\n", replace("b", "x"), "a x c\n"),
        ("a b c\n", replace(" b", ""), "a c\n"),
        ("a\nb\nc\n", replace("b", ""), "a\n\nc\n"),
        ("a\nb\nc\n", replace("b\n", ""), "a\nc\n"),
        ("a\nb\nc\n", replace("a\n", "a"), "ab\nc\n"),
        ("a\r\nb\r\nc", replace("a\nb", "x\ny\nz"), "x\r\ny\r\nz\r\nc"),
        ("a\nb\n", replace("a\r\nb", "x"), "x\n"),
        ("a.a\nb\r\na\n", replace("a", "$1\\0", all=True), "$1\\0.$1\\0\nb\r\n$1\\0\n"),
    ],
)
def test_what_is_written(project, author, before, edit, after):
    author.given("a.txt", before)
    author.edit("a.txt", edit)
    assert project.text("a.txt") == after


@given(
    *(st.text("ab\n", min_size=least, max_size=most) for least, most in [(1, 12), (1, 3), (0, 3)])
)
def test_replacing_all_agrees_with_str_replace(body, old, new):
    text = Text(body + "\n")
    splices, matches = text_splices(TextEdit(old, new, True), text, "")
    expected = text.raw.replace(old, new)
    if expected and not expected.endswith("\n"):  # The final newline is the file's, and stays.
        expected += "\n"
    assert (apply_splices(text, splices).text.raw, matches) == (expected, text.raw.count(old))


@pytest.mark.parametrize(
    ("old", "code"),
    [("absent", "text-not-found"), ("x", "ambiguous-match"), ("oo", "ambiguous-match")],
)
def test_the_text_must_be_there_once(author, old, code):
    author.given("a.txt", "x\nooo\nx\n")
    assert author.refused("edit", "a.txt", replace(old, "y")).code == code


def test_the_file_must_have_been_read(project, author):
    project.write("a.txt", "a\n")
    assert author.refused("edit", "a.txt", replace("a", "b")).code == "file-not-read"


def test_a_match_may_have_moved(project, author):
    project.write("a.txt", numbered(5))
    author.read("a.txt")
    project.write("a.txt", "top\n" + numbered(5))
    author.edit("a.txt", replace("line 1", "one"), replace("line 5", "five"))
    assert project.text("a.txt") == "top\none\nline 2\nline 3\nline 4\nfive\n"


def test_a_match_that_appeared_since_is_not_the_one_that_was_seen(project, author):
    author.given("a.txt", "retry = 1\n" + numbered(9))
    project.write("a.txt", "retry = 2\n" + numbered(9) + "retry = 1\n")
    assert author.refused("edit", "a.txt", replace("retry = 1", "x")).code == "hash-mismatch"


def test_all_does_not_reach_matches_that_appeared_since(project, author):
    author.given("a.txt", "old\n" + numbered(9))
    project.write("a.txt", "old\n" + numbered(9) + "old too\n")
    assert author.refused("edit", "a.txt", replace("old", "x", all=True)).code == "hash-mismatch"


def test_a_stated_version_outweighs_a_later_read(project, author):
    project.write("a.txt", "retry = 1\n" + numbered(9))
    version = author.version("a.txt")
    author.given("a.txt", "retry = 2\n" + numbered(9) + "retry = 1\n")
    error = author.refused("edit", "a.txt", replace("retry = 1", "x"), version=version)
    assert error.code == "hash-mismatch"


def test_its_own_new_text_can_be_replaced(project, author):
    done = author.edit("a.txt", set_line(author.given("a.txt", numbered(2))[1], "draft"))
    author.edit(
        "a.txt", replace("draft", "final"), replace("2", "two"), version=done.data["version"]
    )
    assert project.text("a.txt") == "final\nline two\n"
