"""A history that is damaged, full, read-only or newer, and what expires from a sound one."""

import random
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from lsp_server.errors import HashlineError
from lsp_server.history.checkpoints import load
from lsp_server.history.upkeep import expire_if_due
from lsp_server.store import operations
from tests.support.confinement import unprivileged
from tests.support.reviewer import Reviewer, Writer, values

DAY_S = 86_400
PAGE = 4096
ROUNDS = 100


@pytest.fixture
def history(project):
    """The history's file, which has one listed change to a.py."""
    project.write("a.py", values(9))
    agent = Writer(project, "agent")
    agent.put("a.py", 2, "two = 2")
    assert Reviewer.changes(agent, "id") == [1]
    agent.session.workspace.close()
    return Path(agent.session.workspace.log.path)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def verdict(project):
    [found] = (each for each in project.json("doctor")["checks"] if each["name"] == "history")
    return found["state"], found["message"]


def test_a_deleted_cache_loses_no_change(project, history):
    history.with_name("cache.sqlite3").unlink()
    Reviewer(project).reject(1)
    assert project.text("a.py") == values(9)


def test_a_damaged_history_is_set_aside_whole(project, history):
    history.write_bytes(damaged := b"damage" + history.read_bytes()[6:])
    assert "set aside" in project.run("changes").stderr
    [aside] = history.parent.glob("*.damaged-*")
    state, message = verdict(project)
    assert (aside.read_bytes(), state) == (damaged, "note") and aside.name in message


@pytest.mark.parametrize(
    ("statement", "state"),
    [
        ("UPDATE checkpoints SET packed = x'00'", "fault"),
        ("UPDATE steps SET effect = '{', trail = '[1]' WHERE effect IS NOT NULL", "note"),
        ("UPDATE operations SET kind = 'wr1te'", "note"),
    ],
)
def test_a_damaged_row_is_reported_and_work_goes_on(project, history, statement, state):
    execute(history, statement)
    assert verdict(project)[0] == state
    Writer(project, "agent").put("a.py", 7, "seven = 7")
    Reviewer(project).reject(2)
    assert project.text("a.py") == values(9).replace("v2", "two")
    assert not list(history.parent.glob("*.damaged-*"))


def test_stray_bytes_never_make_a_rejection_write_anything_else(project, history):
    sound, text, rng, outcomes = history.read_bytes(), project.text("a.py"), random.Random(1), set()
    pages = range(2 * PAGE, len(sound), PAGE)
    of_rows = [start for start in pages if b"CREATE " not in sound[start : start + PAGE]]
    used = [index for start in of_rows for index in range(start, start + PAGE) if sound[index]]
    for _ in range(ROUNDS):
        data = bytearray(sound)
        for index in rng.sample(used, 3):
            data[index] = rng.randrange(256)
        shutil.rmtree(history.parent)
        history.parent.mkdir()
        history.write_bytes(data)
        project.write("a.py", text)
        person = Reviewer(project)
        for act in (person.changes, person.reject, person.undo, person.undo, person.session.tidy):
            with suppress(HashlineError):
                act()
            outcomes.add(project.text("a.py"))
        person.session.workspace.close()
    assert outcomes == {text, values(9)}


def test_a_history_from_a_newer_release_is_left_as_it_is(project, history):
    execute(history, "PRAGMA user_version = 999")
    before = history.read_bytes()
    Writer(project, "agent").put("a.py", 7, "seven = 7")
    assert "from a newer release" in project.notices[0]
    assert history.read_bytes() == before


@pytest.mark.posix
def test_a_read_only_history_lists_changes_and_rejects_none(project, history):
    history.chmod(0o400)
    assert "a.py" in project.run("changes", **unprivileged()).stdout
    done = project.run("reject", "--all", **unprivileged())
    assert done.returncode == 1 and "two = 2" in project.text("a.py")


def test_a_full_history_returns_to_the_disk_with_the_changes_made_meanwhile(project, history):
    agent = Writer(project, "agent")
    log = agent.session.workspace.log
    log.rows(f"PRAGMA max_page_count = {log.value('PRAGMA page_count')}")
    agent.write("big.txt", random.Random(1).randbytes(20_000).hex("\n", 20))
    assert "full" in log.problem
    agent.put("a.py", 7, "seven = 7")
    assert log.problem is None
    person = Reviewer(project)
    assert len(set(person.changes("id"))) == len(person.reject()) == 3
    assert project.text("a.py") == values(9) and not (project.root / "big.txt").exists()


@pytest.fixture
def later(project, monkeypatch):
    """Lets days pass, and then lets the history expire."""

    def later(days, max_bytes=2**30):
        then = time.time() + days * DAY_S
        monkeypatch.setattr(time, "time", lambda: then)
        log = project.session().workspace.log
        expire_if_due(log, max_bytes)
        return log

    return later


@pytest.mark.parametrize(("days", "max_bytes"), [(31, 2**30), (400, 2**30), (1, 1)])
def test_a_listed_change_and_a_comment_outlive_every_bound(project, later, days, max_bytes):
    project.write("a.py", values(9))
    project.write("b.py", "asked = True\n")
    project.run("comment", "add", "b.py:1", "Why?")
    agent = Writer(project, "agent")
    agent.put("a.py", 2, "two = 2")
    agent.write("last.py", "x = 1\n")
    log = later(days, max_bytes)
    assert log.value("SELECT count(*) FROM blobs") <= 2
    project.write("b.py", "asked = False\n")
    [comment] = project.json("comment", "list")["comments"]
    assert "asked = True" in str(comment["then"])
    person = Reviewer(project)
    person.reject(1)
    assert project.text("a.py") == values(9)
    person.undo()
    assert person.changes("id") == [1, 2]


def test_texts_go_after_a_month_and_authors_after_a_year(project, history, later):
    person = Reviewer(project)
    person.keep(1)
    assert later(29).value("SELECT count(*) FROM blobs") == 2
    log = later(2)
    assert log.value("SELECT count(*) FROM blobs") == 0
    assert "v2 = 2" not in [line for each in load(log, 1).segments for line in each.lines]
    assert operations.select(later(330), "")
    log = later(5)
    for table in ("operations", "steps", "checkpoints", "deltas", "turns"):
        assert log.value(f"SELECT count(*) FROM {table}") == 0
