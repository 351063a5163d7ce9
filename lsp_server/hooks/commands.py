"""Finding and recording the changes that a shell command has made.

Before the command, the files that differ from git's HEAD are kept. Afterwards, a file is compared
with that copy, or with HEAD. So the cost follows the uncommitted work, and not the repository.
"""

import os
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from lsp_server.anchors.rows import counted
from lsp_server.hooks import snapshots
from lsp_server.hooks.call import Call
from lsp_server.hooks.shell import Effects
from lsp_server.store import sessions
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.git_status import Status, status_of
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.stamps import is_settled, stamp_of

if TYPE_CHECKING:
    from lsp_server.write.changes import Change

MAX_FILE_BYTES = 2**20
MAX_FILES_WITHOUT_GIT = 5_000
_SPARE_SECONDS = 0.6
# These put text from git's history into files, which is not the agent's writing.
_HISTORY_VERBS = {"stash", "switch", "merge", "rebase", "cherry-pick", "pull", "revert", "am"}
_NOT_KEPT = "not kept"


class _Before(NamedTuple):
    at: float
    head: str | None
    stash: str | None
    files: dict[str, list[Any]]
    """For each name, its stamp and its snapshot. The snapshot is None for a missing file."""
    is_complete: bool
    """Whether every other file was as HEAD has it, or did not exist."""
    unsaved: list[str]
    until: float | None = None
    """When the command ended, once the recording has been handed to a background process."""


def prepare(call: Call, effects: Effects) -> None:
    at, root = time.time(), call.workspace.root
    status, is_complete = _status(call)
    reusable = call.recall("uncommitted") or {}
    files: dict[str, list[Any]] = {}
    settled, late = {}, 0
    with call.store.transaction():
        for name in status.changed:
            info = _lstat(os.path.join(root, name))
            files[name] = [(info and stamp_of(info)), _NOT_KEPT]
            if name in reusable and reusable[name][0] == (info and stamp_of(info)):
                files[name] = reusable[name]
            elif call.seconds_left < _SPARE_SECONDS:
                late += 1
                continue
            elif file := _load(call, name, info):
                files[name][1] = snapshots.take(call, file)
            if info and is_settled(info, int(at * 1e9)):
                settled[name] = files[name]
            else:  # Another change could leave the same stamp.
                files[name][0] = None
        if settled != reusable:
            call.keep("uncommitted", settled)
    if late:
        call.workspace.notify(f"There was no time to keep {counted(late, 'file')} for review.")
    stash = (
        git.run(root, "rev-parse", "-q", "--verify", "refs/stash")
        if "stash" in effects.git_verbs
        else None
    )
    unsaved = sorted(call.workspace.editors.unsaved_paths())
    before = _Before(
        at, status.head, (stash and stash.decode().strip()) or None, files, is_complete, unsaved
    )
    call.keep(f"call:{call.id}", before)


def record(call: Call, effects: Effects) -> None:
    if not (stored := call.take(f"call:{call.id}")):
        return
    before, ended = _Before(*stored), time.time()
    status, _ = _status(call)
    from_history = status.head != before.head or not _HISTORY_VERBS.isdisjoint(effects.git_verbs)
    if from_history and not effects.runs_others:
        return
    current = {}
    for name in sorted({*before.files, *status.changed}):
        info = _lstat(os.path.join(call.workspace.root, name))
        if name in before.files:
            is_touched = not info or stamp_of(info) != before.files[name][0]
        else:
            is_touched = before.is_complete
        # What git has just committed, checked out or left in conflict is not the agent's change.
        is_gits = name in status.unmerged or (from_history and name not in status.changed)
        is_later = info and before.until and _changed_at(info) > before.until
        if is_touched and not is_gits and not is_later:
            current[name] = info
    if not current:
        return
    from lsp_server.hooks import recording  # Most commands change nothing, and need none of it.

    for change in _changes(call, before, status, current, from_history):
        recording.record_changes(call, [change])
        if call.payload and call.seconds_left < _SPARE_SECONDS:
            _hand_over(call, before._replace(until=ended))
            return


