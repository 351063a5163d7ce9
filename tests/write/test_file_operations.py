"""Creating, removing and renaming files, and moving lines between them."""

import os

import pytest

from lsp_server.resolve.tracker import Tracker
from tests.support.author import REMOVE, create, indent, move_to, numbered, rename
from tests.support.project import insert_after, set_line


def test_a_module_is_split_in_one_batch_and_undone_in_one(project, author):
    at = author.given("a.py", numbered(6))
    author.given("unused.py", "u\n")
    project.write("old.py", "o\n")
    before = author.files()
    author.apply(
        {
            "a.py": [move_to(at[5], at[6], "lib/deep/b.py"), indent(at[1], at[2], 4)],
            "lib/deep/b.py": [create("import os\n")],
            "old.py": [rename("pkg/new.py")],
            "unused.py": [REMOVE],
        }
    )
    assert project.text("a.py") == "    line 1\n    line 2\nline 3\nline 4\n"
    assert project.text("lib/deep/b.py") == "import os\nline 5\nline 6\n"
    assert project.text("pkg/new.py") == "o\n"
    assert {path.name for path in project.root.iterdir()} == {".git", "a.py", "lib", "pkg"}
    author.undo()
    assert author.files() == before


def test_a_dry_run_shows_each_kind_of_change_and_writes_nothing(project, author):
    author.given("gone.txt", "g\n")
    project.write("old.txt", "o\n")
    before = author.files()
    files = {"new.txt": [create("n\n")], "gone.txt": [REMOVE], "old.txt": [rename("moved.txt")]}
    assert author.apply(files, dry_run=True).text.splitlines() == [
        *("--- /dev/null", "+++ b/new.txt", "@@ -0,0 +1,1 @@", "+n"),
        *("--- a/gone.txt", "+++ /dev/null", "@@ -1,1 +0,0 @@", "-g"),
        *("--- a/old.txt", "+++ b/moved.txt"),
        "[Dry run: would apply 3 edits to new.txt, gone.txt, old.txt.]",
    ]
    assert author.files() == before


@pytest.mark.parametrize(
    ("target", "after", "expected"),
    [
        ("x\r\ny\r\n", 1, "x\r\nline 2\r\nline 3\r\ny\r\n"),
        ("x\ny", None, "x\ny\nline 2\nline 3"),
        ("", None, "line 2\nline 3\n"),
        ("\ufeffx\n", None, "\ufeffx\nline 2\nline 3\n"),
    ],
)
def test_moved_lines_are_saved_as_their_new_file_is(project, author, target, after, expected):
    at, there = author.given("a.txt", numbered(3)), author.given("b.txt", target)
    author.edit("a.txt", move_to(at[2], at[3], "b.txt", after and there[after]))
    assert (project.text("a.txt"), project.text("b.txt")) == ("line 1\n", expected)
    author.undo()
    assert (project.text("a.txt"), project.text("b.txt")) == (numbered(3), target)


def test_a_copy_to_another_file_follows_both_anchors(project, author):
    at, there = author.given("a.txt", numbered(3)), author.given("b.txt", "x\ny\n")
    project.write("a.txt", "top\n" + numbered(3))
    project.write("b.txt", "top\nx\ny\n")
    author.edit("a.txt", move_to(at[1], at[1], "b.txt", there[1], verb="copy"))
    assert project.text("a.txt") == "top\n" + numbered(3)
    assert project.text("b.txt") == "top\nx\nline 1\ny\n"


def test_a_stale_destination_is_refused_with_that_files_rows(project, author):
    at, there = author.given("a.txt", numbered(3)), author.given("b.txt", "x\ny\n")
    project.write("b.txt", "other\ny\n")
    error = author.refused("edit", "a.txt", move_to(at[1], at[1], "b.txt", there[1]))
    assert (error.code, error.details["path"]) == ("hash-mismatch", "b.txt")


def test_a_module_is_merged_into_another(project, author):
    at = author.given("a.py", numbered(3))
    project.write("b.py", "b\n")
    author.edit("a.py", move_to(at[2], at[3], "b.py"), REMOVE)
    assert project.text("b.py") == "b\nline 2\nline 3\n" and not (project.root / "a.py").exists()
    author.undo()
    assert (project.text("a.py"), project.text("b.py")) == (numbered(3), "b\n")


