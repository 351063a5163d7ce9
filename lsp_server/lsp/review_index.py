"""The listed changes of each workspace, worked out again only for the files that have changed."""

import os
import time
from collections.abc import Collection
from glob import escape, glob
from typing import NamedTuple

from lsp_server.history import checkpoints
from lsp_server.history.replay import update_checkpoints
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.review.changes import FileChanges
from lsp_server.review.listing import examine
from lsp_server.workspace.git import GitError
from lsp_server.workspace.git_folders import common_folder
from lsp_server.workspace.head import current_head
from lsp_server.workspace.workspace import Workspace
from lsp_server.workspace.worktrees import worktree_roots

# In a repository that keeps no log of HEAD, each look at the current commit starts git.
_GIT_INTERVAL_S = 2
_WORKTREE_INTERVAL_S = 30


class _Examined(NamedTuple):
    state: object
    """Of all that the list was made from."""
    files: list[FileChanges]
    """Two, if a file was removed and another has its name."""

    @property
    def may_have_left(self) -> bool:
        return any(each.may_have_left for each in self.files)


class ReviewIndex:
    """For one workspace. Only the worker thread uses it."""

    def __init__(self, home: Workspace) -> None:
        self.home = home
        self.changed_uris: set[str] = set()
        """Of the files whose lists were made again. Whoever tells the client empties it."""
        self._entries: dict[str, _Examined] = {}
        self._head: str | None = None
        self._asked_git_at = 0.0
        self._worktrees: tuple[object, list[str]] = (None, [])
        self._git_note: str | None = None

    @property
    def files(self) -> list[FileChanges]:
        return [each for entry in self._entries.values() for each in entry.files]

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [*(each.note for each in self.files), self._git_note]))

    def files_at(self, path: str) -> list[FileChanges]:
        entry = self._entries.get(self.home.name_of(path))
        return entry.files if entry else []

    def worktree_roots(self) -> list[str]:
        """Of the repository's checkouts. Git is asked again when one is added or removed."""
        common = common_folder(self.home.root)
        entries = glob(os.path.join(escape(common), "worktrees", "*", "index")) if common else []
        state = entries, time.monotonic() // _WORKTREE_INTERVAL_S
        if state != self._worktrees[0]:
            try:
                self._worktrees = state, worktree_roots(self.home.root) if entries else []
                self._git_note = None
            except GitError as error:
                self._worktrees = state, []
                self._git_note = f"Other worktrees could not be listed. {error.message}"
        return self._worktrees[1]

    def refresh(self, snapshot: ServerSnapshot, postponed: Collection[str] | None = None) -> None:
        """A poll gives `postponed`, the paths of files to leave as they were last seen."""
        if not os.path.exists(self.home.log.path) and not self._entries:
            return
        workspace = snapshot.overlaid(self.home)
        update_checkpoints(workspace.log)
        revisions = self._revisions()
        if revisions and (
            postponed is None or time.monotonic() > self._asked_git_at + _GIT_INTERVAL_S
        ):
            self._head, self._asked_git_at = current_head(workspace), time.monotonic()
        due = [
            n for n, each in revisions.items() if self._is_due(snapshot, n, each, postponed or ())
        ]
        found: dict[str, list[FileChanges]] = {name: [] for name in due}
        for file in examine(workspace, due) if due else ():
            found.setdefault(file.tracked.file.name, []).append(file)
        for name, files in found.items():
            old, entry = self._entries.get(name), _Examined(None, files)
            revision = max(
                (f.tracked.checkpoint.revision for f in files if f.tracked.checkpoint), default=0
            )
            self._entries[name] = entry._replace(state=self._state(snapshot, name, revision, entry))
            self._note(snapshot, [*(old.files if old else ()), *files])
        for name in self._entries.keys() - (self._revisions() if due else revisions).keys():
            self._note(snapshot, self._entries.pop(name).files)

    def _revisions(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for each in checkpoints.select(self.home.log, checkpoints.OPEN):
            found[each.path] = max(each.revision, found.get(each.path, 0))
        return found

    def _is_due(
        self, snapshot: ServerSnapshot, name: str, revision: int, postponed: Collection[str]
    ) -> bool:
        if not (entry := self._entries.get(name)):
            return True
        if self.home.path_of(name) in postponed or (postponed and entry.may_have_left):
            return False
        return entry.state != self._state(snapshot, name, revision, entry)

    def _state(
        self, snapshot: ServerSnapshot, name: str, revision: int, entry: _Examined
    ) -> object:
        paths = {self.home.path_of(name)}
        if entry.may_have_left:  # They may be pasted into any open file.
            paths |= {each.path for each in snapshot.buffers.values() if each.path}
        return revision, self._head, {path: snapshot.state(path) for path in paths}

    def _note(self, snapshot: ServerSnapshot, files: list[FileChanges]) -> None:
        self.changed_uris.update(
            snapshot.uri_of(each.tracked.file) for each in files if each.listed
        )
