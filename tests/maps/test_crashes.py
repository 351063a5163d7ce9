"""A grammar is native code. Its crash must cost one file's map, and never a server."""

import pytest

from scripts.editor import Editor
from tests.support.agent import connect
from tests.support.project import set_line


@pytest.fixture(autouse=True)
def crashing_lua(project, tmp_path, monkeypatch):
    package = tmp_path / "site" / "tree_sitter_lua"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from os import abort as language")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    project.write("a.lua", "alpha\n")
    project.write("b.py", "def f(): ...\n")


def test_the_mcp_server_goes_on(project):
    with connect(project) as agent:
        assert "partial: the lua grammar" in agent.call("map", path="a.lua")
        assert "|alpha" in agent.call("grep", pattern="alpha", scope="symbol")
        agent.call("edit", path="a.lua", edits=[set_line("1:3c8", "x = 1")])
        assert "def f()" in agent.call("map", path="b.py")
    assert project.text("a.lua") == "x = 1\n"


def test_the_language_server_goes_on(project):
    with Editor(project.root) as editor:
        editor.open("a.lua")
        assert editor.ask("hashline/map", "a.lua")["partial"]
        [found] = editor.wire.request("workspace/symbol", {"query": "f"})
        assert found["name"] == "f"
