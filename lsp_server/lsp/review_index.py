"""The listed changes of each workspace, worked out again only for the files that have changed."""

import os
from collections.abc import Collection
from typing import NamedTuple

from lsp_server.features.review.listing import Examined, Listed, examine, notes, sorted_by_place
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.resolve.change_commits import Commits
from lsp_server.store import review
from lsp_server.workspace import git
from lsp_server.workspace.workspace import Workspace

# Every commit and every switch of branch touches one of these.
_GIT_FILES = ("HEAD", "index", "logs/HEAD")


class _Entry(NamedTuple):
    state: object
    """Of all that the list was made from. None if it must be made again."""
    listed: list[Listed]
    note: str | None
    is_missing_lines: bool


class ReviewIndex:
    """For one workspace. Only the worker thread uses it."""

    def __init__(self, home: Workspace) -> None:
        self.home = home
        self.changed_uris: set[str] = set()
        """Of the files whose lists were made again. Whoever tells the client empties it."""
        self._entries: dict[str, _Entry] = {}
        self._commits = Commits(home.root)
        self._git_folder: str | None = None
        self._git_state: object = None

    @property
    def listed(self) -> list[Listed]:
        return sorted_by_place(each for entry in self._entries.values() for each in entry.listed)

    @property
    def notes(self) -> list[str]:
        return notes(self.home, (entry.note for entry in self._entries.values()))

    def listed_in(self, path: str) -> list[Listed]:
        listed = (each for entry in self._entries.values() for each in entry.listed)
        return sorted_by_place(each for each in listed if each.file.path == path)

    def refresh(self, snapshot: ServerSnapshot, postponed: Collection[str] = ()) -> None:
        """`postponed` are the paths of files that are left as they were last seen."""
        if not os.path.exists(self.home.store.path) and not self._entries:
            return
        workspace = snapshot.overlaid(self.home)
        revisions = review.revisions(workspace.store)
        for name in self._entries.keys() - revisions.keys():
            self._note(snapshot, self._entries.pop(name).listed)
        if not revisions:
            return
        self._follow_git(snapshot)
        due = [
            name
            for name, revision in revisions.items()
            if self._is_due(snapshot, name, revision, postponed)
        ]
        for name, examined in examine(workspace, due, self._commits).items():
            old = self._entries.get(name)
            self._entries[name] = self._entry(snapshot, examined)
            self._note(snapshot, [*(old.listed if old else ()), *examined.listed])

    def _is_due(
        self, snapshot: ServerSnapshot, name: str, revision: int, postponed: Collection[str]
    ) -> bool:
        if not (entry := self._entries.get(name)):
            return True
        if self.home.path_of(name) in postponed or (postponed and entry.is_missing_lines):
            return False
        return entry.state != self._state(snapshot, name, revision, entry)

    def _entry(self, snapshot: ServerSnapshot, examined: Examined) -> _Entry:
        ledger, finder = examined.changes.ledger, examined.changes.finder
        entry = _Entry(None, examined.listed, examined.note, finder.is_missing_lines)
        if not examined.is_saved and not examined.problem:
            return entry
        return entry._replace(state=self._state(snapshot, ledger.name, ledger.revision, entry))

    def _state(self, snapshot: ServerSnapshot, name: str, revision: int, entry: _Entry) -> object:
        paths = {self.home.path_of(name), *(each.file.path for each in entry.listed)}
        if entry.is_missing_lines:  # They may be pasted into any open file.
            paths |= {each.path for each in snapshot.buffers.values() if each.path}
        return revision, self._commits.head, {path: snapshot.state(path) for path in paths}

    def _follow_git(self, snapshot: ServerSnapshot) -> None:
        """Git is asked for the current commit only when its own files have changed."""
        folder = self._git_folder or os.path.join(self.home.root, ".git")
        state = [snapshot.state(os.path.join(folder, name)) for name in _GIT_FILES]
        if state != self._git_state:
            self._git_state, self._commits = state, Commits(self.home.root)
            if not self._git_folder:
                found = git.run(self.home.root, "rev-parse", "--absolute-git-dir")
                self._git_folder = (found and os.fsdecode(found.removesuffix(b"\n"))) or None

    def _note(self, snapshot: ServerSnapshot, listed: list[Listed]) -> None:
        files = {each.file.path: each.file for each in listed}
        self.changed_uris.update(map(snapshot.uri_of, files.values()))
