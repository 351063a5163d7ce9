import pytest

from tests.support.author import Author, insert_before, move_lines, numbered, replace
from tests.support.project import anchors_in, insert_after, replace_lines, set_line

UNTIDY = b"\xef\xbb\xbfa\r\ncaf\xe9\nc\rd"
EDITS = [
    lambda at: [set_line(at[2], "x\ny")],
    lambda at: [set_line(at[4], "")],
    lambda at: [replace_lines(at[1], at[4], "")],
    lambda at: [insert_after(at[4], "x"), insert_before(at[1], "y")],
    lambda at: [move_lines(at[1], at[2], at[4])],
    lambda at: [set_line(at[2], ""), set_line(at[3], "x"), insert_after(at[1], "y")],
    lambda at: [replace("c", "x", all=True)],
]


@pytest.mark.parametrize("edits", EDITS)
def test_every_byte_comes_back(project, author, edits):
    author.edit("a.txt", *edits(author.given("a.txt", UNTIDY)))
    author.undo()
    assert (project.root / "a.txt").read_bytes() == UNTIDY


@pytest.mark.parametrize("edits", EDITS)
def test_changes_made_since_are_kept(project, author, edits):
    at = author.given("a.txt", "top\na\nb\nc\nd\nend\n")
    author.edit("a.txt", *edits({n - 1: anchor for n, anchor in at.items()}))
    project.write("a.txt", f"above\n{project.text('a.txt')}below\n")
    author.undo()
    assert project.text("a.txt") == "above\ntop\na\nb\nc\nd\nend\nbelow\n"


def test_a_last_line_gets_an_ending_where_lines_now_follow(project, author):
    author.edit("a.txt", set_line(author.given("a.txt", "a\nb")[2], "x"))
    project.write("a.txt", "a\nx\nmore\n")
    author.undo()
    assert project.text("a.txt") == "a\nb\nmore\n"


def test_restored_lines_follow_a_conversion_of_line_endings(project, author):
    author.edit("a.txt", set_line(author.given("a.txt", "a\nb\n")[1], "x"))
    project.write("a.txt", "x\r\nb\r\n")
    author.undo()
    assert project.text("a.txt") == "a\r\nb\r\n"


@pytest.mark.parametrize(("text", "today"), [("x", "a\nx, typed on\nc\n"), ("", "a\n  b\nc\n")])
def test_a_change_to_what_was_written_stops_it(project, author, text, today):
    author.edit("a.txt", set_line(author.given("a.txt", "a\nb\nc\n")[2], text))
    project.write("a.txt", today)
    assert author.refused("undo").code == "hash-mismatch"


def test_it_goes_back_write_by_write_and_the_first_anchors_hold(project, author):
    at = author.given("a.txt", numbered(3))
    texts = []
    for n in at:
        texts.append(project.text("a.txt"))
        author.edit("a.txt", set_line(at[n], f"new {n}\nand more {n}"))
    for text in reversed(texts):
        author.undo()
        assert project.text("a.txt") == text
    assert author.refused("undo").code == "nothing-to-undo"
    author.edit("a.txt", set_line(at[2], "again"))
    assert project.text("a.txt") == "line 1\nagain\nline 3\n"


def test_the_anchor_of_an_undone_line_does_not_pass_to_a_twin(project, author):
    at = author.given("a.txt", "top\nsame\nold\nend\n")
    written = anchors_in(author.edit("a.txt", set_line(at[3], "same\nnew")).text)
    author.undo()
    project.write("a.txt", "top\nsame\ntyped\nsame\nold\nend\n")
    assert author.refused("edit", "a.txt", set_line(written[3], "x")).code == "hash-mismatch"


def test_a_refused_edit_is_nothing_to_undo(author):
    author.given("a.txt", "a\n")
    author.refused("edit", "a.txt", set_line("1:000", "x"))
    assert author.refused("undo").code == "nothing-to-undo"


def test_a_write_that_was_reverted_by_hand_is_passed_over(project, author):
    at = author.given("a.txt", "a\nb\n")
    author.edit("a.txt", set_line(at[1], "x"))
    author.edit("a.txt", set_line(at[2], "y"))
    project.write("a.txt", "x\nb\n")
    assert "already undone" in author.refused("undo").message
    author.undo()
    assert project.text("a.txt") == "a\nb\n"


def test_a_created_file_is_deleted_only_while_it_is_as_written(project, author):
    author.write("a.txt", "a\n")
    project.write("a.txt", "a\ntyped\n")
    assert author.refused("undo").code == "hash-mismatch"
    project.write("a.txt", "a\n")
    assert author.undo().text == "Undone.\n[a.txt deleted]"
    assert not (project.root / "a.txt").exists()


@pytest.mark.parametrize(("before", "content"), [("a\r\nb", "x\n"), ("", "x\n"), ("a\n", "")])
def test_an_overwritten_file_comes_back(project, author, before, content):
    author.given("a.txt", before)
    author.write("a.txt", content)
    author.undo()
    assert project.text("a.txt") == before


def test_a_named_session_undoes_its_own_writes_and_the_default_anyone_s(project, author):
    one, two = Author(project, "one"), Author(project, "two")
    one.edit("a.txt", set_line(one.given("a.txt", numbered(3))[1], "by one"))
    two.edit("a.txt", set_line(two.anchors("a.txt")[3], "by two"))
    one.undo()
    assert project.text("a.txt") == "line 1\nline 2\nby two\n"
    assert one.refused("undo").code == "nothing-to-undo"
    author.undo()
    assert project.text("a.txt") == numbered(3)


@pytest.mark.parametrize("came_back", [True, False])
def test_a_write_that_was_stashed_is_undone_once_it_is_back(project, author, came_back):
    before = "one\ntwo\nthree\n"
    author.edit("a.txt", set_line(author.given("a.txt", before)[2], "new"))
    after = project.text("a.txt")
    author.given("a.txt", before)
    project.write("a.txt", (after if came_back else before) + "typed\n")
    if came_back:
        author.undo()
    else:
        assert project.run("undo").returncode == 1
    assert project.text("a.txt") == before + "typed\n"
