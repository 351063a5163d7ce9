"""Claude Code."""

import mmap
import os
import re
import time
from contextlib import suppress
from functools import partial

from lsp_server.guard import events
from lsp_server.guard.events import Action, Event, Reply
from lsp_server.hooks.clients import common, start_folders, transcripts
from lsp_server.hooks.clients.common import Json, absolute

_MCP_PREFIX = "mcp__hashline__"
_WITHOUT_INPUTS = ("ToolSearch", "TodoWrite")
# Of a command's output that was saved to a file for its size, the model gets only the start.
_PREVIEW_CHARS = 2_000
_SHELLS = ("Bash", "PowerShell")
_CHANGES_FOLDER = re.compile(r"\b(cd|chdir|pushd|popd|sl|(set|push|pop)-location)\b", re.IGNORECASE)
# Copilot, VS Code and Cursor run the hooks in Claude Code's settings too, and add these fields.
_OTHERS_FIELDS = {"timestamp", "sessionId", "conversation_id", "cursor_version"}
_INHERITED_FROM = b'"requestSessionId":"'
_TRANSCRIPT_HEAD_BYTES = 1 << 20
# The client writes its transcript ten times a second.
_TRANSCRIPT_LAG_S, _POLL_S = 0.5, 0.03


def parse(payload: Json) -> Event | None:
    is_borrowed = payload.keys() & _OTHERS_FIELDS and "prompt_id" not in payload
    event = None if is_borrowed else common.event_of(payload, common.MOMENTS)
    if event is None or event.moment not in ("before", "after"):
        return event
    tool, response = payload["tool_name"], payload.get("tool_response")
    if tool in _SHELLS and _CHANGES_FOLDER.search(payload["tool_input"]["command"]):
        # After a command, `cwd` is the folder that it ended in.
        if event.moment == "before":
            start_folders.save(event.conversation + event.call, event.cwd)
        elif folder := start_folders.recall(event.conversation + event.call):
            event = event._replace(cwd=folder)
    response = response if isinstance(response, dict) else {}
    event = event._replace(
        actions=_actions(tool, payload["tool_input"], event.cwd),
        failed=payload["hook_event_name"] == "PostToolUseFailure",
        original=response.get("originalFile"),
        output=payload.get("error") if tool in _SHELLS else None,
        parent=_parent(event, payload.get("transcript_path") or ""),
        written_at=partial(
            transcripts.if_understood, _written_at, event, payload.get("transcript_path") or ""
        ),
    )
    if tool == "Read" and "content" in (file := response.get("file", {})):
        start = max(file.get("startLine", 1) - 1, 0)
        is_whole = not start and file.get("numLines") == file.get("totalLines")
        stop = start + file.get("numLines", file["content"].count("\n") + 1)
        path = absolute(event.cwd, payload["tool_input"]["file_path"])
        return event._replace(
            actions=[events.Read(path, start, stop, is_whole)], output=file["content"]
        )
    if tool in _SHELLS and "stdout" in response:
        output = "\n".join(filter(None, [response["stdout"], response.get("stderr")]))
        if response.get("persistedOutputPath") or response.get("isImage"):
            return event._replace(output=output[:_PREVIEW_CHARS])
        return event._replace(output=output, can_replace_output=True)
    if tool in ("Agent", "Task"):
        is_done = response.get("status", "completed") == "completed"
        answer = common.text_of(response.get("content")) or None if is_done else None
        return event._replace(delegate=response.get("agentId", ""), output=answer)
    return event


def render(payload: Json, reply: Reply) -> Json | None:
    if reply.output is None:
        return common.render(payload, reply)
    response = {**payload["tool_response"], "stdout": reply.output, "stderr": ""}
    return common.render(payload, reply, updatedToolOutput=response)


def _parent(event: Event, transcript: str) -> str:
    """The conversation that a fork came from, or nothing.

    No payload names it, but each answer that a fork inherits does, near the top of its transcript.
    That is written only after the fork's first prompt.
    """
    if event.agent:
        return event.conversation if event.agent_type == "fork" else ""
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        if text.find(_INHERITED_FROM, 0, _TRANSCRIPT_HEAD_BYTES) >= 0:
            start = text.rfind(_INHERITED_FROM) + len(_INHERITED_FROM)
            parent = text[start : text.find(b'"', start)].decode()
            return "" if parent == event.conversation else parent
    return ""


def _written_at(event: Event, transcript: str) -> float | None:
    """The time of the first record of the message that has a call. Each part of it has one."""
    if not event.call or not os.path.isfile(transcript):
        return None
    if event.agent:
        folder = os.path.join(os.path.splitext(transcript)[0], "subagents")
        transcript = os.path.join(folder, f"agent-{event.agent}.jsonl")
    give_up = time.monotonic() + _TRANSCRIPT_LAG_S
    while time.monotonic() < give_up:
        firsts: dict[str, Json] = {}
        for record in transcripts.last_records(transcript, '"tool_use"'):
            if record.get("type") == "assistant":
                first = firsts.setdefault(record["message"]["id"], record)
                if any(part.get("id") == event.call for part in record["message"]["content"]):
                    return transcripts.time_of(first)
        time.sleep(_POLL_S)
    return None


def _actions(tool: str, given: Json, cwd: str) -> list[Action]:
    path = absolute(cwd, given.get("file_path") or given.get("notebook_path"))
    match tool:
        case "Read":
            return [events.Read(path)]
        case "Edit":
            everywhere = given.get("replace_all") is True
            edit = events.Replace(path, given["old_string"], given["new_string"], everywhere)
            return [common.replacement(edit)]
        case "Write":
            return [events.Write(path, given["content"])]
        case "NotebookEdit" | "MultiEdit":
            return [events.OtherEdit(path)]
        case "Bash" | "PowerShell":
            return [events.Command(given["command"], cwd)]
        case "Grep":
            return [events.Search(absolute(cwd, given.get("path")), given.get("glob") or "", True)]
        case "Glob":
            return [events.Search(absolute(cwd, given.get("path")), given["pattern"])]
        case "Agent" | "Task":
            agent = given.get("subagent_type") or "general-purpose"
            is_fresh = agent != "fork" and not given.get("resume") and not given.get("isolation")
            return [events.Delegation(agent, given["prompt"], is_fresh)]
    if tool.startswith(_MCP_PREFIX):
        return [events.HashlineCall(tool.removeprefix(_MCP_PREFIX), given)]
    return [] if tool in _WITHOUT_INPUTS else [events.Unknown(tool)]
