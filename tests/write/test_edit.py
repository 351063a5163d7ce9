"""What each kind of edit writes, in a file that nobody else touches."""

import os

import pytest

from lsp_server.anchors.text import Text
from tests.support.author import copy_lines, insert_before, move_lines, numbered, replace
from tests.support.project import anchors_in, insert_after, replace_lines, set_line

ABCD = "a\nb\nc\nd\n"


@pytest.mark.parametrize(
    ("edits", "result"),
    [
        (lambda at: [set_line(at[2], "x\ny")], "a x y c d"),
        (lambda at: [set_line(at[2], "x\n")], "a x c d"),
        (lambda at: [set_line(at[2], "x\n\n")], "a x  c d"),
        (lambda at: [set_line(at[2], "\n")], "a  c d"),
        (lambda at: [set_line(at[2], "")], "a c d"),
        (lambda at: [set_line(f"{at[2]}..{at[3]}", "x")], "a x d"),
        (lambda at: [replace_lines(at[2], at[4], "x")], "a x"),
        (lambda at: [replace_lines(at[1], at[3], "")], "d"),
        (lambda at: [insert_after(at[4], "x")], "a b c d x"),
        (lambda at: [insert_after(at[1], "")], "a  b c d"),
        (lambda at: [insert_before(at[1], "x")], "x a b c d"),
        (lambda at: [move_lines(at[1], at[2], at[4])], "c d a b"),
        (lambda at: [move_lines(at[4], at[4], at[1])], "a d b c"),
        (lambda at: [copy_lines(at[1], at[2], at[1])], "a a b b c d"),
        (lambda at: [set_line(at[1], "x\ny"), set_line(at[3], "z")], "x y b z d"),
        (lambda at: [set_line(at[4], "z"), set_line(at[1], "")], "b c z"),
        (lambda at: [insert_after(at[1], n) for n in "321"], "a 3 2 1 b c d"),
        (lambda at: [insert_before(at[2], n) for n in "321"], "a 3 2 1 b c d"),
        (lambda at: [insert_before(at[2], "y"), insert_after(at[1], "x")], "a x y b c d"),
        (lambda at: [insert_after(at[2], "y"), set_line(at[2], "x")], "a x y c d"),
        (lambda at: [set_line(at[1], "x"), copy_lines(at[1], at[1], at[4])], "x b c d a"),
    ],
)
def test_each_operation(project, author, edits, result):
    author.edit("a.txt", *edits(author.given("a.txt", ABCD)))
    assert project.text("a.txt") == result.replace(" ", "\n") + "\n"


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (b"a\r\nb\r\n", lambda at: set_line(at[1], "x\ny"), b"x\r\ny\r\nb\r\n"),
        (b"a\nb\n", lambda at: set_line(at[1], "x\r\ny\r\n"), b"x\ny\nb\n"),
        (b"a\rb\r", lambda at: insert_after(at[2], "x"), b"a\rb\rx\r"),
        (b"a\nb\r\nc\rd\n", lambda at: set_line(at[2], "x"), b"a\nx\r\nc\rd\n"),
        (b"a\nb\r\nc\n", lambda at: move_lines(at[2], at[2], at[3]), b"a\nc\nb\r\n"),
        (b"a\rb\n\nc\n", lambda at: set_line(at[2], ""), b"a\r\r\nc\n"),
        (b"a\r\nb", lambda at: insert_after(at[2], "x"), b"a\r\nb\r\nx"),
        (b"a\nb", lambda at: set_line(at[2], ""), b"a"),
        (b"a\nb", lambda at: move_lines(at[1], at[1], at[2]), b"b\na"),
        (b"a\nb", lambda at: copy_lines(at[2], at[2], at[1]), b"a\nb\nb"),
        (b"a", lambda at: insert_after(at[1], ""), b"a\n\n"),
        (b"a\n", lambda at: set_line(at[1], ""), b""),
        (b"", lambda at: set_line(at[1], "x"), b"x"),
        (b"", lambda at: insert_after(at[1], "x\ny"), b"x\ny"),
        (b"\xef\xbb\xbfa\n", lambda at: insert_before(at[1], "x"), b"\xef\xbb\xbfx\na\n"),
        (b"\xef\xbb\xbfa\nb\n", lambda at: set_line(at[1], ""), b"\xef\xbb\xbfb\n"),
        (b"caf\xe9\nb\n", lambda at: move_lines(at[1], at[1], at[2]), b"b\ncaf\xe9\n"),
        (b"a\x0cb\nc\n", lambda at: set_line(at[2], "x"), b"a\x0cb\nx\n"),
    ],
)
def test_bytes_that_are_not_named_stay(project, author, before, edit, after):
    author.edit("a.txt", edit(author.given("a.txt", before)))
    assert (project.root / "a.txt").read_bytes() == after


