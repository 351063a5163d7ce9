"""The state of a workspace's files before a shell command.

Only the files that differ from git's HEAD are kept, since git has the others. So the cost follows
the uncommitted work, and not the size of the repository.
"""

import os
import stat
import sys
import time
from itertools import islice
from typing import Any, NamedTuple

from lsp_server.anchors.rows import counted
from lsp_server.hooks import snapshots
from lsp_server.hooks.call import Call
from lsp_server.store import sessions
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.git_status import Status, status_of
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.stamps import is_settled, stamp_of

MAX_FILE_BYTES = 2**20
MAX_FILES_WITHOUT_GIT = 5_000
SPARE_SECONDS = 0.6


class Entry(NamedTuple):
    stamp: str | None
    """None where an equal stamp would not prove that the file is unchanged."""
    is_kept: bool = False
    snapshot: Any = None
    """None for a file that does not exist."""
    mode: int | None = None


class Worktree(NamedTuple):
    at: float
    head: str | None
    stash: str | None
    files: dict[str, Entry]
    is_complete: bool
    """Whether every other file was as HEAD has it, or did not exist."""
    unsaved: list[str]
    until: float | None = None
    """When the command ended, once the recording has been handed to a background process."""

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Worktree":
        plain = cls(*fields)
        return plain._replace(files={name: Entry(*each) for name, each in plain.files.items()})


def capture(call: Call, *, with_stash: bool) -> Worktree:
    at, root = time.time(), call.workspace.root
    status, is_complete = uncommitted(call)
    earlier = {name: Entry(*each) for name, each in (call.recall("uncommitted") or {}).items()}
    files, late = {}, 0
    with call.store.transaction():
        for name in status.changed:
            info = status_on_disk(call, name)
            stamp = stamp_of(info) if info and is_settled(info, int(at * 1e9)) else None
            files[name] = Entry(stamp)
            if stamp and name in earlier and earlier[name].stamp == stamp:
                files[name] = earlier[name]
            elif call.seconds_left < SPARE_SECONDS:
                late += 1
            elif file := load(call, name, info):
                mode = stat.S_IMODE(info.st_mode) if info else None
                files[name] = Entry(stamp, True, snapshots.take(call, file), mode)
        reusable = {name: each for name, each in files.items() if each.stamp and each.is_kept}
        if reusable != earlier:
            call.keep("uncommitted", reusable)
    if late:
        call.workspace.notify(f"There was no time to keep {counted(late, 'file')} for review.")
    stash = git.run(root, "rev-parse", "-q", "--verify", "refs/stash") if with_stash else None
    unsaved = sorted(call.workspace.editors.unsaved_paths())
    return Worktree(
        at, status.head, stash.decode().strip() if stash else None, files, is_complete, unsaved
    )


def uncommitted(call: Call) -> tuple[Status, bool]:
    """The files that differ from HEAD, and whether those are all. Without git, every file does."""
    root = call.workspace.root
    try:
        if status := status_of(root):
            return status, True
    except git.GitError as error:
        call.workspace.notify(f"A command's changes may be missed. {error.message}")
    entries = (name for _, folders, files in os.walk(root) for name in (*folders, *files))
    is_small = not any(islice(entries, MAX_FILES_WITHOUT_GIT, None))
    watched = (watch.path for watch in sessions.watches(call.store, call.session.name))
    return Status(None, dict.fromkeys(list_files(root) if is_small else watched), set()), is_small


def load(call: Call, name: str, info: os.stat_result | None) -> File | None:
    if info and (not stat.S_ISREG(info.st_mode) or info.st_size > MAX_FILE_BYTES):
        return None
    return call.load(os.path.join(call.workspace.root, name))


def status_on_disk(call: Call, name: str) -> os.stat_result | None:
    try:
        return os.lstat(os.path.join(call.workspace.root, name))
    except OSError:
        return None


def changed_at(info: os.stat_result) -> float:
    """At the latest. Some file systems round times down, by up to two seconds."""
    at = max(info.st_ctime, info.st_mtime) if sys.platform == "win32" else info.st_ctime
    return at + 2 if at.is_integer() else at
