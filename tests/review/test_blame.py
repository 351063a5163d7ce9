"""Who wrote each line, and that no guess is shown."""

import time

import pytest

from benchmarks.blame_drift import score
from lsp_server.history import settling
from lsp_server.review.blame import blame
from tests.support.hooked import Claude
from tests.support.leaks import files_holding
from tests.support.project import Project
from tests.support.reviewer import Writer, values

TOTAL = (
    "def total(items):\n    amount = sum(each.price for each in items)\n    return round(amount)\n"
)


def blamed(person, name="a.py"):
    workspace = person.session.workspace
    runs = blame(workspace, workspace.open(name))
    return [(run.span.start + 1, run.span.stop, run.by.session) for run in runs]


@pytest.fixture
def worktree(person, project):
    other = Project.__new__(Project)
    other.root, other.notices = project.root.with_name("other"), []
    project.git("worktree", "add", "-q", "-b", "other", str(other.root))
    return other


def merge_and_remove(project, worktree):
    worktree.commit()
    project.git("merge", "--squash", "other")
    project.commit()
    project.git("worktree", "remove", "--force", str(worktree.root))


def test_the_command_gives_client_title_time_and_decision(person, project):
    claude = Claude(project)
    claude.fire("UserPromptSubmit", prompt="Add a \x1b[31mtotal\nand more")
    claude.read("a.py")
    claude.edit("a.py", "v2 = 2\n", "v2 = 2\n" + TOTAL)
    [run] = project.json("blame", "a.py")["lines"]
    assert time.time() - run.pop("time") < 600
    about = {"session": "claude-5f0c2d1e", "turn": 1, "title": "Add a \x1b[31mtotal"}
    assert run == {"line": 3, "end_line": 5, **about, "kept": False}
    person.keep()
    first, last = project.run("blame", "a.py").stdout.splitlines()
    assert first.startswith("3-5  Claude Code, 2") and ", kept: Add a " in first
    assert "\x1b" not in first and last == "Agents wrote 3 of the 23 lines of a.py."
    assert project.json("blame", "gone.py")["error"]["code"] == "file-not-found"


def test_a_line_has_its_last_author_and_a_persons_has_none(person, one, two):
    one.put("a.py", 2, "first = 1\nsecond = 2\nthird = 3")
    two.put("a.py", 3, "other = 2")
    person.types("a.py", "third = 3", "third = 30")
    assert blamed(person) == [(2, 2, "one"), (3, 3, "two")]


def test_what_a_command_may_not_have_written_is_left_out(person, project):
    claude = Claude(project)
    claude.meanwhile = lambda: person.types("a.py", "v9 = 9", "mine = 9")
    claude.shell("echo 'made = 1' > b.py; make")
    assert (blamed(person), blamed(person, "b.py")) == ([], [(1, 1, "claude-5f0c2d1e")])


def test_a_copy_has_no_author_until_the_original_is_gone(person, one, project):
    one.insert("a.py", 20, TOTAL)
    project.write("b.py", "import os\n" + TOTAL)
    assert blamed(person, "b.py") == []
    project.write("a.py", values(20))
    assert blamed(person, "b.py") == [(2, 4, "one")]


def test_moved_lines_keep_their_author_once_their_old_file_has_settled(
    person, one, two, project, monkeypatch
):
    monkeypatch.setattr(settling, "KEPT_FOR_S", 0)
    one.insert("a.py", 20, TOTAL)
    person.keep()
    project.write("a.py", values(20))
    project.write("b.py", TOTAL)
    two.put("a.py", 2, "two = 2")
    assert blamed(person, "b.py") == [(1, 3, "one")]


