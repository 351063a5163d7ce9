"""What a workspace's files are like before a tool call, kept until the call is logged.

Before a command, only the files that differ from git's HEAD are kept, since git has the others.
So the cost follows the uncommitted work, and not the size of the repository.
"""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lsp_server.anchors.rows import counted
from lsp_server.anchors.text import Text, utf8
from lsp_server.errors import HashlineError
from lsp_server.recording.elsewhere import new_worktrees, other_roots, sessions_in, worktree_names
from lsp_server.session.session import Session
from lsp_server.shell.effects import Effects, effects_of
from lsp_server.store import blobs, calls, records, sessions
from lsp_server.store.calls import Running
from lsp_server.store.memos import Memo
from lsp_server.workspace import git, git_status
from lsp_server.workspace.editors import between_saves
from lsp_server.workspace.files import File
from lsp_server.workspace.git_folders import git_folder
from lsp_server.workspace.git_status import GitStatus
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.stamps import is_settled, stamp_of
from lsp_server.workspace.workspace import Workspace, is_within
from lsp_server.write.staging import missing_folders

MAX_FILE_BYTES = 2**20
MAX_FILES_WITHOUT_GIT = 5_000
SPARE_SECONDS = 0.6
# Of a folder that a command names, such as one that git ignores.
_MAX_NAMED_FILES = 200


class Kept(NamedTuple):
    """One file in a snapshot."""

    is_known: bool = False
    """False for one that is binary, too large, no regular file, or that there was no time for."""
    blob: str | None = None
    """None where there is no file."""
    stamp: str | None = None
    """None where an equal stamp would not prove that the file is unchanged."""
    mode: int | None = None
    identity: str = ""
    """What stays the same when the file is only renamed."""


_UNCOMMITTED = Memo("uncommitted", dict[str, Kept])
_UNWATCHED = Memo("unwatched", tuple[str, list[str]])


class Snapshot(NamedTuple):
    at: float
    files: dict[str, Kept]
    """By their names in the session's workspace."""
    command: str = ""
    """Empty for an edit."""
    folder: str = ""
    new_folders: list[str] = []
    """For an edit, those that its files would need."""
    named: list[str] = []
    """The real paths that the command says it writes or moves."""
    head: str | None = None
    staged: dict[str, list[str | None]] = {}
    unmerged: list[str] = []
    ignored: list[str] = []
    stashes: list[str] = []
    is_unfinished: bool = False
    reflog_length: int | None = None
    is_complete: bool = False
    """Whether every other file was as HEAD has it, ignored, or did not exist."""
    elsewhere: list[str] = []
    """The roots of the other workspaces that have a snapshot for the call."""
    worktrees: list[str] = []
    """For a command that may add one, git's names for the linked worktrees."""

    @classmethod
    def of(cls, call: Running) -> "Snapshot":
        return records.loads(cls, call.snapshot) or cls(call.at, {})

    def effects(self) -> Effects:
        return effects_of(self.command, self.folder)

    def file(self, home: Workspace, current: File) -> File | None:
        """A file as it was. None where that is not known."""
        kept = self.files.get(current.name, Kept())
        text = blobs.load(home.log, kept.blob) if kept.blob else None
        return with_text(current, text) if kept.is_known and (text or not kept.blob) else None


def with_text(file: File, text: Text | None) -> File:
    """A file with another text on disk. None is no file."""
    return file._replace(text=text or Text(""), data=utf8(text.raw) if text else None)


def before_edit(session: Session, call: str, files: Iterable[File]) -> None:
    """Keep the files that a built-in edit is about to write."""
    home, files = session.workspace, list(files)
    folders = list(map(home.name_of, missing_folders(file.path for file in files)))
    with home.log.transaction(synced=True):
        kept = {
            file.name: Kept(True, blobs.save(home.log, file.text) if file.exists else None)
            for file in files
        }
        _begin(session, call, Snapshot(time.time(), kept, new_folders=folders))


def before_command(session: Session, call: str, command: str, folder: str, deadline: float) -> None:
    """Keep all that a command could destroy. `deadline` is by `time.monotonic`."""
    snapshot = Snapshot(time.time(), {}, command, folder)
    effects = snapshot.effects()
    # From here on, editors log their saves, and Hashline's own commands know their caller.
    _begin(session, call, snapshot)
    if not effects.may_write:
        return
    roots = other_roots(session.workspace, effects)
    worktrees = worktree_names(session.workspace.root) if "worktree" in effects.git_verbs else []
    _keep(session, call, snapshot._replace(elsewhere=roots, worktrees=worktrees), effects, deadline)
    for other in sessions_in(session, roots):
        _keep(other, call, snapshot, effects, deadline)


def before_new_worktrees(session: Session, call: str, before: Snapshot) -> list[str]:
    """Add a plain checkout's snapshot for each worktree that a command made. Returns the roots."""
    made = new_worktrees(session.workspace, before.effects(), before.worktrees)
    begun = Snapshot(before.at, {}, before.command, before.folder, stashes=before.stashes)
    for other in sessions_in(session, made):
        home = other.workspace
        with home.log.transaction():  # The event may come twice.
            if not home.log.value("SELECT 1 FROM calls WHERE id = ? AND at = ?", call, before.at):
                _begin(other, call, begun._replace(head=made[home.root], is_complete=True))
    return list(made)


