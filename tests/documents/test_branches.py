# hashline: ignore-file
"""An edit is applied if its effect stands, or stood and was edited further. Else it is pending."""

import random

import pytest

from tests.support.planner import version

BEFORE = "one\ntwo\nthree\nfour\nfive\nsix\n"
EDITS = [
    "insert-after 2:[two]\n+new = 1",
    "replace 3:[three]\n+new = 1",
    "replace 3:[three]\n+three\n+new = 1",
    "delete 3:[three]",
    "move 2:[two] after 5:[five]",
    "indent 2:[two]..3:[three] by 2",
]
INSERT = EDITS[0]


def start(planner, edit, stated=""):
    """Commit a plan that makes the same edit in two files."""
    for name in "fg":
        planner.write(name, BEFORE)
    planner.write("p.hashline", "".join(f"file {name} {stated}\n{edit}\n" for name in "fg"))
    planner.commit()


def change(planner, name, old, new):
    planner.write(name, planner.text(name).replace(old, new))


@pytest.mark.parametrize("edit", EDITS)
def test_a_plan_is_whole_on_a_second_branch(planner, edit):
    start(planner, edit)
    planner.git("branch", "release")
    planner.apply()
    applied = planner.text("f")
    planner.commit()
    planner.git("switch", "-q", "release")
    planner.write("f", BEFORE + "tail\n")
    planner.apply()
    assert (planner.text("f"), planner.text("g")) == (applied + "tail\n", applied)
    assert planner.refusal().code == "no-op"


@pytest.mark.parametrize("edit", EDITS)
def test_a_reverted_plan_is_pending_again(planner, edit):
    start(planner, edit, version(BEFORE))
    planner.apply()
    applied = planner.text("f")
    planner.commit()
    for name in "fg":
        planner.write(name, "top\n" + applied)
    planner.commit()
    planner.git("revert", "--no-edit", "HEAD~1")
    assert "edit-applied" not in planner.codes()
    planner.apply()
    assert planner.text("f") == planner.text("g") == "top\n" + applied


def test_one_restored_file_is_edited_again_and_one_edited_further_is_not(planner):
    start(planner, INSERT)
    planner.apply()
    planner.git("restore", "f")
    change(planner, "f", "six", "seven")
    change(planner, "g", "new = 1", "new = 12")
    assert planner.apply().data["skipped"] == 1
    assert [planner.text(name).count("new") for name in "fg"] == [1, 1]


def test_another_branchs_line_in_the_same_place_is_not_the_edit(planner):
    start(planner, INSERT)
    planner.git("branch", "release")
    planner.apply()
    planner.commit()
    planner.git("switch", "-q", "release")
    change(planner, "f", "two\n", "two\nbackport()\n")
    planner.commit()
    planner.apply()
    assert "two\nnew = 1\nbackport()\n" in planner.text("f")


def test_a_line_that_another_branch_changed_is_not_skipped(planner):
    start(planner, EDITS[1])
    planner.git("branch", "release")
    planner.apply()
    planner.commit()
    planner.git("switch", "-q", "release")
    change(planner, "f", "three", "other()")
    assert planner.refusal().code == "hash-mismatch"


@pytest.mark.parametrize("edit", EDITS[:3])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_an_edit_that_was_rewritten_afterwards_stays_applied(planner, edit, elsewhere):
    start(planner, edit)
    planner.apply()
    if elsewhere:
        planner.commit()
        planner.forget()
    change(planner, "f", "new = 1", "quite_different()")
    assert planner.refusal().code == "no-op"


def test_a_new_line_that_was_sorted_elsewhere_stays_applied(planner):
    start(planner, INSERT)
    planner.apply()
    planner.write("f", "new = 1\n" + BEFORE)
    assert planner.refusal().code == "no-op"


def test_when_the_text_cannot_tell_part_of_a_plan_is_not_skipped(planner):
    start(planner, INSERT)
    planner.apply()
    planner.git("restore", "f", "g")
    change(planner, "f", "two\n", "two\nquite_different()\n")
    change(planner, "g", "six", "seven")
    assert "taken back" in planner.refusal().message
    planner.apply(trust=True)
    assert [planner.text(name).count("new") for name in "fg"] == [1, 1]


def test_an_old_commit_with_the_same_line_is_not_the_edit(planner):
    planner.write("f", "a\nx = 1\nb\n")
    planner.commit()
    planner.read("f", "a\nx = 2\nb\n")
    planner.write("f", "a\nx = 3\nb\n")
    assert planner.refusal("file f\nreplace 2:[x = 2]\n+x = 1\n").code == "hash-mismatch"


@pytest.mark.parametrize("seed", range(12))
def test_after_any_history_the_plan_is_there_exactly_once(planner, seed):
    """Other work is at the files' ends, so the text always tells, and nothing may be refused."""
    chance = random.Random(seed)
    edit = EDITS[seed % len(EDITS)]
    start(planner, edit, chance.choice(["", version(BEFORE)]))
    planner.git("branch", "other")
    planner.apply()
    whole = planner.text("f")

    def apply():
        if all(whole in planner.text(name) for name in "fg"):
            assert planner.refusal().code == "no-op"
        else:
            planner.apply()
        assert all(whole in planner.text(name) for name in "fg")

    def work():
        name, line = chance.choice("fg"), f"work {chance.random()}\n"
        planner.write(name, chance.choice([line + planner.text(name), planner.text(name) + line]))

    def commit():
        planner.git("commit", "-qam", "step", "--allow-empty")

    def switch():
        commit()
        is_main = planner.git("branch", "--show-current") == "main\n"
        planner.git("switch", "-q", "other" if is_main else "main")

    def restore():
        planner.git("restore", chance.choice("fg"))

    for step in chance.choices([apply, work, work, commit, switch, restore], k=14):
        step()
    apply()
