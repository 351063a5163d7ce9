"""A store that a released Hashline wrote opens whole. The release runs from git's history."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest

from lsp_server.anchors.text import Text
from lsp_server.maps.lookup import walk
from lsp_server.review.notices import take_notices
from lsp_server.session.session import Session
from lsp_server.store import maps
from lsp_server.store.location import old_store_path, store_folder
from tests.store import old_reviews
from tests.support.agent import connect
from tests.support.leaks import files_holding
from tests.support.project import anchors_in, set_line
from tests.support.reviewer import Reviewer, Writer

RELEASES = {
    "schema 1": "4db55cbd59ec88938cbc46452875c5622d795aac",
    "schema 2": "0a3fbb3bdabd2a30dd566148460b88c245b30a74",
}
SOURCE = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"
# Opens a workspace, and dies before the given one of its commits and removals.
KILLED = """
import os, sys
from lsp_server.store.database import Store
from lsp_server.upgrade import takeover
from lsp_server.workspace.workspace import Workspace
steps = iter(range(int(sys.argv[1]), -1, -1))
def dying(function):
    return lambda *given: function(*given) if next(steps) else os._exit(9)
Store._finish, os.remove = dying(Store._finish), dying(os.remove)
Workspace(os.getcwd(), print).refresh()
"""
# Runs a command, and dies once it has replaced one file.
HALF_DONE = """
import os, runpy
replace = os.replace
os.replace = lambda *paths: (replace(*paths), os._exit(9))
runpy.run_module("lsp_server", run_name="__main__")
"""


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
    earlier = [each["id"] for each in project.json("changes")["changes"]]
    assert earlier == ([] if "0.1.0" in released("--version") else [1])
    assert project.edit("m.py", set_line(anchors[6], "    return 3")) == "ok"
    assert project.json("reject", len(earlier) + 1)["rejected"] == [len(earlier) + 1]
    assert project.text("m.py") == SOURCE.replace("1", "2", 1)


def test_pins_keep_their_versions(project, released):
    """No read or commit vouches for these references, so only their pins can."""
    anchor = anchors_in(released("--session", "other", "read", "m.py"))[5]
    project.write("NOTES.md", f"See m.py:{anchor} and m.py#L6.\n")
    released("check", "--links")
    with closing(sqlite3.connect(old_store(project))) as store, store:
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


@pytest.fixture
def reviewed(released):
    if "0.1.0" in released("--version"):
        pytest.skip("it had no review")
    return released


def put(released, session, name, line, text):
    anchor = anchors_in(released("--session", session, "read", name))[line]
    request = json.dumps({"edits": [set_line(anchor, text)]})
    released("--session", session, "edit", name, stdin=request)


def old_store(project):
    return Path(old_store_path(store_folder(str(project.root))))


def test_random_work_is_listed_and_rejected_as_the_release_would(reviewed, release, tmp_path):
    command = [sys.executable, old_reviews.__file__, "6", tmp_path / "work"]
    environment = {**os.environ, "PYTHONPATH": str(release)}
    outcomes = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))
    for seed, (changes, files) in enumerate(outcomes):
        root = tmp_path / "work" / str(seed)
        assert old_reviews.comparable(old_reviews.listed(root)) == old_reviews.comparable(changes)
        assert old_reviews.reject_all_that_can_be(root) == files


def test_what_was_taken_back_is_told_once_and_can_come_back(project, reviewed):
    project.write("other.py", "x = 1\n")
    project.commit()
    put(reviewed, "one", "m.py", 2, "    return 'stashed'")
    project.git("stash")
    reviewed("--session", "one", "read", "other.py")  # It is told now.
    put(reviewed, "one", "m.py", 6, "    return 'stays'")
    put(reviewed, "two", "other.py", 1, "x = 'rejected'")
    reviewed("reject", "--by", "two", "--reason", "Not yet.")
    one, two, person = Writer(project, "one"), Writer(project, "two"), Reviewer(project)
    assert (two.notices(), two.notices()) == (["[Rejected: other.py line 1. Not yet.]"], [])
    project.write("m.py", project.text("m.py") + "# mine\n")
    assert (one.notices(), person.changes("id")) == ([], [2])
    person.undo()
    person.types("m.py", "a():\n    return 1", "a():\n    return 'stashed'")
    assert person.changes("id") == [1, 2, 3]
    one.put("m.py", 4, "# new")
    assert 4 in person.changes("id")


def test_a_session_is_not_told_of_its_own_undo(project, reviewed):
    put(reviewed, "one", "m.py", 2, "    return 2")
    one = Writer(project, "one")
    one.undo()
    assert (project.text("m.py"), one.notices()) == (SOURCE, [])


def test_a_kill_at_any_point_loses_and_doubles_nothing(project, reviewed, tmp_path):
    put(reviewed, "one", "m.py", 2, "    return 2")
    put(reviewed, "two", "m.py", 6, "    return 3")
    reviewed("reject", "--by", "two", "--reason", "No.")
    seen = anchors_in(reviewed("read", "m.py"))
    text, store = project.text("m.py"), tmp_path / "store"
    shutil.copytree(store, tmp_path / "saved")
    for step in count():
        shutil.rmtree(store)
        shutil.copytree(tmp_path / "saved", store)
        project.write("m.py", text)
        done = subprocess.run([sys.executable, "-c", KILLED, str(step)], cwd=project.root)
        person = Reviewer(project)
        assert not old_store(project).exists() and not project.notices
        assert person.changes("id", "session", "state") == [(1, "one", "pending")]
        assert take_notices(Session(person.session.workspace, "two")) == [
            "[Rejected: m.py line 6. No.]"
        ]
        for _ in range(3):
            person.undo()
        assert (project.text("m.py"), person.refused("undo").code) == (SOURCE, "nothing-to-undo")
        person.edit("m.py", set_line(seen[5], "def c():"))
        person.session.workspace.close()
        if not done.returncode:
            break
    assert step > 8


@pytest.mark.posix
def test_a_write_that_the_release_left_half_done_is_rolled_back(project, release, released):
    project.write("n.py", SOURCE)
    put(released, "default", "m.py", 2, "    return 2")
    text, listed = project.text("m.py"), int("0.1.0" not in released("--version"))
    plan = "".join(
        f"file {name}\ndelete {anchors_in(released('read', name))[1]}\n"
        for name in ("m.py", "n.py")
    )
    environment = {**os.environ, "PYTHONPATH": str(release)}
    command = [sys.executable, "-c", HALF_DONE, "apply", "-"]
    subprocess.run(command, input=plan, text=True, cwd=project.root, env=environment)
    assert (project.text("m.py") == text) != (project.text("n.py") == SOURCE)
    person = Reviewer(project)
    assert "An interrupted write was rolled back" in project.notices[0]
    assert (project.text("m.py"), project.text("n.py")) == (text, SOURCE)
    assert (person.changes("state"), take_notices(person.session)) == (["pending"] * listed, [])
    person.undo()
    assert project.text("m.py") == SOURCE


def test_what_an_old_server_writes_later_is_taken_over_once_it_stops(project, release, released):
    def listed():
        return [(each["id"], each["after"].rstrip()) for each in project.json("changes")["changes"]]

    has_review = "0.1.0" not in released("--version")
    with connect(project, env={"PYTHONPATH": str(release)}) as agent:
        seen = anchors_in(agent.call("read", path="m.py"))
        agent.call("edit", path="m.py", edits=[set_line(seen[1], "def first():")])
        assert project.edit("m.py", set_line(project.read("m.py")[4], "# new")) == "ok"
        agent.call("edit", path="m.py", edits=[set_line(seen[6], "    return 'late'")])
        assert len(listed()) == 1 + has_review
        done = project.run("doctor")
        assert done.returncode == 1 and "Restart your editors and agents" in done.stdout
    assert project.run("doctor").returncode == 0
    if has_review:
        assert listed() == [(1, "def first():"), (2, "# new"), (3, "    return 'late'")]
    assert [project.run("undo").returncode for _ in range(4)] == [0, 0, 0, 1]
    assert project.text("m.py") == SOURCE


@pytest.mark.parametrize("is_running", [False, True])
def test_forget_reaches_an_old_store(project, release, released, tmp_path, is_running):
    put(released, "one", "m.py", 2, "    return 'value_5821_xq'")
    put(released, "one", "m.py", 2, "    return 2")
    with ExitStack() as stack:
        if is_running:
            agent = stack.enter_context(connect(project, env={"PYTHONPATH": str(release)}))
            agent.call("read", path="m.py")
        assert files_holding(tmp_path / "store", "value_5821_xq")
        assert project.run("forget", "m.py").returncode == 0
        assert files_holding(tmp_path / "store", "value_5821_xq") == []


@pytest.mark.parametrize("statement", [None, "UPDATE undo SET packed = x'00'"])
def test_a_damaged_old_store_is_set_aside(project, released, statement):
    put(released, "one", "m.py", 2, "    return 2")
    if statement:
        with closing(sqlite3.connect(old_store(project))) as store, store:
            store.execute(statement)
    else:
        old_store(project).write_bytes(b"damage" * 1000)
    assert "damaged" in project.run("read", "m.py").stderr
    assert "damaged" not in project.run("read", "m.py").stderr
    assert list(old_store(project).parent.glob("store.sqlite3.damaged-*"))


def test_a_nested_workspaces_files_go_to_its_own_history(project, released):
    project.write("inner/hashline.toml", "")
    project.write("inner/m.py", SOURCE)
    seen = anchors_in(released("read", "inner/m.py"))
    released("edit", "inner/m.py", stdin=json.dumps({"edits": [set_line(seen[1], "#\ndef a():")]}))
    assert project.edit("inner/m.py", set_line(seen[6], "    return 2")) == "ok"
    assert project.text("inner/m.py") == "#\n" + SOURCE[:-2] + "2\n"
    assert [project.run("undo").returncode for _ in range(2)] == [0, 0]
    assert project.text("inner/m.py") == SOURCE


def test_the_store_of_an_editors_folder_is_taken_over(project, release, tmp_path):
    """To 0.1.0, the folder that an editor had open was a workspace."""
    marker = project.write("app/hashline.toml", "")
    project.write("app/a.py", SOURCE)
    old = {"cwd": marker.parent, "env": {"PYTHONPATH": str(release)}}
    if "0.1.0" not in project.run("--version", **old).stdout:
        pytest.skip("it had one store for a repository")
    seen = anchors_in(project.run("read", "a.py", **old).stdout)
    project.run("write", "made.txt", stdin="made\n", **old)
    marker.unlink()
    project.write("app/a.py", "import os\n" + SOURCE)
    person = Reviewer(project)
    person.session.workspace.take_over_old_store(str(marker.parent))
    person.edit("app/a.py", set_line(seen[6], "    return 2"))
    person.undo()
    person.undo()
    assert not (project.root / "app/made.txt").exists()
