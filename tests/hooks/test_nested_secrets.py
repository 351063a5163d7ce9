"""Every repository and workspace around a file has a say in whether its rows are withheld."""

import json

import pytest

from tests.support.hooked import Claude

KEYS = "A=0\nB=2\nA=0 # too\n"
NEVER = '[context]\nnever = ["{}"]\n'


def refusals(project, name, cwd=""):
    """What a denial and a refusal say after a key was added beside the line that was read."""
    agent = Claude(project, cwd=str(project.root / cwd))
    path = project.write(name, KEYS)
    for session in ("default", "claude-5f0c2d1e"):
        project.run("read", path, "--force", "--allow-outside", "--session", session)
    project.write(name, KEYS.replace("A=0\n", "A=1\nKEY=secret\n"))
    denial = agent.edit(name, "A=0", "A=9")
    edits = json.dumps({"edits": [{"set_line": {"anchor": "1~A=0", "new_text": "A=9"}}]})
    done = project.run("edit", path, "--allow-outside", stdin=edits, cwd=project.root / cwd)
    assert agent.denied and done.returncode
    return ["secret" in said for said in (denial, done.stdout + done.stderr)]


@pytest.fixture(params=["repository", "submodule", "workspace"])
def inner(request, project):
    project.write("lib/inner/a.py", "x = 1\n")
    if request.param == "workspace":
        project.write("lib/inner/hashline.toml", "")
        return
    project.git("-C", "lib/inner", "init", "-q")
    if request.param == "submodule":
        project.git("-C", "lib/inner", "commit", "-qm", "start", "--allow-empty")
        project.git("add", "lib/inner")


@pytest.mark.parametrize(
    ("name", "rule", "cwd"),
    [
        (".gitignore", "lib/\n", ""),
        (".gitignore", ".env\n", ""),
        (".gitignore", ".env\n", "lib/inner"),
        (".git/info/exclude", "inner\n", ""),
        ("hashline.toml", NEVER.format("lib/inner/.env"), "lib/inner"),
        ("lib/inner/hashline.toml", NEVER.format(".env"), ""),
    ],
)
def test_a_rule_of_any_level_withholds_rows(project, inner, name, rule, cwd):
    project.write(name, rule)
    assert refusals(project, "lib/inner/.env", cwd) == [False, False]


def test_a_project_in_an_ignored_folder_has_its_rows(project):
    """As under a repository of dotfiles that ignores the rest of the home folder."""
    project.write(".gitignore", "*\n")
    project.git("init", "-q", "shop")
    assert refusals(project, "shop/.env", "shop") == [True, True]


def test_a_worktree_in_an_ignored_folder_has_its_rows(project):
    project.write(".gitignore", "trees/\n")
    project.commit()
    project.git("worktree", "add", "-q", "trees/w")
    assert refusals(project, "trees/w/.env") == [True, True]


def test_an_outer_never_document_is_not_read_from_a_nested_repository(project):
    project.write("hashline.toml", NEVER.format("old.md"))
    project.write("old.md", "Old.\n")
    project.git("init", "-q", "inner")
    assert "`never` tier" in Claude(project, cwd=str(project.root / "inner")).read("old.md")


def test_a_dry_run_shows_no_unseen_line_of_an_ignored_file(project):
    project.write(".gitignore", ".env\n")
    project.write(".env", "A=0\nKEY=secret\n")
    project.run("read", ".env", "--limit", "1")
    edit = {"set_line": {"anchor": "1~A=0", "new_text": "A=9"}}
    files = {"files": [{"path": ".env", "edits": [edit]}]}
    said = project.run("apply", "-", "--dry-run", stdin=json.dumps(files)).stdout
    assert "@@ -1,1 +1,1 @@\n-A=0\n+A=9\n[Dry run" in said
