"""A file has one history, from whichever workspace it is reached."""

import pytest

from lsp_server.session.session import Session
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit
from tests.support.project import anchors_in, set_line

OLD = "def a():\n    load()\n    return 1\n"


def inner_session(project):
    workspace = Workspace(str(project.root / "inner"), project.notices.append)
    workspace.refresh()
    return Session(workspace, "default")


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
