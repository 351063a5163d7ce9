"""Noticing a write that a killed process left half done. Cheap enough for every call."""

import os

from lsp_server.workspace.workspace import Workspace


def journal_folder(workspace: Workspace) -> str:
    return os.path.join(workspace.store.folder, "journal")


def recover_interrupted_writes(workspace: Workspace) -> None:
    """Finish or roll back each such write, and tell the user which."""
    folder = journal_folder(workspace)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        from lsp_server.write.journal import recover

        recover(workspace, os.path.join(folder, name))
