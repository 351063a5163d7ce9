"""What real clients need: results that they pass on whole, and room for their habits."""

import re

import pytest
from mcp.types import Implementation

from tests.support.agent import connect, text_of
from tests.support.project import anchors_in, version_in

WIDE = "".join(f"def f{n}(): return '{'é' * 60}'\n" for n in range(900))
TALL = "x\n" * 3_000


def fitting(result):
    text = text_of(result)
    assert len(text.encode()) <= 38_000 and text.count("\n") < 1_900
    return text


@pytest.mark.parametrize(
    ("name", "content"), [("a.py", WIDE), ("a.txt", TALL)], ids=["wide", "tall"]
)
def test_each_tool_fits_its_rows_without_a_cut(project, agent, name, content):
    project.write("hashline.toml", f'[context]\ncached = ["{name}"]\n')
    project.write(name, "")
    version = version_in(agent.call("read", path=name))
    project.write(name, content)
    project.write(f"copy-{name}", content)
    calls = [
        ("read", {"path": name, "since": version}),
        ("read", {"path": name, "map": True}),
        ("read", {"paths": [name, f"copy-{name}"]}),
        ("grep", {"pattern": ".", "limit": 10_000}),
        ("map", {"budget": 10**6}),
        ("context", {"action": "enter", "phase": "p", "track": "t", "budget": 10**6}),
        ("context", {"action": "get", "path": name, "budget": 10**6}),
        ("replace", {"old_text": content[0], "new_text": "y", "path": f"copy-{name}"}),
        ("edit", {"path": name, "edits": [{"insert_after": {"anchor": "", "new_text": content}}]}),
    ]
    calls[-1][1]["edits"][0]["insert_after"]["anchor"] = project.read(name)[1]
    calls[-1][1]["literal"] = True
    for tool, arguments in calls:
        assert "is cut" not in fitting(agent.result(tool, **arguments)), (tool, arguments)
    assert project.text(name).count("\n") == 2 * content.count("\n")


def test_only_the_rows_that_were_sent_count_as_seen(project, agent):
    project.write("a.txt", TALL[:3_900])
    first = agent.call("read", path="a.txt")
    assert agent.result("write", path="a.txt", content="new\n").is_error
    assert project.text("a.txt") == TALL[:3_900]
    offset = int(re.search(r"continue with offset (\d+)", first)[1])
    assert offset == max(anchors_in(first)) + 1
    agent.call("read", path="a.txt", offset=offset)
    agent.call("write", path="a.txt", content="new\n")


def test_a_long_diff_is_cut_and_keeps_its_last_line(agent):
    files = [{"path": "a.py", "edits": [{"create_file": {"content": WIDE}}]}]
    *_, note, last = fitting(agent.result("apply", files=files, dry_run=True)).split("\n")
    assert "is cut" in note and last.startswith("[Dry run: ")


def test_a_write_to_many_files_fits(project, agent):
    create = [{"create_file": {"content": "one\ntwo\nthree\n"}}]
    files = [{"path": f"{'folder/' * 12}{n}.txt", "edits": create} for n in range(400)]
    reply = fitting(agent.result("apply", files=files))
    assert "more files.]" in reply and "is cut" not in reply
    assert len(list(project.root.rglob("*.txt"))) == 400


def test_a_long_cached_result_comes_in_parts(project, agent):
    project.write("a.txt", "alpha\n")
    question = {"prompt": "Review", "scope": "a.txt"}
    ticket = re.search(r"ticket (\w+)", agent.call("cache_get", **question))[1]
    stored = "".join(f"Finding {n}: {'é' * 20}\n" for n in range(1_500))
    agent.call("cache_put", ticket=ticket, result=stored)
    parts, offset = [], 0
    while offset is not None:
        part, _, note = fitting(agent.result("cache_get", **question, offset=offset)).rpartition(
            "\n"
        )
        parts.append(part)
        offset = int(found[1]) if (found := re.search(r"offset (\d+)", note)) else None
    assert len(parts) > 1 and "\n".join(parts) + "\n" == stored


def test_gemini_cli_s_own_argument_is_ignored(project, agent):
    project.write("a.txt", "alpha\n")
    assert "|alpha" in agent.call("read", path="a.txt", wait_for_previous=True)


def test_claude_code_is_asked_to_load_every_tool(agent):
    assert all(tool.meta["anthropic/alwaysLoad"] for tool in agent.tools())


def test_a_server_in_a_subfolder_says_where_paths_start(project):
    folder = project.write("src/a.txt", "alpha\n").parent
    advice = "Paths start at the workspace's root, not at src/."
    with connect(project, cwd=folder) as agent:
        assert advice in agent.client.instructions
        assert advice in next(tool for tool in agent.tools() if tool.name == "write").description
        assert advice in agent.refusal("read", path="a.txt")
        assert advice in agent.call("write", path="new.txt", content="")
        assert advice not in agent.call("read", path="src/a.txt")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_session_is_named_after_its_client(project, mode):
    client = Implementation(name="gemini-cli-mcp-client", version="1")
    with connect(project, mode=mode, client_info=client) as agent:
        agent.call("write", path="a.txt", content="")
        agent.call("read", path="a.txt")
    [session] = project.json("stats")["sessions"]
    assert re.fullmatch("gemini-cli-[0-9a-f]{8}", session["session"]) and session["calls"] == 2


def test_a_cache_folder_that_cannot_be_written_names_the_ways_out_of_a_sandbox(project):
    blocked = project.write("not-a-folder", "") / "cache"
    done = project.run("write", "a.txt", stdin="x", env={"HASHLINE_CACHE_DIR": str(blocked)})
    assert "[store-unavailable]" in done.stderr and not (project.root / "a.txt").exists()
    assert "MCP tools" in done.stderr and f"allow writes to {blocked}" in done.stderr
