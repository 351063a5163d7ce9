"""What each client needs in which of its files."""

import os
import re
import shlex
import sys
from collections.abc import Callable, MutableMapping
from functools import partial
from typing import Any, NamedTuple

from lsp_server.process.programs import system_program

Table = MutableMapping[str, Any]

PROGRAM = "hashline"
_SERVER = "hashline"
_ROWS = ["--rows", "numbered"]
# Codex passes a server only the variables that are named. These two say where the store is.
_STORE_VARIABLES = ["HASHLINE_CACHE_DIR", "XDG_CACHE_HOME"]
_TIMEOUT_S = 10
_OUR_HOOK = re.compile(r"hashline.* hook (claude|codex|gemini)\b", re.IGNORECASE)
_SHARED_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
    *("Stop", "SubagentStop"),
)
_EVENTS = {
    "claude": (*_SHARED_EVENTS, "PostToolUseFailure"),
    "codex": (*_SHARED_EVENTS, "SubagentStart"),
    "gemini": (
        "SessionStart",
        "BeforeAgent",
        "BeforeTool",
        "AfterTool",
        "AfterAgent",
        "PreCompress",
    ),
}
_MATCHERS = {"PreCompress": {"matcher": "manual"}}
CLIENTS = ("claude", "codex", "gemini", "opencode")
TRUST_NOTES = {
    "claude": "Claude Code will ask before it starts a project's MCP server and before it calls "
    "Hashline's tools. It finds a project's hooks only when it starts in the project's root.",
    "codex": "Codex skips the hooks until you trust them under /hooks, reads a project's files "
    "only if you trust the project, and asks before Hashline's tools write.",
    "gemini": "Gemini CLI runs the hooks and the MCP server only in a folder that you trust, and "
    "will ask before it calls Hashline's tools.",
    "opencode": "opencode loads the plugin and the MCP server without asking. Its own permission "
    "settings apply to Hashline's tools.",
}


class Part(NamedTuple):
    """The MCP server or the hooks, as entries in a settings file."""

    path: str
    name: str
    add: Callable[[Table], None]
    remove: Callable[[Table], None]


class Installation(NamedTuple):
    parts: list[Part]
    plugin: str | None = None
    """The path of a file that is all Hashline's."""


class WrongShape(Exception):
    """A key that Hashline adds to holds something unexpected. The arguments are key and kind."""


def installation(client: str, root: str | None, program: str) -> Installation:
    """For the project at `root`, or with None for the user."""
    standard = {"command": program, "args": ["mcp", *_ROWS]}
    if client == "opencode":
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        folder = root or os.path.join(config, "opencode")
        paths = [os.path.join(folder, f"opencode.{suffix}") for suffix in ("jsonc", "json")]
        entry = {"type": "local", "command": [program, "mcp", *_ROWS]}
        plugin = os.path.join(folder, ".opencode" if root else "", "plugins", "hashline.js")
        return Installation(
            [_server(next(filter(os.path.exists, paths), paths[1]), "mcp", entry)], plugin
        )
    home = os.path.expanduser("~")
    if client == "claude":
        chosen = None if root else os.environ.get("CLAUDE_CONFIG_DIR")
        servers = os.path.join(root or chosen or home, ".mcp.json" if root else ".claude.json")
        hooks = os.path.join(chosen or os.path.join(root or home, ".claude"), "settings.json")
        server = _server(servers, "mcpServers", standard)
    elif client == "codex":
        chosen = None if root else os.environ.get("CODEX_HOME")
        folder = chosen or os.path.join(root or home, ".codex")
        hooks = os.path.join(folder, "hooks.json")
        entry = {**standard, "env_vars": _STORE_VARIABLES}
        server = _server(os.path.join(folder, "config.toml"), "mcp_servers", entry)
    else:
        base = root or os.environ.get("GEMINI_CLI_HOME") or home
        hooks = os.path.join(base, ".gemini", "settings.json")
        server = _server(hooks, "mcpServers", standard)
    add = partial(_add_hooks, client, hook_command(client, program, sys.platform == "win32"))
    return Installation([server, Part(hooks, "hooks", add, _remove_hooks)])


def hook_command(client: str, program: str, is_windows: bool) -> str:
    """A command line that lets the tool run even where Hashline is missing or too old.

    `; exit 0` works in sh and PowerShell. cmd.exe passes it as arguments, which are ignored.
    """
    if program == PROGRAM:
        start = program
    elif not is_windows or client == "claude":  # Claude Code runs hooks in Git Bash on Windows.
        start = shlex.quote(program.replace("\\", "/") if is_windows else program)
    elif client == "gemini":  # PowerShell.
        start = "& '{}'".format(program.replace("'", "''"))
    else:  # Codex uses either PowerShell or cmd.exe, which looks in the project for a bare name.
        start = f'{system_program("cmd.exe")} /d /c call "{program}"'
    return f"{start} hook {client}; exit 0"


def _server(path: str, key: str, entry: dict[str, Any]) -> Part:
    return Part(path, "MCP server", partial(_add_server, key, entry), partial(_remove_server, key))


def _add_server(key: str, wanted: dict[str, Any], settings: Table) -> None:
    servers = _child(settings, key, dict)
    if _SERVER not in servers:
        servers[_SERVER] = wanted
        return
    # An entry that the user wrote keeps its own program and options.
    entry = _child(servers, _SERVER, dict)
    if "command" not in entry:  # It may be a server that is reached by URL.
        return
    words = _child(entry, "args" if "args" in wanted else "command", list)
    if not any(str(word).startswith(_ROWS[0]) for word in words):
        words.extend(_ROWS)
    for name in wanted.get("env_vars", ()):
        if name not in _child(entry, "env_vars", list):
            entry["env_vars"].append(name)
    # But a program that has been moved or uninstalled is replaced.
    holder, at = (entry, "command") if "args" in wanted else (words, 0)
    if os.path.isabs(str(holder[at])) and not os.path.exists(str(holder[at])):
        holder[at] = wanted["command"] if "args" in wanted else wanted["command"][0]


def _remove_server(key: str, settings: Table) -> None:
    if isinstance(servers := settings.get(key), dict) and _SERVER in servers:
        del servers[_SERVER]
        if not servers:
            del settings[key]


def _add_hooks(client: str, command: str, settings: Table) -> None:
    timeout = _TIMEOUT_S * (1000 if client == "gemini" else 1)
    hooks = _child(settings, "hooks", dict)
    for event in _EVENTS[client]:
        groups = _child(hooks, event, list)
        ours = [hook for group in groups for hook in _hooks_in(group) if _is_ours(hook)]
        for hook in ours:
            hook["command"] = command
        if not ours:
            hook = {"type": "command", "command": command, "timeout": timeout}
            groups.append({**_MATCHERS.get(event, {}), "hooks": [hook]})


def _remove_hooks(settings: Table) -> None:
    hooks = settings.get("hooks")
    for event, groups in list(hooks.items()) if isinstance(hooks, dict) else ():
        for group in list(groups) if isinstance(groups, list) else ():
            if not any(map(_is_ours, _hooks_in(group))):
                continue
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del settings["hooks"][event]
            if not hooks:
                del settings["hooks"]


def _hooks_in(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def _child(table: Table, key: str, kind: type) -> Any:
    if key not in table:
        table[key] = kind()
    if not isinstance(table[key], kind):
        raise WrongShape(key, "a table" if kind is dict else "a list")
    return table[key]
