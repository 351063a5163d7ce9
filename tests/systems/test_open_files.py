"""Windows does not let a file be replaced, renamed or removed while a program has it open."""

import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.setup.setup import set_up
from lsp_server.workspace import open_files
from lsp_server.workspace.editors import RunningEditors, registry_folder
from scripts.editor import Editor
from tests.support.project import HASHLINE, set_line
from tests.support.shop import anchor

windows = pytest.mark.skipif(os.name != "nt", reason="only Windows refuses this")
TEXT = "one\ntwo\n"
CHANGE = set_line(anchor(TEXT, 1), "1")


@pytest.fixture
def hold(monkeypatch):
    """Opens a file, and closes it only once Hashline has been refused and waits."""

    def held(path, before_closing=lambda file: None):
        def close(_seconds):
            before_closing(file)
            file.close()

        file = open(path, "r+b")  # noqa: SIM115
        clock = SimpleNamespace(monotonic=time.monotonic, sleep=close)
        monkeypatch.setattr(open_files, "time", clock)
        return file

    return held


def texts_in(project):
    return {path.name: path.read_text() for path in project.root.iterdir() if path.is_file()}


@windows
@pytest.mark.parametrize(
    ("change", "after"),
    [
        (CHANGE, {"a.txt": "1\ntwo\n"}),
        ({"rename_file": {"to": "b.txt"}}, {"b.txt": TEXT}),
        ({"remove_file": {}}, {}),
    ],
)
def test_a_write_waits_until_the_file_is_closed(project, author, hold, change, after):
    author.given("a.txt", TEXT)
    file = hold(project.root / "a.txt")
    author.edit("a.txt", change)
    assert file.closed and texts_in(project) == after


@windows
def test_what_the_other_program_writes_meanwhile_is_kept(project, author, hold):
    author.given("a.txt", TEXT)
    hold(project.root / "a.txt", lambda file: file.write(b"ONE"))
    with pytest.raises(HashlineError, match="changed"):
        author.edit("a.txt", CHANGE)
    assert texts_in(project) == {"a.txt": "ONE\ntwo\n"}


@windows
def test_a_file_that_stays_open_stops_the_whole_write(project, author):
    for name in ("a.txt", "b.txt"):
        author.given(name, TEXT)
    with (project.root / "b.txt").open():
        error = author.refused("apply", {"a.txt": [CHANGE], "b.txt": [CHANGE]})
    assert error.code == "file-locked"
    assert "b.txt: Another program has it open" in error.message


@windows
def test_setup_waits_for_a_clients_settings(project, hold):
    file = hold(project.write(".mcp.json", "{}"))
    set_up(project.session(), "claude")
    assert file.closed and "hashline" in project.text(".mcp.json")


@windows
def test_the_list_of_editors_is_updated_although_it_was_being_read(project):
    paths = [project.write(name, TEXT) for name in ("a.txt", "b.txt")]
    with Editor(project.root) as editor:
        for path in paths:
            editor.open(path.name)
        editor.type("a.txt", "x", (0, 0))
        editor.hints("a.txt")
        [entry] = Path(registry_folder()).glob("*.json")
        with entry.open():
            editor.type("b.txt", "x", (0, 0))
            give_up_at = time.monotonic() + 60
            while not os.path.exists(f"{entry}.new") and time.monotonic() < give_up_at:
                time.sleep(0.01)
            time.sleep(0.2)  # The first try to replace the entry is refused meanwhile.
        editor.hints("b.txt")
        assert RunningEditors().unsaved_paths() == set(map(str, paths))
        assert editor.messages == []


@pytest.mark.parametrize(
    "command",
    [
        ["read", "a.txt"],
        ["read", "--json", "missing.txt"],
        ["run", "--", *HASHLINE, "--version"],
        ["cache", "run", "--scope", "a.txt", "--prompt", "p", "--", *HASHLINE, "--version"],
    ],
    ids=["result", "error", "run", "cache"],
)
def test_a_closed_pipe_ends_a_command_in_silence(project, command):
    project.write("a.txt", TEXT)
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdin": subprocess.DEVNULL, "stdout": writer, "stderr": subprocess.PIPE}
    done = subprocess.run([*HASHLINE, *command], cwd=project.root, check=False, **streams)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
