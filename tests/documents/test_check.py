# hashline: ignore-file
import shlex
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from lsp_server.align.comparison import Comparison
from tests.support.planner import hashed


@pytest.fixture
def moved(planner):
    planner.write("src/f.txt", "alpha\nbeta\n")
    planner.write("docs/a,b.md", "See src/f.txt:2:[beta].\n")
    planner.commit()
    planner.write("src/f.txt", "top\nalpha\nbeta\n")
    return planner


def test_a_moved_anchor_fails_only_when_strict(moved):
    done = moved.project.run("check", cwd=moved.project.root / "docs")
    finding = "a,b.md:1:5: anchor-moved 2:[beta] of src/f.txt has moved to 3:[beta].\n"
    assert (done.returncode, done.stdout) == (0, hashed(finding))
    assert done.stderr == "hashline: 1 anchor in 1 file: 1 finding.\n"
    assert moved.project.run("check", "--strict").returncode == 1
    done = moved.project.run("check", "--strict", "--fix")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.endswith("0 findings, 1 fixed.\n")


def test_a_warning_fails(moved):
    moved.write("src/f.txt", "alpha\nBETA\n")
    done = moved.project.run("check", "--format", "github")
    assert done.returncode == 1
    where = "file=docs/a%2Cb.md,line=1,col=5,endColumn=20"
    assert done.stdout.startswith(f"::error {where},title=anchor-changed::")


def test_json(moved):
    reply = moved.project.json("check")
    assert reply["findings"][0].pop("message")
    del reply["meta"]
    place = {"path": "docs/a,b.md", "line": 1, "column": 5, "end_column": 20}
    target = {"path": "src/f.txt", "line": 3, "end_line": 3}
    finding = {**place, "code": "anchor-moved", "severity": "information", "target": target}
    counts = {"documents": 1, "anchors": 1, "applied": 0, "fixed": 0, "skipped": 0}
    assert reply == {"findings": [finding], **counts}


def test_an_applied_plan_is_no_finding(planner):
    planner.write("f.txt", "a\n")
    planner.apply("file f.txt\nreplace 1:[a]\n+b\n")
    done = planner.project.run("check", "--strict")
    assert (done.returncode, done.stdout) == (0, "")


def test_a_name_cannot_break_the_line_or_drive_the_terminal(planner):
    planner.write("a\n\x1b[2J.md", "gone.py:1:abc\n")
    for options in ([], ["--format", "github"]):
        [line] = planner.project.run("check", *options).stdout.splitlines()
        assert "\x1b" not in line


def test_which_files_are_checked(planner):
    for name in ("a.md", "src/b.py", "built/c.md", "vendor/d.md", "deleted.md"):
        planner.write(name, "gone.py:1:abc\n")
    planner.write(".gitignore", "built/\n")
    planner.write("hashline.toml", '[check]\nexclude = ["vendor/"]\n')
    planner.write("image.png", "\0gone.py:1:abc\n")
    (planner.project.root / "link.md").symlink_to("a.md")
    planner.commit()
    (planner.project.root / "deleted.md").unlink()
    assert len(planner.codes()) == 2
    assert len(planner.codes("src", "src/b.py")) == 1
    assert len(planner.codes("built/c.md")) == 1
    assert planner.codes("vendor/d.md", "image.png") == []


def test_a_workspace_inside_is_left_to_itself(planner):
    planner.write("shop/hashline.toml", "")
    planner.write("shop/f.txt", "a\n")
    planner.write("shop/plans/p.hashline", "file f.txt\ndelete 1:[a]\n")
    assert planner.codes() == []
    assert planner.project.notices == ["Not checked, as workspaces of their own: shop."]


def test_a_missing_path_is_an_error(project):
    assert project.json("check", "nowhere")["error"]["code"] == "file-not-found"


@pytest.mark.parametrize("name", ["notes.md", "p.hashline"])
def test_a_document_that_cannot_be_read_is_a_finding(planner, name):
    planner.project.write(name, "f.txt:1:abc".encode("utf-16"))
    assert planner.codes() == ["binary-file"]


