"""A store that is damaged, full, read-only or from a newer release, and a read-only file."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lsp_server import HashlineError
from lsp_server.anchors.text import Text
from tests.support.author import Author, numbered
from tests.support.confinement import limited, unprivileged
from tests.support.project import anchors_in, set_line, version_in

pytestmark = pytest.mark.posix

TEXT = numbered(5)
EDITED = TEXT.replace("line 2", "x")
PAGE = 4096


@pytest.fixture
def store(project):
    """The store's file, which has seen a.txt."""
    project.write("a.txt", TEXT)
    project.read("a.txt")
    return Path(project.session().store.path)


def read_and_edit(project, **options):
    """The messages of the read, and the finished edit, which states the version."""
    read = project.run("read", "a.txt", **options)
    edits = [set_line(anchors_in(read.stdout)[2], "x")]
    request = json.dumps({"edits": edits, "version": version_in(read.stdout)})
    return read.stderr, project.run("edit", "a.txt", stdin=request, **options)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 500,
        lambda data: data[: PAGE + 100],
        lambda data: data[:PAGE] + b"\xff" * (len(data) - PAGE),
        lambda data: data.replace(b"CREATE TABLE views", b"CREATE TABLE \xff\xffews"),
    ],
    ids=["overwritten", "cut short", "bad pages", "bad schema"],
)
def test_a_damaged_store_is_started_afresh(project, store, damage):
    store.write_bytes(damage(store.read_bytes()))
    said, edit = read_and_edit(project)
    assert "The store was damaged" in said
    assert (edit.stderr, project.text("a.txt")) == ("", EDITED)
    assert project.run("undo").returncode == 0


def test_a_lost_store_refuses_an_anchor_that_it_can_no_longer_follow(project, store):
    project.write("a.txt", "{\n}\n}\n")
    at = project.read("a.txt")
    project.write("a.txt", "}\n}\n{\n}\n}\n")
    store.write_bytes(b"damage" * 1000)
    assert project.edit("a.txt", set_line(at[2], "x")) == "file-not-read"


def test_stray_bytes_in_the_store_never_misplace_an_edit(project):
    author = Author(project)
    at = author.given("a.txt", TEXT)
    author.edit("a.txt", set_line(at[1], "first\nsecond"))
    author.session.workspace.close()
    store, today = Path(author.session.store.path), "top\n" + project.text("a.txt")
    sound, rng, landed = store.read_bytes(), random.Random(1), 0
    pages = range(2 * PAGE, len(sound), PAGE)
    of_rows = [start for start in pages if b"CREATE " not in sound[start : start + PAGE]]
    used = [index for start in of_rows for index in range(start, start + PAGE) if sound[index]]
    for _ in range(ROUNDS := 200):
        data = bytearray(sound)
        for index in rng.sample(used, 8):
            data[index] = rng.randrange(256)
        store.write_bytes(data)
        project.write("a.txt", today)
        author = Author(project)
        try:
            author.edit("a.txt", set_line(at[2], "x"))
            assert project.text("a.txt") == today.replace("line 2", "x")
            landed += 1
        except HashlineError:
            assert project.text("a.txt") == today
        author.session.tidy()
        author.session.workspace.close()
    assert 0 < landed < ROUNDS


def test_a_store_from_a_newer_release_is_left_as_it_is(project, store):
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = store.read_bytes()
    said, _ = read_and_edit(project)
    assert "from a newer release" in said
    assert (project.text("a.txt"), store.read_bytes()) == (EDITED, before)


def test_a_read_only_store_still_serves_what_it_knows(project, store):
    at = project.read("a.txt")
    store.chmod(0o400)
    project.write("a.txt", "top\n" + TEXT)
    request = json.dumps({"edits": [set_line(at[2], "x")]})
    done = project.run("edit", "a.txt", stdin=request, **unprivileged())
    assert "The store cannot be used" in done.stderr
    assert project.text("a.txt") == "top\n" + EDITED


def test_a_read_only_cache_folder_allows_reads_and_no_writes(project, store):
    for path in (store, store.parent, store.parent.parent):
        path.chmod(0o500)
    said, edit = read_and_edit(project, **unprivileged())
    assert "The store cannot be used" in said
    assert "Nothing was written. " in edit.stderr and "HASHLINE_CACHE_DIR" in edit.stderr
    assert project.text("a.txt") == TEXT


def test_a_store_that_cannot_grow_is_kept_and_edits_go_on(project, store):
    said, edit = read_and_edit(project, **limited(FSIZE=PAGE))
    assert "The store cannot be used" in said and "the disk may be full" in said
    assert (edit.returncode, project.text("a.txt")) == (0, EDITED)
    later = project.run("read", "a.txt", "--since", Text(TEXT).version)
    assert "[old line 2 replaced]" in later.stdout


def test_a_file_that_does_not_fit_is_left_whole(project):
    project.write("a.txt", text := numbered(5000))
    _, edit = read_and_edit(project, **limited(FSIZE=len(text) // 2))
    assert edit.returncode == 1 and "Nothing was written. " in edit.stderr
    assert project.text("a.txt") == text
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "a.txt"]


@pytest.mark.parametrize("rights", [dict, unprivileged])
def test_one_read_only_file_stops_a_whole_plan(project, rights):
    sections = []
    for name in ("a.txt", "b.txt"):
        path = project.write(name, TEXT)
        sections.append(f"file {name}\ndelete {project.read(name)[2]}\n")
    path.chmod(0o444)
    done = project.run("apply", "-", stdin="".join(sections), **rights())
    assert done.stderr.startswith("Nothing was written. ") and "b.txt is read-only" in done.stderr
    assert project.text("a.txt") == project.text("b.txt") == TEXT


def test_a_statement_that_sqlite_cannot_run_deletes_nothing(project, author):
    at = author.given("a.txt", TEXT)
    with pytest.raises(HashlineError, match="cannot run a statement") as caught:
        author.session.store.rows("DELETE FROM views SYNTAX OF A LATER SQLITE")
    assert caught.value.code == "store-unavailable" and not project.notices
    assert project.edit("a.txt", set_line(at[2], "x")) == "ok"


def test_a_store_that_lost_a_table_is_started_afresh(project, store):
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("DROP TABLE views")
    said, edit = read_and_edit(project)
    assert "The store was damaged" in said and edit.returncode == 0


def test_a_server_returns_to_the_disk_with_what_it_saw_meanwhile(project, author):
    author.given("a.txt", TEXT)
    store = author.session.store
    store.rows(f"PRAGMA max_page_count = {store.value('PRAGMA page_count')}")
    at = author.given("big.txt", big := "".join(f"{hash(str(n))}\n" for n in range(2000)))
    assert "full" in store.problem
    author.read("a.txt")
    assert store.problem is None
    project.write("big.txt", "top\n" + big)
    assert project.edit("big.txt", set_line(at[1], "x")) == "ok"