@pytest.mark.parametrize(
    "text", ["unindented", "+5", "- item", "  \t", "a", "10:300|not ours", "\\n", "\u2028"]
)
def test_text_is_written_literally(project, author, text):
    author.edit("a.txt", set_line(author.given("a.txt", "a\n    b\n")[2], text))
    assert project.text("a.txt") == f"a\n{text}\n"


def test_the_result_shows_rows_that_can_be_edited_at_once(project, author):
    done = author.edit("a.txt", set_line(author.given("a.txt", ABCD)[2], "alpha\n}"))
    version = Text(project.text("a.txt")).version
    assert done.text == f"Edited.\n2:3c8|alpha\n3:b18|}}\n[a.txt @{version}, 5 lines]"
    author.edit("a.txt", set_line("3:b18", "};"))
    assert project.text("a.txt") == "a\nalpha\n};\nc\nd\n"


def test_a_deletion_shows_the_lines_on_both_sides(author):
    done = author.edit("a.txt", set_line(author.given("a.txt", ABCD)[3], ""))
    assert [row.partition("|")[2] for row in done.data["rows"]] == ["b", "d"]


def test_a_large_result_keeps_to_the_limits_of_a_read(author):
    at = author.given("a.txt", ABCD)
    done = author.edit("a.txt", set_line(at[1], "x\n" * 1_500), set_line(at[4], "y\n" * 1_500))
    assert len(anchors_in(done.text)) == 2_000
    assert "[1000 more new rows not shown.]" in done.text


def test_a_doubled_boundary_is_written_and_warned_of(project, author):
    done = author.edit("a.txt", set_line(author.given("a.txt", ABCD)[2], "x\nc"))
    assert project.text("a.txt") == "a\nx\nc\nc\nd\n"
    assert "Line 3 repeats the line next to it" in done.text


@pytest.mark.parametrize("prefix", ["", ">>> ", "a.txt:>>", "a.txt:  "])
def test_a_pasted_row_needs_literal(project, author, prefix):
    at = author.given("a.txt", ABCD)
    pasted = set_line(at[1], f"{prefix}{at[2]}|b")
    assert author.refused("edit", "a.txt", pasted).code == "anchor-in-text"
    author.edit("a.txt", pasted, literal=True)
    assert project.text("a.txt").startswith(f"{prefix}{at[2]}|b\n")


def test_a_clipped_line_is_replaced_only_by_literal(project, author):
    at = author.given("a.txt", f"{'x' * 2_001}end\nb\n")
    assert author.refused("edit", "a.txt", set_line(at[1], "short")).code == "clipped-line"
    author.edit("a.txt", replace("end", "END"))
    assert project.text("a.txt") == f"{'x' * 2_001}END\nb\n"
    author.edit("a.txt", set_line(author.anchors("a.txt")[1], "short"), literal=True)
    assert project.text("a.txt") == "short\nb\n"


