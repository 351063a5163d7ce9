"""After `forget`, no form of a file's text is left in any cache or history."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.run.run import run_command
from lsp_server.history import erasure as history_erasure
from lsp_server.session.session import Session
from lsp_server.store import database, erasure
from lsp_server.tools import registry
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import journal
from tests.support.agent import connect
from tests.support.cache import Cache
from tests.support.leaks import files_holding
from tests.support.project import anchors_in, set_line

SECRET = "value_5821_xq"
KEYS = f"def connect(token='{SECRET}'):\n    return open_session(token)\n"
CLEAN = "def connect(token):\n    return open_session(token)\n"


@pytest.fixture
def leaks(tmp_path):
    return lambda: files_holding(tmp_path / "store", SECRET)


@pytest.fixture
def call(project):
    def call(tool, root=project.root, **arguments):
        session = Session(Workspace(str(root), project.notices.append, allow_outside=True), "a")
        session.workspace.refresh()
        try:
            return registry.load(tool).call(session, arguments)
        finally:
            session.workspace.close()

    project.write("keys.py", KEYS)
    return call


def by_edit(project, call):
    anchor = anchors_in(call("read", path="keys.py").text)[1]
    call("edit", path="keys.py", edits=[set_line(anchor, "def connect(token):")])


def by_removal(project, call):
    call("read", path="keys.py")
    call("apply", files=[{"path": "keys.py", "edits": [{"remove_file": {}}]}])


def by_git(project, call):
    project.write("NOTES.md", "See [it](keys.py#L2).\n")
    project.commit()
    project.write("keys.py", "import os\n" + CLEAN)
    call("check", links=True)


def by_context(project, call):
    project.write("hashline.toml", '[context]\ncached = ["keys.py"]\n')
    call("context", action="enter", phase="p", track="t")


def by_result(project, call):
    Cache(project).store(f"The token is {SECRET}.", scope=["keys.py::connect"])


def by_quoting_result(project, call):
    call("read", path="keys.py")
    project.write("other.txt", "x\n")
    Cache(project).store(f"It is \x1b[1m{SECRET}", scope=["other.txt"])
    Cache(project).get(prompt=f"Is {SECRET} safe?", scope=["other.txt"])


def by_log(project, call):
    run_command(project.session(), [sys.executable, "-S", "-c", f"print({KEYS!r})"], budget=5)


def by_journal(project, call):
    write = journal.JournalledWrite(str(project.root / "keys.py"), KEYS.encode(), CLEAN.encode())
    journal.begin(project.session().workspace, journal.Job([write]))


def by_hook_snapshot(project, call):
    before = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
    before |= {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "1"}
    project.run("hook", "claude", stdin=json.dumps(before))


def by_evicted_timeline(project, call):
    call("read", path="keys.py")
    with closing(project.session().workspace) as workspace:
        workspace.log.rows("DELETE FROM steps")
        for table in ("views", "watches"):
            workspace.store.rows(f"DELETE FROM {table}")


def by_prompt(project, call):
    call("read", path="keys.py")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project.root)}
    project.run("hook", "claude", stdin=json.dumps(prompt | {"prompt": f"Rotate {SECRET} now"}))


def by_comment(project, call):
    call("read", path="keys.py")
    project.write("other.txt", "x\n")
    for place, text in (("keys.py:1", "Why?"), ("other.txt:1", f"Use {SECRET} here.")):
        assert project.run("comment", "add", place, text).returncode == 0


def by_rejection_reason(project, call):
    call("read", path="keys.py")
    call("write", path="other.txt", content="x\n")
    assert project.run("reject", "--all", "--reason", f"Not {SECRET}.").returncode == 0


def by_moved_change(project, call):
    by_edit(project, call)
    project.write("other.py", "import os\n")
    own, other = (anchors_in(call("read", path=name).text) for name in ("keys.py", "other.py"))
    plan = f"file keys.py\nmove {own[1]}..{own[2]} after {other[1]} in other.py\n"
    assert project.run("apply", "-", "--session", "a", stdin=plan).returncode == 0


def by_damaged_history(project, call):
    by_edit(project, call)
    with closing(project.session().workspace) as workspace, open(workspace.log.path, "r+b") as file:
        file.write(b"damage")
    call("read", path="keys.py")
    assert "set aside" in project.notices[-1]


def by_another_workspace(project, call):
    (elsewhere := project.root.parent / "elsewhere").mkdir()
    call("map", root=elsewhere, path=str(project.root / "keys.py"))
    by_edit(project, lambda tool, **given: call(tool, elsewhere, **given | absolute(project)))


def databases(project):
    workspace = project.session().workspace
    return [(workspace.store, erasure.TABLES), (workspace.log, history_erasure.TABLES)]


def absolute(project):
    return {"path": str(project.root / "keys.py")}


ROUTES = {
    "read": lambda project, call: call("read", path="keys.py", limit=1),
    "grep": lambda project, call: call("grep", pattern="return"),
    "map": lambda project, call: call("map", path="keys.py", plain=True),
    "index": lambda project, call: project.run("index"),
    **{name[3:]: route for name, route in globals().items() if name.startswith("by_")},
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_files_text_is_erased_however_it_was_stored(project, call, leaks, route):
    ROUTES[route](project, call)
    if route != "removal":
        project.write("keys.py", CLEAN)
    assert leaks()
    call("forget", paths=["keys.py"])
    assert leaks() == []


def test_all_erases_everything_of_the_workspace_and_nothing_of_another(project, call, leaks):
    (other := project.root.parent / "other").mkdir()
    (other / "a.txt").write_text("alpha\n")
    call("read", root=other, path="a.txt")
    for route in (by_result, by_log, by_context, by_prompt, by_comment, by_edit):
        route(project, call)
    call("forget", all=True)
    assert leaks() == []
    filled = {
        table
        for store, tables in databases(project)
        for table in tables
        if store.value(f"SELECT count(*) FROM {table}")
    }
    assert filled == {"counters"}
    assert Workspace(str(other), print).store.value("SELECT count(*) FROM texts") == 1


@pytest.mark.parametrize("how", ["hashline", "mv", "commit"])
def test_a_files_old_name_is_erased_too(project, call, leaks, how):
    by_edit(project, call)
    if how == "hashline":
        call("apply", files=[{"path": "keys.py", "edits": [{"rename_file": {"to": "new.py"}}]}])
    else:
        project.commit()
        project.git("mv", "keys.py", "new.py")
    if how == "commit":
        project.commit()
        project.write("new.py", "rewritten = True\n")
    assert call("forget", paths=["new.py"]).data["other_names"] == ["keys.py"]
    assert leaks() == []


@pytest.mark.parametrize("arguments", [{"paths": ["vendor"]}, {"all": True}])
def test_a_deleted_folder_with_a_nested_workspace(project, call, leaks, arguments):
    project.write("vendor/lib/hashline.toml", "")
    project.write("vendor/lib/keys.py", KEYS)
    by_edit(project, lambda tool, **given: call(tool, **given | {"path": "vendor/lib/keys.py"}))
    shutil.rmtree(project.root / "vendor")
    assert leaks()
    call("forget", **arguments)
    assert leaks() == []


def test_other_files_keep_their_history_results_and_logs(project, call):
    by_edit(project, call)
    project.write("a.txt", "alpha\nbeta\n")
    anchors = anchors_in(call("read", path="a.txt").text)
    call("edit", path="a.txt", edits=[set_line(anchors[1], "one\ntwo")])
    cache = Cache(project)
    cache.store(scope=["a.txt"])
    run_command(project.session(), [sys.executable, "-c", "print('x\\n' * 3 + 'y')"], budget=2)
    erased = call("forget", paths=["keys.py"])
    assert erased.text == "Erased 2 versions, 1 undo record, 1 listed change."
    assert cache.why(scope=["a.txt"]) is None
    call("edit", path="a.txt", edits=[set_line(anchors[2], "three")])
    call("undo")
    call("undo")
    assert project.text("a.txt") == "alpha\nbeta\n"


def test_a_log_of_a_version_that_was_never_stored_is_erased_with_the_reason(project, call, leaks):
    by_log(project, call)
    project.write("keys.py", "rewritten = True\n")
    assert "Every run log from before the last change" in call("forget", paths=["keys.py"]).text
    assert leaks() == []


def test_a_running_server_loses_the_text_and_goes_on(project, call, leaks):
    with connect(project) as agent:
        agent.call("read", path="keys.py")
        project.write("keys.py", CLEAN)
        project.write("hashline.toml", "broken =")
        assert leaks()
        assert project.run("forget", "keys.py").returncode == 0
        assert leaks() == []
        project.write("hashline.toml", "")
        anchor = anchors_in(agent.call("read", path="keys.py"))[1]
        agent.call("edit", path="keys.py", edits=[set_line(anchor, "def other(token):")])
    assert project.text("keys.py").startswith("def other")


@pytest.mark.parametrize("statement", ["PRAGMA user_version = 99", "BEGIN"])
def test_a_store_that_cannot_be_cleared_is_reported(project, call, monkeypatch, statement):
    monkeypatch.setattr(database, "_BUSY_TIMEOUT_S", 0.1)
    call("read", path="keys.py")
    with closing(sqlite3.connect(project.session().store.path, isolation_level=None)) as other:
        other.execute(statement)
        other.execute("SELECT * FROM texts").fetchall()
        with pytest.raises(HashlineError, match="could not be cleared"):
            call("forget", paths=["keys.py"])


@pytest.mark.parametrize("words", [[], ["keys.py", "--all"]])
def test_it_takes_either_paths_or_all(project, words):
    assert (
        json.loads(project.run("forget", "--json", *words).stdout)["error"]["code"]
        == "invalid-usage"
    )


def test_every_table_is_accounted_for(project):
    """A new table needs a line in `erasure.TABLES`, and erasing if it can hold a file's text."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for store, tables in databases(project):
        assert {name for (name,) in store.rows(query)} == set(tables)
