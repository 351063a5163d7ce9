"""Gemini CLI. Its events name neither the tool call nor the subagent that makes it."""

import os
import re
from functools import partial

from lsp_server.guard import events
from lsp_server.guard.events import Action, Event, Moment, Reply
from lsp_server.hooks.clients import common, transcripts
from lsp_server.hooks.clients.common import Json, absolute
from lsp_server.workspace.listing import list_files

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
# What the client puts around a prompt: a hook's note from the start, and the files that it names.
_ATTACHED = re.compile(
    r"\A<hook_context>.*?</hook_context>\s*|\n--- Content from referenced files ---.*", re.DOTALL
)


def parse(payload: Json) -> Event | None:
    if payload.get("trigger") == "auto":  # It comes on every turn, whether or not it compresses.
        return None
    event = common.event_of(payload, _MOMENTS)
    if event is None or event.moment not in ("before", "after"):
        return event and event._replace(prompt=_ATTACHED.sub("", event.prompt))
    tool, response = payload["tool_name"], payload.get("tool_response") or {}
    content, display = common.text_of(response.get("llmContent")), response.get("returnDisplay")
    output = common.without_middle(content, 40_000, 8_000, 32_000)
    event = event._replace(
        actions=_actions(tool, payload["tool_input"], event.cwd),
        output=content if tool == "read_file" else output,
        failed=bool(response.get("error")),
        original=display.get("originalContent") or None if isinstance(display, dict) else None,
        written_at=partial(transcripts.if_understood, _written_at, payload),
    )
    match event.actions:
        case [events.Read(start=0, stop=None) as read] if _TRUNCATED not in content[:200]:
            return event._replace(actions=[read._replace(is_whole=True)])
        case [_, _, *_]:  # It is the original of only one of the files that a short path fits.
            return event._replace(original=None)
        case [events.Delegation()]:
            return event._replace(output=content.partition(_ANSWERED)[2] or None)
    return event


def render(payload: Json, reply: Reply) -> Json | None:
    if reply.keep_going:
        return {"decision": "deny", "reason": common.as_prompt(reply.keep_going)}
    if reply.denial:
        return {"decision": "deny", "reason": reply.denial}
    return common.render(payload, reply._replace(note=common.explaining_escapes(reply.note)))


def _written_at(payload: Json) -> float | None:
    """The time of the model's last message, if that has this call. A subagent's is not there."""
    records = transcripts.last_records(payload.get("transcript_path") or "", '"gemini"')
    for record in [each for each in records if each.get("type") == "gemini"][-1:]:
        if any(call["name"] == payload["tool_name"] for call in record.get("toolCalls", ())):
            return transcripts.time_of(record)
    return None


def _without_at_sign(cwd: str, name: str) -> str:
    """A path without the `@` of a mention, which the client drops unless a name starts so."""
    is_name = os.path.lexists(os.path.join(cwd, name.replace("\\", "/").partition("/")[0]))
    return name[1:].lstrip("/\\") if name.startswith("@") and not is_name else name


def _completed(cwd: str, name: str) -> list[str]:
    """The files that `replace` may take a path for: it completes `m.py` to `src/m.py`."""
    if os.path.isabs(name) or os.path.exists(absolute(cwd, name)):
        return [absolute(cwd, name)]
    ending = name.replace("\\", "/")
    fitting = [each for each in list_files(cwd) if each.endswith(ending)]
    same_name = [each for each in fitting if os.path.basename(each) == os.path.basename(ending)]
    return [absolute(cwd, each) for each in same_name or [name]]


def _actions(tool: str, given: Json, cwd: str) -> list[Action]:
    name = _without_at_sign(cwd, given.get("file_path") or ".")
    path, folder = absolute(cwd, name), absolute(cwd, given.get("dir_path"))
    match tool:
        case "read_file":
            return [events.Read(path, (given.get("start_line") or 1) - 1, given.get("end_line"))]
        case "replace":
            everywhere = given.get("allow_multiple") is True
            old, new = given["old_string"], given["new_string"]
            if not old:
                return [events.Write(path, new)]
            return [events.Replace(each, old, new, everywhere) for each in _completed(cwd, name)]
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