def _changes(
    call: Call,
    before: _Before,
    status: Status,
    current: dict[str, os.stat_result | None],
    from_history: bool,
) -> Iterator["Change"]:
    from lsp_server.hooks import recording

    root, still_unsaved = call.workspace.root, call.workspace.editors.unsaved_paths()
    wanted = {name: [status.changed.get(name, "")] for name in current}
    if from_history and before.stash:
        for name, objects in wanted.items():  # A stash's third parent has its untracked files.
            objects += [git.at(before.stash, name), git.at(f"{before.stash}^3", name)]
    needed = [
        each
        for name in wanted
        if from_history or name not in before.files
        for each in wanted[name]
        if each
    ]
    blobs = dict(zip(needed, git.blobs(root, needed), strict=True))

    def earlier(name: str, file: File) -> File | None:
        if known := snapshots.written_since(call, file, before.at):
            return known
        options = []
        if name in before.files:
            stored = before.files[name][1]
            options.append(None if stored == _NOT_KEPT else snapshots.restored(call, file, stored))
        if from_history or not options:
            at_head, *stashed = wanted[name]
            options.append(
                snapshots.from_blob(file, blobs[at_head])
                if at_head
                else snapshots.with_text(file, None)
            )
            options += filter(None, (snapshots.from_blob(file, blobs[each]) for each in stashed))
        return recording.closest(options, file)

    removed: dict[str, list[File]] = {}
    # Removed files come first, so that a file that was renamed is known when it turns up.
    for name, info in sorted(current.items(), key=lambda item: item[1] is not None):
        new = _load(call, name, info)
        was_saved = new and new.path in before.unsaved and new.path not in still_unsaved
        if not new or was_saved or not (old := earlier(name, new)):
            continue
        if not info:
            removed.setdefault(old.text.digest, []).extend([old] * old.exists)
        elif not old.exists and not new.text.is_empty and removed.get(new.text.digest):
            source = removed[new.text.digest].pop(0)
            yield recording.whole_change(source, new)._replace(renamed_to=old)
        # Git may have begun to list a file that the command left alone, as when it is unignored.
        elif name in before.files or _changed_at(info) >= before.at:
            yield recording.whole_change(old, new)
    for old in (file for files in removed.values() for file in files):
        yield recording.whole_change(old, snapshots.with_text(old, None))


def _hand_over(call: Call, before: _Before) -> None:
    """Let another process go on where this one has to stop. It skips what is recorded already."""
    assert call.payload
    call.keep(f"call:{call.id}", before)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "lsp_server", "hook", call.client, "--background"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(call.payload)


def _status(call: Call) -> tuple[Status, bool]:
    """What is uncommitted, and whether that is all. Without git, every file is."""
    root = call.workspace.root
    if status := status_of(root):
        return status, True
    entries = (name for _, folders, files in os.walk(root) for name in (*folders, *files))
    is_small = not any(islice(entries, MAX_FILES_WITHOUT_GIT, None))
    watched = [watch.path for watch in sessions.watches(call.store, call.session.name)]
    return Status(
        None, dict.fromkeys(list_files(root) if is_small else watched, ""), set()
    ), is_small


def _load(call: Call, name: str, info: os.stat_result | None) -> File | None:
    if info and (not stat.S_ISREG(info.st_mode) or info.st_size > MAX_FILE_BYTES):
        return None
    return call.load(os.path.join(call.workspace.root, name))


def _lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _changed_at(info: os.stat_result) -> float:
    """At the latest. Some file systems round times down to whole seconds."""
    at = max(info.st_ctime, info.st_mtime) if sys.platform == "win32" else info.st_ctime
    return at + 2 * at.is_integer()
