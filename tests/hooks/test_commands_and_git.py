"""A shell command's own changes, beside what git and others do to the same files."""

import os

import pytest

from lsp_server.errors import HashlineError
from tests.support.hooked import Claude, numbered
from tests.support.reviewer import Reviewer

pytestmark = pytest.mark.posix
MINE = "# mine\n" + numbered(20)


@pytest.fixture
def person(project):
    """With a line of their own in a.py. The branch `up` changed its line 5, and `odd` line 1."""
    for key, value in (("name", "dev"), ("email", "dev@example.com")):
        project.git("config", f"user.{key}", value)
    project.write("a.py", numbered(20))
    project.write("b.py", "b = 1\n")
    project.write(".gitignore", "private/\n")
    project.commit()
    for branch, old, new in (("up", "v5 = 5", "up = 5"), ("odd", "v1 = 1", "odd = 1")):
        project.git("switch", "-qc", branch, "main")
        project.write("a.py", numbered(20).replace(old, new))
        project.commit()
    project.git("switch", "-q", "main")
    project.write("a.py", MINE)
    return Reviewer(project)


def listed(person):
    return person.changes("path", "before", "after")


def state(project):
    paths = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    return {p: p.is_file() and (p.read_bytes(), p.stat().st_mode & 0o100) for p in paths}


@pytest.mark.parametrize(
    "command",
    [
        "git pull -q --rebase --autostash . up",
        "git stash -q && git merge -q up && git stash pop -q",
        "git stash -q && git merge -q --squash up && git add -A && git stash pop -q",
        "git stash -q && git cherry-pick -n up && git commit -qm picked && git stash pop -q",
        "git stash -q; git merge -q odd; git stash pop -q",
        "git commit -qam mine; git merge -q --no-edit odd",
        "git commit -qam mine; git merge -q --no-edit odd; git merge --abort",
        "git commit -qam mine && git reset -q --soft HEAD~",
        "git commit -qam mine && git rebase -q up",
        "git stash -q; git pull -q --squash . up; git commit -qm squashed; git stash pop -q",
        "git switch -qc side; git commit -qam mine; git switch -q main",
        'sh -c "$(echo git pull -q --rebase --autostash . up)"',
    ],
)
def test_only_the_edit_beside_git_is_the_commands(project, person, claude, command):
    claude.shell(f"{command}; sed -i s/v9/nine/ a.py")
    assert (listed(person), claude.problems) == ([("a.py", "v9 = 9\n", "nine = 9\n")], [])
    before = project.text("a.py")
    person.reject(by="claude-5f0c2d1e")
    assert project.text("a.py") == before.replace("nine", "v9")


def test_an_edit_of_the_line_that_was_pulled_goes_back_to_that_line(person, claude):
    claude.shell("git pull -q --rebase --autostash . up && sed -i 's/up = 5/five/' a.py")
    assert listed(person) == [("a.py", "up = 5\n", "five\n")]


def test_an_edit_that_is_committed_before_a_pull_is_listed(person, claude):
    claude.shell("sed -i s/1/2/ b.py && git commit -qm b b.py && git rebase -q --autostash up")
    assert person.changes("path", "after", "committed") == [("b.py", "b = 2\n", True)]


@pytest.mark.parametrize(
    ("command", "later"),
    [
        ("git checkout -qb f; EDIT; git commit -qm b b.py", "true"),
        ("git checkout -qb f; EDIT; git commit -qm b b.py; git checkout main; git merge f", "true"),
        ("git checkout -qb f; echo 'sed -i s/1/2/ b.py' | sh; git add -u", "true"),
        ("git switch -qc f; EDIT; git commit -qm b b.py; git switch -q main", "git merge -q f"),
        ("EDIT; git stash -q", "git stash pop -q"),
    ],
)
def test_an_edit_that_git_then_hides_is_listed(person, claude, command, later):
    claude.shell(command.replace("EDIT", "sed -i s/1/2/ b.py"))
    claude.shell(later)
    assert listed(person) == [("b.py", "b = 1\n", "b = 2\n")]


@pytest.mark.parametrize(
    "commands",
    [
        ["git rm -qf a.py && git commit -qm gone", "git merge -q up", "git merge --abort"],
        ["git commit -qam mine", "git revert -n HEAD && git commit -qm back"],
        ["git commit -qam mine", "git switch -q --orphan empty", "git switch -q main"],
    ],
)
def test_what_git_alone_writes_is_no_change(project, person, claude, commands):
    claude.output_of(commands[0])
    for command in commands[1:]:
        claude.shell(command)
        assert listed(person) == []


