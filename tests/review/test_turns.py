"""Turns: listing them, taking one back, and staging one."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.review import index
from lsp_server.review.listing import LAST_TURN, Selection
from tests.support.author import indent
from tests.support.hooked import Claude
from tests.support.project import Project
from tests.support.reviewer import Reviewer, Writer, values


@pytest.fixture
def claude(person, project):
    """It has had two prompts, and the second built on the first."""
    claude = Claude(project)
    claude.fire("UserPromptSubmit", prompt="Name three")
    claude.edit("a.py", "v3 = 3", "three = 3")
    claude.fire("UserPromptSubmit", prompt="  Make it bigger\nand test it")
    claude.edit("a.py", "three = 3", "three = 33")
    Claude(project, agent_id="helper").write("test_a.py", "assert three\nassert more\n")
    return claude


def turns(project, *fields):
    return [tuple(each[name] for name in fields) for each in project.json("turns")["turns"]]


def stage(person, **selection):
    return index.stage(person.session.workspace, Selection(**selection))


def test_turns_have_their_titles_files_and_counts(project, claude):
    assert turns(project, "title", "paths", "added", "removed") == [
        ("Make it bigger", ["a.py", "test_a.py"], 3, 1),
        ("Name three", ["a.py"], 1, 1),
    ]
    said = project.run("turns").stdout
    assert "Claude Code" in said and "5f0c2d1e" not in said


def test_no_prompt_is_stored_if_titles_are_off(project, person):
    project.write("hashline.toml", "[review]\ntitles = false\n")
    claude = Claude(project)
    claude.fire("UserPromptSubmit", prompt="A secret wish")
    claude.edit("a.py", "v3 = 3", "three = 3")
    assert turns(project, "title") == [("",)]


def test_the_last_turn_goes_with_its_subagents_work_and_one_notice(project, person, claude):
    person.reject(turn=LAST_TURN, reason="Too big.")
    assert person.changes("path", "after") == [("a.py", "three = 3\n")]
    assert claude.fire("UserPromptSubmit", prompt="Go")["additionalContext"].count("[Rej") == 1
    assert turns(project, "title", "listed") == [("Make it bigger", False), ("Name three", True)]


def test_a_turn_under_a_later_one_needs_force_which_names_the_loss(project, person, claude):
    person.types("a.py", "three = 33", "three = 33  # mine")
    assert person.cannot_reject(by="claude-5f0c2d1e") == "hash-mismatch"
    said = project.run("reject", "--turn", turns(project, "id")[1][0], "--force").stdout
    assert "Later work of you or another program, Claude Code went too" in said
    assert project.text("a.py") == values(20)
    person.undo()
    assert "three = 33  # mine" in project.text("a.py")


def test_formatting_is_folded_until_its_file_is_named(project, person, claude):
    claude.shell("sed -i 's/v1\\(.*\\) = /v1\\1=/' a.py")
    assert (
        "a.py, only reformatted" in (said := project.run("changes").stdout) and "v12=" not in said
    )
    assert "+v12=12" in project.run("changes", "--path", "a.py").stdout


def test_some_lines_of_a_new_file_are_rejected(project, person, claude):
    assert project.run("reject", "--path", "test_a.py", "--lines", "2").returncode == 0
    assert person.changes("kind", "after")[-1] == ("create", "assert three\n")
    person.undo()
    assert person.changes("kind", "after")[-1] == ("create", "assert three\nassert more\n")


def test_old_lines_come_back_as_deep_as_their_block_is_now(project, person, one, two):
    one.put("a.py", 3, "three = 3")
    seen = two.anchors("a.py")
    two.edit("a.py", indent(seen[2], seen[4], 4))
    person.reject(by="one")
    assert "v1 = 1\n    v2 = 2\n    v3 = 3\n    v4 = 4\nv5" in project.text("a.py")
    person.reject(by="two")
    assert project.text("a.py") == values(20)


def test_a_turn_is_staged_though_a_later_one_rewrote_it(project, person, claude):
    person.types("a.py", "v9 = 9", "staged = 9")
    project.git(
        "update-index", "--cacheinfo", "100644", blob(project, "v9 = 9", "staged = 9"), "a.py"
    )
    stage(person, turn=turns(project, "id")[1][0])
    expected = values(20).replace("v9 = 9", "staged = 9").replace("v3 = 3", "three = 3")
    assert project.git("show", ":a.py") == expected
    project.git("commit", "-qm", "one")
    assert person.changes("before", "after")[0] == ("three = 3\n", "three = 33\n")


def blob(project, old, new):
    project.write(".git/text", values(20).replace(old, new))
    return project.git("hash-object", "-w", ".git/text").strip()


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        ("earlier turn", "builds on unstaged lines"),
        ("lock", "is locked"),
        ("conflict", "conflicts"),
    ],
)
def test_staging_is_refused_with_its_cause(project, person, claude, obstacle, cause):
    if obstacle == "lock":
        project.write(".git/index.lock", "")
    if obstacle == "conflict":
        entry = f"100644 {blob(project, '', '')} 2\tc.py\n"
        project.write(".git/entry", entry)
        project.git("-c", "alias.conflict=!git update-index --index-info < .git/entry", "conflict")
    before = project.git("ls-files", "--stage")
    with pytest.raises(HashlineError, match=cause):
        stage(person, turn=LAST_TURN)
    assert project.git("ls-files", "--stage") == before


def test_lines_among_the_persons_unstaged_ones_are_not_staged(project, person, one):
    person.types("a.py", "v3 = 3\n", "if mine:\n    first()\n    last()\n")
    one.insert("a.py", 4, "    between()")
    with pytest.raises(HashlineError, match="unstaged lines of you or another program"):
        stage(person, session="one")


def test_staging_converts_as_git_does_even_before_the_first_commit(tmp_path):
    project = Project(tmp_path.resolve() / "new")
    project.write(".gitattributes", "*.txt text\n")
    writer = Writer(project, "one")
    writer.write("a.txt", "a\r\nb\r\n")
    stage(Reviewer(project), session="one")
    writer.put("a.txt", 2, "c")
    stage(Reviewer(project), session="one")
    assert (project.git("show", ":a.txt"), project.text("a.txt")) == ("a\nc\n", "a\r\nc\r\n")


def test_another_worktree_is_counted_staged_and_rejected_from_here(project, person):
    project.git("worktree", "add", "-q", "-b", "side", "../side")
    side = project.root.parent / "side"
    claude = Claude(project, cwd=str(side))
    claude.shell(f"cd '{side}' && sed -i s/v3/three/ a.py")
    assert "../side has a list of its own, with 1 more change" in project.run("turns").stdout
    assert project.run("stage", "--all", "--worktree", "../side").returncode == 0
    assert project.git("-C", side, "status", "--short") == "M  a.py\n"
    assert project.run("reject", "--turn", "last", "--worktree", side).returncode == 0
    assert project.git("-C", side, "status", "--short") == ""
    assert project.json("changes", "--worktree", "..")["error"]["code"] == "file-not-found"


def test_a_change_of_indentation_is_not_folded(project, person, claude):
    claude.shell("sed -i 's/^v12 /    v12 /' a.py")
    assert "+    v12 = 12" in project.run("changes").stdout


def test_formatting_that_was_rewritten_since_does_not_hold_a_session_back(project, person, claude):
    claude.shell("sed -i 's/v12 = /v12=/; s/v15 = /v15=/' a.py")
    person.types("a.py", "v12=12", "v12=0")
    person.reject(by="claude-5f0c2d1e")
    assert (project.text("a.py"), person.changes()) == (values(20).replace("v12 = 12", "v12=0"), [])
    person.undo()
    assert person.changes("line", "state")[1:3] == [(12, "touched"), (15, "pending")]


@pytest.mark.parametrize(
    ("command", "first"),
    [("rm -r d; echo x > d", "d"), ("rm d/b.py; mkdir d/b.py; echo x > d/b.py/c", "d/b.py/c")],
)
def test_a_file_and_a_folder_of_one_name_are_rejected_in_two_steps(project, person, command, first):
    project.write("d/b.py", "b = 1\n")
    Claude(project).shell(command)
    assert "Reject or rename that file first" in project.run("reject", "--all").stderr
    person.reject(dict(person.changes("path", "id"))[first])
    person.reject()
    assert project.text("d/b.py") == "b = 1\n"


def test_a_submodule_that_moves_on_is_no_removed_file(project, person):
    commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m one"
    claude = Claude(project)
    claude.shell(f"git init -q sub; cd sub; {commit}; cd ..; git add sub; {commit}")
    claude.shell(f"cd sub; {commit}")
    assert " M sub" in project.git("status", "--short")
    assert (person.changes(), claude.problems) == ([], [])


def test_a_turn_is_staged_with_what_was_kept_of_it(project, person, one):
    for line in range(1, 21, 2):
        for text in ("x", "y", f"new{line} = 0"):
            one.put("a.py", line, text)
            person.keep()
    one.write("b.py", "kept\n")
    person.keep()
    one.write("c.py", "listed\n")
    person.types("a.py", "v20 = 20", "mine")
    stage(person, session=one.session.name)
    assert project.git("status", "--short") == "MM a.py\nA  b.py\nA  c.py\n"
    assert project.git("show", ":a.py") == project.text("a.py").replace("mine", "v20 = 20")


def test_a_rename_is_staged_with_the_file_that_took_its_name(project, person):
    claude = Claude(project)
    claude.shell("mv a.py c.py")
    claude.write("a.py", "from c import *\n")
    stage(person)
    assert project.git("status", "--short") == "M  a.py\nA  c.py\n"
    person.reject()
    assert project.git("status", "--short") == ""


def test_a_rejected_removal_stages_nobodys_lines(project, person):
    person.types("a.py", "v15 = 15", "mine")
    Claude(project).shell("git rm -qf a.py")
    person.reject()
    assert project.git("status", "--short") == " M a.py\n" and "mine" in project.text("a.py")
    assert "mine" not in project.git("show", ":a.py")


def test_a_staged_edit_that_its_author_took_back_leaves_the_index_too(project, person, one):
    one.put("a.py", 9, "nine = 9")
    project.git("add", "a.py")
    one.put("a.py", 9, "v9 = 9")
    one.write("b.py", "b\n")
    person.reject(by=one.session.name)
    assert project.git("status", "--short") == ""


def test_the_ending_of_a_persons_last_line_stays(project, person):
    project.write("b.py", "one")
    Claude(project).shell("printf '\\ntwo\\n' >> b.py")
    project.write("b.py", "one\ntwo\nmine\n")
    person.reject()
    assert project.text("b.py") == "one\nmine\n"


def test_an_ignored_file_is_not_staged(project, person, one):
    project.write(".gitignore", "*.env\n")
    one.write("keys.env", "KEY=1\n")
    with pytest.raises(HashlineError, match=r"Git ignores keys\.env"):
        stage(person)
    one.put("a.py", 9, "nine = 9")
    assert "Git ignores keys.env" in project.run("stage", "--all").stderr
    assert project.git("diff", "--cached", "--name-only") == "a.py\n"


def test_a_removal_is_staged_whatever_lines_the_file_had(project, person, one):
    person.types("a.py", "v15 = 15", "mine")
    one.remove("a.py")
    stage(person)
    assert project.git("status", "--short") == "D  a.py\n"


def test_a_change_that_is_staged_under_a_later_one_stays_so(project, person, one):
    one.put("a.py", 9, "nine = 9")
    person.types("a.py", "nine", "mine")
    project.git("add", "a.py")
    stage(person)
    assert project.git("status", "--short") == "M  a.py\n"


def test_a_restored_file_is_not_removed_again_with_new_lines(project, person, one):
    one.remove("a.py")
    person.reject()
    project.write("a.py", values(20) + "mine\n")
    with pytest.raises(HashlineError, match="lines that were written since"):
        person.undo()
    assert project.text("a.py").endswith("mine\n")


@pytest.mark.parametrize("name", ["a.py", "new.py"])
def test_work_that_two_sessions_took_in_turns_goes_one_change_at_a_time(
    project, person, one, two, name
):
    one.put(name, 1, "first") if name == "a.py" else one.write(name, "first\nmore\n")
    two.put(name, 1, "second")
    one.put(name, 1, "third")
    for number in sorted(person.changes("id"), reverse=True):
        person.reject(number)
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize("command", ["ln -sf b.py a.py", r"printf '\0' > a.py"])
def test_lines_that_gave_way_to_a_link_or_to_bytes_can_be_had_back(project, person, command):
    project.write("b.py", "b = 1\n")
    person.types("a.py", "v15 = 15", "mine")
    Claude(project).shell(command)
    assert person.changes("path", "kind", "state") == [("a.py", "remove", "touched")]
    person.cannot_reject()
    (project.root / "a.py").unlink()
    person.reject()
    assert "mine" in project.text("a.py") and project.text("b.py") == "b = 1\n"
