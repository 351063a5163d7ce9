"""Which files a search covers, and which text of them."""

import os
import shutil
import sys

import pytest

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.features.search.ast_search import ast_search
from lsp_server.features.search.grep import grep
from lsp_server.limits import MAX_FILE_BYTES
from lsp_server.session.session import Session
from lsp_server.workspace.workspace import Workspace

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and ctime")


def found(session, *arguments, **options):
    return [file["path"] for file in grep(session, "alpha", *arguments, **options).data["files"]]


def write_all(project, *names):
    for name in names:
        project.write(name, "alpha\n")


@pytest.fixture(params=["git", "no repository", "no git"])
def listed(request, project, monkeypatch):
    """A session for each way of listing files."""
    if request.param == "no repository":
        shutil.rmtree(project.root / ".git")
    elif request.param == "no git":
        monkeypatch.setenv("PATH", "")
    return project.session()


def test_gitignore_is_respected(project, listed):
    project.write(".gitignore", "\ufeff*.log\r\n!keep.log\r\n/build/\r\n# alph\r\n[\r\n")
    project.write("src/.gitignore", "made/\n!mine.log\n")
    kept = [".hidden", "keep.log", "made/a", "src/build/a", "src/mine.log"]
    write_all(project, *kept, "a.log", "build/a", "build/keep.log", "src/made/a", "src/b.log")
    assert found(listed) == kept
    assert found(listed, "src") == kept[3:]
    assert found(listed, "build") == ["build/a", "build/keep.log"]
    assert found(listed, "a.log") == ["a.log"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs names of any bytes")
def test_odd_names(project, listed):
    project.write(".gitignore", b"*.log\ncaf\xe9.tmp\n")
    write_all(project, "caf\udce9.txt", "caf\udce9.log", "caf\udce9.tmp", "two\nlines.txt")
    assert found(listed) == found(listed, glob="*.txt") == ["caf\udce9.txt", "two\nlines.txt"]
    assert "\ntwo\\nlines.txt:>>1:3c8|alpha\n[two\\nlines.txt @" in grep(listed, "alpha").text


def test_what_git_tracks_counts_and_what_it_keeps_does_not(project, session):
    write_all(project, "tracked.log", "deleted.txt", "inner/a.txt", "inner/b.tmp")
    project.git("add", "tracked.log", "deleted.txt")
    project.git("init", "-q", "inner")
    project.write(".gitignore", "*.log\n")
    project.write("inner/.gitignore", "*.tmp\n")
    write_all(project, ".git/note", "inner/.git/note")
    (project.root / "deleted.txt").unlink()
    assert found(session) == ["inner/a.txt", "tracked.log"]
    assert grep(session, "alpha").data["skipped"] == {}


@pytest.mark.parametrize(
    ("glob", "names"),
    [
        ("*.py", ["a.py", "src/b.py"]),
        ("./*.py", ["a.py"]),
        ("src/**/*.{py,ts}", ["src/b.py", "src/deep/c.ts"]),
        ("!src", ["a.py"]),
        (["!*.py", "src/"], ["src/deep/c.ts"]),
    ],
)
def test_globs(project, session, glob, names):
    write_all(project, "a.py", "src/b.py", "src/deep/c.ts")
    assert found(session, glob=glob) == names


def test_a_glob_may_start_at_the_workspace_or_at_the_searched_folder(project, session):
    write_all(project, "deep/a.ts", "src/b.ts", "src/deep/c.ts")
    for glob in ("deep/*.ts", "src/deep/*.ts", f"{project.root.as_posix()}/src/deep/*.ts"):
        assert found(session, "src", glob=glob) == ["src/deep/c.ts"]
        assert found(session, "src", glob=f"!{glob}") == ["src/b.ts"]


def test_globs_that_fit_no_file_are_not_taken_for_no_match(project, session):
    write_all(project, "a.py", "b.md")
    assert grep(session, "alpha", glob="*.py,*.md").text.startswith("[No file fits the globs.")
    assert grep(session, "omega", glob="*.py").data["notes"] == []
    with pytest.raises(HashlineError, match="No file fits the globs"):
        ast_search(session, "alpha", glob="*.py,*.md")


@pytest.mark.parametrize("glob", ["{a,b}" * 40, "[z-a]", "a\\"])
def test_a_bad_glob_is_an_error(session, glob):
    with pytest.raises(HashlineError) as refusal:
        grep(session, "alpha", glob=glob)
    assert refusal.value.code == "invalid-glob"


@posix
def test_no_link_leads_a_search_outside(project, session, tmp_path):
    write_all(project, "a.txt", "was/deep/secret.txt")
    project.commit()
    shutil.move(project.root / "was", outside := tmp_path / "outside")
    for name in ("was", "folder"):
        (project.root / name).symlink_to(outside)
    (project.root / "file.txt").symlink_to(outside / "deep/secret.txt")
    (project.root / "loop").symlink_to(project.root)
    assert found(session) == ["a.txt"]
    assert "[Files not searched: 5 linked.]" in grep(session, "alpha").text
    for path in ("file.txt", "folder", "was/deep", "..", str(outside), ".git"):
        with pytest.raises(HashlineError) as refusal:
            grep(session, "alpha", path)
        assert refusal.value.code == "outside-workspace"


@posix
def test_what_cannot_be_searched_is_told(project, session):
    write_all(project, "a.txt", "pipe")
    project.write("image.png", b"alpha\0")
    os.truncate(project.write("huge.txt", "alpha\n" * 10**6), MAX_FILE_BYTES + 1)
    project.git("add", "pipe")
    (project.root / "pipe").unlink()
    os.mkfifo(project.root / "pipe")
    assert grep(session, "alpha").text.split("\n")[-2:] == [
        "[Files not searched: 1 binary; 1 too large (huge.txt); 1 unreadable (pipe).]",
        "[1 matching line in 1 file; 1 file searched.]",
    ]


class Buffers:
    """Editors that hold these texts, or answer with these error codes."""

    def __init__(self, root, texts, errors):
        self.root, self.texts, self.errors = root, texts, errors

    def unsaved_paths(self):
        return {os.path.normpath(self.root / name) for name in {**self.texts, **self.errors}}

    def unsaved_text(self, path, name):
        if name in self.errors:
            raise HashlineError(self.errors[name], f"No text of {name}.")
        return Text(self.texts[name]) if name in self.texts else None


def with_buffers(project, texts, errors=None):
    editors = Buffers(project.root, texts, errors or {})
    return Session(Workspace(str(project.root), project.notices.append, editors=editors), "agent")


def test_unsaved_buffers_stand_in_for_the_disk(project):
    project.write(".gitignore", "*.log\n")
    project.write("added.py", "zero\n")
    write_all(project, "removed.py")
    texts = dict.fromkeys(["added.py", "new.py", "new.log", "../other.py"], "zero\r\nalpha")
    session = with_buffers(project, {**texts, "removed.py": "zero\n"})
    for search in (grep, ast_search):
        result = search(session, "alpha")
        rows = [row for file in result.data["files"] for row in file["rows"]]
        assert rows == ["added.py:>>2:3c8|alpha", "new.py:>>2:3c8|alpha"]
        assert result.text.count("[This is an editor's unsaved text.]") == 2


def test_editors_that_disagree_or_hang_do_not_end_a_search(project):
    write_all(project, "a.txt", "b.txt")
    errors = {"a.txt": "editor-conflict", "b.txt": "editor-unresponsive"}
    text = grep(with_buffers(project, {}, errors), "alpha").text
    assert text.startswith("b.txt:>>1:") and "two editors" not in text
    assert (
        "[No text of a.txt.]\n[Files not searched: 1 with a conflict in an editor (a.txt)" in text
    )
    assert project.notices == ["No text of b.txt. This is the text on disk."]


def test_several_paths_are_searched_once_each(project, session):
    write_all(project, "a.py", "b.py", "src/c.py", "src/d.md", "lib/e.py")
    paths = ["src", "a.py", "src/c.py"]
    assert found(session, "lib", paths=paths, glob="*.py") == ["a.py", "lib/e.py", "src/c.py"]
    assert project.json("grep", "alpha", "src", "a.py")["searched_files"] == 3
    assert project.json("ast-search", "alpha", "src", "a.py")["total_matches"] == 2
    for pattern in ("alpha", None):
        with pytest.raises(HashlineError, match=r"gone\.py") as refusal:
            grep(session, pattern, paths=["src", "gone.py"])
        assert refusal.value.code == "file-not-found"


def test_without_a_pattern_the_files_are_listed(project):
    project.write(".gitignore", "*.log\n")
    write_all(project, "a.log", "deleted.py", "src/b.py", "src/c.md")
    project.write("src/image.png", b"\0")
    project.commit()
    (project.root / "deleted.py").unlink()
    session = with_buffers(project, {"new.py": ""})
    assert grep(session, glob="*.{py,log}").text == "new.py\nsrc/b.py\n[2 files.]"
    listed = project.run("grep", "--files", "src").stdout
    assert listed == "src/b.py\nsrc/c.md\nsrc/image.png\n[3 files.]\n"
    assert project.json("grep", "-g", "*.md")["files"] == [{"path": "src/c.md"}]
    assert grep(session, glob="*.rs").text.startswith("[No file fits the globs.")


def test_a_long_listing_says_what_it_left_out(project, session):
    write_all(project, *(f"{'long' * 50}{number}" for number in range(300)))
    assert "[300 files. Left out 298 by the limit of 2" in grep(session, limit=2).text
    whole = grep(session, limit=1000)
    assert whole.data["truncated"] and "for size" in whole.text
    assert len(whole.text.encode()) <= session.budget.bytes
