"""Where outputs are kept, how many, and what damage and a repository's files can do to them."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.cache.entries import clear
from lsp_server.features.cache.reports import status
from lsp_server.store import results


def outputs_in(folder):
    return list(folder.rglob("*.result"))


def noise(size):
    return random.Random(size).randbytes(size).decode(errors="surrogateescape")


def test_the_least_recently_used_go_first(cache, tmp_path):
    cache.configure("storage.max_size_mb = 0.1")
    for prompt in "abc":
        cache.store(noise(30_000), prompt=prompt)
    assert cache.get(prompt="a")["result"] == noise(30_000)
    cache.store(noise(30_000), prompt="d")
    with pytest.raises(HashlineError, match=r"larger than the whole cache, 0\.1 MB"):
        cache.store(noise(110_000), prompt="e")
    assert [entry.prompt for entry in cache.entries()] == ["d", "a", "c"]
    assert len(outputs_in(tmp_path)) == 3


def test_entries_are_bounded_in_number_and_in_idle_time(cache, monkeypatch, wait):
    monkeypatch.setattr(results, "MAX_ENTRIES", 2)
    for prompt in "abc":
        cache.store(prompt=prompt)
    assert [entry.prompt for entry in cache.entries()] == ["c", "b"]
    wait(24 * 10)
    cache.store(prompt="d")
    assert [entry.prompt for entry in cache.entries()] == ["d"]


@pytest.mark.parametrize(
    ("choice", "left"),
    [
        ({}, ""),
        ({"kind": "pattern"}, "ac"),
        ({"agent": "security"}, "a"),
        ({"agent": "security", "kind": "result"}, "ab"),
        ({"path": "db"}, "ab"),
        ({"path": "**/*.js"}, "c"),
        ({"id": ""}, "abc"),
    ],
)
def test_clearing(project, cache, tmp_path, choice, left):
    project.write("db/query.sql", "")
    cache.store(prompt="a")
    cache.store(prompt="b", agent="security", kind="pattern")
    cache.store(prompt="c", agent="security", scope=["db"])
    assert clear(cache.session().workspace, **choice) == 3 - len(left)
    assert sorted(entry.prompt for entry in cache.entries()) == list(left)
    assert len(outputs_in(tmp_path)) == len(left)


def test_storage_path_holds_the_outputs_out_of_gits_sight_and_every_scope(project, cache):
    cache.configure("storage.path = '.claude/cache'")
    project.commit()
    cache.store(scope=["."])
    assert cache.why(scope=["."]) is None
    [output] = outputs_in(project.root / ".claude/cache")
    assert output.stat().st_mode & 0o777 == 0o600
    assert project.git("status", "--porcelain") == ""
    cache.configure("")
    assert clear(cache.session().workspace) == 1
    assert not output.exists()


@pytest.mark.parametrize("path", ["../out", "{out}", "~/x", "link", "link/x", ".git/x", "\\u0000"])
@pytest.mark.parametrize("allow_outside", [False, True])
def test_storage_path_cannot_lead_outside(
    project, cache, tmp_path, monkeypatch, path, allow_outside
):
    out = tmp_path / "out"
    out.mkdir()
    monkeypatch.setenv("HOME", str(out))
    (project.root / "link").symlink_to(out)
    cache.configure(f'storage.path = "{path.format(out=out)}"')
    project.notices.clear()
    options = ["--allow-outside"] * allow_outside
    done = project.run("cache", "put", cache.get()["ticket"], *options, stdin="findings")
    assert "results are kept in the store instead" in done.stderr
    assert cache.why() is None
    assert outputs_in(tmp_path) == outputs_in(tmp_path / "store")
    assert list(out.iterdir()) == []


def test_links_at_the_caches_own_names_are_not_written_through(project, cache, tmp_path):
    cache.configure("storage.path = 'kept'")
    cache.store()
    [output] = outputs_in(project.root)
    victim = tmp_path / "out" / f"{'0' * 32}.result"
    victim.parent.mkdir()
    victim.write_text("mine")
    for path in list(output.parent.iterdir()):
        path.unlink()
        path.symlink_to(victim)
    cache.store("again")
    shutil.rmtree(output.parent)
    output.parent.symlink_to(victim.parent)
    cache.store("once more")
    clear(cache.session().workspace)
    assert [(path, path.read_text()) for path in victim.parent.iterdir()] == [(victim, "mine")]


def test_outputs_that_come_with_a_repository_are_no_answer(project, cache, tmp_path):
    cache.configure("storage.path = 'kept'")
    cache.store("all is well")
    [output] = outputs_in(project.root)
    shipped = output.read_bytes()
    shutil.rmtree(tmp_path / "store")
    assert cache.why() == "nothing is stored for this request"
    cache.store("3 findings!")
    output.write_bytes(shipped)
    assert cache.why() == "the entry is damaged"


def test_a_folder_that_cannot_be_made_costs_only_the_entry(project, cache):
    cache.configure("storage.path = 'auth/login.js'")
    assert cache.run()["stdout"] == "findings\n"
    assert "cannot be written to" in project.notices[0]
    assert cache.entries() == []


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes() + b"x"),
        lambda path: (path.unlink(), os.mkfifo(path)),
    ],
)
def test_a_damaged_output_is_a_miss_and_is_replaced(cache, tmp_path, damage):
    cache.store()
    damage(*outputs_in(tmp_path))
    assert cache.why() == cache.entries()[0].reason == "the entry is damaged"
    cache.store("again")
    assert cache.get()["result"] == "again"


@pytest.mark.parametrize("column", ["key", "topic", "used", "hits", "size", "record", "inputs"])
def test_a_damaged_row_is_never_a_wrong_answer(project, cache, column):
    values = ["x'ff00'", "CAST(x'ff' AS TEXT)", "-5", "9e18", f"substr({column}, 2)"]
    values += [f"(SELECT {column} FROM results ORDER BY rowid LIMIT 1)"] * (column != "key")
    for value in values:
        clear(cache.session().workspace)
        project.write("auth/login.js", "a = 1\n")
        cache.store("old")
        project.write("auth/login.js", "a = 2\n")
        cache.store("new")
        with closing(sqlite3.connect(cache.session().store.path)) as database, database:
            last = "SELECT max(rowid) FROM results"
            database.execute(f"UPDATE results SET {column} = {value} WHERE rowid = ({last})")
        assert cache.get().get("result") in (None, "new")
        assert status(cache.session()).data["entries"] == len(cache.entries())
        project.write("auth/login.js", "a = 1\n")
        assert cache.get()["result"] == "old"
        cache.store(prompt="Another")


def test_a_damaged_ticket_counts_as_unknown(cache):
    cache.configure("ttl.default = '1h'")
    ticket = cache.get()["ticket"]
    store = cache.session().store
    store.rows("UPDATE result_tickets SET packed = substr(packed, 1, 40)")
    with pytest.raises(HashlineError, match="unknown or has expired"):
        cache.put(ticket)
    cache.store()
    assert cache.why() is None


def test_a_damaged_store_is_a_miss(project, cache, tmp_path):
    arguments = ("cache", "run", "--prompt", "p", "--scope", "auth", "--", "echo", "hi")
    project.run(*arguments)
    [database] = (tmp_path / "store").rglob("*.sqlite3")
    database.write_bytes(random.Random(0).randbytes(50_000))
    done = project.run(*arguments)
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert "started afresh" in done.stderr


def test_a_store_from_a_newer_release_keeps_its_outputs(project, cache, tmp_path):
    cache.store()
    cache.session().store.rows("PRAGMA user_version = 999")
    assert cache.run()["stdout"] == "findings\n"
    assert project.notices[-1] == "The result was not stored: the store cannot be used."
    clear(cache.session().workspace)
    assert len(outputs_in(tmp_path)) == 1
