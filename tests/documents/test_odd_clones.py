# hashline: ignore-file
"""Where git cannot answer, `check` says so, fixes nothing, and asks again the next time."""

import os
import shutil
import subprocess

import pytest

from tests.support.planner import BRACES, SLID, Planner, version
from tests.support.project import Project

NOTES = "f.js#L4\nf.js:4:b18\n"
FIXED = NOTES.replace("4", "6")


@pytest.fixture
def slid(planner):
    planner.write("f.js", BRACES)
    planner.write("notes.md", NOTES)
    planner.commit()
    planner.write("f.js", SLID)
    planner.commit()
    return planner


def clone_of(planner, *options):
    clone = Planner(Project(planner.project.root.parent / "clone"))
    shutil.rmtree(clone.project.root)
    planner.git("config", "uploadpack.allowFilter", "true")
    planner.git("clone", "-q", *options, planner.project.root.as_uri(), clone.project.root)
    return clone


def is_reported(planner, code, cause):
    found = planner.findings(links=True, fix=True)
    assert [each.code for each in found] == [code] * 2
    assert all(cause in each.message and each.severity != "hint" for each in found)
    assert any(cause in notice for notice in planner.project.notices)
    return planner.text("notes.md") == NOTES


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone(slid, kind):
    clone = clone_of(slid, f"--filter={kind}")
    assert is_reported(clone, "git-failed", "partial clone")
    clone.git("fetch", "-q", "--refetch", "--no-filter")
    assert clone.fixed("notes.md", links=True) == FIXED


def test_a_repository_that_git_distrusts(slid, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        assert is_reported(slid, "git-failed", "safe.directory")
    assert slid.fixed("notes.md", links=True) == FIXED


def test_git_is_never_taken_from_the_workspace(slid, monkeypatch):
    root = slid.project.root
    slid.write("bin/git", f"#!/bin/sh\n: > {root}/ran\n").chmod(0o755)
    monkeypatch.chdir(root / "bin")
    own = os.pathsep.join(["", ".", str(root / "bin")])
    with monkeypatch.context() as patched:
        patched.setenv("PATH", own)
        assert is_reported(slid, "git-failed", "not installed")
    monkeypatch.setenv("PATH", own + os.pathsep + os.environ["PATH"])
    assert slid.fixed("notes.md", links=True) == FIXED
    assert not (root / "ran").exists()


def test_a_refusal_ends_when_the_clone_is_deepened(slid):
    clone = clone_of(slid, "--depth=1")
    assert is_reported(clone, "anchor-unverified", "--unshallow")
    assert "--unshallow" in clone.refusal(f"file f.js {version(BRACES)}\ndelete 4:b18\n").message
    subprocess.run(["git", "fetch", "-q", "--unshallow"], cwd=clone.project.root, check=True)
    clone.apply()
    assert clone.text("f.js") == SLID.removesuffix("}\n")


def test_a_compilers_column_is_no_finding_in_a_shallow_clone(slid):
    slid.write("notes.md", "f.js:2:100: error\n")
    slid.commit()
    assert clone_of(slid, "--depth=1").codes() == []


@pytest.mark.parametrize("is_submodule", [True, False])
def test_a_file_in_another_repository(planner, is_submodule):
    inner = Project(planner.project.root / "lib")
    inner.write("f.js", BRACES)
    inner.commit()
    planner.write(".gitignore", "" if is_submodule else "lib/\n")
    planner.write("notes.md", notes := NOTES.replace("f.js", "lib/f.js"))
    planner.commit()
    inner.write("f.js", SLID)
    inner.commit()
    codes = planner.codes(links=True)
    assert codes == ["anchor-moved" if is_submodule else "anchor-unverified"] * 2
    expected = notes.replace("4", "6") if is_submodule else notes
    assert planner.fixed("notes.md", links=True) == expected


@pytest.mark.parametrize(
    ("attribute", "codec", "setting"),
    [
        ("UTF-16LE", "utf-16-le", True),
        ("ISO-8859-1", "latin-1", True),
        ("latin1", "latin-1", False),
    ],
)
def test_a_working_tree_encoding(planner, attribute, codec, setting):
    planner.write(".gitattributes", f"f.txt working-tree-encoding={attribute}\n")
    planner.write("hashline.toml", f'[encoding]\n"f.txt" = "{codec}"\n' if setting else "")
    planner.project.write("f.txt", "a\ngrün\n".encode(codec))
    planner.write("notes.md", "f.txt#L2\n")
    planner.commit()
    planner.project.write("f.txt", "top\na\ngrün\n".encode(codec))
    assert planner.fixed("notes.md", links=True) == "f.txt#L3\n"


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_an_expanded_ident(planner, hash_name):
    shutil.rmtree(planner.project.root / ".git")
    planner.git("init", "-q", f"--object-format={hash_name}")
    planner.write(".gitattributes", "f.txt ident\n")
    path = planner.write("f.txt", "$Id$\na\n")
    planner.write("notes.md", "f.txt#L1-L2\n")
    planner.commit()
    path.unlink()
    planner.git("restore", "f.txt")
    assert planner.text("f.txt").startswith("$Id: ")
    assert planner.codes(links=True) == []


def test_a_filter_is_not_run_and_not_guessed_at(slid):
    slid.write(".gitattributes", "f.js filter=rot\n")
    slid.git("config", "filter.rot.smudge", "touch ran")
    assert is_reported(slid, "anchor-unverified", "filter")
    assert not (slid.project.root / "ran").exists()


def test_a_file_outside_a_sparse_checkout_is_checked_but_not_edited(slid):
    slid.git("sparse-checkout", "set", "--no-cone", "*.md", "*.hashline")
    assert not (slid.project.root / "f.js").exists()
    assert slid.fixed("notes.md", links=True) == FIXED
    assert "outside the sparse checkout: 1 file" in slid.project.notices[-1]
    assert "sparse" in slid.refusal(f"file f.js {version(SLID)}\ndelete 4:b18\n").message
