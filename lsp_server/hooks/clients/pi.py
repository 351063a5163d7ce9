"""pi, through the extension that `hashline setup` writes. It has no subagents."""

import re
from urllib.parse import unquote

from lsp_server.guard import events
from lsp_server.guard.events import Action, Event, Moment
from lsp_server.hooks.clients import common
from lsp_server.hooks.clients.common import Json, absolute
from lsp_server.hooks.clients.common import render_for_plugin as render

__all__ = ["parse", "render"]

_MOMENTS: dict[str, Moment] = {
    "before_agent_start": "prompt",
    "session_compact": "compacted",
    "tool_call": "before",
    "tool_result": "after",
    "agent_before_settle": "stop",
}
_MCP_PREFIX = "mcp__hashline__"
# The files that `pi @FILE` puts in front of a prompt.
_ATTACHED = re.compile(r'\A(?:<file name=".*?</file>\n)+', re.DOTALL)


def parse(payload: Json) -> Event | None:
    if (moment := _MOMENTS.get(payload.get("type", ""))) is None:
        return None
    event = Event(
        moment,
        payload["sessionId"],
        payload["cwd"],
        call=payload.get("toolCallId", ""),
        is_continuing=payload.get("isContinuing") is True,
        # A session's file is named TIME_ID.jsonl.
        parent=(payload.get("parentSession") or "").rpartition("_")[2].removesuffix(".jsonl"),
    )
    if moment == "prompt":
        return common.with_prompt(event, _ATTACHED.sub("", payload.get("prompt") or ""))
    if moment not in ("before", "after"):
        return event
    actions = _actions(payload["toolName"], payload["input"], event.cwd)
    is_command = any(isinstance(each, events.Command) for each in actions)
    return event._replace(
        actions=actions,
        output=common.text_of(payload["content"]) if moment == "after" else None,
        written_at=lambda: payload.get("askedAt"),
        failed=payload.get("isError") is True,
        can_replace_output=is_command and not (payload.get("details") or {}).get("truncation"),
    )


def _actions(tool: str, given: Json, cwd: str) -> list[Action]:
    if tool.startswith(_MCP_PREFIX):
        return [events.HashlineCall(tool.removeprefix(_MCP_PREFIX), given)]
    name = str(given.get("path") or ".")
    path = absolute(cwd, unquote(name.removeprefix("file://")) if name[:7] == "file://" else name)
    match tool:
        case "read":
            start = max(int(given.get("offset") or 1) - 1, 0)
            stop = start + int(given["limit"]) if given.get("limit") else None
            return [events.Read(path, start, stop)]
        case "edit":  # Each old text is looked for in the file as it was before the call.
            pairs = [(each["oldText"], each["newText"]) for each in given["edits"]]
            return [events.Replace(path, *pair) for pair in pairs]
        case "write":
            return [events.Write(path, given["content"])]
        case "bash" | "powershell":
            return [events.Command(given["command"], cwd)]
    return [events.Unknown(tool)]
