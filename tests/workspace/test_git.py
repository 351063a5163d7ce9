"""What Hashline assumes of git: which files there are, and what they once held."""

import pytest

from lsp_server.workspace import git
from lsp_server.workspace.listing import list_files
from tests.support.author import numbered
from tests.support.project import Project


@pytest.fixture
def with_submodule(project):
    inner = Project(project.root / "vendor" / "lib")
    inner.write("inner.txt", "x\n")
    inner.write(".gitignore", "*.log\n")
    inner.write("inner.log", "x\n")
    inner.commit()
    project.write("vendor/? odd\tname", "x\n")
    project.commit()
    project.write("vendor/H 160000 new\tname", "x\n")
    return project


VENDORED = [
    "vendor/? odd\tname",
    "vendor/H 160000 new\tname",
    "vendor/lib/.gitignore",
    "vendor/lib/inner.txt",
]


@pytest.mark.parametrize("folder", ["", "vendor"])
def test_a_submodule_is_listed_by_its_own_rules(with_submodule, folder):
    root = with_submodule.root
    assert list_files(str(root), str(root / folder)) == VENDORED


def test_the_variables_of_a_hook_do_not_mislead(with_submodule, monkeypatch):
    root = with_submodule.root
    monkeypatch.setenv("GIT_DIR", str(root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(root / ".git" / "index"))
    assert list_files(str(root), str(root / "vendor")) == VENDORED


@pytest.mark.parametrize("folder", ["", "lib"])
def test_a_submodule_that_is_not_checked_out_has_no_files(project, folder):
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    (project.root / "lib").mkdir()
    assert list_files(str(project.root), str(project.root / folder)) == []


@pytest.mark.parametrize(
    "setting", ["log.showRoot=false", "i18n.logOutputEncoding=UTF-16", "color.ui=always"]
)
def test_every_version_is_found_also_one_that_a_merge_made(project, setting):
    def commit(text):
        project.write("a.txt", text)
        project.commit()

    base = numbered(9)
    ours, theirs = base.replace("line 1", "ours"), base.replace("line 9", "theirs")
    commit(base)
    project.git("switch", "-qc", "side")
    commit(theirs)
    project.git("switch", "-q", "main")
    commit(ours)
    project.git("merge", "-q", "--no-edit", "side")
    project.git("config", *setting.split("="))

    log = git.revisions(str(project.root), "a.txt", 10)
    blobs = git.blobs(str(project.root), log)
    merged = ours.replace("line 9", "theirs")
    assert {blob.decode() for blob in blobs} == {base, ours, theirs, merged}
    assert blobs[0].decode() == merged


def test_a_name_with_a_line_break_does_not_shift_other_blobs(project):
    project.write("a", "first")
    project.write("b", "second")
    project.commit()
    names = [git.at("HEAD", name) for name in ("x\ry", "x\ny", "a\r", "a", "b")]
    assert git.blobs(str(project.root), names) == [None, None, None, b"first", b"second"]
