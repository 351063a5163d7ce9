"""`changes`, `keep` and `reject` as a person runs them, and writes that do not finish."""

import json
import os
import subprocess
import sys
from itertools import count

import pytest

from lsp_server.edits.hunks import splices_between
from lsp_server.errors import HashlineError
from lsp_server.store.operations import Act
from lsp_server.write import staging
from lsp_server.write.changes import Change
from lsp_server.write.record import Record
from tests.support import saboteur
from tests.support.project import HASHLINE, set_line
from tests.support.reviewer import values

LISTING = """\
1  a.py line 3  (touched)  one: write a.py
 v1 = 1
 v2 = 2
-v3 = 3
+three  # mine
 v4 = 4
 v5 = 5

2  b.py created  two: write b.py
+\\x1b[2J

2 changes in 2 files, by 2 sessions; 1 touched.
"""


def on_a_terminal(project, *arguments, **env):
    ours, theirs = os.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    subprocess.run([*HASHLINE, *arguments], cwd=project.root, stdout=theirs, env=env, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    return shown


@pytest.mark.posix
def test_diffs_are_coloured_on_a_terminal_and_cannot_steer_it(project, person, one, two):
    one.put("a.py", 3, "three")
    two.write("b.py", "\x1b[2J\n")
    person.types("a.py", "three", "three  # mine")
    assert project.run("changes").stdout == LISTING
    coloured = on_a_terminal(project, "changes")
    assert "\x1b[31m-v3 = 3\x1b[0m" in coloured
    assert "\x1b[2J" not in coloured
    assert "\x1b" not in on_a_terminal(project, "changes", NO_COLOR="1")


def test_changes_are_chosen_by_folder_and_session_from_any_folder(project, person, one, two):
    one.write("src/b.py", "b\n")
    two.write("src/c.py", "c\n")
    one.put("a.py", 3, "three")
    here = {"cwd": project.root / "src"}
    listed = project.json("changes", "--path", ".", **here)["changes"]
    assert [each["path"] for each in listed] == ["src/b.py", "src/c.py"]
    done = project.run("reject", "--path", ".", "--by", "one", **here)
    assert (done.returncode, done.stdout) == (0, "Rejected 1 change in 1 file.\n")
    assert project.json("keep", "--all") == {"kept": [3, 2]}
    assert project.run("reject", "--all").stdout == "No changes are listed.\n"


def test_a_nested_repository_has_its_own_list(project, person, one):
    project.git("init", "-q", "nested")
    one.write("nested/b.py", "b\n")
    assert person.changes() == []
    note = "nested has a list of its own, with 1 more change. Name it with --path."
    assert project.json("changes")["notes"] == [note]
    assert project.json("reject", "--all") == {"rejected": [], "notes": [note]}
    assert project.json("reject", "--path", "nested") == {"rejected": [1]}
    told = project.run("read", "a.py", "--session", "one").stderr
    assert "[Rejected: the creation of nested/b.py.]" in told


def test_a_write_starts_git_only_after_a_commit(project, person, one, monkeypatch):
    one.put("a.py", 3, "three")
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", None)
        one.put("a.py", 5, "five")
    project.commit()
    assert person.changes() == []


def test_when_git_cannot_give_a_file_that_is_said_and_writes_go_on(project, person, one):
    one.put("a.py", 3, "three")
    project.commit()
    blob = project.git("rev-parse", "HEAD:a.py").strip()
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    one.put("a.py", 5, "five")
    listed = project.json("changes")
    assert len(listed["changes"]) == 2
    assert "may have been committed" in listed["notes"][0]


def test_a_choice_that_names_nothing_is_an_error(project, person, one):
    one.put("a.py", 3, "three")
    for code, arguments in [
        ("invalid-usage", []),
        ("invalid-usage", ["a.py"]),
        ("change-not-found", ["1", "7"]),
        ("change-not-found", ["--by", "nobody"]),
        ("too-large", ["--all", "--reason", "x" * 1_001]),
    ]:
        assert project.json("reject", *arguments)["error"]["code"] == code
    assert person.changes() == [("one", 3, "pending")]


def test_what_another_tool_wrote_is_listed_and_merged(project, person, one):
    one.put("a.py", 3, "three")
    before = one.session.open("a.py")
    project.write("a.py", values(20).replace("v3 = 3", "3").replace("v9 = 9", "9"))
    person.changes()  # An editor may look before the hook has run.
    after = one.session.open("a.py").text
    change = Change(before, splices_between(before.text, after))
    Record(one.session, Act.EDIT).with_changes([change]).append()
    assert person.changes("id", "before", "after") == [
        (1, "v3 = 3\n", "3\n"),
        (3, "v9 = 9\n", "9\n"),
    ]


def test_a_write_that_fails_leaves_the_list_as_it_was(project, person, one, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    one.put("a.py", 3, "first")
    with monkeypatch.context() as patch:
        patch.setattr(staging, "put_in_place", fail)
        for write in (lambda: one.put("a.py", 3, "second", last=5), person.reject):
            with pytest.raises(HashlineError):
                write()
    person.types("a.py", "v1 = 1\n", "")
    assert person.changes("line", "after", "state") == [(2, "first\n", "pending")]
    assert one.notices() == []


@pytest.mark.posix
def test_the_list_agrees_with_the_file_wherever_a_write_is_killed(project, person, one):
    met = set()
    for step in count():
        name = f"f{step}.txt"
        project.write(name, values(5))
        one.put(name, 3, "first")
        edit = json.dumps({"edits": [set_line(one.anchors(name)[3], "second")]})
        command = [sys.executable, saboteur.__file__, "kill", str(step), "--session", "one"]
        options = {"cwd": project.root, "input": edit, "text": True, "capture_output": True}
        done = subprocess.run([*command, "edit", name], check=False, **options)
        now = project.text(name).splitlines(keepends=True)[2]
        met.add(now)
        assert person.changes("before", "after", "state") == [("v3 = 3\n", now, "pending")]
        person.reject()
        assert project.text(name) == values(5)
        if done.returncode == saboteur.NOT_REACHED:
            break
    assert met == {"first\n", "second\n"}