@pytest.mark.parametrize("place", ["../side", "trees/side"])
@pytest.mark.parametrize("command", ["cd {} && sed -i s/1/2/ b.py", "sed -i s/1/2/ {}/b.py"])
def test_a_command_in_another_worktree_is_listed_there(project, person, claude, place, command):
    project.git("worktree", "add", "-q", place, "up")
    project.in_process = True
    claude.fire("UserPromptSubmit", prompt="Count on")
    claude.shell(command.format(place))
    [turn] = project.json("turns", "--worktree", place)["turns"]
    assert (turn["title"], turn["paths"]) == ("Count on", ["b.py"])
    assert project.run("reject", "--turn", "last", "--worktree", place).returncode == 0
    assert project.text(f"{place}/b.py") == "b = 1\n"


@pytest.mark.parametrize("place", ["../side", "trees/side"])
@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/1/2/ {}/b.py",
        "cd {} && git merge -q --no-edit odd && sed -i s/1/2/ b.py && git commit -qam two",
    ],
)
def test_a_worktree_that_the_command_made_is_watched(project, person, claude, place, command):
    project.in_process = True
    claude.shell(f"git worktree add -q {place} up && {command.format(place)}")
    changes = project.json("changes", "--worktree", place)["changes"]
    assert [(each["path"], each["after"], each["sure"]) for each in changes] == [
        ("b.py", "b = 2\n", True)
    ]
    assert listed(person) == []


def test_a_new_file_in_another_worktree_is_listed_but_not_what_was_there(project, person, claude):
    project.git("worktree", "add", "-q", "../side", "up")
    project.write("../side/b.py", "mine = 1\n")
    claude.shell("git worktree list; echo new > ../side/new.py")
    changes = project.json("changes", "--worktree", "../side")["changes"]
    assert [each["path"] for each in changes] == ["new.py"]


def test_a_moved_worktree_is_not_taken_for_a_new_one(project, person, claude):
    project.git("worktree", "add", "-q", "../side", "up")
    project.write("../side/b.py", "mine = 1\n")
    claude.shell("git worktree move ../side ../far && cd ../far && make")
    assert project.json("changes", "--worktree", "../far")["changes"] == []


def test_a_command_in_a_workspace_of_the_same_checkout_is_listed_once(project, person, claude):
    project.write("part/hashline.toml", "")
    project.write("part/c.py", "c = 1\n")
    project.commit()
    project.in_process = True
    claude.shell("cd part && sed -i s/1/2/ c.py")
    assert len(project.json("changes", cwd=project.root / "part")["changes"]) == 1
    assert project.run("reject", "--all", cwd=project.root / "part").returncode == 0
    assert project.text("part/c.py") == "c = 1\n"


def test_a_command_that_was_not_permitted_leaves_the_next_one_sure(person, claude):
    asked = {"command": "rm b.py"}
    claude.fire("PreToolUse", tool_name="Bash", tool_input=asked, tool_use_id="refused")
    claude.shell("sed -i s/1/2/ b.py")
    assert person.changes("sure") == [True]


def test_a_file_that_gave_way_to_a_folder_is_no_creation(person, claude):
    claude.shell("mv b.py t && mkdir b.py && mv t b.py/c.py")
    assert person.changes("kind") == ["rename"]


def test_a_file_that_git_only_intends_to_add_is_staged_and_rejected(project, person, claude):
    for name in ("one.py", "two.py"):
        claude.write(name, "new = 1\n")
        project.git("add", "-N", name)
    assert project.run("stage", "--path", "one.py").returncode == 0
    assert project.git("show", ":one.py") == "new = 1\n"
    person.reject()
    assert project.git("status", "--short") == " M a.py\n"


def test_a_conflict_that_is_given_up_in_a_later_command_is_no_change(project, person, claude):
    project.commit()
    claude.shell("git merge -q odd")
    assert "<<<<<<<" in project.text("a.py") and listed(person) == []
    claude.shell("git merge --abort")
    assert listed(person) == []


def test_uncommitted_lines_that_git_carries_to_a_new_name_stay_the_persons(project, person, claude):
    project.git("stash")
    project.git("switch", "-q", "up")
    project.git("mv", "a.py", "c.py")
    project.commit()
    project.git("switch", "-q", "main")
    project.git("stash", "pop")
    claude.shell("git pull -q --rebase --autostash . up")
    assert "# mine" in project.text("c.py") and listed(person) == []


@pytest.mark.parametrize(
    "command",
    [
        "git reset -q --hard",
        "git add -A && git reset -q --hard",
        "git commit -qam mine && git reset -q --hard HEAD~",
        "git checkout -qf main && git clean -fdq",
        "git stash -qu && git stash drop -q",
        "rm notes.txt && git commit -qm done a.py",
        "mv notes.txt b.py",
        "mv private/key.txt key.txt && echo more >> key.txt",
        "sed -i s/key/lost/ private/key.txt",
        "git mv tools lib && sed -i s/1/2/ lib/run.sh",
        "sed s/1/2/ tools/run.sh > new && mv new tools/run.sh",
        "chmod +x b.py",
        "ls tools/* | grep -v logo | xargs rm",
        "sed -i 's/$/\\r/' a.py",
    ],
)
def test_rejecting_brings_back_every_byte_and_mode(project, person, claude, command):
    project.write(".gitattributes", "*.bat eol=crlf\n")
    for name, data in (("run.sh", "echo 1\n"), ("run.bat", "a\r\n"), ("empty", ""), ("logo", "\0")):
        project.write(f"tools/{name}", data).chmod(0o755 if name == "run.sh" else 0o644)
    project.git("add", "tools", ".gitattributes")
    project.git("commit", "-qm", "tools")
    project.write("notes.txt", "Mine.\n")
    project.write("private/key.txt", "key = 1\nof mine\n")
    before = state(project)
    claude.shell(command)
    after = state(project)
    assert person.reject() and state(project) == before != after
    person.undo()
    assert state(project) == after


