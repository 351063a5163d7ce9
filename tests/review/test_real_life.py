"""Changes through typing, formatting and git, and what their author is told."""

import pytest

from tests.support.reviewer import Reviewer, values


def test_typing_above_below_and_inside(project, person, one):
    one.put("a.py", 5, "five\nmore")
    person.types("a.py", "v4 = 4\n", "four\nabove\n")
    person.types("a.py", "v6 = 6\n", "below\nsix\n")
    assert person.changes("line", "end_line", "state") == [(6, 7, "pending")]
    person.types("a.py", "five\n", "five\ninside\n")
    assert person.changes("line", "end_line", "state") == [(6, 8, "touched")]
    person.types("a.py", "inside\n", "")
    person.reject()
    assert "v3 = 3\nfour\nabove\nv5 = 5\nbelow\nsix\nv7" in project.text("a.py")


@pytest.mark.parametrize(
    ("line", "old", "new", "expected"),
    [
        (5, "v4 = 4", "four", "four\nv5 = 5\nv6"),
        (5, "v6 = 6", "six", "v4 = 4\nv5 = 5\nsix"),
        (5, "v6 = 6", "# mine\nv6 = 6", "v4 = 4\nv5 = 5\n# mine\nv6"),
        (1, "v2 = 2", "# mine\nv2 = 2", "# mine\nv1 = 1\nv2"),
        (20, "v19 = 19\n", "v19 = 19\n# mine\n", "v19 = 19\nv20 = 20\n# mine\n"),
    ],
)
def test_typing_beside_a_deletion(project, person, one, line, old, new, expected):
    one.delete("a.py", line)
    person.types("a.py", old, new)
    person.reject()
    assert expected in project.text("a.py")


def test_a_deletion_is_not_put_back_where_its_surroundings_are_gone(person, one):
    one.delete("a.py", 5)
    person.types("a.py", "v4 = 4\nv6 = 6\n", "")
    assert person.cannot_reject() == "hash-mismatch"


@pytest.mark.parametrize("looks", [True, False])
def test_a_stash_and_its_pop(project, person, one, two, looks):
    one.put("a.py", 3, "three")
    two.put("a.py", 4, "four")
    one.delete("a.py", 8)
    one.put("a.py", 12, "the thirteenth")
    one.put("a.py", 16, "covered")
    two.put("a.py", 16, "covering")
    one.write("new.py", "x = 1\n")
    person.types("a.py", "the thirteenth", "the thirteenth  # !")
    listed = person.changes("id", "line", "state")
    project.git("stash", "-u")
    assert not looks or person.changes() == []
    project.git("stash", "pop")
    assert sorted(Reviewer(project).changes("id", "line", "state")) == sorted(listed)
    assert one.notices() == []


def test_a_switch_of_branch_and_back(project, person, one):
    project.git("switch", "-qc", "other")
    project.write("a.py", "# other\n" + values(20).replace("v3 = 3", "v3 = 33"))
    project.commit()
    project.git("switch", "-q", "main")
    one.put("a.py", 3, "three")
    listed = person.changes("id", "line", "state")
    project.git("stash")
    project.git("switch", "-q", "other")
    assert person.changes() == []
    person.types("a.py", "v3 = 33", "v3 = 333")
    assert person.changes() == []
    project.git("switch", "-qf", "main")
    project.git("stash", "pop")
    assert person.changes("id", "line", "state") == listed


def test_a_commit_of_only_some_hunks(project, person, one):
    one.put("a.py", 3, "three")
    one.delete("a.py", 6)
    project.git("add", "a.py")
    one.put("a.py", 12, "thirteen")
    one.delete("a.py", 16)
    project.git("commit", "-qm", "some")
    assert person.changes("before") == ["v13 = 13\n", "v17 = 17\n"]
    person.reject()
    assert project.git("status", "--short") == ""


def test_a_commit_ends_a_change_though_nobody_looked_before_the_next_edit(project, person, one):
    one.put("a.py", 3, "three")
    one.put("a.py", 9, "nine")
    project.commit()
    person.types("a.py", "nine", "nine  # mine")
    one.put("a.py", 3, "again")
    assert person.changes("before", "after") == [("three\n", "again\n")]


def test_a_touched_change_ends_when_it_is_committed(project, person, one):
    one.put("a.py", 3, "three = 3")
    person.types("a.py", "three = 3", "three = 3  # mine")
    project.commit()
    assert (person.changes(), one.notices()) == ([], [])
    person.types("a.py", "# mine", "# mine too")
    assert person.changes() == []


def test_committed_file_operations_end(project, person, one):
    project.write("gone.py", "gone\n")
    project.commit()
    one.remove("gone.py")
    one.rename("a.py", "b.py")
    one.write("new.py", "x\ny\n")
    project.git("add", "-A")
    one.insert("new.py", 2, "z")
    project.git("commit", "-qm", "all but z")
    assert person.changes("kind", "path", "after") == [("edit", "new.py", "z\n")]


def test_wiping_uncommitted_work_is_a_change_though_git_shows_none(project, person, one):
    person.types("a.py", "v3 = 3", "mine")
    one.put("a.py", 3, "v3 = 3")
    project.write("b.py", "")
    project.commit()
    assert person.changes("before", "state") == [("mine\n", "pending")]


def test_the_author_alone_is_told_of_a_rejection_once(person, one, two):
    one.put("a.py", 3, "a\nb\nc")
    one.write("b.py", "b\n")
    two.put("a.py", 9, "nine")
    person.reject(by="one", reason="Keep\nthe old name.")
    assert two.notices() == []
    assert one.notices() == ["[Rejected: a.py lines 3-5, the creation of b.py. Keep the old name.]"]
    assert one.notices() == []


@pytest.mark.parametrize("how", ["editor", "command"])
def test_the_author_is_told_once_of_the_persons_undo(project, person, one, how):
    one.put("a.py", 3, "three")
    assert one.notices() == []
    person.undo() if how == "command" else project.write("a.py", values(20))
    [notice] = one.notices()
    assert notice.startswith("[Undone: a.py line 3. ")
    person.types("a.py", "v3 = 3", "v3 = 30")
    assert (one.notices(), person.changes()) == ([], [])


def test_an_editors_undo_of_the_second_edit_leaves_the_first_pending(project, person, one):
    one.put("a.py", 3, "first")
    first = project.text("a.py")
    one.put("a.py", 3, "second\nthird")
    project.write("a.py", first)
    assert person.changes("after", "state") == [("first\n", "pending")]
    assert (len(one.notices()), one.notices()) == (1, [])
    person.reject()
    assert project.text("a.py") == values(20)


@pytest.mark.parametrize("new_text", ["v5 = 50", ""], ids=["rewritten", "deleted"])
def test_a_citation_holds_again_once_the_change_to_its_line_is_rejected(
    project, person, one, new_text
):
    project.write("notes.md", f"See a.py:{one.anchors('a.py')[5]}@{one.version('a.py')}.\n")
    one.put("a.py", 5, new_text)
    person.types("a.py", "v1 = 1\n", "# Values.\nv1 = 1\n")
    assert person.reject()
    person.types("a.py", "v20 = 20\n", "")
    [finding] = project.json("check")["findings"]
    assert finding["code"] == "anchor-moved"
    assert "has moved to 6:" in finding["message"]
