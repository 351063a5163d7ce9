"""The listed changes of each workspace, worked out again only for the files that have changed."""

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from lsp_server.attribution.commits import Commits
from lsp_server.features.review.listing import Examined, Listed, examine, notes, sorted_by_place
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.store import review
from lsp_server.workspace.workspace import Workspace

# In a repository that keeps no log of HEAD, each look at the current commit starts git.
_GIT_INTERVAL_S = 2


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
        self._commits = Commits(home)
        self._asked_git_at = 0.0

    @property
    def listed(self) -> list[Listed]:
        return sorted_by_place(each for entry in self._entries.values() for each in entry.listed)

    @property
    def notes(self) -> list[str]:
        return notes(self.home, (entry.note for entry in self._entries.values()))

    def listed_in(self, path: str) -> list[Listed]:
        listed = (each for entry in self._entries.values() for each in entry.listed)
        return sorted_by_place(each for each in listed if each.file.path == path)

    def refresh(self, snapshot: ServerSnapshot, postponed: Collection[str] | None = None) -> None:
        """A poll gives `postponed`, the paths of files to leave as they were last seen."""
        if not os.path.exists(self.home.store.path) and not self._entries:
            return
        workspace = snapshot.overlaid(self.home)
        revisions = review.revisions(workspace.store)
        for name in self._entries.keys() - revisions.keys():
            self._note(snapshot, self._entries.pop(name).listed)
        if not revisions:
            return
        if postponed is None or time.monotonic() > self._asked_git_at + _GIT_INTERVAL_S:
            self._commits, self._asked_git_at = Commits(workspace), time.monotonic()
        due = [
            name
            for name, revision in revisions.items()
            if self._is_due(snapshot, name, revision, postponed or ())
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

    def _note(self, snapshot: ServerSnapshot, listed: list[Listed]) -> None:
        files = {each.file.path: each.file for each in listed}
        self.changed_uris.update(map(snapshot.uri_of, files.values()))
