# hashline: ignore-file
import subprocess
import time

import pytest

from lsp_server.documents import blame
from tests.support.planner import BRACES, SLID, version

NOTES = "# Notes\n\nOne.\n\nTwo.\n\nb ends at {}\n"
SPELLINGS = [("f.js:4:b18", "f.js:6:b18"), ("f.js#L4", "f.js#L6")]


@pytest.fixture(params=SPELLINGS, ids=["citation", "link"])
def cited(planner, request):
    """With the spellings of b's end before and after the slide."""
    planner.then, planner.now = request.param
    planner.write("f.js", BRACES)
    planner.commit()
    return planner


def cite(planner, name="notes.md"):
    planner.write(name, NOTES.format(planner.then))
    planner.commit()


def slide(planner):
    planner.write("f.js", SLID)
    planner.commit()


def is_followed(planner, name="notes.md"):
    assert planner.codes(links=True) == ["anchor-moved"]
    return planner.now in planner.fixed(name, links=True)


def test_rewording_changes_nothing(cited):
    cite(cited)
    slide(cited)
    cited.write("notes.md", f"The end of b is `{cited.then}`.\n")
    cited.commit()
    cited.write("notes.md", f"Not committed: {cited.then}\n")
    assert is_followed(cited)


def test_a_committed_fix_holds_on_another_machine(cited):
    cited.write("notes.md", f"{cited.then.replace('4', '2')}\n{cited.then}\n")
    cited.commit()
    slide(cited)
    assert cited.fixed("notes.md", links=True) == f"{cited.then}\n{cited.now}\n"
    cited.commit()
    cited.forget()
    assert cited.codes(links=True) == []


@pytest.mark.parametrize("committed", [False, True])
def test_anchors_renumbered_and_reworded_at_once_are_not_moved_again(cited, committed):
    cited.write("notes.md", f"a ends at {cited.then.replace('4', '2')}\nb ends at {cited.then}\n")
    cited.commit()
    slide(cited)
    cited.write("notes.md", by_hand := f"a: {cited.then}\nb: {cited.now}\n")
    if committed:
        cited.commit()
    assert cited.codes(links=True)[0] == "anchor-ambiguous"
    assert cited.fixed("notes.md", links=True) == by_hand


@pytest.mark.parametrize("committed", [False, True])
def test_a_renamed_document(cited, committed):
    cite(cited)
    slide(cited)
    cited.git("mv", "notes.md", "new name.md")
    if committed:
        cited.commit()
    assert is_followed(cited, "new name.md")


@pytest.mark.parametrize("options", [["--no-edit"], ["--no-commit"]])
def test_a_merge_is_not_where_the_anchor_came_from(cited, options):
    cited.write("notes.md", NOTES.format("?"))
    cited.commit()
    cited.git("checkout", "-qb", "side")
    cite(cited)
    cited.git("checkout", "-q", "main")
    cited.write("notes.md", NOTES.format("?").replace("# Notes", "# Title"))
    slide(cited)
    cited.git("merge", "side", *options)
    assert is_followed(cited)


def test_a_pin_outlasts_a_rebase(cited):
    cited.git("checkout", "-qb", "side")
    cite(cited)
    assert cited.codes(links=True) == []
    cited.git("checkout", "-q", "main")
    slide(cited)
    cited.git("rebase", "main", "side")
    assert is_followed(cited)


def test_a_read_before_the_commit_counts_against_a_rebase(planner, monkeypatch):
    planner.read("f.js", BRACES)
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 60} +0000")
    planner.commit()
    planner.git("checkout", "-qb", "side")
    planner.write("p.hashline", "file f.js\ndelete 4:b18\n")
    planner.commit()
    planner.git("checkout", "-q", "main")
    slide(planner)
    planner.git("rebase", "main", "side")
    assert planner.refusal().details["anchors"][0]["state"] == "anchor-ambiguous"


@pytest.mark.parametrize(("body", "codes"), [("old", "anchor-moved"), ("new", "anchor-ambiguous")])
def test_a_read_after_the_commit_counts_only_for_a_new_body(planner, body, codes):
    planner.write("f.js", BRACES)
    planner.write("p.hashline", "file f.js\nreplace 4:b18\n+old\n")
    planner.commit()
    planner.read("f.js", SLID)
    planner.write("p.hashline", f"file f.js\nreplace 4:b18\n+{body}\n")
    assert planner.codes() == [codes]


def test_a_stated_version_is_found_in_git_under_an_older_name(planner):
    planner.write("old.js", BRACES)
    planner.commit()
    planner.git("mv", "old.js", "f.js")
    planner.commit()
    slide(planner)
    planner.apply(f"file f.js {version(BRACES)}\ndelete 4:b18\n")
    assert planner.text("f.js") == SLID.removesuffix("}\n")


def test_a_checkout_with_other_line_endings(cited):
    cite(cited)
    cited.write("f.js", SLID.replace("\n", "\r\n"))
    cited.write("notes.md", cited.text("notes.md").replace("\n", "\r\n"))
    assert is_followed(cited)


def test_a_workspace_below_the_top_of_its_repository(planner):
    planner.write("app/hashline.toml", "")
    planner.write("app/f.js", BRACES)
    planner.write("app/old.md", "f.js:4:b18\n")
    planner.commit()
    planner.write("app/f.js", SLID)
    planner.git("mv", "app/old.md", "app/notes.md")
    planner.commit()
    planner.project.run("check", "--fix", cwd=planner.project.root / "app")
    assert planner.text("app/notes.md") == "f.js:6:b18\n"


def test_a_shallow_clone_fixes_nothing_until_it_is_whole(cited, tmp_path):
    cite(cited)
    slide(cited)
    cited.write("f.js", f"// three\n{SLID}")
    cited.commit()
    clone = tmp_path / "clone"
    cited.git("clone", "-q", "--depth=2", cited.project.root.as_uri(), clone)
    done = cited.project.run("check", "--links", "--fix", cwd=clone)
    assert done.returncode == 0
    assert "anchor-unverified" in done.stdout
    assert "uncertain" in done.stdout
    assert "git fetch --unshallow" in done.stderr
    assert cited.then in (clone / "notes.md").read_text()
    subprocess.run(["git", "fetch", "-q", "--unshallow"], cwd=clone, check=True)
    cited.project.run("check", "--links", "--fix", cwd=clone)
    assert cited.now.replace("6", "7") in (clone / "notes.md").read_text()


def test_an_anchor_older_than_the_walk_goes_is_uncertain(cited, monkeypatch):
    monkeypatch.setattr(blame, "MAX_REVISIONS", 2)
    cite(cited)
    slide(cited)
    for _ in range(3):
        cited.write("notes.md", "More.\n" + cited.text("notes.md"))
        cited.commit()
    assert cited.codes(links=True) == ["anchor-unverified"]
