"""A file has one history, from whichever workspace it is reached."""

import pytest

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.session.session import Session
from lsp_server.store import texts, timeline, undo, views
from lsp_server.store.database import Store
from lsp_server.store.location import store_folder
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit
from tests.support.author import numbered
from tests.support.project import anchors_in, set_line

OLD = "def a():\n    load()\n    return 1\n"


def inner_session(project):
    workspace = Workspace(str(project.root / "inner"), project.notices.append)
    workspace.refresh()
    return Session(workspace, "default")


def store_as_the_release_did(folder, name, text):
    store = Store(store_folder(str(folder)), print)
    texts.save(store, Text(text))
    timeline.record_sighting(store, name, Text(text).digest)
    views.record(store, "default", name, Text(text), Span(0, len(Text(text).lines)), True)
    return store


@pytest.mark.parametrize("marker", ["hashline.toml", ".git"])
def test_a_read_from_inside_counts_for_an_edit_from_outside(project, author, marker):
    project.write(f"inner/{marker}", "")
    author.given("inner/m.py", OLD)
    project.write("inner/m.py", "def z():\n    save()\n    return 1\n" + OLD)
    at = anchors_in(project.run("read", "m.py", cwd=project.root / "inner").stdout)
    assert author.refused("edit", "inner/m.py", set_line(at[3], "x")).code == "hash-mismatch"
    author.edit("inner/m.py", set_line(at[2], "    mine()"))
    edit(inner_session(project), "m.py", [set_line(at[4], "def b():")])
    assert project.text("inner/m.py").startswith("def z():\n    mine()\n    return 1\ndef b():")


def test_a_file_is_decoded_as_its_own_workspace_says(project, author):
    project.write("inner/hashline.toml", '[encoding]\n"*.txt" = "latin-1"\n')
    project.write("inner/a.txt", "café\n".encode("latin-1"))
    assert "|café" in author.read("inner/a.txt").text


def test_what_an_outer_store_knew_of_a_nested_file_still_counts(project, author):
    at = author.given("plain.py", OLD)
    project.write("inner/hashline.toml", "")
    project.write("inner/m.py", "# top\n" + OLD)
    store_as_the_release_did(project.root, "inner/m.py", OLD).close()
    author.edit("inner/m.py", set_line(at[2], "x"))
    assert project.text("inner/m.py") == "# top\ndef a():\nx\n    return 1\n"


def test_the_store_of_an_editors_folder_is_taken_over_once(project, author):
    at = author.given("plain.txt", numbered(3))
    project.write("app/a.txt", "top\n" + numbered(3))
    project.write("app/made.txt", "made\n")
    old = store_as_the_release_did(project.root / "app", "a.txt", numbered(3))
    undo.push(
        old, "default", [undo.Replaced("made.txt", None, Text("made").digest, "", [], None)], 1
    )
    old.close()
    for _ in range(2):
        author.session.workspace.adopt_store_of(str(project.root / "app"))
    author.edit("app/a.txt", set_line(at[2], "x"))
    assert project.text("app/a.txt") == "top\nline 1\nx\nline 3\n"
    author.undo()
    author.undo()
    assert not (project.root / "app/made.txt").exists()
    assert author.refused("undo").code == "nothing-to-undo"
