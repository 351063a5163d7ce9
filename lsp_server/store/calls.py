"""The tool calls of hooked agents that are under way, and the commits that their commands made."""

import re
import time
from typing import NamedTuple

from lsp_server.store.database import Store

# A call that failed or was refused may never be reported as over.
_LONGEST_CALL_S = 3600


class Running(NamedTuple):
    """A call between its two hooks."""

    id: str
    session: str
    at: float
    snapshot: str
    """JSON: what the files were like before it."""


def begin(log: Store, call: Running, head: str | None = None) -> None:
    """`head` is git's commit, for a command that runs git."""
    row = (call.id, call.session, call.at, head, call.snapshot)
    log.rows("REPLACE INTO calls VALUES (?, ?, ?, 1, ?, ?)", *row)


def recall(log: Store, call: str) -> Running | None:
    query = "SELECT id, session, at, snapshot FROM calls WHERE id = ? AND is_running"
    return next(map(Running._make, log.rows(query, call)), None)


def finish(log: Store, call: str, session: str) -> bool:
    """End a call, and say whether it had not ended before. So an event counts only once."""
    return bool(
        log.value(
            "INSERT INTO calls VALUES (?, ?, ?, 0, NULL, '') ON CONFLICT DO UPDATE"
            " SET is_running = 0, snapshot = '' WHERE is_running RETURNING 1",
            *(call, session, time.time()),
        )
    )


def abandon(log: Store, session: str) -> None:
    """Stop waiting for a session's calls, such as one that the user did not permit."""
    log.rows("DELETE FROM calls WHERE session = ? AND is_running", session)


def running(log: Store) -> list[Running]:
    query = "SELECT id, session, at, snapshot FROM calls WHERE is_running = 1 AND at > ?"
    return list(map(Running._make, log.rows(query, time.time() - _LONGEST_CALL_S)))


def running_hashline(log: Store, tool: str) -> str | None:
    """The one session whose shell command is running `hashline TOOL` now."""
    command = re.compile(rf"hashline\b[^;|&]*?\s{re.escape(tool)}\b")
    found = {
        each.session for each in running(log) if command.search(each.snapshot.replace("\\n", ";"))
    }
    return found.pop() if len(found) == 1 else None


def note_commit(log: Store, previous: str | None, head: str) -> None:
    """Note that an agent's command has moved HEAD."""
    log.rows("INSERT OR IGNORE INTO agent_commits VALUES (?, ?, ?)", head, previous, time.time())


def last_commit_by_person(log: Store, head: str) -> str | None:
    """Where HEAD was before agents' commands, finished or not, moved it to `head`."""
    started = "SELECT head FROM calls WHERE is_running = 1 AND at > ? AND head != ? ORDER BY at"
    commit: str | None = log.value(started, time.time() - _LONGEST_CALL_S, head) or head
    passed = set()
    while commit not in passed:
        passed.add(commit)
        for (previous,) in log.rows("SELECT previous FROM agent_commits WHERE head = ?", commit):
            commit = previous
    return commit
