"""Finishing or rolling back a write that a killed process left half done."""

import os
from collections.abc import Iterable

from lsp_server.errors import HashlineError
from lsp_server.workspace.open_files import when_closed
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import journal
from lsp_server.write.locks import holding, lock_name


def recover_interrupted_writes(workspace: Workspace, folder: str = "") -> None:
    """Tells the user of each one. Cheap enough for every call.

    `folder` has the journals, if they are an earlier release's.
    """
    folder = folder or journal.journal_folder(workspace.log.folder)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        _recover(workspace, os.path.join(folder, name))


def _recover(workspace: Workspace, record: str) -> None:
    """Does nothing while the journal's writer is still at work."""
    try:
        with holding([os.path.basename(record).partition("-")[0]], wait=0):
            if not os.path.exists(record):
                return
            job, editors_done = journal.read(record)
            with holding(map(lock_name, job.paths), wait=0):
                outcome = _finish_or_roll_back(workspace, job, editors_done)
                when_closed(os.remove, record)
    except HashlineError as error:
        if error.code == "file-locked":
            return
        outcome = f"An interrupted write could not be rolled back. {error.message}"
    except OSError as error:
        outcome = f"An interrupted write could not be rolled back: {error.strerror}."
    workspace.notify(outcome)


def _finish_or_roll_back(workspace: Workspace, job: journal.Job, editors_done: bool) -> str:
    def names(paths: Iterable[str]) -> str:
        return ", ".join(map(workspace.name_of, paths))

    if not job.paths:
        return "A write was interrupted before it began, and was rolled back."
    if editors_done or _editor_took_part(workspace, job) or journal.is_finished(job):
        outcome, left = "finished", journal.roll_forward(job)
    else:
        outcome, left = "rolled back", journal.roll_back(job)
        from lsp_server.write.record import retract  # Every call looks here, and few need it.

        retract(workspace, [*job.paths, *(path for path, _ in job.buffers)], job.at)
    caveat = f" Changed since, and so left as found: {names(left)}." if left else ""
    return f"An interrupted write was {outcome}: {names(job.paths)}.{caveat}"


def _editor_took_part(workspace: Workspace, job: journal.Job) -> bool:
    """For a kill that came before the editor's answer."""
    files = ((workspace.load_or_absent(path), digest) for path, digest in job.buffers)
    return any((file.text.digest if file.exists else "") == digest for file, digest in files)