def test_a_file_is_edited_and_renamed_at_once_and_keeps_its_anchors(project, author):
    at = author.given("a.py", numbered(3))
    author.edit("a.py", rename("b.py"), insert_after(at[1], "new"))
    author.edit("b.py", set_line(at[3], "three"))
    assert project.text("b.py") == "line 1\nnew\nline 2\nthree\n"
    author.undo()
    author.undo()
    author.edit("a.py", set_line(at[2], "two"))
    assert project.text("a.py") == "line 1\ntwo\nline 3\n"


def test_a_move_is_on_record_line_for_line(project, author):
    at = author.given("a.py", "}\n}\n}\n")
    digest = author.session.open("a.py").text.digest
    project.write("b.py", "}\n")
    author.edit("a.py", move_to(at[2], at[2], "b.py"), indent(at[3], at[3], 2))
    tracker = Tracker(author.session.workspace, author.session.open("a.py"))
    [transition] = tracker.transitions(digest)
    [departure] = transition.write.departures
    assert (departure.path, list(map(tuple, departure.kept))) == ("b.py", [(1, 1, 1)])
    assert list(map(tuple, transition.write.reindented)) == [(2, 1, 1)]


@pytest.mark.posix
@pytest.mark.parametrize("edit", [REMOVE, rename("bin/go.sh")])
def test_undo_gives_a_file_its_bytes_and_mode_back(project, author, edit):
    author.given("go.sh", b"\xef\xbb\xbfecho \xff\r\nlast")
    (project.root / "go.sh").chmod(0o751)
    before = author.files()
    author.edit("go.sh", edit)
    author.undo()
    assert author.files() == before
    assert (project.root / "go.sh").stat().st_mode & 0o777 == 0o751


def test_a_file_that_is_not_text_can_be_renamed(project, author):
    project.write("logo.png", data := b"\x89PNG\0\0")
    author.edit("logo.png", rename("images/logo.png"))
    assert (project.root / "images/logo.png").read_bytes() == data
    author.undo()
    assert author.files() == {project.root / "logo.png": data}


def test_undoing_a_rename_keeps_what_was_typed_since(project, author):
    project.write("a.txt", "one\n")
    author.edit("a.txt", rename("b.txt"))
    project.write("b.txt", "one\ntyped\n")
    author.undo()
    assert author.files() == {project.root / "a.txt": b"one\ntyped\n"}


