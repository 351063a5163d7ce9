"""Recording the changes that a shell command has made."""

import os
import subprocess
import time

from lsp_server.hooks import snapshots, worktree
from lsp_server.hooks.call import Call
from lsp_server.hooks.worktree import Worktree
from lsp_server.process.python import start_python
from lsp_server.shell.effects import Effects
from lsp_server.workspace.stamps import stamp_of

# These put text from git's history into files, which is not the agent's writing.
_HISTORY_VERBS = {"stash", "switch", "merge", "rebase", "cherry-pick", "pull", "revert", "am"}


def prepare(call: Call, effects: Effects) -> None:
    call.keep(f"call:{call.id}", worktree.capture(call, with_stash="stash" in effects.git_verbs))


def record(call: Call, effects: Effects) -> None:
    if not (stored := call.take(f"call:{call.id}")):
        return
    before, ended = Worktree.from_json(stored), time.time()
    status, _ = worktree.uncommitted(call)
    from_history = status.head != before.head or not _HISTORY_VERBS.isdisjoint(effects.git_verbs)
    if from_history and not effects.runs_others:
        return
    # What git has just committed, checked out or left in conflict is not the agent's change.
    names = set(status.changed if from_history else [*status.changed, *before.files])
    if not before.is_complete or (before.head and not status.head):
        names &= before.files.keys()  # Nothing says what the others were.
    touched = {}
    for name in sorted(names - status.unmerged):
        info = worktree.status_on_disk(call, name)
        if _may_have_changed(call, before, name, info):
            touched[name] = info
    if not touched:
        return
    # Most commands change nothing, and need not load these.
    from lsp_server.hooks.command_changes import CommandChanges
    from lsp_server.hooks.recording import record_changes

    for change in CommandChanges(call, before, status, touched, from_history):
        record_changes(call, [change])
        if call.payload and call.seconds_left < worktree.SPARE_SECONDS:
            _hand_over(call, call.payload, before._replace(until=ended))
            return


def _may_have_changed(call: Call, before: Worktree, name: str, info: os.stat_result | None) -> bool:
    if info and before.until and worktree.changed_at(info) > before.until:
        return False  # That was after the command.
    if (entry := before.files.get(name)) is None:
        return True
    if not entry.is_kept or not info:
        return entry.is_kept and entry.snapshot is not None
    if entry.stamp:
        return entry.stamp != stamp_of(info)
    file = worktree.load(call, name, info)
    return bool(file and snapshots.of(file.text) != entry.snapshot)


def _hand_over(call: Call, payload: bytes, before: Worktree) -> None:
    """Let another process go on where this one has to stop. It skips what is recorded already."""
    call.keep(f"call:{call.id}", before)
    command = ("-m", "lsp_server", "hook", call.client, "--background")
    process = start_python(*command, stdout=subprocess.DEVNULL)
    assert process.stdin
    with process.stdin:
        process.stdin.write(payload)
