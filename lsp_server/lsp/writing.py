"""The server's own writes. They go through `commit` like any other, and then to the editor."""

import time
from collections.abc import Sequence

from lsp_server.anchors.text import Text
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.editing import Editing, EditOptions, EditOutcome
from lsp_server.lsp.rewrites import buffer_of, operation_of, prepare
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.sync_state import SyncState
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change
from lsp_server.write.commit import buffer_edit, commit
from lsp_server.write.disk import locked

_PATIENCE_S = 10


class WritableSnapshot(ServerSnapshot):
    """A snapshot that sends writes to the editor. It must not be used on the event loop."""

    def __init__(self, server: BaseServer, editing: Editing, *, save: bool) -> None:
        super().__init__(server.buffers, server.folders, server.client, {})
        self.outcome = EditOutcome(set(), [])
        self._editing, self._save, self._label = editing, save, "Hashline"

    def commit(self, home: Workspace, label: str, changes: Sequence[Change]) -> None:
        self._label = label
        if not all(change.file.path for change in changes):  # An untitled document has no history.
            self.apply(list(map(buffer_edit, changes)))
            return
        with locked(home, {file.path for each in changes for file in (each.file, each.result)}):
            commit(Session(self.overlaid(home), EDITOR_SESSION), changes)

    def unsaved_text(self, path: str, name: str) -> Text | None:
        """A clean buffer that should end up saved, but that our client cannot save, is left out."""
        buffer, client = self.buffer_at(path), self.client
        is_unsavable = self._save and client.applies_edits and not client.can_save(path)
        if is_unsavable and buffer and self.sync_state(buffer) is SyncState.CLEAN:
            return None
        return super().unsaved_text(path, name)

    def holds(self, edit: BufferEdit) -> bool:
        if self._save:  # Opening a closed file only to save it would gain nothing.
            return bool(buffer_of(self, edit)) and self.unsaved_text(edit.source, "") is not None
        return goes_through_editor(self, edit)

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        options = EditOptions(self._label, self._save, time.time() + _PATIENCE_S, trust_reply=True)
        self.outcome = self.client.wait_for(self._editing.apply(edits, options))
        return self.outcome.unsaved


def check_applicable(snapshot: ServerSnapshot, changes: Sequence[Change]) -> None:
    """Raises what the editor's part of these changes would be refused with."""
    for edit in map(buffer_edit, changes):
        if goes_through_editor(snapshot, edit):
            prepare(snapshot, edit)


def goes_through_editor(snapshot: ServerSnapshot, edit: BufferEdit) -> bool:
    """A closed file goes to disk only if the editor cannot do what the edit needs."""
    buffer = buffer_of(snapshot, edit)
    return bool(buffer) or snapshot.client.can_apply(operation_of(edit, buffer))
