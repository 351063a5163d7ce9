"""Codex. It reads through the shell, and edits with patches."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from lsp_server.anchors.text import split_rows
from lsp_server.guard import events
from lsp_server.guard.events import Action, Event, PatchHunk, Reply
from lsp_server.hooks.clients import common, transcripts
from lsp_server.hooks.clients.common import Json, absolute

_MCP_PREFIX = "mcp__hashline__"
_WITHOUT_INPUTS = ("update_plan", "tool_search", "wait_agent")
_FILE_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: (.*)")
_MOVE = "*** Move to: "


def parse(payload: Json) -> Event | None:
    event = common.event_of(payload, common.MOMENTS)
    if event and (payload.get("source") == "fork" or event.moment == "agent-start"):
        return event._replace(parent=_parent(payload.get("transcript_path") or ""))
    if event is None or event.moment not in ("before", "after"):
        return event
    # The name of a tool for subagents has its namespace in front, with no separator.
    tool = payload["tool_name"].removeprefix("collaboration")
    actions = _actions(tool, payload["tool_input"], payload.get("workspace_cwd") or event.cwd)
    output = common.without_middle(
        common.text_of(payload.get("tool_response")), 40_000, 16_000, 16_000
    )
    written_at = partial(
        transcripts.if_understood, _written_at, event, payload.get("transcript_path") or ""
    )
    return event._replace(
        actions=actions, output=output if tool == "Bash" else None, written_at=written_at
    )


def render(payload: Json, reply: Reply) -> Json | None:
    reason = common.explaining_escapes(reply.keep_going)
    return common.render(payload, reply._replace(keep_going=reason))


def _parent(transcript: str) -> str:
    """The conversation that a fork came from, which the first line of its transcript names."""
    with suppress(OSError, ValueError, KeyError), open(transcript, "rb") as file:
        return str(json.loads(file.readline())["payload"]["forked_from_id"] or "")
    return ""


def _written_at(event: Event, transcript: str) -> float | None:
    """The time of the message whose calls are running. They all come before their outputs."""
    if (event.agent or event.conversation) not in transcript:
        return None
    first, running, is_new = None, set[str](), True
    for record in transcripts.last_records(transcript, '"call_id"'):
        item = record.get("payload", {})
        if item.get("type") in ("function_call", "custom_tool_call"):
            if is_new:
                first, running, is_new = record, set(), False
            running.add(item["call_id"])
        elif item.get("type", "").endswith("_call_output"):
            running.discard(item["call_id"])
            is_new = True
    return transcripts.time_of(first) if first and running else None


def _actions(tool: str, given: Json, cwd: str) -> list[Action]:
    match tool:
        case "apply_patch":
            return patched_files(given["command"], cwd)
        case "Bash":
            return [events.Command(given["command"], absolute(cwd, given.get("workdir")))]
        case "spawn_agent":
            agent = given.get("agent_type") or "default"
            return [events.Delegation(agent, given["message"], given.get("fork_turns") == "none")]
    if tool.startswith(_MCP_PREFIX):
        return [events.HashlineCall(tool.removeprefix(_MCP_PREFIX), given)]
    return [] if tool in _WITHOUT_INPUTS else [events.Unknown(tool)]


def patched_files(patch: str, cwd: str) -> list[Action]:
    """What a patch in Codex's format does to each file."""
    actions: list[Action] = []
    for verb, name, lines in _sections(patch):
        path = absolute(cwd, name.strip())
        if verb == "Update":
            moves = [line.removeprefix(_MOVE).strip() for line in lines if line.startswith(_MOVE)]
            move_to = absolute(cwd, moves[0]) if moves else None
            actions.append(events.Patch(path, _hunks(lines), move_to))
        else:
            content = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
            actions.append(events.Write(path, content if verb == "Add" else None))
    return actions


def _sections(patch: str) -> Iterator[tuple[str, str, list[str]]]:
    """The verb, the name and the lines of each file's part of a patch.

    A marker may be indented, except among an update's lines, where a space starts a context line.
    """
    rows = split_rows(patch)
    ends = [index for index, row in enumerate(rows) if row.strip() == "*** End Patch"]
    verb, name, lines = "", "", list[str]()
    for row in rows[: ends[-1]] if ends else ():
        if header := _FILE_HEADER.match(row if verb == "Update" else row.lstrip()):
            if verb:
                yield verb, name, lines
            verb, name, lines = header[1], header[2], []
        else:
            lines.append(row)
    if verb:
        yield verb, name, lines


def _hunks(lines: list[str]) -> list[PatchHunk]:
    hunks: list[PatchHunk] = []
    headers: list[str] = []
    old: list[str] = []
    new: list[str] = []
    for line in [*lines, "@@"]:
        at_end = line.rstrip() == "*** End of File"
        if at_end or line.startswith("@@"):
            if any(old) or any(new) or old != new:
                hunks.append(PatchHunk(headers, old, new, at_end))
                headers = []
            old, new = [], []
            headers += [line[3:]] if line.startswith("@@ ") and line[3:].strip() else []
        elif not line.startswith("***"):
            if not line.startswith("+"):
                old.append(line[1:])
            if not line.startswith("-"):
                new.append(line[1:])
    return hunks