def _keep(session: Session, call: str, begun: Snapshot, effects: Effects, deadline: float) -> None:
    at, home = begun.at, session.workspace
    status, is_complete = uncommitted(session)
    named = [
        os.path.realpath(os.path.dirname(p)) + os.sep + os.path.basename(p) for p in effects.named
    ]
    names = dict.fromkeys([*_files_in(home, named), *status.changed, *_unwatched(home)])
    in_git = {"head": status.head, "staged": status.staged, "unmerged": status.unmerged}
    snapshot = begun._replace(named=named, ignored=status.ignored, **in_git)  # type: ignore[arg-type]
    if effects.git_verbs:
        snapshot = snapshot._replace(reflog_length=git_status.reflog_length(home.root))
    if status.head:
        snapshot = snapshot._replace(is_unfinished=git_status.is_unfinished(home.root))
        try:
            snapshot = snapshot._replace(stashes=git_status.stashes(home.root))
        except git.GitError as error:
            home.notify(f"A command's changes may be missed. {error.message}")
            is_complete = False

    def keep() -> None:
        with home.log.transaction(synced=True):
            files = _kept(home, names, at, deadline)
            whole = snapshot._replace(files=files, is_complete=is_complete)
            _begin(session, call, whole, status.head if effects.git_verbs else None)

    between_saves(keep, deadline - 2 * SPARE_SECONDS)


def uncommitted(session: Session) -> tuple[GitStatus, bool]:
    """The files that differ from HEAD, and whether those are all. Without git, every file does."""
    root = session.workspace.root
    try:
        if status := git_status.status_of(root):
            return status, True
    except git.GitError as error:
        session.workspace.notify(f"A command's changes may be missed. {error.message}")
    entries = (name for _, folders, files in os.walk(root) for name in (*folders, *files))
    is_small = not any(islice(entries, MAX_FILES_WITHOUT_GIT, None))
    watched = (watch.path for watch in sessions.watches(session.store, session.name))
    return GitStatus(
        None, dict.fromkeys(list_files(root) if is_small else watched), {}, [], []
    ), is_small


def status_on_disk(home: Workspace, name: str) -> os.stat_result | None:
    """None where there is no file, also where a folder has taken its place."""
    try:
        info = os.lstat(home.path_of(name))
    except OSError:
        return None
    return None if stat.S_ISDIR(info.st_mode) else info


def load(home: Workspace, name: str, info: os.stat_result | None) -> File | None:
    """A file on disk, which may not exist. None for one that is not followed."""
    path = home.path_of(name)
    if info and (not stat.S_ISREG(info.st_mode) or info.st_size > MAX_FILE_BYTES):
        return None
    try:
        if os.path.realpath(path) != path and home.locate(path) != path:
            return None  # A folder above it is a link.
        return home.load_from_disk(path) if info else missing(home, name)
    except HashlineError:  # It is binary or unreadable.
        return None


def missing(home: Workspace, name: str) -> File:
    """A file that is not there."""
    return File(home.path_of(name), name, Text(""), home.encoding_of(name))


def identity_of(info: os.stat_result) -> str:
    return f"{info.st_ino} {info.st_size} {info.st_mtime_ns}"


def _begin(session: Session, call: str, snapshot: Snapshot, head: str | None = None) -> None:
    running = Running(call, session.name, snapshot.at, records.dumps(snapshot))
    calls.begin(session.workspace.log, running, head)


def _kept(home: Workspace, names: Iterable[str], at: float, deadline: float) -> dict[str, Kept]:
    """A file whose stamp is as in the last snapshot is not read again."""
    earlier = _UNCOMMITTED.get(home.store) or {}
    usable = blobs.touch(home.log, [each.blob for each in earlier.values() if each.blob])
    files, late = {}, 0
    for name in names:
        info = status_on_disk(home, name)
        stamp = stamp_of(info) if info and is_settled(info, int(at * 1e9)) else None
        kept = (
            Kept(False, None, stamp, stat.S_IMODE(info.st_mode), identity_of(info))
            if info
            else Kept()
        )
        if (
            stamp
            and name in earlier
            and earlier[name].stamp == stamp
            and earlier[name].blob in usable
        ):
            kept = earlier[name]
        elif info and deadline - time.monotonic() < SPARE_SECONDS:
            late += 1
        elif file := load(home, name, info):
            kept = kept._replace(
                is_known=True, blob=blobs.save(home.log, file.text) if info else None
            )
        files[name] = kept
    if (reusable := {n: each for n, each in files.items() if each.stamp and each.blob}) != earlier:
        _UNCOMMITTED.put(home.store, reusable)
    if late:
        home.notify(f"There was no time to keep {counted(late, 'file')} for review.")
    return files


def _files_in(home: Workspace, paths: Iterable[str]) -> Iterator[str]:
    """The names of some files, and of the files in small folders, whether or not git has them."""
    for path in (each for each in paths if is_within(each, home.root) and each != home.root):
        inside = (os.path.join(top, name) for top, _, names in os.walk(path) for name in names)
        found = list(islice(inside, _MAX_NAMED_FILES + 1)) if os.path.isdir(path) else [path]
        if len(found) <= _MAX_NAMED_FILES:
            own = (each for each in found if home.contains(each) and home.home_of(each) is home)
            yield from map(home.name_of, own)


def _unwatched(home: Workspace) -> list[str]:
    """The files on disk that git has been told not to look at. It is asked once for each index."""
    index = os.path.join(git_folder(home.root), "index")
    if not os.path.isfile(index):
        return []
    stamp, names = _UNWATCHED.get(home.store) or (None, [])
    if stamp != (now := stamp_of(os.stat(index))):
        try:
            names = [n for n in git_status.unwatched(home.root) if os.path.lexists(home.path_of(n))]
        except git.GitError:
            return []
        _UNWATCHED.put(home.store, (now, names))
    return list(names)
