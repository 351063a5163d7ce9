"""Writing some files to disk: all of them, or none."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from lsp_server.errors import HashlineError
from lsp_server.workspace.files import os_error
from lsp_server.workspace.open_files import when_closed
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import journal, staging
from lsp_server.write.journal import Job, JournalledWrite
from lsp_server.write.locks import holding, lock_name
from lsp_server.write.recovery import recover_interrupted_writes


@contextmanager
def locked(workspace: Workspace, paths: Iterable[str]) -> Iterator[None]:
    """Hold this from reading the files until they are written."""
    with holding(map(lock_name, paths)):
        recover_interrupted_writes(workspace)  # The last holder may have died as we waited.
        yield


def write_files(
    workspace: Workspace, job: Job, once_staged: Callable[[], None] = lambda: None
) -> None:
    """Call inside `locked`. `once_staged` runs before any file changes, and may raise to stop."""
    if not job.paths:
        once_staged()
        return
    for write in job.writes:
        staging.check_writable(write.path, workspace.name_of(write.path))
    for path in job.paths:
        _check_folder(path, workspace.name_of(path))
    job = job._replace(new_folders=staging.missing_folders(job.paths))
    record = journal.begin(workspace, job)
    written = renamed = 0

    def put_in_place(index: int, write: JournalledWrite) -> None:
        nonlocal written
        # Editors and formatters do not take our lock, so look again at the last moment.
        _check_unchanged(workspace, write)
        written = index + 1
        staging.put_in_place(write.path, write.after)

    try:
        for path, _, after, mode in job.writes:
            staging.stage(path, after, mode)
        for write in job.writes:
            when_closed(_check_unchanged, workspace, write)
        once_staged()
        if job.buffers:
            journal.mark_editors_done(record)
        for index, write in enumerate(job.writes):
            path = write.path
            when_closed(put_in_place, index, write)
        for source, path in job.renames:
            renamed += 1
            staging.rename(source, path)
    except BaseException as error:
        for write in job.writes:
            with suppress(OSError):
                staging.discard(write.path)
        _abandon(record, job._replace(writes=job.writes[:written], renames=job.renames[:renamed]))
        if isinstance(error, OSError):
            raise os_error(workspace.name_of(path), error) from None
        raise
    with suppress(OSError):
        when_closed(os.remove, record)


def _check_folder(path: str, name: str) -> None:
    if os.path.isdir(folder := os.path.dirname(path)) and not os.access(folder, os.W_OK):
        why = "its folder may not be written to, and a safe write puts a temporary file there"
        raise HashlineError("permission-denied", f"{name}: {why}.")


def _check_unchanged(workspace: Workspace, write: JournalledWrite) -> None:
    if staging.current_bytes(write.path) != write.before:
        name = workspace.name_of(write.path)
        raise HashlineError("file-changed", f"{name} changed while it was being edited.")


def _abandon(record: str, begun: Job) -> None:
    try:
        journal.roll_back(begun)
    except OSError as error:
        raise HashlineError(
            "write-interrupted",
            f"The write failed part way and could not be rolled back ({error.strerror}). "
            "The next Hashline command rolls it back.",
        ) from None
    with suppress(OSError):
        when_closed(os.remove, record)
