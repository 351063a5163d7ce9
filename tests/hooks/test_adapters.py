"""Each client's payloads, as captured from the real one, and the replies that it understands."""

import json
from importlib import import_module

import pytest

from lsp_server.agent_clients import CLIENTS
from lsp_server.guard.events import Patch, PatchHunk, Reply, Write
from tests.support.hooked import TWIN_CHANGED, TWINS, Claude, Gemini

SHARED = {"session_id": "s", "cwd": "."}
OPENCODE = {"input": {"sessionID": "s"}, "cwd": "."}
COPILOT = {"sessionId": "s", "cwd": ".", "timestamp": 1}
PI = {"sessionId": "s", "cwd": "."}


def adapter(client):
    return import_module(f"lsp_server.hooks.clients.{client}")


def prompt(client, text):
    return {
        "claude": {**SHARED, "hook_event_name": "UserPromptSubmit", "prompt": text},
        "copilot": {**COPILOT, "prompt": text},
        "gemini": {**SHARED, "hook_event_name": "BeforeAgent", "prompt": text},
        "opencode": {
            **OPENCODE,
            "hook_event_name": "chat.message",
            "output": {"parts": [{"text": text}, {"text": "Read.", "synthetic": True}]},
        },
        "pi": {**PI, "type": "before_agent_start", "prompt": text},
    }["claude" if client == "codex" else client]


STOPS = {
    "claude": ({**SHARED, "hook_event_name": "Stop"}, "stop_hook_active", "block"),
    "codex": ({**SHARED, "hook_event_name": "Stop"}, "stop_hook_active", "block"),
    "copilot": ({**COPILOT, "stopReason": "end_turn"}, "stop_hook_active", "block"),
    "gemini": ({**SHARED, "hook_event_name": "AfterAgent"}, "stop_hook_active", "deny"),
    "opencode": (
        {**OPENCODE, "hook_event_name": "experimental.text.complete"},
        "isContinuing",
        None,
    ),
    "pi": ({**PI, "type": "agent_before_settle"}, "isContinuing", None),
}


@pytest.mark.parametrize(
    ("client", "text"),
    [
        *((client, "Fix it.") for client in CLIENTS),
        ("gemini", "Fix it.\n--- Content from referenced files ---\nContent from @m.py:"),
        ("gemini", "<hook_context>[A note.]</hook_context>\n\nFix it."),
        ("opencode", '"Fix it."'),
        ("pi", '<file name="/m.py">\nx = 1\n</file>\nFix it.'),
    ],
)
def test_a_prompt_has_the_text_that_was_typed(client, text):
    event = adapter(client).parse(prompt(client, text))
    assert (event.moment, event.prompt) == ("prompt", "Fix it.")


@pytest.mark.parametrize("client", CLIENTS)
def test_an_agent_that_stops_can_be_made_to_go_on(client):
    payload, again, decision = STOPS[client]
    for is_continuing in (False, True):
        event = adapter(client).parse({**payload, again: is_continuing})
        assert (event.moment, event.is_continuing) == ("stop", is_continuing)
    answer = adapter(client).render(payload, Reply(keep_going="Why."))
    assert answer.get("decision") == decision
    assert answer["reason" if decision else "keepGoing"].endswith("Why.")
    assert adapter(client).render(payload, Reply()) is None


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude", "<task-notification>\n<task-id>a</task-id>"),
        ("copilot", "<system_notification>\nShell command has completed."),
        ("copilot", None),
        ("gemini", None),
    ],
)
def test_a_prompt_that_no_person_wrote_opens_no_turn(client, text):
    text = text or adapter(client).render({}, Reply(keep_going="Why."))["reason"]
    assert adapter(client).parse(prompt(client, text)).moment == "start"


@pytest.mark.parametrize(
    ("client", "fields"),
    [
        ("claude", {"timestamp": "2026-12-30T03:08:39.985Z"}),
        ("claude", {"conversation_id": "c", "cursor_version": "2"}),
        ("copilot", {"timestamp": "2026-12-30T03:08:39.985Z", "prompt": "Fix it."}),
    ],
)
def test_a_client_that_borrows_anothers_settings_is_ignored(client, fields):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"path": "m.py"}}
    assert adapter(client).parse({**SHARED, **call, **fields}) is None


def test_a_fork_names_its_parent(tmp_path):
    transcript = tmp_path / "s.jsonl"
    shared = {**SHARED, "transcript_path": str(transcript)}
    call = {**shared, "hook_event_name": "PreToolUse", "tool_name": "TodoWrite", "tool_input": {}}
    assert adapter("claude").parse(call).parent == ""
    lines = [{"requestSessionId": "older"}, {"requestSessionId": "p"}]
    lines.append({"content": '"requestSessionId":"quoted"'})
    transcript.write_text("\n".join(json.dumps(each, separators=(",", ":")) for each in lines))
    assert adapter("claude").parse(call).parent == "p"
    for kind, parent in (("fork", "s"), ("Explore", "")):
        assert (
            adapter("claude").parse({**call, "agent_id": "a", "agent_type": kind}).parent == parent
        )
    transcript.write_text('{"payload": {"forked_from_id": "p"}}\n')
    start = {**shared, "hook_event_name": "SessionStart", "source": "fork"}
    assert adapter("codex").parse(start).parent == "p"


@pytest.mark.parametrize("tool", ["Bash", "PowerShell"])
def test_claude_codes_command_is_taken_from_the_folder_that_it_started_in(project, tool):
    project.write("a/m.py", TWINS)
    project.write("a/b/m.py", "other\n")
    claude = Claude(project, cwd=str(project.root / "a/b"))
    claude.meanwhile = lambda: claude.fields.update(cwd=str(project.root / "a"))
    claude.use(tool, {"command": "cd .. && cat m.py"}, lambda: {"stdout": TWINS})
    project.write("a/m.py", TWIN_CHANGED)
    claude.edit("a/m.py", "    return 0", "    return 9")
    assert claude.denied


@pytest.mark.parametrize("name", ["m.py", "@src/m.py", "c/m.py"])
def test_a_path_that_gemini_cli_completes_is_guarded(project, name):
    project.write("src/m.py", TWINS)
    project.write("lib/am.py", TWINS)
    (gemini := Gemini(project)).read("src/m.py")
    project.write("src/m.py", TWIN_CHANGED)
    assert "src/m.py" in gemini.edit(name, "    return 0", "    return 9") and gemini.denied


def test_gemini_cli_is_told_of_the_signs_that_it_escapes():
    for note in ("a < b", "a = b"):
        reply = adapter("gemini").render({"hook_event_name": "AfterTool"}, Reply(note=note))
        assert ("&lt;" in reply["hookSpecificOutput"]["additionalContext"]) == ("<" in note)


def test_a_patchs_markers_are_found_where_codex_finds_them():
    lines = ["<<'EOF'", " *** Begin Patch ", "*** Add File: k", "+k", "\t*** Update File: m "]
    lines += ["*** Move to: n ", "@@", "-a", "+b", " *** Delete File: c", "*** End of File  "]
    patch = "\n".join([*lines, "  *** End Patch ", "EOF"])
    hunk = PatchHunk([], ["a", "*** Delete File: c"], ["b", "*** Delete File: c"], True)
    assert adapter("codex").patched_files(patch, "") == [Write("k", "k\n"), Patch("m", [hunk], "n")]
