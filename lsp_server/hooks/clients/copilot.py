"""GitHub Copilot CLI. A payload names neither its event nor its tool call."""

import os

from lsp_server.guard import events
from lsp_server.guard.events import Action, Event, Moment, Reply
from lsp_server.hooks.clients import codex, common
from lsp_server.hooks.clients.common import Json, absolute

# The first of these fields that a payload has tells its event.
_MOMENTS: dict[str, Moment] = {
    "toolResult": "after",
    "error": "after",
    "toolName": "before",
    "prompt": "prompt",
    "source": "start",
    "trigger": "compacted",
    "response": "agent-stop",
    "stopReason": "stop",
}
_MCP_PREFIX = "hashline-"
_WITHOUT_INPUTS = ("report_intent", "update_todo")
_TOO_LARGE = "Output too large to read at once"


def parse(payload: Json) -> Event | None:
    moment = next((moment for field, moment in _MOMENTS.items() if field in payload), None)
    # Copilot in VS Code loads the same file, but names its events and has other tools.
    if moment is None or payload.keys() & {"hook_event_name", "hookEventName"}:
        return None
    event = Event(
        moment,
        payload.get("parentAgentId") or payload["sessionId"],
        payload["cwd"],
        payload.get("agentId") or "",
        output=payload.get("response"),
        agent_type=payload.get("agentType") or "",
        is_continuing=payload.get("stop_hook_active") is True,
    )
    if event.agent and moment in ("prompt", "stop"):
        return event._replace(moment="agent-start") if moment == "prompt" else None
    if moment == "prompt":
        return common.with_prompt(event, payload["prompt"])
    if moment not in ("before", "after"):
        return event
    result = payload.get("toolResult") or {}
    output = result.get("textResultForLlm")
    event = event._replace(
        actions=_actions(payload["toolName"], payload["toolArgs"], event.cwd),
        output=output,
        failed="error" in payload or result.get("resultType", "success") != "success",
    )
    match event.actions:
        case [events.Command()] if output:
            return event._replace(can_replace_output=not output.startswith(_TOO_LARGE))
        case [events.Delegation()] if payload["toolArgs"].get("mode") == "background":
            return event._replace(output=None)
    return event


def render(payload: Json, reply: Reply) -> Json | None:
    if reply.keep_going:
        return {"decision": "block", "reason": common.as_prompt(reply.keep_going)}
    if reply.denial:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
    answer: Json = {"additionalContext": reply.note} if reply.note else {}
    if reply.output is not None:
        answer["modifiedResult"] = {**payload["toolResult"], "textResultForLlm": reply.output}
    return answer or None


def _actions(tool: str, given: Json | str, cwd: str) -> list[Action]:
    if isinstance(given, str):  # OpenAI's models get `apply_patch` in place of `edit` and `create`.
        return codex.patched_files(given, cwd) if tool == "apply_patch" else [events.Unknown(tool)]
    if tool.startswith(_MCP_PREFIX):
        return [events.HashlineCall(tool.removeprefix(_MCP_PREFIX), given)]
    # A call that lacks an argument reaches the hook too, and the client then refuses it.
    match tool, given:
        case "view", {"path": str(path)} if os.path.isdir(absolute(cwd, path)):
            return [events.Search(absolute(cwd, path))]
        case "view", {"path": str(path), "view_range": [int(first), int(last)]}:
            return [events.Read(absolute(cwd, path), max(first - 1, 0), None if last < 0 else last)]
        case "view", {"path": str(path)}:
            return [events.Read(absolute(cwd, path))]
        case "edit", {"path": str(path), "old_str": str(old), "new_str": str(new)} if old:
            return [events.Replace(absolute(cwd, path), old, new)]
        case "create", {"path": str(path), "file_text": str(content)}:
            return [events.Write(absolute(cwd, path), content)]
        case "bash" | "powershell", {"command": str(command)}:
            return [events.Command(command, cwd)]
        case "grep" | "rg" | "glob", _:
            paths = given.get("paths") or "."
            glob = given.get("pattern" if tool == "glob" else "glob") or ""
            paths = [paths] if isinstance(paths, str) else paths
            return [events.Search(absolute(cwd, each), glob, tool != "glob") for each in paths]
        case "task", {"agent_type": str(agent), "prompt": str(prompt)}:
            return [events.Delegation(agent, prompt)]
    return [] if tool in _WITHOUT_INPUTS else [events.Unknown(tool)]
