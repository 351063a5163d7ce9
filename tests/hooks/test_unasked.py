"""The context policy, the result cache and compact output, for an agent that never asks."""

import pytest

from tests.support.hooked import Claude, Codex, Gemini, Opencode
from tests.support.phases import Phases

POLICY = '[context]\ncached = ["rules.md"]\nnever = ["archive/"]\n'


def test_a_never_document_is_denied_each_time_with_the_way_to_get_it(project, client):
    project.write("hashline.toml", POLICY)
    project.write("archive/old.md", "Old.\n")
    for _ in range(5):
        assert "hashline context get archive/old.md --force" in client.read("archive/old.md")


def test_the_policy_is_introduced_once_and_compaction_resets_the_conversations_tracks(
    project, claude
):
    def action(track):
        return project.json("context", "enter", "p", "--track", track)["documents"][0]["action"]

    project.write("hashline.toml", POLICY)
    project.write("rules.md", "Be brief.\n")
    assert "rules.md" in claude.fire("SessionStart", source="startup")["additionalContext"]
    assert claude.fire("UserPromptSubmit") == {}
    claude.use("Bash", {"command": "hashline context enter p --track named"}, dict)
    tracks = ("claude-5f0c2d1e", "named", "another")
    assert [action(track) for track in tracks * 2] == ["load"] * 3 + ["reuse"] * 3
    claude.fire("SessionStart", source="compact")
    assert [action(track) for track in tracks] == ["load", "load", "reuse"]
    assert "track claude-5f0c2d1e" in claude.read("rules.md")


@pytest.mark.parametrize(
    ("kind", "event", "fields", "action"),
    [
        (Codex, "PostCompact", {"trigger": "auto"}, "load"),
        (Gemini, "PreCompress", {"trigger": "manual"}, "load"),
        (Gemini, "PreCompress", {"trigger": "auto"}, "reuse"),
        (Opencode, "session.compacted", {"input": {"sessionID": "5f0c2d1e"}}, "load"),
    ],
)
def test_compaction_in_the_other_clients(project, kind, event, fields, action):
    project.write("hashline.toml", POLICY)
    project.write("rules.md", "Be brief.\n")
    phases, track = Phases(project), f"{kind.name}-5f0c2d1e"
    phases.enter(track=track)
    assert kind(project).fire(event, **fields) == {}
    assert phases.enter(track=track).data["documents"][0]["action"] == action


@pytest.mark.posix
def test_output_is_compacted_only_on_request(project, claude):
    claude.shell("yes again | head -50")
    assert claude.reply == {}
    project.write("hashline.toml", "hooks.compact_output = true")
    claude.shell("yes again | head -50")
    assert claude.reply["updatedToolOutput"]["stdout"] == "again [repeated 50 times]"


@pytest.fixture
def ask(project, claude):
    """Run a subagent that does `work`. Returns whether the cache answered in its place."""
    project.write("hashline.toml", 'hooks.cache_agents = ["Explore"]')
    project.write(".gitignore", "build/\n")
    for name in ("src/a.py", "src/notes.md", "docs/d.md", "build/out.py"):
        project.write(name, "word = 1\n")

    def ask(work, prompt="Where is word?", agent="Explore"):
        def run():
            work(Claude(project, agent_id="a1", agent_type=agent))
            content = [{"type": "text", "text": "In src/a.py."}]
            return {"status": "completed", "agentId": "a1", "content": content}

        said = claude.use("Agent", {"prompt": prompt, "subagent_type": agent}, run)
        assert not claude.denied or (said.startswith("[Cached") and said.endswith("\nIn src/a.py."))
        assert claude.problems == []
        return claude.denied

    return ask


def explore(subagent):
    subagent.read("docs/d.md")
    subagent.use("Grep", {"pattern": "word", "glob": "*.py"}, dict)


@pytest.mark.parametrize(
    ("name", "is_hit"),
    [
        ("docs/d.md", False),
        ("src/a.py", False),
        ("lib/new.py", False),
        (".gitignore", False),
        (".claude/agents/Explore.md", False),
        ("src/notes.md", True),
        ("build/out.py", True),
    ],
)
def test_an_answer_holds_until_something_that_was_read_or_searched_changes(
    project, ask, name, is_hit
):
    assert not ask(explore)
    assert ask(explore)
    project.write(name, "word = 2\n")
    assert ask(explore) == is_hit


@pytest.mark.parametrize(
    ("tool", "glob", "name", "is_hit"),
    [
        ("Glob", "{root}/docs/*.md", "docs/new.md", False),
        ("Glob", "{root}/docs/*.md", "lib/new.md", True),
        ("Glob", "../docs/*.md", "docs/new.md", False),
        ("Grep", "*.log", "src/run.log", False),
        ("Grep", "*.log", "src/logs/old.log", False),
        ("Grep", "*.log", "src/build/out.log", True),
        ("Grep", "*", "src/build/out.log", False),
    ],
)
def test_a_glob_may_reach_other_folders_and_ignored_files(project, ask, tool, glob, name, is_hit):
    def search(subagent):
        given = {"path": "src", "pattern": glob.format(root=project.root), "glob": glob}
        subagent.use(tool, given, dict)

    project.write(".gitignore", "build/\n*.log\n")
    for each in ("src/run.log", "src/logs/old.log", "src/build/out.log"):
        project.write(each, "fine\n")
    assert [ask(search), ask(search)] == [False, True]
    project.write(name, "word\n")
    assert ask(search) == is_hit


def test_another_prompt_or_agent_is_not_answered(ask):
    ask(explore)
    assert not ask(explore, prompt="Where else?")
    assert not any(ask(explore, agent="Plan") for _ in range(2))


@pytest.mark.posix
@pytest.mark.parametrize(
    "more",
    [
        lambda agent: agent.write("docs/new.md", "New.\n"),
        lambda agent: agent.shell("git log"),
        lambda agent: agent.use("WebFetch", {"url": "https://example.com"}, dict),
        lambda agent: agent.use("Read", {"file_path": "../elsewhere.md"}, dict),
        lambda agent: agent.project.write("src/a.py", "Changed meanwhile.\n"),
        lambda agent: Claude(agent.project).use("SendMessage", {"message": "Also..."}, dict),
    ],
)
def test_an_answer_with_unknown_inputs_is_not_stored(ask, more):
    ask(lambda agent: (explore(agent), more(agent)))
    assert not ask(explore)


def test_a_subagent_in_the_background_is_stored_when_it_stops(project, ask, claude):
    task = {"prompt": "Where is word?", "subagent_type": "Explore"}
    claude.use("Agent", task, lambda: {"status": "async_launched", "agentId": "a2"})
    explore(subagent := Claude(project, agent_id="a2"))
    subagent.fire("SubagentStop", last_assistant_message="In src/a.py.")
    assert ask(explore)


@pytest.mark.posix
def test_tasks_that_codex_starts_together_are_not_told_apart_and_so_not_stored(project, ask, codex):
    tasks = [{"message": text, "agent_type": "Explore", "fork_turns": "none"} for text in "AB"]
    for task in tasks:
        codex.use("collaborationspawn_agent", task, str)
    for subagent in (Codex(project, agent_id=name, agent_type="Explore") for name in "ba"):
        subagent.fire("SubagentStart")
        subagent.read("src/a.py")
        subagent.fire("SubagentStop", last_assistant_message="An answer.")
    assert project.json("cache", "list")["entries"] == []
