"""What each client needs in which of its files."""

import os
import shlex
import sys
from collections.abc import Sequence
from importlib.resources import files as package_files
from json import dumps
from typing import Any, NamedTuple

from lsp_server.features.setup.entries import HookEntries, ServerEntry
from lsp_server.process.programs import system_program

PROGRAM = "hashline"
_ARGUMENTS = ["mcp", "--rows", "numbered"]
# Codex passes a server only the variables that are named. These say where the stores are.
_STORE_VARIABLES = ["HASHLINE_CACHE_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"]
_TIMEOUT_S = 10
_SHARED_EVENTS = "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SubagentStop"


class ClientFiles(NamedTuple):
    """A client's files. `server` and `hooks` have a path in a project, and one in `folder`."""

    variable: str
    folder: tuple[str, str]
    """The user's folder: the part that `variable` replaces, and the rest."""
    server: tuple[str, str] | None
    hooks: tuple[str, str]
    events: str
    """Empty where `hooks` is a plugin, which is all Hashline's."""
    asks: str
    """What the client still needs of its user."""


TABLE = {
    "claude": ClientFiles(
        "CLAUDE_CONFIG_DIR",
        ("~/.claude", ""),
        (".mcp.json", ".claude.json"),
        (".claude/settings.json", "settings.json"),
        f"{_SHARED_EVENTS} PostToolUseFailure",
        "Claude Code will ask before it starts a project's MCP server and before it calls "
        "Hashline's tools. It finds a project's hooks only when it starts in the project's root.",
    ),
    "codex": ClientFiles(
        "CODEX_HOME",
        ("~/.codex", ""),
        (".codex/config.toml", "config.toml"),
        (".codex/hooks.json", "hooks.json"),
        f"{_SHARED_EVENTS} SubagentStart",
        "Codex skips the hooks until you trust them under /hooks, reads a project's files "
        "only if you trust the project, and asks before Hashline's tools write.",
    ),
    "copilot": ClientFiles(
        "COPILOT_HOME",
        ("~/.copilot", ""),
        (".github/mcp.json", "mcp-config.json"),
        (".github/hooks/hashline.json", "hooks/hashline.json"),
        "sessionStart userPromptSubmitted preToolUse postToolUse postToolUseFailure preCompact "
        "agentStop subagentStop",
        "Copilot CLI reads a project's files only in a folder that you trust, and will ask before "
        "it calls Hashline's tools.",
    ),
    "gemini": ClientFiles(
        "GEMINI_CLI_HOME",
        ("~", ".gemini"),
        (".gemini/settings.json", "settings.json"),
        (".gemini/settings.json", "settings.json"),
        "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent PreCompress",
        "Gemini CLI runs the hooks and the MCP server only in a folder that you trust, and "
        "will ask before it calls Hashline's tools.",
    ),
    "opencode": ClientFiles(
        "XDG_CONFIG_HOME",
        ("~/.config", "opencode"),
        ("opencode.json", "opencode.json"),
        (".opencode/plugins/hashline.js", "plugins/hashline.js"),
        "",
        "opencode loads the plugin and the MCP server without asking. Its own permission "
        "settings apply to Hashline's tools.",
    ),
    "pi": ClientFiles(
        "PI_CODING_AGENT_DIR",
        ("~/.pi/agent", ""),
        None,  # The extension registers the server.
        (".pi/extensions/hashline.js", "extensions/hashline.js"),
        "",
        "pi loads a project's extension only if you trust the project.",
    ),
}


class Plugin(NamedTuple):
    text: str


class SetupPart(NamedTuple):
    """The MCP server or the hooks."""

    paths: Sequence[str]
    """The files that the client reads. It is added to the first that exists, or the last."""
    content: ServerEntry | HookEntries | Plugin


def user_folder(client: str) -> str:
    usual, rest = TABLE[client].folder
    chosen = os.environ.get(TABLE[client].variable) or usual
    return os.path.abspath(os.path.join(os.path.expanduser(chosen), rest))


def parts_of(client: str, root: str | None, program: str) -> list[SetupPart]:
    """What a client needs for the project at `root`, or with None for the user."""
    row, folder = TABLE[client], root or user_folder(client)
    hooks = _hooks(client, program) if row.events else _plugin(client, program, root is None)
    parts = [SetupPart([os.path.normpath(os.path.join(folder, row.hooks[root is None]))], hooks)]
    if not row.server:
        return parts
    if client == "claude" and not root and not os.environ.get(row.variable):
        folder = os.path.dirname(folder)
    path = os.path.normpath(os.path.join(folder, row.server[root is None]))
    paths = [f"{path}c", path] if client == "opencode" else [path]
    return [SetupPart(paths, _server(client, program)), *parts]


def hook_command(client: str, program: str, is_windows: bool) -> str:
    """A command line that lets the tool run even where Hashline is missing or too old.

    `; exit 0` works in sh and PowerShell. cmd.exe passes it as arguments, which are ignored.
    """
    if program == PROGRAM or not is_windows:
        start = shlex.quote(program)
    elif client == "codex":  # PowerShell, or cmd.exe, which looks in the project for a bare name.
        start = f'{system_program("cmd.exe")} /d /c call "{program}"'
    else:  # Git Bash, or PowerShell, which takes a word that starts with a quote for a string.
        path = program.replace("\\", "/")
        start = "{}'{}'".format(path[0], path[1:].replace("'", "'\"'\"'"))
    # Gemini CLI shows the user a hook's standard error, as where a teammate lacks Hashline.
    return f"{start} hook {client}{' 2>$null' * (client == 'gemini')}; exit 0"


def _server(client: str, program: str) -> ServerEntry:
    if client == "opencode":
        return ServerEntry("mcp", {"type": "local", "command": [program, *_ARGUMENTS]})
    entry = {"command": program, "args": _ARGUMENTS}
    if client == "codex":
        return ServerEntry("mcp_servers", {**entry, "env_vars": _STORE_VARIABLES})
    return ServerEntry("mcpServers", entry)


def _hooks(client: str, program: str) -> HookEntries:
    command = hook_command(client, program, sys.platform == "win32")
    hook: dict[str, Any] = {"type": "command", "command": command}
    if client == "copilot":
        hook["timeoutSec"] = _TIMEOUT_S
    elif client == "gemini":  # `$null` is built into PowerShell, and this gives it to sh.
        hook |= {"timeout": _TIMEOUT_S * 1000, "env": {"null": "/dev/null"}}
    else:
        hook["timeout"] = _TIMEOUT_S
    return HookEntries(client, TABLE[client].events.split(), hook, is_grouped=client != "copilot")


def _plugin(client: str, program: str, is_users: bool) -> Plugin:
    folder = package_files(__package__) / "plugins"
    start, rest = ((folder / f"{name}.js").read_text("utf-8") for name in ("ask", client))
    start = start.replace("CLIENT", client)
    start = start.replace("IS_USERS = false", f"IS_USERS = {dumps(is_users)}")
    return Plugin(start.replace(f'PROGRAM = "{PROGRAM}"', f"PROGRAM = {dumps(program)}") + rest)
