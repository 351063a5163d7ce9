"""What is listed, as sessions write."""

from lsp_server.history.upkeep import expire_if_due
from lsp_server.store.upkeep import trim_if_due
from tests.support.author import move_lines
from tests.support.reviewer import values


def test_a_whole_write_is_listed_as_the_lines_that_differ(person, one):
    text = values(20).replace("v2 = 2\n", "two = 2\nmore\n").replace("v9 = 9\n", "")
    one.rewrite("a.py", text)
    assert person.changes("line", "end_line", "before", "after") == [
        (2, 3, "v2 = 2\n", "two = 2\nmore\n"),
        (10, 9, "v9 = 9\n", ""),
    ]


def test_a_line_that_replaces_one_of_two_twins_is_one_change(project, person, one):
    project.write("b.py", "a\n\n\nb\n" * 2 + "c\n\n\nd\n\n\ne\n")
    one.rewrite("b.py", "a\nw\n\nb\na\n\nx\nb\nc\ny\n\nd\n\nz\ne\n")
    assert person.changes("before", "after") == [("\n", f"{line}\n") for line in "wxyz"]


def test_a_wide_replacement_is_too(person, one):
    one.put("a.py", 3, "v3 = 3\nfour\nv5 = 5\nsix", last=6)
    assert person.changes("line", "after") == [(4, "four\n"), (6, "six\n")]


def test_later_edits_merge_and_keep_the_id_and_the_old_text(person, one):
    one.put("a.py", 3, "first")
    [number] = person.changes("id")
    one.put("a.py", 3, "second")
    one.insert("a.py", 3, "third")
    one.put("a.py", 2, "above")
    one.insert("a.py", 0, "# top")
    assert person.changes("id", "before", "after")[1] == (
        number,
        "v2 = 2\nv3 = 3\n",
        "above\nsecond\nthird\n",
    )


def test_writing_the_old_text_again_leaves_nothing_to_review_or_to_tell(person, one):
    one.put("a.py", 3, "three")
    one.put("a.py", 3, "v3 = 3")
    one.delete("a.py", 7)
    one.insert("a.py", 6, "v7 = 7")
    assert (person.changes(), one.notices()) == ([], [])
    one.undo()
    assert person.changes("before", "after") == [("v7 = 7\n", "")]


def test_neighbouring_changes_of_two_sessions_stay_apart(project, person, one, two):
    one.put("a.py", 3, "three")
    two.put("a.py", 4, "four")
    one.delete("a.py", 10)
    two.delete("a.py", 9)
    two.delete("a.py", 9)
    assert {state for _, _, state in person.changes()} == {"pending"}
    person.reject(by="one")
    assert "v3 = 3\nfour\n" in project.text("a.py")
    person.reject(by="two")
    assert project.text("a.py") == values(20)


def test_an_id_is_never_given_again(person, one):
    one.put("a.py", 3, "three")
    [first] = person.changes("id")
    person.keep(first)
    one.put("a.py", 3, "again")
    assert person.changes("id", "before") == [(first + 1, "three\n")]
    assert person.cannot_reject(first) == "change-not-found"


def test_undo_takes_a_change_back_one_write_at_a_time(person, one):
    one.put("a.py", 3, "first")
    one.put("a.py", 3, "second")
    one.undo()
    assert person.changes("before", "after", "state") == [("v3 = 3\n", "first\n", "pending")]
    one.undo()
    assert (person.changes(), one.notices()) == ([], [])


def test_undo_takes_back_a_keep_and_then_the_write(project, person, one):
    one.put("a.py", 3, "three")
    person.keep()
    person.undo()
    assert person.changes() == [("one", 3, "pending")]
    person.undo()
    assert (person.changes(), project.text("a.py")) == ([], values(20))


def test_a_change_follows_lines_that_another_session_moved(project, person, one, two):
    one.put("a.py", 3, "three")
    seen = two.anchors("a.py")
    two.edit("a.py", move_lines(seen[2], seen[4], seen[15]))
    assert ("one", 14, "pending") in person.changes()
    person.reject()
    assert project.text("a.py") == values(20)


def test_a_file_that_cannot_be_read_keeps_its_changes(project, person, one):
    one.put("a.py", 3, "three")
    text = project.text("a.py")
    project.write("a.py", b"\0")
    assert person.changes() == [("one", 3, "touched")]
    assert "binary" in project.json("changes")["notes"][0]
    assert person.cannot_reject() == "binary-file"
    project.write("a.py", text)
    assert person.changes() == [("one", 3, "pending")]


def test_listed_changes_outlive_other_texts_in_a_full_store(project, person, one):
    one.put("a.py", 3, "three")
    person.types("a.py", "v1 = 1\n", "v1 = 1\nmine\n")
    for number in range(20):
        one.given("other.txt", "".join(f"{hash((number, n))}\n" for n in range(200)))
    trim_if_due(person.session.store, 20_000)
    expire_if_due(person.session.workspace.log, 1)
    assert person.session.workspace.log.value("SELECT count(*) FROM blobs") == 1
    assert person.session.store.value("SELECT count(*) FROM texts") < 10
    person.reject()
    assert project.text("a.py") == values(20).replace("v2 = 2", "mine\nv2 = 2")


def test_a_damaged_record_is_reported(project, person, one):
    one.put("a.py", 3, "three")
    assert person.changes()
    person.session.workspace.log.rows("UPDATE checkpoints SET packed = x'00'")
    assert person.changes() == []
    assert "is damaged" in project.notices[-1]
