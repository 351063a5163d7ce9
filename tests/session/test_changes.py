"""What watching files costs, and what bounds it."""

import os
import time

import pytest

from lsp_server.session import loops
from lsp_server.session import watches as changes
from lsp_server.store import sessions
from lsp_server.tools import read
from lsp_server.workspace import stamps


def meta_of_read(session, path):
    return read.TOOL.call(session, {"path": path}).data["meta"]


@pytest.fixture
def reread(monkeypatch):
    """The names of the files that were read only to see whether they had changed."""
    names = []
    read_bytes = changes.read_bytes

    def spy(path, name):
        names.append(name)
        return read_bytes(path, name)

    monkeypatch.setattr(changes, "read_bytes", spy)
    return names


def test_a_settled_file_is_read_only_when_its_stamp_changes(project, reread, monkeypatch):
    session = project.session()
    paths = [project.write(f"{n}.txt", "old\n") for n in range(20)]
    for path in paths:
        meta_of_read(session, path.name)
    monkeypatch.setattr(stamps, "SETTLING_NS", 0)
    meta_of_read(session, "0.txt")
    time.sleep(0.05)
    before = paths[7].stat()
    paths[7].write_text("new\n")
    os.utime(paths[7], ns=(before.st_atime_ns, before.st_mtime_ns))
    paths[8].touch()
    reread.clear()
    assert meta_of_read(session, "0.txt")["stale"] == ["7.txt"]
    assert reread == ["7.txt", "8.txt"]


def test_a_file_that_was_just_written_is_not_trusted_by_its_stamp(project, reread, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_NS", 600 * 10**9)
    session = project.session()
    for name in ("a.txt", "b.txt"):
        project.write(name, "")
        meta_of_read(session, name)
    assert reread == ["a.txt"]


def test_only_the_latest_files_and_sessions_are_kept(project, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_WATCHES", 3)
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    session = project.session("first")
    for name in "abcde":
        project.write(name, "")
        meta_of_read(session, name)
    assert [watch.path for watch in sessions.watches(session.store, "first")] == ["c", "d", "e"]
    for name in ("second", "third"):
        meta_of_read(project.session(name), "a")
    assert [record.name for record in sessions.records(session.store)] == ["third", "second"]
    assert sessions.watches(session.store, "first") == []


def test_a_pause_ends_a_loop(project):
    project.write("a.txt", "")
    session = project.session()
    assert [meta_of_read(session, "a.txt")["loop"] for _ in range(3)] == [False, False, True]
    session.store.rows("UPDATE sessions SET at = at - ?", loops.PAUSE_S)
    assert not meta_of_read(session, "a.txt")["loop"]
