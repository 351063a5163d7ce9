"""The command line and the MCP tool, as real processes on one store."""

import os
import subprocess

import pytest

from tests.support.agent import connect
from tests.support.project import HASHLINE, anchors_in, set_line

ENTER = ("context", "enter", "p", "--track", "t")


@pytest.fixture(autouse=True)
def documents(phases):
    phases.policy('cached = ["docs/a.md"]\nnever = ["docs/old.md"]', "docs/a.md", "docs/old.md")


def test_an_agent_works_through_phases_over_mcp(project):
    with connect(project) as agent:
        first = agent.call("context", action="enter", phase="p", track="t")
        assert first + "\n" == project.run(*ENTER[:-1], "u").stdout.replace("track u", "track t")
        assert "reuse docs/a.md" in project.run(*ENTER).stdout
        agent.call("edit", path="docs/a.md", edits=[set_line(anchors_in(first)[1], "alpha")])
        assert "invalidated docs/a.md" in agent.call("context", action="complete", track="t")
        get = {"action": "get", "track": "t", "brief": "", "force": False}
        assert "1:3c8|alpha" in agent.call("context", **get, path="docs/a.md")
        assert agent.call("context", **get, path="docs/a.md").startswith("reuse")
        assert "[context-never]" in agent.refusal("context", **get, path="docs/old.md")
        assert "enter needs phase and track" in agent.refusal("context", action="enter")
        agent.call("context", action="invalidate", path="docs")
        assert "cached: invalidated" in agent.call("context", action="status", track="u")
        agent.call("context", action="reset", track="t")
        assert "(new)" in agent.call("context", action="enter", phase="q", track="t")


def test_the_callers_paths_are_relative_to_its_folder_and_the_policys_are_not(project):
    docs = project.root / "docs"
    entered = project.json(*ENTER, "--brief", "old.md", cwd=docs)
    assert [each["path"] for each in entered["documents"]] == ["docs/a.md", "docs/old.md"]
    assert project.json("context", "get", "a.md", "--track", "t", cwd=docs)["action"] == "reuse"


def test_json_has_no_budget_unless_one_is_given(project):
    project.write("docs/a.md", "a line\n" * 10_000)
    assert "No room" in project.run(*ENTER).stdout
    assert project.json(*ENTER, "--budget", "1000")["documents"][0]["delivered"] is False
    assert len(project.json(*ENTER)["documents"][0]["rows"]) == 10_000


def test_output_that_nobody_took_does_not_count_as_loaded(project, phases):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*HASHLINE, *ENTER], cwd=project.root, stdout=writer, check=False)
    os.close(writer)
    assert done.returncode == 141
    assert phases.reasons() == {"docs/a.md": "new"}


def test_requests_at_once_in_one_track_are_all_remembered(project, phases):
    names = [f"{number}.md" for number in range(5)]
    phases.policy("always = []", *names)
    phases.enter()
    commands = [[*HASHLINE, "context", "get", name, "--track", "t"] for name in names]
    running = [subprocess.Popen(c, cwd=project.root, stdout=subprocess.DEVNULL) for c in commands]
    assert [process.wait() for process in running] == [0] * 5
    assert phases.reasons() == dict.fromkeys(names, "unchanged")


def test_a_name_that_is_not_utf8_is_tracked_like_any_other(project, phases):
    phases.policy('cached = ["d/"]')
    project.write(os.fsdecode(b"d/caf\xe9.md"), b"caf\xe9\n")
    assert "is not UTF-8" in project.run(*ENTER).stdout
    assert "reuse d/caf" in project.run(*ENTER).stdout


def test_exit_statuses(project):
    assert project.run("context", "enter", "p").returncode == 2
    assert project.run("context", "status").stdout == "No phase has been entered.\n"
    (project.root / "docs/a.md").unlink()
    done = project.run(*ENTER)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("The phase was not entered: [file-not-found]\n")
