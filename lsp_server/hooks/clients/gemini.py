"""Gemini CLI. Its events name neither the tool call nor the subagent that makes it."""

from lsp_server.hooks import events
from lsp_server.hooks.clients import common
from lsp_server.hooks.clients.common import Json, absolute
from lsp_server.hooks.events import Action, Event, Moment, Reply

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "AfterAgent": "stop",
    "PreCompress": "compacted",
}
_MCP_PREFIX = "mcp_hashline_"
_WITHOUT_INPUTS = ("complete_task", "update_topic", "write_todos")
_TRUNCATED = "IMPORTANT: The file content has been truncated."
_ANSWERED = "Termination Reason: GOAL\nResult:\n"


def parse(payload: Json) -> Event | None:
    if payload.get("trigger") == "auto":  # It comes on every turn, whether or not it compresses.
        return None
    event = common.event_of(payload, _MOMENTS)
    if event is None or event.moment not in ("before", "after"):
        return event
    tool, response = payload["tool_name"], payload.get("tool_response") or {}
    content, display = common.text_of(response.get("llmContent")), response.get("returnDisplay")
    output = common.without_middle(content, 40_000, 8_000, 32_000)
    event = event._replace(
        actions=_actions(tool, payload["tool_input"], event.cwd),
        output=content if tool == "read_file" else output,
        failed=bool(response.get("error")),
        original=display.get("originalContent") or None if isinstance(display, dict) else None,
    )
    match event.actions:
        case [events.Read(start=0, stop=None) as read] if _TRUNCATED not in content[:200]:
            return event._replace(actions=[read._replace(is_whole=True)])
        case [events.Delegation()]:
            return event._replace(output=content.partition(_ANSWERED)[2] or None)
    return event


def render(payload: Json, reply: Reply) -> Json | None:
    if reason := reply.denial or reply.keep_going:
        return {"decision": "deny", "reason": reason}
    return common.render(payload, reply)


def _actions(tool: str, given: Json, cwd: str) -> list[Action]:
    path, folder = absolute(cwd, given.get("file_path")), absolute(cwd, given.get("dir_path"))
    match tool:
        case "read_file":
            return [events.Read(path, (given.get("start_line") or 1) - 1, given.get("end_line"))]
        case "replace":
            everywhere = given.get("allow_multiple") is True
            edit = events.Replace(path, given["old_string"], given["new_string"], everywhere)
            return [common.replacement(edit)]
        case "write_file":
            return [events.Write(path, given["content"])]
        case "run_shell_command":
            return [events.Command(given["command"], folder)]
        case "grep_search":
            return [
                events.Search(
                    folder, given.get("include_pattern") or "", not given.get("no_ignore")
                )
            ]
        case "glob":  # Its patterns ignore case, so they do not narrow the search.
            return [events.Search(folder, "", given.get("respect_git_ignore") is not False)]
        case "list_directory":
            return [events.Search(folder, "", "file_filtering_options" not in given)]
        case "invoke_agent":
            return [events.Delegation(given["agent_name"], given["prompt"])]
    if tool.startswith(_MCP_PREFIX):
        return [events.HashlineCall(tool.removeprefix(_MCP_PREFIX), given)]
    return [] if tool in _WITHOUT_INPUTS else [events.Unknown(tool)]