def test_a_file_of_unknown_origin_is_no_creation(project, person, claude, tmp_path):
    (outside := tmp_path / "only.txt").write_text("The only copy.\n")
    os.symlink("b.py", project.root / "link.py")
    project.write("private/draft.md", "Mine.\n")
    claude.shell(f"mv '{outside}' . && echo more >> only.txt; sed -i s/zzz// link.py")
    claude.shell("ls private/* | xargs -I{} mv {} .")
    assert listed(person) == []


def test_a_file_that_git_is_told_not_to_watch_is_watched(project, person, claude):
    project.git("update-index", "--skip-worktree", "b.py")
    claude.shell("echo b.py | xargs sed -i s/1/2/")
    assert listed(person) == [("b.py", "b = 1\n", "b = 2\n")]


def test_what_is_not_sure_is_left_unless_it_is_named_by_its_place(project, person, claude):
    claude.edit("a.py", "v2 = 2", "two = 2")
    claude.meanwhile = lambda: project.write("b.py", "b = 1\ntyped = 2\n")
    claude.shell("python3 -c pass")
    assert person.changes("path", "sure") == [("a.py", True), ("b.py", False)]
    said = project.run("reject", "--by", "claude-5f0c2d1e").stdout
    assert "Left, as someone else may have made them" in said and "b.py line 2" in said
    assert (project.text("a.py"), "typed" in project.text("b.py")) == (MINE, True)
    person.reject(by="claude-5f0c2d1e", force=True)
    assert project.text("b.py") == "b = 1\n"


def test_what_another_running_command_says_that_it_writes_is_left_to_it(project, person, claude):
    def write_during_a_test_run():
        tester = Claude(project, "tester")
        tester.meanwhile = lambda: project.write("b.py", "b = 2\n")
        tester.shell("python3 -c pass")
        return {"stdout": ""}

    claude.use("Bash", {"command": "sed -i s/1/2/ b.py"}, write_during_a_test_run)
    assert person.changes("session", "sure") == [("claude-5f0c2d1e", True)]


def test_two_edits_of_one_message_are_both_listed_once(project, person, claude):
    calls = [
        {
            "tool_name": "Edit",
            "tool_use_id": old,
            "tool_input": {"file_path": claude.path("a.py"), "old_string": old, "new_string": new},
        }
        for old, new in (("v3 = 3", "three"), ("v4 = 4", "four"))
    ]
    for call in calls * 2:
        claude.fire("PreToolUse", **call)
    project.write("a.py", MINE.replace("v3 = 3\nv4 = 4", "three\nfour"))
    said = [claude.fire("PostToolUse", **call, tool_response={}) for call in calls * 2]
    assert listed(person) == [("a.py", "v3 = 3\nv4 = 4\n", "three\nfour\n")]
    assert "Undone" not in str(said)


def test_a_move_by_two_edits_is_rejected_whole(project, person, claude):
    block = "def total(items):\n    return sum(items)\n"
    project.write("a.py", MINE + block)
    claude.edit("a.py", block, "")
    claude.edit("b.py", "b = 1\n", f"b = 1\n{block}")
    assert len(person.reject(person.changes("id")[-1])) == 2
    assert (project.text("a.py"), project.text("b.py")) == (MINE + block, "b = 1\n")


def test_a_rejection_leaves_the_index_and_an_undo_comes_back_to_it(project, person, claude):
    claude.edit("a.py", "v2 = 2", "two = 2")
    claude.shell("git mv b.py c.py && echo n > n.py && git add -A")
    staged = project.git("diff", "--cached")
    person.reject()
    assert (project.git("status", "--short"), project.git("show", ":a.py")) == ("M  a.py\n", MINE)
    person.undo()
    assert project.git("diff", "--cached") == staged


def test_a_locked_index_stops_a_rejection_that_must_change_it(project, person, claude):
    claude.shell("sed -i s/1/2/ b.py && git add b.py")
    project.write(".git/index.lock", "")
    with pytest.raises(HashlineError, match="index is locked"):
        person.reject()
    assert project.text("b.py") == "b = 2\n"


def test_what_run_changes_is_its_sessions(project, person):
    project.run("run", "--session", "one", "--", "sed", "-i", "s/1/2/", "b.py")
    assert person.changes("session", "after", "sure") == [("one", "b = 2\n", True)]
