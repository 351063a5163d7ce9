"""What several clients' protocols have in common."""

import os
from typing import Any

from lsp_server.guard.events import Event, Moment, Replace, Reply, Write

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
_OWN_PROMPT = "Hashline, before you stop:"
_NOT_TYPED = ("<task-notification>", "<system_notification>", _OWN_PROMPT)


def event_of(payload: Json, moments: dict[str, Moment]) -> Event | None:
    """An event without its tool's details. None for one that Hashline has no use for."""
    moment = moments.get(payload.get("hook_event_name", ""))
    if moment is None or not payload.get("session_id"):
        return None
    if moment == "start" and payload.get("source") == "compact":
        moment = "compacted"
    event = Event(
        moment,
        payload["session_id"],
        payload["cwd"],
        payload.get("agent_id") or "",
        payload.get("tool_use_id") or "",
        output=payload.get("last_assistant_message"),
        agent_type=payload.get("agent_type") or "",
        is_continuing=payload.get("stop_hook_active") is True,
    )
    return with_prompt(event, payload.get("prompt") or "") if moment == "prompt" else event


def with_prompt(event: Event, text: str) -> Event:
    """The event for a prompt. One that a client or a hook wrote is a "start", and opens no turn."""
    if text.startswith(_NOT_TYPED) or f"\n{_OWN_PROMPT}\n" in text:
        return event._replace(moment="start")
    return event._replace(prompt=text)


def as_prompt(reason: str) -> str:
    """A reason to go on, marked for a client that reports it back as the next prompt."""
    return f"{_OWN_PROMPT}\n{reason}"


def explaining_escapes(text: str) -> str:
    """A text for a client that escapes `<` and `>` in it, which an edit might then copy."""
    note = "\n[Above, &lt; and &gt; stand for the less-than and greater-than signs.]"
    return text + note if {"<", ">"} & set(text) else text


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


def render_for_plugin(payload: Json, reply: Reply) -> Json | None:
    """The reply as the scripts that `hashline setup` writes for opencode and pi read it."""
    texts = {"deny": reply.denial, "note": reply.note, "keepGoing": reply.keep_going}
    answer = {name: text for name, text in texts.items() if text}
    return answer or None if reply.output is None else {**answer, "output": reply.output}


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
