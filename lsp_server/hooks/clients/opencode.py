"""opencode, through the plugin that `hashline setup` writes."""

import os

from lsp_server.guard import events
from lsp_server.guard.events import Action, Event, Moment
from lsp_server.hooks.clients import codex, common
from lsp_server.hooks.clients.common import Json, absolute
from lsp_server.hooks.clients.common import render_for_plugin as render

__all__ = ["parse", "render"]

_MOMENTS: dict[str, Moment] = {
    "chat.message": "prompt",
    "experimental.text.complete": "stop",
    "session.compacted": "compacted",
    "tool.execute.before": "before",
    "tool.execute.after": "after",
}
_MCP_PREFIX = "hashline_"
_WITHOUT_INPUTS = ("todowrite", "todoread")


def parse(payload: Json) -> Event | None:
    if (moment := _MOMENTS.get(payload.get("hook_event_name", ""))) is None:
        return None
    call, result = payload["input"], payload.get("output") or {}
    own, parent = call["sessionID"], payload.get("parentID")
    cwd = payload["cwd"]
    event = Event(moment, parent or own, cwd, own if parent else "", call.get("callID", ""))
    if moment == "prompt":
        parts = [part for part in result.get("parts", ()) if not part.get("synthetic")]
        text = common.text_of(parts).strip()
        if text[:1] == text[-1:] == '"':  # `opencode run` quotes an argument that has spaces.
            text = text[1:-1].replace('\\"', '"')
        return common.with_prompt(event._replace(parent=payload.get("forkedFrom") or ""), text)
    if moment not in ("before", "after"):
        return event._replace(is_continuing=payload.get("isContinuing") is True)
    tool, facts = call["tool"], result.get("metadata") or {}
    actions = _actions(tool, call.get("args") or result.get("args") or {}, cwd)
    event = event._replace(
        actions=actions, output=result.get("output"), written_at=lambda: payload.get("askedAt")
    )
    match actions:
        case [events.Read(path)] if "lineStart" in (shown := facts.get("display") or {}):
            start, stop = shown["lineStart"] - 1, shown["lineEnd"]
            read = events.Read(path, start, stop, not start and stop == shown.get("totalLines"))
            return event._replace(actions=[read], output=shown["text"] + "\n")
        case [events.Command()]:
            return event._replace(can_replace_output=not facts.get("truncated"))
        case [events.Delegation()]:
            _, is_done, rest = (event.output or "").partition('"completed">\n<task_result>\n')
            answer = rest.rpartition("\n</task_result>")[0] if is_done else None
            return event._replace(delegate=facts.get("sessionId", ""), output=answer)
    return event


def _actions(tool: str, given: Json, cwd: str) -> list[Action]:
    path, folder = absolute(cwd, given.get("filePath")), absolute(cwd, given.get("path"))
    match tool:
        case "read":
            return [events.Search(path) if os.path.isdir(path) else events.Read(path)]
        case "edit":
            everywhere = given.get("replaceAll") is True
            edit = events.Replace(path, given["oldString"], given["newString"], everywhere, True)
            return [common.replacement(edit)]
        case "write":
            return [events.Write(path, given["content"])]
        case "apply_patch":  # OpenAI's models get this in place of `edit` and `write`.
            return codex.patched_files(given["patchText"], cwd)
        case "bash":
            return [events.Command(given["command"], absolute(cwd, given.get("workdir")))]
        case "grep":
            return [events.Search(folder, given.get("include") or "", True)]
        case "glob":
            return [events.Search(folder, given["pattern"], True)]
        case "task":
            is_fresh = not given.get("task_id")
            return [events.Delegation(given["subagent_type"], given["prompt"], is_fresh)]
    if tool.startswith(_MCP_PREFIX):
        return [events.HashlineCall(tool.removeprefix(_MCP_PREFIX), given)]
    return [] if tool in _WITHOUT_INPUTS else [events.Unknown(tool)]