def test_a_twin_that_was_committed_earlier_is_nobodys(person, project, worktree, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00")
    project.write("a.py", values(20) + TOTAL)
    project.commit()
    Writer(worktree, "one").insert("a.py", 20, TOTAL)
    assert blamed(person) == []


def test_a_short_line_that_a_person_wrote_too_is_nobodys(person, project, worktree):
    Writer(worktree, "one").insert("a.py", 0, "import os")
    Writer(worktree, "one").insert("a.py", 21, TOTAL)
    project.write("a.py", "import os\n" + values(20))
    assert blamed(person) == []


def test_a_removed_worktree_is_remembered_until_it_is_forgotten(
    person, project, worktree, tmp_path
):
    agent = Writer(worktree, "one")
    agent.put("a.py", 5, "key = 'value_5821_xq'")
    agent.session.workspace.close()
    merge_and_remove(project, worktree)
    assert blamed(person) == [(5, 5, "one")]
    assert project.run("forget", "a.py").returncode == 0
    assert (blamed(person), files_holding(tmp_path / "store", "value_5821_xq")) == ([], [])


@pytest.mark.parametrize("target", ["a.py", "b.py"])
@pytest.mark.parametrize("is_cut_first", [True, False])
def test_lines_that_an_agent_moves_in_two_edits_keep_their_authors(
    person, one, project, target, is_cut_first
):
    project.write("b.py", values(20))
    one.insert("a.py", 20, TOTAL)
    person.types("a.py", "round(", "abs(")
    moved, claude = TOTAL.replace("round(", "abs("), Claude(project)
    claude.prompt("Move it.")
    edits = [("a.py", "v20 = 20\n" + moved, "v20 = 20\n"), (target, "v2 = 2\n", "v2 = 2\n" + moved)]
    for name, old, new in edits if is_cut_first else edits[::-1]:
        claude.edit(name, old, new + "added = total(items_of_the_order)\n" * (moved in new))
        blamed(person)
    assert blamed(person, target) == [(3, 4, "one"), (6, 6, "claude-5f0c2d1e")]


def test_two_lines_that_an_agent_moves_and_then_reformats_are_not_its_own(person, project):
    mine = "def translated(message):\n    return lookup('messages', message)\n"
    project.write("a.py", values(20) + mine)
    claude = Claude(project)
    claude.prompt("Move it.")
    claude.edit("a.py", mine, "")
    claude.edit("a.py", "v2 = 2\n", "v2 = 2\n" + mine)
    claude.edit(
        "a.py", "lookup('messages', message)", 'lookup(\n        "messages", message\n    )'
    )
    assert blamed(person) == []


@pytest.mark.parametrize("command", ["git restore a.py", "git reset --hard"])
def test_lines_that_a_command_restores_are_not_its_own(person, project, command):
    person.types("a.py", "v9 = 9", "mine = 9")
    claude = Claude(project)
    claude.shell(command)
    claude.shell("echo 'made = 1' >> a.py")
    assert blamed(person) == [(21, 21, "claude-5f0c2d1e")]


def test_a_commands_lines_outlive_the_commit_that_it_ran_on(person, project):
    Claude(project).shell("echo 'made = 1' >> a.py")
    project.git("commit", "-qa", "--amend", "--no-edit")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("prune")
    assert blamed(person) == [(21, 21, "claude-5f0c2d1e")]


def test_a_short_line_beside_a_moved_block_is_not_taken_for_its_like(person, one, project):
    ending = "def {}():\n    return result\n\n\n"
    project.write("b.py", TOTAL)
    one.insert("b.py", 0, ending.format("first"))
    project.write("b.py", "x = 1\n")
    project.write("c.py", ending.format("mine") + TOTAL)
    assert blamed(person, "c.py") == []


def test_a_block_that_was_moved_reformatted_and_edited_keeps_its_author(person, one, project):
    one.insert("a.py", 20, TOTAL)
    project.write("a.py", values(20))
    wrapped = TOTAL.replace("sum(", "sum(\n        ").replace("in items)", "in items\n    )")
    project.write("b.py", wrapped.replace("    return", "    log(amount)\n    return"))
    assert blamed(person, "b.py") == [(1, 4, "one"), (6, 6, "one")]


def test_boilerplate_in_a_function_that_replaced_an_agents_is_nobodys(person, one, project):
    function = "def {0}(items):\n    a = {0}_first(items)\n    b = {0}_next(a)\n    return result\n"
    one.insert("a.py", 20, "\n\n" + function.format("load"))
    project.write("a.py", values(20) + "\n\n" + function.format("read"))
    assert blamed(person) == []


def test_known_authors_through_all_that_git_and_formatters_do(project):
    project.git("status")  # Skips where there is no git.
    found = score(project.root.parent, range(2), 8)
    assert not found["hashline", "wrong"]
    assert found["hashline", "named"] >= 0.99 * found["hashline", "written"] > 50
