"""`_meta`, `--json`, `stats`, and the bytes that a transcript is spared."""

import argparse
import inspect
import json
import random

from lsp_server.session.notices import LOOP, MISMATCH
from tests.support.agent import connect, text_of
from tests.support.project import anchors_in, insert_after, set_line, version_in

BODY = "".join(f"value_{n} = {n}\n" for n in range(1, 101))


def test_bookkeeping_is_the_same_at_both_frontends_and_stays_out_of_the_text(project, agent):
    path = project.write("src/a.py", BODY)
    result = agent.result("read", path=str(path), offset="2", limit=2)
    version = version_in(text_of(result))
    assert result.structured_content is None
    assert len(text_of(result).split("\n")) == 3
    assert result.meta["hashline"] == {
        "schema": 1,
        "tool": "read",
        "classification": "read",
        "resources": [{"path": "src/a.py", "version": version, "lines": [[2, 3]]}],
        "refresh": {"tool": "read", "arguments": {"path": "src/a.py", "offset": 2, "limit": 2}},
        "stale": [],
        "superseded": [],
        "loop": False,
        "notices": [],
    }
    printed = project.json("read", "a.py", "--offset", 2, "--limit", 2, cwd=path.parent)
    assert printed["meta"] == result.meta["hashline"]


def test_a_refresh_repeats_no_write_and_assumes_no_version(project, agent):
    whole_read = {"tool": "read", "arguments": {"path": "a.txt"}}
    written = agent.meta("write", path="a.txt", content="alpha\n")
    assert (written["classification"], written["refresh"]) == ("mutation", whole_read)
    version = written["resources"][0]["version"]
    assert agent.meta("read", path="a.txt", since=version)["refresh"] == whole_read
    refused = agent.meta("edit", path="a.txt", edits=[set_line("1:000", "x")])
    assert (refused["error"]["code"], refused["refresh"]) == ("hash-mismatch", whole_read)


def test_the_command_line_keeps_notices_off_standard_output(project):
    project.write("a.txt", "alpha\n")
    project.write("b.txt", "beta\n")
    project.read("a.txt")
    project.write("a.txt", "gamma\n")
    runs = [project.run("read", "b.txt") for _ in range(3)]
    assert len({run.stdout for run in runs}) == 1
    assert runs[0].stderr.startswith("[Stale: a.txt changed")
    assert [run.stderr for run in runs[1:]] == ["", f"{LOOP}\n"]


def test_the_command_line_shows_a_mismatch_table_once(project):
    project.write("a.txt", "alpha\n")
    project.read("a.txt")
    project.write("a.txt", "gamma\n")
    requests = [json.dumps({"edits": [set_line("1:3c8", text)]}) for text in "xyz"]
    first, *others = (project.run("edit", "a.txt", stdin=request).stderr for request in requests)
    assert "\n>>> 1:" in first
    assert others == [f"{MISMATCH} [hash-mismatch]\n"] * 2


def test_a_file_read_in_another_encoding_is_not_stale(project):
    project.write("a.txt", "caf\xe9\n".encode("latin-1"))
    project.write("b.txt", "")
    project.read("a.txt", "--encoding", "latin-1")
    assert project.json("read", "b.txt")["meta"]["stale"] == []


def test_stats_add_up_what_each_session_was_served(project):
    assert project.json("stats") == {"sessions": []}
    project.write("a.py", BODY)
    with connect(project, "--session", "worker") as agent:
        texts = [agent.call("read", path="a.py")]
        anchors, version = anchors_in(texts[0]), version_in(texts[0])
        project.write("a.py", BODY.replace("value_50", "é\nvalue_50"))
        edits = [set_line(anchors[line], "x") for line in (1, 2, 99)]
        texts.append(agent.call("edit", path="a.py", edits=edits))
        texts.append(agent.refusal("edit", path="a.py", edits=[set_line("5:000", "x")] * 2))
        texts.append(agent.call("read", path="a.py", since=version))
    rows = project.run("read", "a.py").stdout.rsplit("\n", 2)[0]
    project.edit("a.py", *[set_line("5:000", "x")] * 4)

    default, worker = project.json("stats")["sessions"]
    assert (default["session"], default["edits_refused"]) == ("default", 4)
    del worker["last_call"]
    assert worker == {
        "session": "worker",
        "calls": 4,
        "bytes_served": len("".join(texts).encode()),
        "bytes_saved": len(rows.encode()) - len(texts[-1].encode()),
        "edits_landed": 3,
        "edits_moved": 1,
        "edits_refused": 2,
    }
    heading, row = project.run("stats", "--session", "worker").stdout.splitlines()
    assert heading.split()[-3:] == ["landed", "moved", "refused"]
    assert row.split()[-3:] == ["3", "1", "2"]


def test_rereading_with_since_costs_a_tenth_of_full_rereads_at_most(project, agent):
    project.write("real.py", "".join(inspect.getsourcelines(argparse)[0][:700]))
    choices = random.Random(1)
    full = agent.call("read", path="real.py")
    in_full = with_since = 0
    for number in range(20):
        anchors, version = anchors_in(full), version_in(full)
        assert len(anchors) >= 700
        make = choices.choice([set_line, insert_after])
        edits = [make(anchors[choices.randint(1, 700)], f"# change {number}\n# and more")]
        agent.call("edit", path="real.py", edits=edits, version=version)
        delta = agent.call("read", path="real.py", since=version)
        assert f"|# change {number}\n" in delta
        full = agent.call("read", path="real.py")
        with_since += len(delta.encode())
        in_full += len(full.encode())
    assert with_since <= in_full / 10


def test_a_person_s_check_gets_no_notices_and_uses_none_up(project):
    project.write("a.txt", "alpha\n")
    project.write("b.txt", "")
    project.read("a.txt")
    project.write("a.txt", "beta\n")
    assert [project.json("check")["meta"]["notices"] for _ in range(3)] == [[]] * 3
    assert project.json("read", "b.txt")["meta"]["stale"] == ["a.txt"]
