"""Codex. It reads through the shell, and edits with patches."""

import re

from lsp_server.anchors.text import split_rows
from lsp_server.hooks import events
from lsp_server.hooks.clients import common
from lsp_server.hooks.clients.common import Json, absolute, render
from lsp_server.hooks.events import Action, Event, Hunk

__all__ = ["parse", "patched_files", "render"]

_MCP_PREFIX = "mcp__hashline__"
_WITHOUT_INPUTS = ("update_plan", "tool_search", "wait_agent")
_FILE_HEADER = re.compile(r"^\*\*\* (Add|Delete|Update) File: (.*)$", re.MULTILINE)
_MOVE = "*** Move to: "


def parse(payload: Json) -> Event | None:
    event = common.event_of(payload, common.MOMENTS)
    if event is None or event.moment not in ("before", "after"):
        return event
    # The name of a tool for subagents has its namespace in front, with no separator.
    tool = payload["tool_name"].removeprefix("collaboration")
    actions = _actions(tool, payload["tool_input"], payload.get("workspace_cwd") or event.cwd)
    output = common.without_middle(
        common.text_of(payload.get("tool_response")), 40_000, 16_000, 16_000
    )
    return event._replace(actions=actions, output=output if tool == "Bash" else None)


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
    _, *parts = _FILE_HEADER.split("\n".join(split_rows(patch)).rpartition("\n*** End Patch")[0])
    actions: list[Action] = []
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = absolute(cwd, name.strip()), split_rows(body)[1:]
        if verb == "Update":
            moves = [line.removeprefix(_MOVE).strip() for line in lines if line.startswith(_MOVE)]
            move_to = absolute(cwd, moves[0]) if moves else None
            actions.append(events.Patch(path, _hunks(lines), move_to))
        else:
            content = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
            actions.append(events.Write(path, content if verb == "Add" else None))
    return actions


def _hunks(lines: list[str]) -> list[Hunk]:
    hunks: list[Hunk] = []
    headers: list[str] = []
    old: list[str] = []
    new: list[str] = []
    for line in [*lines, "@@"]:
        at_end = line.strip() == "*** End of File"
        if at_end or line.startswith("@@"):
            if any(old) or any(new) or old != new:
                hunks.append(Hunk(headers, old, new, at_end))
                headers = []
            old, new = [], []
            headers += [line[3:]] if line.startswith("@@ ") and line[3:].strip() else []
        elif not line.startswith("***"):
            if not line.startswith("+"):
                old.append(line[1:])
            if not line.startswith("-"):
                new.append(line[1:])
    return hunks
