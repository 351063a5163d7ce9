"""The parts of the protocol that Claude Code, Codex and Gemini CLI share."""

import os
from typing import Any

from lsp_server.hooks.events import Event, Moment, Replace, Reply, Write

Json = dict[str, Any]

MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "Stop": "stop",
    "SubagentStart": "agent-start",
    "SubagentStop": "agent-stop",
    "PostCompact": "compacted",
}


def event_of(payload: Json, moments: dict[str, Moment]) -> Event | None:
    """An event without its tool's details. None for one that Hashline has no use for."""
    moment = moments.get(payload.get("hook_event_name", ""))
    if moment is None or not payload.get("session_id"):
        return None
    if moment == "start" and payload.get("source") == "compact":
        moment = "compacted"
    return Event(
        moment,
        payload["session_id"],
        payload.get("cwd") or os.getcwd(),
        payload.get("agent_id") or "",
        payload.get("tool_use_id") or "",
        output=payload.get("last_assistant_message"),
        agent_type=payload.get("agent_type") or "",
        prompt=payload.get("prompt") or "" if moment == "prompt" else "",
        is_continuing=payload.get("stop_hook_active") is True,
    )


def render(payload: Json, reply: Reply, **more: object) -> Json | None:
    if reply.keep_going:
        return {"decision": "block", "reason": reply.keep_going}
    if reply.denial:
        more |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
    elif reply.note:
        more["additionalContext"] = reply.note
    if not more:
        return None
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **more}}


def absolute(cwd: str, path: str | None) -> str:
    return os.path.join(cwd, os.path.expanduser(path or "."))


def replacement(edit: Replace) -> Replace | Write:
    """With no old text, an edit tool writes the whole file."""
    return edit if edit.old else Write(edit.path, edit.new)


def text_of(content: object) -> str:
    """A tool's result, which is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def without_middle(output: str, limit: int, head: int, tail: int) -> str:
    """What is left for the model of an output that its client cuts after the hook has run."""
    return output if len(output) <= limit else f"{output[:head]}\n[cut]\n{output[-tail:]}"
