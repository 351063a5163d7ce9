"""Anchors such as `12~return`."""

from functools import partial

import pytest

from lsp_server.tools import registry
from tests.support.author import Author, indent, insert_before, numbered
from tests.support.project import insert_after, replace_lines, set_line

TWINS = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"


def test_a_quote_follows_its_line_and_not_a_twin(project, author):
    author.given("m.py", TWINS)
    project.write("m.py", "import os\n" * 4 + TWINS)
    author.edit("m.py", set_line("6~return", "    return 9"))
    assert project.text("m.py") == "import os\n" * 4 + TWINS[:-2] + "9\n"


@pytest.mark.parametrize(
    "edit",
    [
        set_line("2~a | b..c", "x"),
        set_line("2~  a |", "x"),
        set_line(">>> 2~a", "x"),
        set_line("2~a..2~a |", "x"),
        replace_lines("2~a", "2~a | b..c", "x"),
    ],
)
def test_the_quote_may_hold_any_character(project, author, edit):
    author.given("a.txt", "one\n\ta | b..c\nthree\n")
    author.edit("a.txt", edit)
    assert project.text("a.txt") == "one\nx\nthree\n"


def test_the_ends_of_a_range_may_be_of_either_kind(project, author):
    at = author.given("m.py", TWINS)
    author.edit("m.py", set_line(f"{at[1]}..3~", ""), set_line(f"5~def..{at[6]}", "b"))
    assert project.text("m.py") == "\nb\n"


@pytest.mark.parametrize("anchor", ["1~return", "2~", "3~x", "99~x", "2~eturn"])
def test_a_quote_that_does_not_fit_is_refused_with_the_rows_around_it(project, author, anchor):
    author.given("m.py", TWINS)
    error = author.refused("edit", "m.py", set_line(anchor, "x"))
    assert error.code == "hash-mismatch" and "return 1" in error.message


@pytest.mark.parametrize("anchor", ["2", "2\t    return 1", "0~def", "~return"])
def test_a_number_alone_is_no_anchor(project, author, anchor):
    author.given("m.py", TWINS)
    assert author.refused("edit", "m.py", set_line(anchor, "x")).code == "invalid-anchor"


def test_a_right_guess_at_a_line_that_was_not_shown_is_refused(project, author):
    project.write("m.py", TWINS)
    author.read("m.py", limit=2)
    assert author.refused("edit", "m.py", set_line("6~return", "x")).code == "hash-mismatch"


def test_a_quote_that_fits_two_lines_of_two_views_needs_a_version(project, author):
    project.write("m.py", TWINS)
    version = author.version("m.py")
    author.given("m.py", "def z():\n    return 0\n" + TWINS)
    assert author.refused("edit", "m.py", set_line("2~return", "x")).code == "hash-mismatch"
    author.edit("m.py", set_line("2~return", "x"), version=version)
    assert project.text("m.py").startswith("def z():\n    return 0\ndef a():\nx\n")


def test_a_session_can_rewrite_its_own_line_again_and_again(project, author):
    author.given("m.py", TWINS)
    for value in range(2, 6):
        author.edit("m.py", set_line("2~return", f"    return {value}"))
    assert project.text("m.py") == TWINS.replace("1", "5", 1)


def test_a_repeated_deletion_does_not_take_the_next_line(project, author):
    author.given("a.txt", "a\nreturn\nreturn 2\n")
    author.edit("a.txt", set_line("2~return", ""))
    assert author.refused("edit", "a.txt", set_line("2~return", "")).code == "hash-mismatch"


def test_anothers_rewrite_is_refused_until_the_refusal_has_shown_it(project, author):
    author.given("m.py", TWINS)
    other = Author(project, "other")
    other.edit("m.py", set_line(other.anchors("m.py")[2], "    return 7"))
    edit = insert_after("2~return", "# mine")
    assert "return 7" in author.refused("edit", "m.py", edit).message
    author.edit("m.py", edit)
    assert "return 7\n# mine\n" in project.text("m.py")


def test_replace_shows_no_new_numbers_for_a_quote_to_fit(project, author):
    author.given("a.txt", "top\nx = foo(1)\nx = foo(2)\n")
    author.edit("a.txt", insert_before("1~top", "new"))
    for old, new in (("foo", "bar"), ("bar", "baz")):
        author.replace(old, new)
    assert author.refused("edit", "a.txt", set_line("3~x = baz", "two")).code == "hash-mismatch"