@pytest.mark.parametrize(
    ("edits", "code"),
    [
        (lambda at: [set_line(at[1], "x"), set_line(at[1], "y")], "overlapping-edit"),
        (lambda at: [replace_lines(at[1], at[2], "x"), set_line(at[2], "")], "overlapping-edit"),
        (lambda at: [replace_lines(at[1], at[3], ""), insert_after(at[2], "")], "overlapping-edit"),
        (lambda at: [set_line(at[2], "x"), replace("b", "y")], "overlapping-edit"),
        (lambda at: [move_lines(at[1], at[3], at[2])], "overlapping-edit"),
        (lambda at: [set_line(at[1], "x"), set_line("2:000", "y")], "hash-mismatch"),
        (lambda at: [set_line("99:d05", "y")], "hash-mismatch"),
        (lambda at: [move_lines(at[2], at[3], at[1])], "no-op"),
        (lambda at: [replace_lines(at[3], at[1], "x")], "invalid-anchor"),
        (lambda at: [set_line("line one", "x")], "invalid-anchor"),
        (lambda at: [set_line(at[1], "x\0")], "binary-file"),
        (lambda at: [set_line(at[1], "\ud83d")], "invalid-encoding"),
        (lambda at: [], "invalid-edit-variant"),
        (lambda at: ["delete it"], "invalid-edit-variant"),
        (lambda at: [{"anchor": at[1], "new_text": "x"}], "invalid-edit-variant"),
        (lambda at: [set_line(at[1], "x") | insert_after(at[2], "y")], "invalid-edit-variant"),
        (lambda at: [set_line(at[1], None)], "invalid-edit-variant"),
        (lambda at: [set_line(at[1], ["x"])], "invalid-edit-variant"),
        (lambda at: [replace("a", "b", all="false")], "invalid-edit-variant"),
        (lambda at: [replace("a", "b", every=True)], "invalid-edit-variant"),
        (lambda at: [replace("", "b")], "invalid-edit-variant"),
    ],
)
def test_one_faulty_edit_stops_the_whole_batch(author, edits, code):
    assert author.refused("edit", "a.txt", *edits(author.given("a.txt", ABCD))).code == code


def test_a_fault_names_its_edit_and_its_field(author):
    at = author.given("a.txt", ABCD)
    error = author.refused("edit", "a.txt", set_line(at[1], "x"), {"set_line": {"anchor": at[2]}})
    assert "Edit 2: set_line: new_text: is required" in error.message


def test_a_no_op_shows_no_line_that_was_not_sent(author):
    at = author.given("a.txt", "a\nsecret\nc\n")
    error = author.refused("edit", "a.txt", move_lines(at[1], at[3], at[3]))
    assert error.code == "no-op" and "secret" not in error.message


def test_a_no_op_shows_the_line_as_it_is(author):
    error = author.refused("edit", "a.txt", set_line(author.given("a.txt", "alpha\n")[1], "alpha"))
    assert (error.code, error.message.splitlines()[-1]) == ("no-op", "1:3c8|alpha")


def test_links_and_mode_survive(project, author):
    script = project.write("bin/tool", numbered(2))
    script.chmod(0o751)
    (project.root / "soft").symlink_to("bin/tool")
    author.edit("soft", set_line(author.anchors("soft")[1], "one"))
    os.link(script, project.root / "hard")
    author.edit("hard", set_line(author.anchors("hard")[2], "2"))
    assert (project.root / "soft").is_symlink()
    assert script.samefile(project.root / "hard")
    assert (script.read_text(), script.stat().st_mode & 0o7777) == ("one\n2\n", 0o751)
    assert os.listdir(script.parent) == ["tool"]


def test_a_file_is_one_file_by_any_of_its_names(project, author):
    at = author.given("sub/a.txt", ABCD)
    (project.root / "link").symlink_to("sub")
    author.edit("link/a.txt", set_line(at[1], "x"))
    author.edit(str(project.root / "sub/../sub/a.txt"), set_line(at[2], "y"))
    assert project.text("sub/a.txt") == "x\ny\nc\nd\n"


def test_a_read_only_file_is_respected(project, author):
    at = author.given("a.txt", ABCD)
    (project.root / "a.txt").chmod(0o444)
    assert author.refused("edit", "a.txt", set_line(at[1], "x")).code == "read-only-file"
