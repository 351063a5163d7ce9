"""Each client's payloads, as captured from the real one, and the replies that it understands."""

from importlib import import_module

import pytest

from lsp_server.hooks.events import Reply

SHARED = {"session_id": "s", "cwd": "."}
OPENCODE = {"input": {"sessionID": "s"}}
PARTS = [{"type": "text", "text": "Fix it."}, {"type": "text", "text": "Read.", "synthetic": True}]


def adapter(client):
    return import_module(f"lsp_server.hooks.clients.{client}")


@pytest.mark.parametrize(
    ("client", "name", "fields"),
    [
        ("claude", "UserPromptSubmit", {**SHARED, "prompt": "Fix it."}),
        ("codex", "UserPromptSubmit", {**SHARED, "prompt": "Fix it."}),
        ("gemini", "BeforeAgent", {**SHARED, "prompt": "Fix it."}),
        ("opencode", "chat.message", {**OPENCODE, "output": {"parts": PARTS}}),
    ],
)
def test_a_prompt_has_its_text(client, name, fields):
    event = adapter(client).parse({"hook_event_name": name, **fields})
    assert (event.moment, event.prompt) == ("prompt", "Fix it.")


@pytest.mark.parametrize(
    ("client", "name", "again", "answer"),
    [
        ("claude", "Stop", "stop_hook_active", {"decision": "block", "reason": "Why."}),
        ("codex", "Stop", "stop_hook_active", {"decision": "block", "reason": "Why."}),
        ("gemini", "AfterAgent", "stop_hook_active", {"decision": "deny", "reason": "Why."}),
        ("opencode", "session.idle", "isContinuing", {"keepGoing": "Why."}),
    ],
)
def test_an_agent_that_stops_can_be_made_to_go_on(client, name, again, answer):
    for is_continuing in (False, True):
        payload = {"hook_event_name": name, **SHARED, **OPENCODE, again: is_continuing}
        event = adapter(client).parse(payload)
        assert (event.moment, event.is_continuing) == ("stop", is_continuing)
    assert adapter(client).render(payload, Reply(keep_going="Why.")) == answer
    assert adapter(client).render(payload, Reply()) is None
