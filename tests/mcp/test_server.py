"""The server as a client meets it: sessions, failures, and calls in parallel."""

import json
import os
import sys

import pytest
from mcp import MCPError

from tests.support.agent import connect, text_of
from tests.support.project import anchors_in, set_line, version_in

BETA = [set_line("1:3c8", "beta")]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_read_and_an_edit_give_the_command_lines_text(project, mode):
    project.write("a.txt", "alpha\n")
    with connect(project, mode=mode) as agent:
        texts = [agent.call("read", path="a.txt"), agent.call("edit", path="a.txt", edits=BETA)]
    assert project.text("a.txt") == "beta\n"
    project.write("a.txt", "alpha\n")
    read = project.run("read", "a.txt")
    edit = project.run("edit", "a.txt", stdin=json.dumps({"edits": BETA}))
    assert [read.stdout, edit.stdout] == [f"{text}\n" for text in texts]


def test_each_connection_is_a_session_of_its_own(project, agent):
    project.write("a.txt", "alpha\n")
    project.read("a.txt")
    with connect(project) as other:
        other.call("read", path="a.txt")
    assert "[file-not-read]" in agent.refusal("edit", path="a.txt", edits=BETA)


@pytest.mark.parametrize(
    ("options", "env"), [(["--session", "pair"], {}), ([], {"HASHLINE_SESSION": "pair"})]
)
def test_a_named_session_is_shared_with_the_command_line(project, options, env):
    project.write("a.txt", "alpha\n")
    project.read("a.txt", "--session", "pair")
    with connect(project, *options, env=env) as agent:
        agent.call("edit", path="a.txt", edits=BETA)
    assert project.text("a.txt") == "beta\n"


def test_paths_are_relative_to_the_workspace_of_the_folder_given(project, tmp_path):
    path = project.write("src/a.txt", "alpha\n")
    (tmp_path / "outside.txt").write_text("secret\n")
    with connect(project, str(path.parent), cwd=tmp_path) as agent:
        assert agent.call("read", path="src/a.txt") == agent.call("read", path=str(path))
        assert "[outside-workspace]" in agent.refusal("read", path="../outside.txt")
    assert project.run("mcp", "nowhere").returncode == 2


def test_faulty_settings_are_a_tool_error_until_they_are_mended(project):
    project.write("a.txt", "alpha\n")
    project.write("hashline.toml", '[agent]\nmismatch_table = "twice"\n')
    with connect(project) as agent:
        assert "agent.mismatch_table" in agent.refusal("read", path="a.txt")
        refusal = agent.refusal("write", path="b.txt", content="")
        assert refusal.startswith("Nothing was written.") and "[invalid-settings]" in refusal
        project.write("hashline.toml", "")
        assert "1:3c8|alpha" in agent.call("read", path="a.txt")


def test_an_unknown_tool_is_a_protocol_error(agent):
    with pytest.raises(MCPError, match="Unknown tool 'delete'"):
        agent.result("delete", path="a.txt")


def test_a_tool_that_crashes_does_not_end_the_server(project):
    project.write("a.txt", "alpha\n")
    script = (
        "from lsp_server.cli.main import main\n"
        "from lsp_server.mcp.server import TOOLS\n"
        "def crash(session):\n"
        "    print('stray output', flush=True)\n"
        "    raise BaseException\n"
        "TOOLS['map'] = TOOLS['map']._replace(run=crash)\n"
        "main()\n"
    )
    with connect(project, command=[sys.executable, "-c", script]) as agent:
        assert "[internal-error]" in agent.refusal("map")
        assert "1:3c8|alpha" in agent.call("read", path="a.txt")


def test_parallel_edits_of_one_file_all_land(project, agent):
    project.write("a.txt", "".join(f"old {n}\n" for n in range(30)))
    text = agent.call("read", path="a.txt")
    calls = []
    for line, anchor in anchors_in(text).items():
        edits = [set_line(anchor, f"new {line}\nmore {line}")]
        calls.append(agent.start("edit", path="a.txt", edits=edits, version=version_in(text)))
        calls.append(agent.start("read", path="a.txt", limit=line))
    assert [text_of(call.result()) for call in calls if call.result().is_error] == []
    assert project.text("a.txt") == "".join(f"new {n}\nmore {n}\n" for n in range(1, 31))


def test_bytes_that_are_not_utf8_can_be_sent(project, agent):
    project.write("a.txt", b"caf\xe9\n")
    assert "|caf\ufffd" in agent.call("read", path="a.txt")
    if sys.platform == "linux":
        os.symlink(project.write("caf\udce9.txt", "alpha\n"), project.root / "link.txt")
        assert agent.meta("read", path="link.txt")["resources"][0]["path"] == "caf\ufffd.txt"
        assert agent.meta("read", path="a.txt")["stale"] == []


def test_the_model_hears_of_a_damaged_store(project):
    project.write("a.txt", "alpha\n")
    store = project.session().store
    store.rows("SELECT 1")
    store.close()
    with open(store.path, "wb") as file:
        file.write(b"not a database" * 100)
    with connect(project) as agent:
        row, note, footer = agent.call("read", path="a.txt").split("\n")
    assert (row, footer[:8]) == ("1:3c8|alpha", "[a.txt @")
    assert "started afresh" in note


def test_listing_the_tools_imports_none_of_their_heavy_parts(project):
    report = project.run("mcp", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "lsp_server.tools.arguments" in imported
    assert not imported & {"rapidfuzz", "re2", "tree_sitter", "lsp_server.resolve.tracker"}
