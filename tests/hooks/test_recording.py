"""What goes into review from a client's built-in tools and its shell."""

import shutil

import pytest

from tests.support.hooked import Claude, numbered

pytestmark = pytest.mark.posix
GIT = "git -c user.name=dev -c user.email=dev@example.com"


def changes(project):
    return [(c["path"], c["before"], c["after"]) for c in project.json("changes")["changes"]]


@pytest.fixture
def committed(project):
    project.write("a.py", numbered(9))
    project.write("b.py", numbered(5))
    project.commit()
    project.write("a.py", "# mine\n" + numbered(9))
    return project


def test_edits_and_writes_can_be_rejected_byte_for_byte(project, client):
    project.write("a.py", original := "\ufeff" + numbered(5).replace("\n", "\r\n").rstrip())
    client.edit("a.py", "v2 = 2\nv3 = 3", "two = 2")
    client.write("new/n.py", "n = 1\n")
    listed = project.json("changes")["changes"]
    assert [(c["path"], c["session"].split("-")[0]) for c in listed] == [
        ("a.py", client.name),
        ("new/n.py", client.name),
    ]
    assert project.run("reject", "--all", "--reason", "No.").returncode == 0
    assert project.text("a.py") == original and not (project.root / "new/n.py").exists()
    assert "[Rejected: a.py line 2, " in client.read("a.py")
    assert client.read("a.py") == ""


def test_what_is_saved_while_the_client_waits_for_permission_is_not_the_agents(project, client):
    project.write("a.py", numbered(9))
    client.meanwhile = lambda: project.write("a.py", "# mine\n" + numbered(9))
    client.edit("a.py", "v5 = 5", "five = 5")
    assert changes(project) == [("a.py", "v5 = 5\n", "five = 5\n")]


def test_a_patch_can_move_and_remove_files(project, codex):
    old, gone = project.write("a.py", numbered(3)), project.write("b.py", "b = 1\n")

    def run():
        project.write("c.py", numbered(3).replace("v2", "two"))
        old.unlink()
        gone.unlink()

    codex.patch(
        "*** Update File: a.py\n*** Move to: c.py\n@@\n-v2 = 2\n+two = 2\n*** Delete File: b.py",
        run,
    )
    assert project.run("reject", "--all").returncode == 0
    assert {p.name: p.read_text() for p in project.root.glob("*.py")} == {
        "a.py": numbered(3),
        "b.py": "b = 1\n",
    }


def test_a_subagents_rejected_change_is_reported_to_its_parent(project, claude):
    Claude(project, agent_id="a1").write("n.py", "n = 1\n")
    project.run("reject", "--all")
    assert "[Rejected: the creation of n.py" in claude.fire("UserPromptSubmit")["additionalContext"]


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/v3/three/ a.py b.py; echo n > 'new é.py'",
        "rm a.py b.py",
        "mkdir lib && mv a.py b.py lib",
        "for f in *.py; do echo more >> $f; done; exit 3",
    ],
)
def test_rejecting_a_commands_changes_leaves_the_persons(committed, claude, command, has_git):
    def files():
        return {path: path.read_bytes() for path in committed.root.rglob("*.py")}

    if not has_git:
        shutil.rmtree(committed.root / ".git")
    before = files()
    claude.shell(command)
    assert files() != before
    assert committed.run("reject", "--all").returncode == 0
    assert files() == before


@pytest.mark.parametrize(
    "command",
    [
        "git switch -q other",
        "git checkout -q other && python3 -c pass",
        f"{GIT} stash -q",
        f"{GIT} stash -q && sync && git stash pop -q",
        f"{GIT} merge -q other",
        f"{GIT} commit -qam mine && git reset -q --soft HEAD~ && sync",
        "touch a.py b.py; chmod g+w b.py",
        "head -c 99 /dev/zero > image.bin; ln -s a.py link.py",
    ],
)
def test_these_commands_are_no_change(committed, claude, command):
    committed.git("switch", "-qc", "other")
    committed.write("b.py", numbered(6))
    committed.git("commit", "-qm", "other", "b.py")
    committed.git("switch", "-q", "main")
    claude.shell(command)
    assert changes(committed) == []


def test_a_stash_that_comes_back_is_no_change_but_an_edit_on_top_of_it_is(committed, claude):
    committed.write("untracked.py", "u = 1\n")
    claude.shell(f"{GIT} stash -qu && sed -i s/v1/one/ b.py")
    claude.shell("git stash pop -q && sed -i s/v9/nine/ a.py")
    assert changes(committed) == [
        ("a.py", "v9 = 9\n", "nine = 9\n"),
        ("b.py", "v1 = 1\n", "one = 1\n"),
    ]


def test_a_file_that_git_only_begins_to_list_is_not_the_agents(committed, claude):
    committed.write(".gitignore", "notes.txt\n")
    committed.write("notes.txt", "The person's notes.\n")
    claude.shell("echo other > .gitignore")
    assert [name for name, _, _ in changes(committed)] == [".gitignore"]


def test_a_file_that_git_stores_through_a_filter_is_not_compared_with_its_blob(committed, claude):
    committed.git("config", "filter.shout.clean", "touch .git/ran; tr a-z A-Z")
    committed.write(".gitattributes", "c.txt filter=shout\n")
    committed.write("c.txt", "quiet\n")
    committed.commit()
    (committed.root / ".git/ran").unlink()
    claude.shell("echo noisy > c.txt")
    assert not (committed.root / ".git/ran").exists()
    assert [before for _, before, _ in changes(committed)] in ([], ["quiet\n"])


def test_a_git_that_fails_after_the_command_makes_no_file_look_new(committed, claude):
    claude.shell("ls *.py | xargs sed -i s/v1/one/; echo broken > .git/index")
    assert [name for name, _, _ in changes(committed)] == ["a.py"]
    assert "changes may be missed" in claude.problems[0]


def test_discarding_the_persons_work_can_be_rejected(committed, claude):
    claude.shell("git checkout -q -- a.py && echo more >> a.py")
    committed.run("reject", "--all")
    assert committed.text("a.py") == "# mine\n" + numbered(9)


def test_another_sessions_edit_during_a_command_stays_its_own(committed, claude):
    claude.meanwhile = lambda: Claude(committed, "second").edit("b.py", "v1 = 1", "one = 1")
    claude.shell("sed -i s/v5/five/ b.py")
    listed = committed.json("changes")["changes"]
    assert [(c["line"], c["session"]) for c in listed] == [
        (1, "claude-second"),
        (5, "claude-5f0c2d1e"),
    ]


def test_a_workspace_below_the_repositorys_root_has_its_own_names(committed):
    committed.write("app/hashline.toml", "")
    committed.write("app/c.py", "c = 1\n")
    committed.commit()
    Claude(committed, cwd=str(committed.root / "app")).shell("sed -i s/1/2/ app/c.py b.py")
    listed = committed.json("changes", cwd=committed.root / "app")["changes"]
    assert [(c["path"], c["before"]) for c in listed] == [("c.py", "c = 1\n")]