@pytest.mark.parametrize("edit", [REMOVE, rename("b.txt")])
def test_undo_does_not_overwrite_a_new_file_of_the_old_name(project, author, edit):
    author.given("a.txt", "one\n")
    author.edit("a.txt", edit)
    project.write("a.txt", "another\n")
    assert author.refused("undo").code == "file-exists"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (lambda at: {"a.txt": [rename("b.txt")]}, "file-exists"),
        (lambda at: {"a.txt": [rename("a.txt")]}, "file-exists"),
        (lambda at: {"a.txt": [rename("folder")]}, "file-exists"),
        (lambda at: {"b.txt": [create("x\n")]}, "file-exists"),
        (lambda at: {"a.txt": [rename("../out.txt")]}, "outside-workspace"),
        (lambda at: {"a.txt": [rename(".git/config2")]}, "outside-workspace"),
        (lambda at: {"a.txt": [move_to(at[1], at[1], "../out.txt")]}, "outside-workspace"),
        (lambda at: {"a.txt": [rename("b.txt/c.txt")]}, "file-not-found"),
        (lambda at: {"a.txt": [rename("new/")]}, "not-a-file"),
        (lambda at: {"folder": [rename("other")]}, "not-a-file"),
        (lambda at: {"none.txt": [rename("other")]}, "file-not-found"),
        (lambda at: {"b.txt": [REMOVE]}, "file-not-read"),
        (lambda at: {"a.txt": [move_to(at[1], at[1], "typo.txt")]}, "file-not-found"),
        (lambda at: {"a.txt": [move_to(at[1], at[3], "a.txt", at[2])]}, "overlapping-edit"),
        (lambda at: {"a.txt": [REMOVE, rename("c.txt")]}, "overlapping-edit"),
        (lambda at: {"a.txt": [REMOVE, set_line(at[1], "x")]}, "overlapping-edit"),
        (lambda at: {"a.txt": [rename("c.txt")], "c.txt": [create("")]}, "overlapping-edit"),
        (lambda at: {"new/c": [create("")], "new/c/d": [create("")]}, "not-a-file"),
        (lambda at: {"new/c/d": [create("")], "a.txt": [rename("new")]}, "not-a-file"),
        (lambda at: {"a.txt": [indent(at[1], at[2], -1)]}, "invalid-indent"),
        (lambda at: {"a.txt": [indent(at[1], at[2], 0)]}, "invalid-indent"),
        (lambda at: {"a.txt": [indent(at[1], at[2], 10**9)]}, "invalid-indent"),
        (lambda at: {"new/c.txt": [create("\0")]}, "binary-file"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(project, author, files, code):
    at = author.given("a.txt", numbered(3))
    project.write("b.txt", "b\n")
    project.write("folder/x.txt", "x\n")
    assert author.refused("apply", {"fine.txt": [create("f\n")], **files(at)}).code == code


@pytest.mark.posix
@pytest.mark.parametrize("edit", [REMOVE, rename("c.txt")])
def test_a_link_is_not_taken_for_the_file_that_it_leads_to(project, author, edit):
    author.given("a.txt", "a\n")
    os.symlink("a.txt", project.root / "link.txt")
    assert author.refused("edit", "link.txt", edit).code == "not-a-file"


def test_a_file_is_removed_only_as_it_was_seen(project, author):
    project.write("a.txt", numbered(30))
    author.read("a.txt", limit=5)
    assert author.refused("edit", "a.txt", REMOVE).code == "lines-not-shown"
    project.write("a.txt", numbered(31))
    assert author.refused("edit", "a.txt", REMOVE).code == "hash-mismatch"
    author.read("a.txt")
    assert author.edit("a.txt", REMOVE).data["deleted"]


@pytest.mark.parametrize(
    ("text", "by", "expected"),
    [
        ("a\n\n  \n b\n", 2, "  a\n\n  \n   b\n"),
        ("a {\n\tb\n}\n", 1, "\ta {\n\t\tb\n\t}\n"),
        ("\t\ta\r\n\r\n\tb", -1, "\ta\r\n\r\nb"),
        ("    a\n        b\n", -4, "a\n    b\n"),
    ],
)
def test_indenting_uses_the_lines_own_kind_and_spares_blank_ones(
    project, author, text, by, expected
):
    at = author.given("a.txt", text)
    author.edit("a.txt", indent(at[1], at[len(at)], by))
    assert project.text("a.txt") == expected


def test_a_write_that_cannot_be_undone_is_skipped_on_request(project, author):
    at = author.given("a.txt", "one\n")
    author.edit("a.txt", set_line(at[1], "1"))
    at = author.given("b.txt", "two\n")
    author.edit("b.txt", set_line(at[1], "2"))
    (project.root / "b.txt").unlink()
    assert "skip" in author.refused("undo").message
    assert author.undo(skip=True).data["skipped"] == ["b.txt"]
    assert project.text("a.txt") == "1\n"
    author.undo()
    assert project.text("a.txt") == "one\n"


def test_a_refused_write_leaves_no_folder_behind(project, author):
    author.refused("write", f"new/deep/{'n' * 300}.py", "x\n")


@pytest.mark.posix
def test_a_renamed_workspace_is_not_made_again(project, author):
    author.given("a.txt", "one\n")
    project.root.rename(project.root.with_name("renamed"))
    with pytest.raises(Exception, match="is gone"):
        author.write("sub/b.txt", "two\n")
    assert not project.root.exists()


def test_anchors_work_under_a_name_that_another_edited_file_had(project, author):
    old, new = author.given("a.txt", numbered(3, "old")), author.given("b.txt", numbered(3, "new"))
    author.edit("b.txt", insert_after(new[1], "x"))
    author.edit("a.txt", set_line(old[2], "y"))
    author.edit("b.txt", insert_after(new[3], "z"))
    author.edit("a.txt", REMOVE)
    author.edit("b.txt", rename("a.txt"))
    author.edit("a.txt", set_line(new[2], "two"))
    assert project.text("a.txt") == "new 1\nx\ntwo\nnew 3\nz\n"
    assert author.refused("edit", "a.txt", set_line(old[1], "x")).code == "hash-mismatch"
