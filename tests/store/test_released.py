"""A store that a released Hashline wrote opens whole. The release runs from git's history."""

import io
import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from lsp_server.anchors.text import Text
from lsp_server.maps.lookup import walk
from lsp_server.store import maps
from tests.support.project import anchors_in, set_line

RELEASES = {"schema 1": "4db55cbd59ec88938cbc46452875c5622d795aac"}
SOURCE = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    command = ["git", "archive", RELEASES[request.param], "lsp_server"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the released commit: run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    where = [sys.executable, "-c", "import lsp_server; print(lsp_server.__file__)"]
    found = subprocess.check_output(where, cwd=folder.parent, env={"PYTHONPATH": str(folder)})
    assert Path(found.decode().strip()).is_relative_to(folder)
    return folder


@pytest.fixture
def released(project, release):
    """Runs a command of the release, and returns its output."""

    def run(*arguments, stdin="", status=0):
        done = project.run(*arguments, stdin=stdin, env={"PYTHONPATH": str(release)})
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    project.write("m.py", SOURCE)
    return run


def test_views_still_tell_twins_apart(project, released):
    seen = anchors_in(released("read", "m.py"))
    project.write("m.py", "import os\nimport re\n\n\n" + SOURCE)
    assert project.edit("m.py", set_line(seen[6], "    return 2")) == "ok"
    assert project.text("m.py").endswith("return 1\n\n\ndef b():\n    return 2\n")


def test_writes_can_be_undone(project, released):
    edit = set_line(anchors_in(released("read", "m.py"))[1], "def first():")
    released("edit", "m.py", stdin=json.dumps({"edits": [edit]}))
    released("write", "new.py", stdin="x = 1\n")
    project.write("m.py", project.text("m.py") + "# mine\n")
    assert [project.run("undo").returncode for _ in range(2)] == [0, 0]
    assert project.text("m.py") == SOURCE + "# mine\n"
    assert not (project.root / "new.py").exists()


def test_changes_are_listed_from_the_upgrade_on(project, released):
    anchors = anchors_in(released("read", "m.py"))
    released("edit", "m.py", stdin=json.dumps({"edits": [set_line(anchors[2], "    return 2")]}))
    assert project.json("changes")["changes"] == []
    assert project.edit("m.py", set_line(anchors[6], "    return 3")) == "ok"
    assert project.json("reject", "--all") == {"rejected": [1]}
    assert project.text("m.py") == SOURCE.replace("1", "2", 1)


def test_pins_keep_their_versions(project, released):
    """No read or commit vouches for these references, so only their pins can."""
    anchor = anchors_in(released("--session", "other", "read", "m.py"))[5]
    project.write("NOTES.md", f"See m.py:{anchor} and m.py#L6.\n")
    released("check", "--links")
    with closing(sqlite3.connect(project.session().store.path)) as store, store:
        store.execute("DELETE FROM views")
    project.write("m.py", "import os\n" + SOURCE)
    findings = project.json("check", "--links")["findings"]
    assert [(each["code"], each["target"]["line"]) for each in findings] == [
        ("anchor-moved", 6),
        ("anchor-moved", 7),
    ]


def test_an_applied_plan_is_not_applied_again(project, released):
    anchor = anchors_in(released("read", "m.py"))[1]
    project.write("p.hashline", f"file m.py\ninsert-before {anchor}\n+import os\n")
    released("apply", "p.hashline")
    project.write("m.py", "import os, re\n" + SOURCE)
    assert project.json("apply", "p.hashline")["error"]["code"] == "no-op"


def test_maps_can_be_read(project, released):
    released("index")
    store = project.session().store
    key = maps.indexed(store)["m.py"].key
    assert key.endswith(Text(SOURCE).digest)
    symbols = [(name, each.start, each.stop) for name, each in walk(maps.load(store, key))]
    assert symbols == [("a", 0, 2), ("b", 4, 6)]


def test_a_track_still_holds_its_documents(project, released):
    project.write("rules.md", "Round once.\n")
    project.write("hashline.toml", '[context]\ncached = ["rules.md"]\n')
    released("context", "enter", "one", "--track", "t")
    entered = project.json("context", "enter", "two", "--track", "t")
    assert [document["action"] for document in entered["documents"]] == ["reuse"]


def test_results_stay_listed_and_hit_if_their_permissions_were_kept(project, released):
    request = ["cache", "run", "--prompt", "Review", "--scope", "*.py", "--", sys.executable]
    request += ["-c", "import uuid; print(uuid.uuid4())"]
    answer = released(*request)
    question = ["cache", "get", "--prompt", "Audit", "--scope", "m.py"]
    ticket = released(*question, status=1).strip()
    is_kept = "0.1.0" not in released("--version")
    [entry] = json.loads(project.run("cache", "list", "--json").stdout)["entries"]
    assert (entry["prompt"], entry["fresh"]) == ("Review", is_kept)
    assert (project.run(*request).stdout == answer) == is_kept
    project.run("cache", "put", ticket, stdin="All fine.")
    assert (project.run(*question).stdout == "All fine.") == is_kept


def test_a_sessions_totals_and_watched_files_carry_over(project, released):
    released("read", "m.py")
    project.write("m.py", "import os\n" + SOURCE)
    project.write("other.py", "x = 1\n")
    assert "[Stale: m.py" in project.run("read", "other.py").stderr
    assert project.json("stats")["sessions"][0]["calls"] == 2


def test_the_release_can_share_a_store_that_was_upgraded(project, released):
    seen = project.read("m.py")
    assert project.edit("m.py", set_line(seen[1], "# top\ndef a():")) == "ok"
    released("edit", "m.py", stdin=json.dumps({"edits": [set_line(seen[6], "    return 2")]}))
    assert project.text("m.py") == "# top\n" + SOURCE[:-2] + "2\n"
    assert project.run("undo").returncode == project.run("undo").returncode == 0
    assert project.text("m.py") == SOURCE
