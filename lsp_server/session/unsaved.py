"""Agents' edits that are still only in an editor's buffer, where no command can see them."""

import os
from contextlib import suppress

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.session.session import EDITOR_SESSION
from lsp_server.workspace.workspace import Workspace

_NAMED_FILES = 5


def unsaved_edits_warning(workspace: Workspace) -> str | None:
    """Every agent's edits count: one that edits over MCP has another session in its shell."""
    paths = sorted(filter(workspace.contains, workspace.editors.unsaved_paths()))
    names = [shown_name(workspace.name_of(p)) for p in paths if _has_unsaved_edit(workspace, p)]
    if not names:
        return None
    listed = some_of(names, _NAMED_FILES)
    return (
        f"Warning: edits to {listed} are still unsaved in an editor. The command ran on the text "
        "on disk, without them. Ask the user to save, then run it again."
    )


def _has_unsaved_edit(workspace: Workspace, path: str) -> bool:
    history = workspace.history_of(path)
    last_edit = history.log.rows(
        "SELECT steps.id, steps.at FROM steps JOIN operations ON operations.id = operation"
        " WHERE path = ? AND before IS NOT NULL AND session != ? ORDER BY steps.id DESC LIMIT 1",
        *(history.name, EDITOR_SESSION),
    )
    for row, edited_at in last_edit:
        with suppress(HashlineError, OSError):
            since = "SELECT 1 FROM steps WHERE path = ? AND id >= ? AND digest = ?"
            on_disk = workspace.load_from_disk(path).text.digest
            was_saved = history.log.value(since, history.name, row, on_disk)
            return not was_saved and os.stat(path).st_mtime < edited_at
    return bool(last_edit)
