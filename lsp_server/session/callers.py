"""Naming a session after its client's conversation, alike for the hooks and the MCP server.

Not every client tells the server which conversation or subagent calls it, and none says in which
worktree. All of them tell the hook that runs just before the call, which leaves word in a file:
the server may have another workspace, and so another store.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from lsp_server.session.calls import fingerprint
from lsp_server.session.session import DEFAULT_SESSION, EDITOR_SESSION, Session
from lsp_server.store import calls
from lsp_server.store.database import Store
from lsp_server.store.location import make_private, shared_root
from lsp_server.store.memos import Memo
from lsp_server.workspace.git_folders import common_folder

_HAS_HOOKS = Memo("hook:session", bool)
_SHORT_ID_CHARS = 12
_KEPT_FOR_S = 86_400
# Without an id, a call that the user refused could be taken for a later one.
_WAIT_WITHOUT_ID_S = 600


class Caller(NamedTuple):
    session: str
    folder: str


def session_name(client: str, conversation: str, agent: str = "") -> str:
    """For example `claude-a6601df8635b`. A subagent has seen other lines, so it has its own."""
    name = f"{client}-{_short(conversation)}"
    return f"{name}/{_short(agent)}" if agent and agent != conversation else name


def announce(session: Session, call: str, tool: str, arguments: Mapping[str, Any]) -> None:
    """Note that a session is about to call a tool of the MCP server."""
    make_private(_folder())
    for path in _paths(session.workspace.root, call, tool, arguments):
        with open(path, "w", encoding="ascii") as file:
            json.dump(Caller(session.name, session.cwd), file)
    _HAS_HOOKS.put(session.store, True, session.name)


def has_hooks(store: Store, name: str) -> bool:
    return bool(_HAS_HOOKS.get(store, name))


def announced(
    root: str, tool: str, arguments: Mapping[str, Any], meta: Mapping[str, Any]
) -> Caller | None:
    """Whom a hook has announced for a call to the server of the workspace `root`."""
    call = str(meta.get("claudecode/toolUseId") or meta.get("callId") or "")
    paths, caller = _paths(root, call, tool, arguments), None
    with suppress(OSError, ValueError), open(paths[0], "rb") as file:
        if call or time.time() - os.fstat(file.fileno()).st_mtime < _WAIT_WITHOUT_ID_S:
            caller = Caller(*json.load(file))
    for path in paths if caller else ():
        with suppress(OSError):
            os.remove(path)
    return caller


def drop_unclaimed() -> None:
    with suppress(OSError), os.scandir(_folder()) as entries:
        for entry in entries:
            if time.time() - entry.stat().st_mtime > _KEPT_FOR_S:
                os.remove(entry)


def stated(client: str, meta: Mapping[str, Any]) -> str | None:
    """The session that the client itself names. Claude Code's is wrong after `--continue`."""
    if meta.get("sessionId") and meta.get("threadId"):
        return session_name("codex", str(meta["sessionId"]), str(meta["threadId"]))
    conversation = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if conversation and ("claude" in client.lower() or "claudecode/toolUseId" in meta):
        return session_name("claude", conversation)
    return None


def _paths(root: str, call: str, tool: str, arguments: Mapping[str, Any]) -> list[str]:
    """Where word of a call is left: under its id if it has one, and under what it asks for."""
    keys = [fingerprint(call, tool)] if call else []
    keys.append(fingerprint(common_folder(root), tool, arguments))
    return [os.path.join(_folder(), key) for key in keys]


def _folder() -> str:
    return os.path.join(shared_root(), "callers")


def agent_of(session: Session) -> str | None:
    """The agent that is calling a tool, if it is one. It may be running it in its shell."""
    if session.name != DEFAULT_SESSION or session.limit:
        return None if session.name == EDITOR_SESSION and not session.limit else session.name
    if name := calls.running_hashline(session.workspace.log, session.tool):
        return name
    shells = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_SESSION_ID"}
    named = ((client, os.environ.get(variable)) for client, variable in shells.items())
    return next((session_name(client, value) for client, value in named if value), None)


def _short(identifier: str) -> str:
    """Some ids start with the time, so it is their end that tells them apart."""
    return identifier if len(identifier) <= 2 * _SHORT_ID_CHARS else identifier[-_SHORT_ID_CHARS:]
