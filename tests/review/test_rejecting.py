"""Rejecting: exact, whole, and never over someone else's work."""

import os

import pytest

from tests.support.reviewer import values

FORMS = {
    "crlf": b"a\r\nb\r\nc\r\n",
    "cr": b"a\rb\rc\r",
    "mixed": b"a\r\nb\nc",
    "bom": b"\xef\xbb\xbfa\nb\nc\n",
    "no final newline": b"a\nb\nc",
    "blank before the last": b"a\n\nc",
    "not utf-8": b"a\nb\xe9\nc\xff\n",
}
EDITS = {
    "first": lambda w: w.put("f.txt", 1, "x\ny"),
    "last": lambda w: w.put("f.txt", 3, "x"),
    "append": lambda w: w.insert("f.txt", 3, "x"),
    "delete the last": lambda w: w.delete("f.txt", 3),
    "delete two": lambda w: w.delete("f.txt", 2, 3),
    "delete all": lambda w: w.delete("f.txt", 1, 3),
    "write": lambda w: w.rewrite("f.txt", "\ufeffa\nx\nc\n" if w.is_utf8 else "a\nx\n"),
    "write without a newline": lambda w: w.rewrite("f.txt", "a\nx"),
    "write other endings": lambda w: w.rewrite("f.txt", "a\r\nb\rc\r\n"),
    "only the ends": lambda w: w.rewrite("f.txt", "a\r\nb\r\nc\r\n\r\n"),
    "remove": lambda w: w.remove("f.txt"),
    "several": lambda w: (
        w.rewrite("f.txt", "a\nq"),
        w.insert("f.txt", 2, "r"),
        w.delete("f.txt", 1),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_bytes_come_back_exactly(project, person, one, form):
    one.is_utf8 = form != "not utf-8"
    for name, edit in EDITS.items():
        path = project.write("f.txt", FORMS[form])
        edit(one)
        assert person.reject(), name
        assert (path.read_bytes(), person.changes()) == (FORMS[form], []), name


def test_an_empty_file_is_empty_again(project, person, one):
    project.write("f.txt", "")
    one.rewrite("f.txt", "x\n")
    person.reject()
    assert project.text("f.txt") == ""


def test_a_codec_from_the_settings_is_kept(project, person, one):
    project.write("hashline.toml", '[encoding]\n"*.txt" = "utf-16"\n')
    path = project.write("f.txt", "é\nb\n".encode("utf-16"))
    one.put("f.txt", 1, "x")
    person.reject()
    assert path.read_bytes() == "é\nb\n".encode("utf-16")


def test_old_lines_take_the_endings_that_the_file_was_converted_to(project, person, one):
    one.put("a.py", 3, "three")
    project.write("a.py", project.text("a.py").replace("\n", "\r\n"))
    person.reject()
    assert project.text("a.py") == values(20).replace("\n", "\r\n")


def test_one_touched_change_stops_the_rejection_of_all(project, person, one):
    project.write("b.py", values(3))
    one.put("a.py", 3, "three")
    one.put("b.py", 2, "two")
    person.types("b.py", "two", "two  # mine")
    assert person.cannot_reject(by="one") == "hash-mismatch"


COVERS = {
    "rewrites": lambda w: w.put("a.py", 3, "other"),
    "rewrites more": lambda w: w.put("a.py", 2, "other", last=6),
    "inserts inside": lambda w: w.insert("a.py", 3, "other"),
    "deletes": lambda w: w.delete("a.py", 3, 4),
    "restores": lambda w: w.put("a.py", 3, "v3 = 3", last=4),
    "removes": lambda w: w.remove("a.py"),
}


@pytest.mark.parametrize("cover", COVERS)
@pytest.mark.parametrize("together", [True, False])
def test_a_change_under_another_is_rejected_with_it_or_after_it(
    project, person, one, two, cover, together
):
    one.put("a.py", 3, "three\nmore")
    COVERS[cover](two)
    assert sorted(person.changes("session", "state")) == [("one", "touched"), ("two", "pending")]
    assert person.cannot_reject(by="one") == "hash-mismatch"
    if not together:
        person.types("a.py", "v20 = 20", "mine") if cover != "removes" else None
        person.reject(by="two")
        assert person.changes() == [("one", 3, "pending")]
    person.reject()
    assert project.text("a.py").replace("mine", "v20 = 20") == values(20)


def test_the_same_text_written_again_by_another_session_is_that_sessions(person, one, two):
    one.put("a.py", 3, "three")
    two.put("a.py", 3, "other")
    person.keep(by="two")
    two.put("a.py", 3, "three")
    assert person.cannot_reject(by="one") == "hash-mismatch"


def test_undo_lists_rejected_changes_again_and_tells_nobody(project, person, one, two):
    one.put("a.py", 3, "three")
    two.put("a.py", 3, "other")
    one.delete("a.py", 9)
    one.write("new.py", "x\n")
    text, listed = project.text("a.py"), person.changes("id", "state")
    person.reject(reason="No.")
    person.undo()
    assert (project.text("a.py"), person.changes("id", "state")) == (text, listed)
    assert one.notices() == two.notices() == []


def test_a_rejected_change_stays_off_the_list_when_it_is_written_again(person, one, two):
    one.put("a.py", 3, "three")
    person.reject()
    two.put("a.py", 3, "three")
    assert person.changes() == [("two", 3, "pending")]
    person.keep()
    assert person.changes() == []


def test_a_new_file_is_one_change_however_often_it_is_edited(project, person, one):
    one.write("new/b.py", "b = 1\n")
    one.insert("new/b.py", 1, "c = 2")
    one.rename("new/b.py", "new/c.py")
    assert person.changes("kind", "path", "after") == [("create", "new/c.py", "b = 1\nc = 2\n")]
    person.types("new/c.py", "c = 2", "mine")
    assert person.cannot_reject() == "hash-mismatch"
    person.types("new/c.py", "mine", "c = 2")
    person.reject()
    assert not (project.root / "new").exists()


def test_a_new_file_that_the_person_wrote_over_is_touched(project, person, one):
    one.write("b.py", "b = 1\n")
    project.write("b.py", "mine\n")
    assert (person.changes("kind", "state"), one.notices()) == ([("create", "touched")], [])


def test_a_file_that_was_created_and_removed_is_no_change(person, one):
    one.write("b.py", "b = 1\n")
    one.remove("b.py")
    assert (person.changes(), one.notices()) == ([], [])


@pytest.mark.posix
def test_a_removed_file_comes_back_as_it_was_before_the_sessions_edits(project, person, one):
    os.chmod(project.root / "a.py", 0o755)
    one.put("a.py", 3, "three")
    one.remove("a.py")
    assert person.changes("kind", "before") == [("remove", values(20))]
    person.reject()
    assert project.text("a.py") == values(20)
    assert os.access(project.root / "a.py", os.X_OK)


def test_a_removal_is_not_rejected_over_a_new_file_of_that_name(project, person, one):
    one.remove("a.py")
    project.write("a.py", "mine\n")
    assert person.cannot_reject() == "hash-mismatch"


def test_a_file_that_was_removed_and_written_again_is_listed_by_its_lines(person, one):
    one.remove("a.py")
    one.write("a.py", values(20).replace("v3 = 3", "three"))
    assert person.changes("kind", "line", "before") == [("edit", 3, "v3 = 3\n")]


def test_a_rename_is_rejected_with_everyone_elses_edits_kept(project, person, one, two):
    two.put("a.py", 3, "three")
    one.rename("a.py", "b.py")
    one.rename("b.py", "c.py")
    one.put("c.py", 5, "five")
    person.types("c.py", "v9 = 9", "mine")
    assert person.changes("kind", "renamed_from")[0] == ("rename", "a.py")
    person.reject(by="one")
    assert project.text("a.py") == values(20).replace("v3 = 3", "three").replace("v9 = 9", "mine")
    assert person.changes("session", "path", "state") == [("two", "a.py", "pending")]
    person.undo()
    assert person.changes("path") == ["c.py"] * 3


def test_the_rename_of_a_binary_file_is_rejected(project, person, one):
    path = project.write("logo.png", b"\0\1")
    one.rename("logo.png", "images/logo.png")
    person.reject()
    assert (path.read_bytes(), (project.root / "images").exists()) == (b"\0\1", False)


def test_a_rename_onto_a_taken_name_is_rejected_only_with_what_took_it(project, person, one, two):
    one.rename("a.py", "b.py")
    two.write("a.py", "new\n")
    assert person.cannot_reject(by="one") == "hash-mismatch"
    person.reject()
    assert (project.text("a.py"), person.changes()) == (values(20), [])
    assert not (project.root / "b.py").exists()


@pytest.mark.parametrize(("before", "after"), [("", "\n"), ("\n", "")])
def test_an_empty_file_and_a_blank_line_differ(project, person, one, before, after):
    project.write("e.txt", before)
    one.rewrite("e.txt", after)
    person.reject()
    assert (project.text("e.txt"), person.changes()) == (before, [])


@pytest.mark.posix
def test_a_script_whose_name_was_used_again_gets_its_permissions_back(project, person, one):
    script = project.write("run.sh", "old\n")
    script.chmod(0o755)
    one.rename("run.sh", "old.sh")
    one.write("run.sh", "new\n")
    person.reject()
    assert (script.read_text(), script.stat().st_mode & 0o777) == ("old\n", 0o755)


def test_a_binary_file_whose_name_was_used_again_is_rejected_in_two_steps(project, person, one):
    logo = project.write("logo", b"\0\1")
    one.rename("logo", "logo.png")
    one.write("logo", "text\n")
    assert person.cannot_reject() == "binary-file"
    for change in sorted(person.changes("id"), reverse=True):
        person.reject(change)
    assert logo.read_bytes() == b"\0\1"
