"""The tools that span files: `read` of several, `apply`, `replace`, `undo` and `check`."""

import json

from tests.support.project import anchors_in, set_line, version_in

BETA = [set_line("1:3c8", "beta")]


def test_several_files_are_read_in_one_call_despite_a_missing_one(project, agent):
    project.write("a.txt", "alpha\n")
    project.write("b.txt", "zero\nalpha\n")
    text = agent.call("read", paths=["a.txt", "gone.txt", "b.txt"], offset=-1)
    assert "[a.txt]\n1:3c8|alpha\n" in text and "[b.txt]\n2:3c8|alpha\n" in text
    assert "[gone.txt]\n[Not read: " in text and "[file-not-found]" in text
    agent.call("edit", path="b.txt", edits=[set_line("2:3c8", "beta")])
    done = project.run("read", "a.txt", "--plain", "gone.txt", "b.txt")
    assert done.returncode == 1 and "alpha\n" in done.stdout and "zero\nbeta\n" in done.stdout
    assert "[file-not-found]" in agent.refusal("read", paths=["gone.txt", "lost.txt"])
    assert "one path" in agent.refusal("read", paths=["a.txt", "b.txt"], since="00000000")


def test_a_file_that_finds_no_room_is_named_and_not_seen(project, agent):
    project.write("a.txt", "x\n" * 3_000)
    project.write("b.txt", "alpha\n")
    assert agent.call("read", paths=["a.txt", "b.txt"]).endswith("[No room for 1 file: b.txt]")
    assert "[file-not-read]" in agent.refusal("edit", path="b.txt", edits=BETA)


def test_a_negative_offset_counts_from_the_end(project):
    project.write("a.py", "def f():\n    a()\n    b()\nx = 1\n")

    def lines(*options):
        return list(anchors_in(project.run("read", "a.py", *options).stdout))

    assert lines("--offset", -2) == [3, 4]
    assert lines("--offset", -3, "--limit", 1) == [2]
    assert lines("--offset", -99) == [1, 2, 3, 4]
    assert lines("--offset", -1, "--symbol", "f") == [3]


def test_a_session_s_own_changes_are_never_stale_to_it(project, agent):
    for name in ("a.txt", "b.txt", "c.txt", "d.txt"):
        project.write(name, "alpha\n")
    project.write("NOTES.md", "See d.txt:1:3c8.\n")
    project.write("p.hashline", "file a.txt\nreplace 1:3c8\n+beta\n")
    agent.call("read", paths=["a.txt", "b.txt", "c.txt", "d.txt", "NOTES.md"])
    files = [
        {"path": "b.txt", "edits": [{"remove_file": {}}]},
        {"path": "c.txt", "edits": [{"rename_file": {"to": "e.txt"}}]},
        {"path": "d.txt", "edits": [{"insert_before": {"anchor": "1:3c8", "new_text": "top"}}]},
    ]
    calls = [
        ("apply", {"path": "p.hashline"}),
        ("apply", {"files": files}),
        ("check", {"path": "NOTES.md", "fix": True}),
        ("replace", {"old_text": "beta", "new_text": "gamma", "path": "a.txt"}),
        *[("undo", {})] * 4,
        ("read", {"path": "p.hashline"}),
    ]
    for tool, arguments in calls:
        result = agent.result(tool, **arguments)
        assert (result.is_error, result.meta["hashline"]["notices"]) == (False, []), tool
    assert [project.text(f"{name}.txt") for name in "abcd"] == ["alpha\n"] * 4
    project.write("c.txt", "changed\n")
    assert agent.meta("read", path="a.txt")["stale"] == ["c.txt"]


def test_the_commands_have_bookkeeping_and_count_in_stats(project):
    project.write("a.txt", "alpha\n")
    project.write("b.txt", "alpha\n")
    project.run("read", "a.txt", "b.txt")
    request = json.dumps({"files": [{"path": name, "edits": BETA} for name in ("a.txt", "b.txt")]})
    assert project.json("apply", "-", "--dry-run", stdin=request)["dry_run"]
    meta = project.json("apply", "-", stdin=request)["meta"]
    assert meta["refresh"] == {"tool": "read", "arguments": {"paths": ["a.txt", "b.txt"]}}
    assert project.json("replace", "beta", "gamma", "a.txt")["meta"]["classification"] == "mutation"
    assert project.json("undo")["meta"]["tool"] == "undo"
    assert project.json("check")["meta"]["tool"] == "check"
    [session] = project.json("stats")["sessions"]
    assert (session["calls"], session["edits_landed"]) == (6, 3)
    assert [project.text("a.txt"), project.text("b.txt")] == ["beta\n"] * 2


def test_apply_takes_json_as_a_list_or_from_a_file(project):
    project.write("a.txt", "alpha\n")
    version = version_in(project.run("read", "a.txt", "--session", "other").stdout)
    files = [{"path": "a.txt", "edits": BETA, "version": version}]
    project.write("edits.json", "\ufeff" + json.dumps(files))
    assert project.run("apply", "edits.json").returncode == 0
    assert project.text("a.txt") == "beta\n"
    assert project.json("apply", "-", stdin='{"files": [')["error"]["code"] == "invalid-json"


def test_apply_takes_one_source_and_no_plan_from_outside(project, agent, tmp_path):
    (tmp_path / "secret.txt").write_text("password\n")
    refusals = {
        "invalid-usage": agent.refusal("apply"),
        "not both": agent.refusal("apply", path="p", files=[{"path": "a", "edits": BETA}]),
        "outside-workspace": agent.refusal("apply", path="../secret.txt"),
        "file-not-found": agent.refusal("apply", path="-"),
    }
    for words, refusal in refusals.items():
        assert refusal.startswith("Nothing was written.") and words in refusal


def test_the_parts_of_files_may_come_as_strings(project, agent):
    agent.call("write", path="a.txt", content="alpha\n")
    indent = {"indent_lines": {"start_anchor": "1:3c8", "end_anchor": "1:3c8", "by": "2"}}
    agent.call("apply", files=json.dumps([{"path": "a.txt", "edits": json.dumps([indent])}]))
    assert project.text("a.txt") == "  alpha\n"


def test_check_lists_findings_and_ends_with_its_summary(project, agent):
    project.write("a.txt", "alpha\n")
    project.write("NOTES.md", "See a.txt:1:3c8.\n")
    project.commit()
    assert agent.call("check").endswith("0 findings.")
    project.write("a.txt", "zero\nalpha\n")
    finding, summary = agent.call("check", path="NOTES.md").split("\n")
    assert finding.startswith("NOTES.md:1:") and "anchor-moved" in finding
    assert "1 finding" in summary
