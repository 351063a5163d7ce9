"""Finishing or rolling back a write that a killed process left half done."""

import os
from collections.abc import Sequence

from lsp_server.errors import HashlineError
from lsp_server.store import undo
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import staging
from lsp_server.write.journal import Entries, Write, journal_folder, read, retract, roll_back
from lsp_server.write.locks import holding, lock_name


def recover_interrupted_writes(workspace: Workspace) -> None:
    """Tells the user of each one. Cheap enough for every call."""
    folder = journal_folder(workspace)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        _recover(workspace, os.path.join(folder, name))


def _recover(workspace: Workspace, journal: str) -> None:
    """Does nothing while the journal's writer is still at work."""
    try:
        with holding([os.path.basename(journal).partition("-")[0]], wait=0):
            if not os.path.exists(journal):
                return
            writes, entries = read(journal)
            with holding([lock_name(write.path) for write in writes], wait=0):
                outcome = _finish_or_roll_back(workspace, writes, entries)
                os.remove(journal)
    except HashlineError as error:
        if error.code == "file-locked":
            return
        outcome = f"An interrupted write could not be rolled back. {error.message}"
    except OSError as error:
        outcome = f"An interrupted write could not be rolled back: {error.strerror}."
    workspace.notify(outcome)


def _finish_or_roll_back(workspace: Workspace, writes: Sequence[Write], entries: Entries) -> str:
    def names(some: Sequence[Write]) -> str:
        return ", ".join(workspace.name_of(write.path) for write in some)

    if not writes:
        return "A write was interrupted before it began, and was rolled back."
    if all(staging.current_bytes(write.path) == write.after for write in writes):
        if entries.undoes:
            undo.drop(workspace.store, entries.undoes)
        return f"An interrupted write was finished: {names(writes)}."
    left = roll_back(writes)
    retract(workspace.store, entries)
    caveat = f" Changed since, and so left as found: {names(left)}." if left else ""
    return f"An interrupted write was rolled back: {names(writes)}.{caveat}"