def test_a_line_that_kept_its_number_is_quoted_as_replace_left_it(project, author):
    author.given("a.txt", "top\nx = foo(1)\nend\n")
    author.edit("a.txt", insert_after("3~end", "new"))
    author.replace("foo", "bar")
    author.edit("a.txt", set_line("2~x = bar", "one"))
    assert project.text("a.txt") == "top\none\nend\nnew\n"


def test_old_numbers_hold_after_a_read_of_only_what_changed(project, author):
    project.write("a.txt", numbered(3))
    version = author.version("a.txt")
    project.write("a.txt", "new\n" + numbered(3))
    author.read("a.txt", since=version)
    author.edit("a.txt", set_line("2~line 2", "two"))
    assert project.text("a.txt") == "new\nline 1\ntwo\nline 3\n"


def test_each_line_that_a_quote_may_mean_is_marked(project, author):
    author.session.row_style = "numbered"
    author.given("a.txt", "top\nif a\nif b\n")
    author.edit("a.txt", insert_before("2~if a", "try"), indent("2~if a", "3~if b", 2))
    rows = author.refused("edit", "a.txt", set_line("3~if", "x")).message.splitlines()
    assert [row for row in rows if row.startswith(">>>")] == [">>> 3\t  if a", ">>> 4\t  if b"]


def test_plans_keep_hashes(project):
    project.write("m.py", TWINS)
    project.read("m.py")
    assert "plan-syntax" in project.run("apply", "-", stdin="file m.py\ndelete 2~return\n").stderr


@pytest.mark.parametrize("anchor", ["2~from", "2~fr..4~x", "1~from a..2~from"])
def test_a_quote_that_fits_a_neighbour_is_refused_with_one_that_does_not(project, author, anchor):
    author.given("m.py", "from a import A\nfrom b import B\n\nx = 1\n")
    error = author.refused("edit", "m.py", set_line(anchor, "z"))
    assert error.code == "invalid-anchor" and "`2~from b` or `1~from a`" in error.message
    author.edit("m.py", set_line("2~from b", "z"))
    assert project.text("m.py") == "from a import A\nz\n\nx = 1\n"


def test_a_whole_line_or_an_equal_neighbour_needs_no_longer_quote(project, author):
    author.given("a.txt", "}\n});\nx = 1\nx = 1\n")
    author.edit("a.txt", set_line("1~}", "a"), set_line("3~x", "b"))
    assert project.text("a.txt") == "a\n});\nb\nx = 1\n"


def test_the_refusal_of_a_short_quote_does_not_quote_a_line_that_was_not_shown(project, author):
    project.write("a.txt", "KEY_A=1\nKEY_SECRET=2\n")
    author.read("a.txt", limit=1)
    assert "SECRET" not in author.refused("edit", "a.txt", set_line("1~KEY", "x")).message


def test_two_reads_that_lead_to_one_line_are_no_doubt(project, author):
    author.given("m.py", "x = 1\nassert x == 'a'\n")
    author.given("m.py", 'x = 1\nassert x == "a"\n')
    author.edit("m.py", set_line("2~assert", "assert x"))
    assert project.text("m.py") == "x = 1\nassert x\n"


def test_the_reply_to_one_edit_does_not_vouch_for_the_next_of_its_message(project, author):
    author.session.row_style = "numbered"
    project.write("m.py", "top = 0\nlimit = 1\nend = 0\n")
    call = partial(registry.load("edit").call, author.session)
    author.read("m.py")
    project.write("m.py", "top = 0\nlimit = 2\nend = 0\n")
    assert "limit = 2" in call({"path": "m.py", "edits": [set_line("3~end", "end = 1")]}).text
    assert author.refused("edit", "m.py", set_line("2~limit", "x")).code == "hash-mismatch"


@pytest.mark.parametrize("anchors", [("5~def", "8~y"), ("2~return", "6~return")])
def test_a_range_that_leaves_what_was_read_gets_the_missing_rows(project, author, anchors):
    project.write("m.py", TWINS + "x = 1\ny = 2\n")
    author.read("m.py", symbol="b")
    error = author.refused("edit", "m.py", edit := replace_lines(*anchors, "z = 1"))
    assert error.code == "lines-not-shown" and "def b" not in error.message
    author.edit("m.py", edit)
    assert "z = 1" in project.text("m.py")
