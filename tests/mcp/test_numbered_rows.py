"""Numbered rows, in every tool that prints rows, and the brief replies that go with them."""

import json
import re
import sys

import pytest

from tests.support.agent import connect
from tests.support.project import insert_after, replace_lines, set_line

CODE = "def total(items):\n    count = len(items)\n\n    return count\n"
HASHED = re.compile(r"\b\d+:[0-9a-f]{3}\b")


@pytest.fixture
def agent(project):
    project.write("a.py", CODE)
    with connect(project, "--rows", "numbered") as connected:
        yield connected


def body(text):
    """Without the last line, which names the version."""
    return text.split("\n")[:-1]


def test_every_tool_prints_numbered_rows(project, agent):
    project.write("hashline.toml", '[context]\ncached = ["a.py"]\n')
    row = "2\t    count = len(items)"
    results = {
        agent.call("read", path="a.py", map=True): row,
        agent.call("grep", pattern="len"): f"a.py:>>{row}",
        agent.call("ast_search", pattern="len($X)"): f"a.py:>>{row}",
        agent.call("context", action="enter", phase="p", track="t"): row,
        agent.call("context", action="get", path="a.py"): row,
        agent.call("map", path="a.py"): "1~def..4~return def total(items)",
        agent.call("map"): "1~def..4~return def total(items)",
        agent.refusal("edit", path="a.py", edits=[set_line("2~return", "x")]): f">>> {row}",
        agent.refusal("edit", path="a.py", edits=[set_line("2~count", row[2:])]): row,
    }
    project.write("b.py", CODE)
    results[agent.refusal("replace", old_text="len", new_text="sum", path="b.py")] = row
    for text, expected in results.items():
        assert expected in text and not HASHED.search(text), text


def test_the_flag_wins_over_the_setting(project):
    project.write("a.py", CODE)
    project.write("hashline.toml", '[agent]\nrows = "numbered"\n')
    assert project.run("read", "a.py").stdout.startswith("1\tdef total")
    assert HASHED.match(project.run("read", "a.py", "--rows", "hashed").stdout)
    assert "a.py:>>4\t" in project.run("run", sys.executable, "-c", "print('a.py:4')").stdout
    assert project.run("--rows", "plain", "read", "a.py").returncode == 2


def test_the_model_is_told_how_to_write_an_anchor_and_can_ask_for_hashes(agent):
    [edit] = [tool for tool in agent.tools() if tool.name == "edit"]
    assert "12~return" in edit.description
    assert HASHED.match(agent.call("read", path="a.py", hashes=True))


def test_a_reply_shows_where_an_edit_landed_and_not_its_text(project, agent):
    agent.call("read", path="a.py")
    project.write("a.py", "import os\n" + CODE)
    edits = [insert_after("1~def", "    one = 1\n    two = 2"), set_line("3~", "")]
    assert body(agent.call("edit", path="a.py", edits=edits))[:5] == [
        "Edited.",
        "2\tdef total(items):",
        "[new lines 3-4]",
        "5\t    count = len(items)",
        "[1 line removed]",
    ]
    agent.call("edit", path="a.py", edits=[replace_lines("3~one", "4~two", "    pass")])
    assert project.text("a.py").split("\n")[2:4] == ["    pass", "    count = len(items)"]


def test_a_reply_reaches_above_blank_rows_and_joins_removals(agent):
    agent.call("read", path="a.py")
    reply = agent.call("edit", path="a.py", edits=[insert_after("3~", "    pass")])
    assert body(reply) == ["Edited.", "2\t    count = len(items)", "3\t", "[new line 4]"]
    reply = agent.call("edit", path="a.py", edits=[set_line("2~count", ""), set_line("3~", "")])
    assert body(reply) == ["Edited.", "1\tdef total(items):", "[2 lines removed]", "2\t    pass"]


def test_moved_lines_can_be_edited_by_the_reply_s_rows(project, agent):
    agent.call("read", path="a.py")
    move = {"move_lines": {"start_anchor": "1~def", "end_anchor": "4~return", "to_path": "b.py"}}
    files = [
        {"path": "b.py", "edits": [{"create_file": {"content": "import os\n"}}]},
        {"path": "a.py", "edits": [move]},
    ]
    reply = agent.call("apply", files=files)
    assert "2\tdef total(items):\n[lines 3-4]\n5\t    return count\n[b.py @" in reply
    agent.call("edit", path="b.py", edits=[set_line("5~return", "    return 0")])
    assert project.text("b.py") == "import os\n" + CODE.replace("return count", "return 0")


def test_a_write_is_not_echoed_and_can_be_edited_at_once(project, agent):
    assert body(agent.call("write", path="b.py", content=CODE)) == ["Written."]
    agent.call("edit", path="b.py", edits=[set_line("4~return", "    return 0")])
    assert project.text("b.py") == CODE.replace("return count", "return 0")


def test_with_hashed_rows_only_a_short_file_is_echoed(project):
    assert "\n1:3c8|alpha\n" in project.run("write", "a.txt", stdin="alpha\n").stdout
    long = project.run("write", "b.txt", stdin="alpha\n" * 100).stdout
    assert "alpha" not in long and "100 lines]" in long
    assert len(project.json("write", "c.txt", stdin="alpha\n" * 100)["rows"]) == 100
    request = json.dumps({"edits": [set_line("100:3c8", "beta")]})
    assert project.run("edit", "b.txt", stdin=request).returncode == 0
