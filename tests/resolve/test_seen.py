"""Every line that is overwritten must have been shown."""

import os

import pytest

from lsp_server.anchors.text import Text
from tests.support.author import REMOVE, create, indent, move_lines, move_to, numbered, replace
from tests.support.project import anchors_in, insert_after, replace_lines, set_line


def test_the_inside_of_a_range_is_shown_before_it_is_overwritten(project, author):
    project.write("a.txt", numbered(9))
    at = author.anchors("a.txt", offset=2, limit=1) | author.anchors("a.txt", offset=6, limit=1)
    edit = replace_lines(at[2], at[6], "x")
    error = author.refused("edit", "a.txt", edit)
    assert (error.code, list(anchors_in(error.message))) == ("lines-not-shown", [3, 4, 5])
    author.edit("a.txt", edit)
    assert project.text("a.txt") == "line 1\nx\nline 7\nline 8\nline 9\n"


def test_lines_that_are_only_moved_need_not_have_been_shown(project, author):
    project.write("a.txt", numbered(5))
    at = author.anchors("a.txt", limit=1) | author.anchors("a.txt", offset=4)
    author.edit("a.txt", move_lines(at[1], at[4], at[5]))
    assert project.text("a.txt") == "line 5\n" + numbered(4)


@pytest.mark.parametrize("call", [("write", "b.txt", "x\n"), ("edit", "b.txt", REMOVE)])
def test_unseen_lines_that_were_moved_in_are_shown_before_their_file_goes(project, author, call):
    project.write("a.txt", numbered(9))
    at = author.anchors("a.txt", limit=1) | author.anchors("a.txt", offset=9)
    author.given("b.txt", "b\n")
    author.session.row_style = "numbered"
    author.edit("a.txt", move_to(at[1], at[9], "b.txt"))
    error = author.refused(*call)
    assert error.code == "lines-not-shown" and "7 lines" in error.message
    getattr(author, call[0])(*call[1:])


def test_seen_lines_stay_seen_when_the_session_indents_or_moves_them(project, author):
    author.session.row_style = "numbered"
    author.given("a.txt", numbered(9) + numbered(9, "other"))
    author.given("b.txt", "b\n")
    author.edit(
        "a.txt", indent("1~line 1", "9~line 9", 1), move_to("10~other 1", "18~other 9", "b.txt")
    )
    author.replace("5", "five")
    assert " line five\n" in project.text("a.txt")
    author.write("b.txt", "x\n")


def test_an_empty_file_that_the_session_created_needs_no_read(project, author):
    author.session.row_style = "numbered"
    author.edit("__init__.py", create(""))
    author.write("__init__.py", "x = 1\n")
    assert project.text("__init__.py") == "x = 1\n"


def test_a_version_from_elsewhere_vouches_for_the_whole_text(project, author):
    at = project.write("a.txt", numbered(9)) and project.read("a.txt", "--session", "other")
    author.edit("a.txt", replace_lines(at[1], at[8], "x"), version=Text(numbered(9)).version)
    assert project.text("a.txt") == "x\nline 9\n"


@pytest.mark.parametrize("options", [{"all": True}, {}])
def test_a_text_match_outside_the_view_is_shown_first(project, author, options):
    project.write("a.txt", numbered(20) + "LineItem\n")
    author.read("a.txt", limit=3)
    edit = replace("Item", "Row", **options)
    assert author.refused("edit", "a.txt", edit).code == "lines-not-shown"
    author.edit("a.txt", edit)
    assert project.text("a.txt").endswith("LineRow\n")


@pytest.mark.parametrize("typed", ["", "typed\n"])
def test_a_range_may_join_an_old_row_and_one_of_the_last_edit(project, author, typed):
    at = author.given("a.txt", numbered(9))
    project.write("a.txt", numbered(9) + typed)
    new = anchors_in(author.edit("a.txt", set_line(at[3], "a\nb")).text)
    author.edit("a.txt", replace_lines(new[4], at[8], "x"))
    assert project.text("a.txt") == "line 1\nline 2\na\nx\nline 9\n" + typed


def test_such_a_range_does_not_take_in_a_line_that_someone_added(project, author):
    at = author.given("a.txt", numbered(9))
    new = anchors_in(author.edit("a.txt", set_line(at[5], "five")).text)
    project.write("a.txt", project.text("a.txt").replace("line 3\n", "line 3\ntyped\n"))
    error = author.refused("edit", "a.txt", replace_lines(at[2], new[5], "x"))
    assert error.code == "lines-not-shown" and "typed" in error.message


def test_such_a_range_does_not_stretch_after_a_move(project, author):
    at = author.given("a.txt", numbered(9))
    new = anchors_in(author.edit("a.txt", set_line(at[7], "seven")).text)
    author.edit("a.txt", move_lines(at[6], at[6], at[1]))
    assert (
        author.refused("edit", "a.txt", replace_lines(at[6], new[7], "x")).code == "hash-mismatch"
    )


def test_a_write_counts_what_was_shown_across_versions(project, author):
    project.write("a.txt", numbered(40))
    at = author.anchors("a.txt", limit=20)
    author.edit("a.txt", insert_after(at[1], "mine"))
    error = author.refused("write", "a.txt", "new\n")
    assert (error.code, min(anchors_in(error.message))) == ("lines-not-shown", 22)
    author.write("a.txt", "new\n")


@pytest.mark.parametrize("theirs", ["", "changed\n", "line 30\nadded\n"])
def test_a_write_waits_until_anothers_change_was_shown(project, author, theirs):
    author.given("a.txt", numbered(40))
    project.write("a.txt", numbered(40).replace("line 30\n", theirs))
    author.read("a.txt", limit=3)
    assert author.refused("write", "a.txt", "new\n").code == "hash-mismatch"
    author.read("a.txt", offset=28, limit=5)
    author.write("a.txt", "new\n")


@pytest.mark.posix
@pytest.mark.parametrize("was_link", [False, True])
@pytest.mark.parametrize("link", ["one/m.py", "one"])
def test_a_view_stays_with_the_file_that_was_read(project, author, link, was_link):
    def point(at):
        path = project.root / link
        path.rename(path.with_name(f"before-{at}"))
        os.symlink(project.root / link.replace("one", at), path)

    for name in ("one", "first", "two"):
        project.write(f"{name}/m.py", f"def {name}():\n    return 1\n")
    if was_link:
        point("first")
    author.read("two/m.py")
    at = author.anchors("one/m.py")
    point("two")
    assert author.refused("edit", "one/m.py", set_line(at[2], "x")).code == "hash-mismatch"
    assert author.refused("write", "one/m.py", "x\n").code == "hash-mismatch"
    author.edit("one/m.py", set_line(author.anchors("one/m.py")[2], "x"))
    assert project.text("two/m.py") == "def two():\nx\n"