def test_errors_of_a_plan_come_in_order(planner):
    planner.read("f.txt", "a\nb\n")
    plan = "file f.txt\ndelete 1:[a]\ndelete 1:[a]..2:[b]\noops\nfile gone\ndelete 1:abc\n"
    planner.write("p.hashline", plan)
    found = [(each.extent.line + 1, each.code) for each in planner.findings()]
    assert found == [(3, "overlapping-edit"), (4, "plan-syntax"), (5, "file-not-found")]


def test_a_path_is_relative_to_the_citing_file_first(planner):
    planner.write("f.txt", "top\n")
    planner.write("docs/f.txt", "beside\n")
    planner.write("docs/notes.md", "f.txt:1:[beside] ../f.txt:1:[top] docs/f.txt:1:[beside]\n")
    assert planner.codes() == []


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("f.txt:2:100: error", []),
        ("gone.c:2:100: error", []),
        ("f.txt:2:100@01234567", ["anchor-unknown"]),
        ("f.txt:2:abc", ["anchor-unknown"]),
        ("gone.py:2:abc", ["file-not-found"]),
        ("../up.py:2:abc", ["outside-workspace"]),
        ("key:2:abc", []),
        ("example.com:80 gone.py:12", []),
        ("[x](gone.py#L12)", ["file-not-found"]),
        ("[x](f.txt#L12)", ["anchor-unknown"]),
        ("[x](f.txt#L2)", []),
    ],
)
def test_what_is_a_finding(planner, text, codes):
    planner.write("f.txt", "a\nb\n")
    planner.write("notes.md", text)
    assert planner.codes(links=True) == codes


def test_a_column_that_was_the_lines_hash_is_an_anchor(planner):
    line = next(f"x{n}" for n in range(99) if hashed(f"1:[x{n}]")[2:].isdecimal())
    planner.write("f.txt", f"{line}\n")
    planner.write("notes.md", f"f.txt:1:[{line}]")
    planner.commit()
    planner.write("f.txt", f"top\n{line}\n")
    assert planner.codes() == ["anchor-moved"]


def test_links_are_checked_only_when_asked_for(planner):
    planner.write("notes.md", "[x](gone.py#L12)")
    assert planner.codes() == []
    planner.write("hashline.toml", "[check]\nlinks = true\n")
    assert planner.codes() == ["file-not-found"]


@pytest.mark.parametrize(("name", "status"), [("hashline-check", 1), ("hashline-fix", 0)])
def test_the_pre_commit_hooks_see_documents_that_the_commit_does_not_touch(moved, name, status):
    hooks = YAML().load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    [hook] = (each for each in hooks if each["id"] == name)
    assert (hook["pass_filenames"], hook["always_run"]) == (False, True)
    command = shlex.split(hook["entry"])[1:]
    assert moved.project.run(*command, "--strict").returncode == status


def test_a_check_that_finds_no_anchor_points_to_links(project):
    project.write("a.md", "Nothing is cited.\n")
    assert "--links" in project.run("check").stderr
    assert project.run("check", "--links").stderr == "hashline: 0 anchors in 0 files: 0 findings.\n"


def test_a_second_check_compares_only_the_files_that_changed_again(planner, monkeypatch):
    compared = []
    place = Comparison.place
    monkeypatch.setattr(Comparison, "place", lambda *call: compared.append(1) or place(*call))
    planner.write("a.txt", "alpha\nbeta\n")
    planner.write("note.md", "a.txt:2:[beta]")
    planner.commit()
    planner.write("a.txt", "new\nalpha\nbeta\n")
    first = [finding.message for finding in planner.findings()]
    assert first and compared
    compared.clear()
    assert [finding.message for finding in planner.findings()] == first
    assert not compared
    planner.write("a.txt", "new\nalpha\n")
    assert planner.codes() == ["anchor-gone"]
