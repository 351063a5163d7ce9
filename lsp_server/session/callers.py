"""Naming a session after its client's conversation, alike for the hooks and the MCP server.

Not every client tells the server which conversation or subagent calls it. All of them tell the
hook that runs just before the call, which leaves the session's name in the store.
"""

import os
from collections.abc import Mapping
from typing import Any

from lsp_server.session.calls import fingerprint
from lsp_server.store import memos
from lsp_server.store.database import Store

_SHORT_ID_CHARS = 12
# The user may take this long to permit the call.
_WAIT_S = 600


def session_name(client: str, conversation: str, agent: str = "") -> str:
    """For example `claude-a6601df8635b`. A subagent has seen other lines, so it has its own."""
    name = f"{client}-{_short(conversation)}"
    return f"{name}/{_short(agent)}" if agent and agent != conversation else name


def announce(store: Store, name: str, call: str, tool: str, arguments: Mapping[str, Any]) -> None:
    """Note that the session `name` is about to call a tool of the MCP server."""
    for key in (call, fingerprint(tool, arguments)):
        memos.keep(store, f"hook:caller:{key}", name)
    memos.keep(store, f"hook:session:{name}", True)


def has_hooks(store: Store, name: str) -> bool:
    return bool(memos.recall(store, f"hook:session:{name}"))


def announced(
    store: Store, tool: str, arguments: Mapping[str, Any], meta: Mapping[str, Any]
) -> str | None:
    """The session that a hook has announced for a call."""
    key = meta.get("claudecode/toolUseId") or meta.get("callId") or fingerprint(tool, arguments)
    if not memos.any_under(store, "hook:caller:"):
        return None
    name: str | None = memos.take(store, f"hook:caller:{key}", _WAIT_S)
    return name


def stated(client: str, meta: Mapping[str, Any]) -> str | None:
    """The session that the client itself names. Claude Code's is wrong after `--continue`."""
    if meta.get("sessionId") and meta.get("threadId"):
        return session_name("codex", str(meta["sessionId"]), str(meta["threadId"]))
    conversation = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if conversation and ("claude" in client.lower() or "claudecode/toolUseId" in meta):
        return session_name("claude", conversation)
    return None


def _short(identifier: str) -> str:
    """Some ids start with the time, so it is their end that tells them apart."""
    return identifier if len(identifier) <= 2 * _SHORT_ID_CHARS else identifier[-_SHORT_ID_CHARS:]
