"""Writing some files to disk: all of them, or none."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from lsp_server.errors import HashlineError
from lsp_server.workspace.files import os_error
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import journal, staging
from lsp_server.write.journal import Entries, Write
from lsp_server.write.locks import holding, lock_name
from lsp_server.write.recovery import recover_interrupted_writes

__all__ = ["Write", "check_writable", "locked", "write_files"]


@contextmanager
def locked(workspace: Workspace, paths: Iterable[str]) -> Iterator[None]:
    """Hold this from reading the files until they are written."""
    with holding(map(lock_name, paths)):
        recover_interrupted_writes(workspace)  # The last holder may have died as we waited.
        yield


def check_writable(path: str, name: str) -> None:
    # The mode is looked at too, because root may write to anything.
    if os.path.exists(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
        raise HashlineError("read-only-file", f"{name} is read-only.")


def write_files(
    workspace: Workspace,
    writes: Sequence[Write],
    last_chance: Callable[[], None] = lambda: None,
    entries: Entries | None = None,
) -> None:
    """Call inside `locked`. `last_chance` runs once all is staged, and may raise to stop it."""
    if not writes:
        last_chance()
        return
    for write in writes:
        check_writable(write.path, workspace.name_of(write.path))
        _check_folder(write.path, workspace.name_of(write.path))
    record = journal.begin(workspace, writes, entries or Entries())
    begun = 0
    try:
        for write in writes:
            staging.stage(write.path, write.after)
        for write in writes:
            _check_unchanged(workspace, write)
        last_chance()
        for write in writes:
            # Editors and formatters do not take our lock, so look again at the last moment.
            _check_unchanged(workspace, write)
            begun += 1
            staging.put_in_place(write.path, write.after)
    except BaseException as error:
        _abandon(record, writes, begun)
        if isinstance(error, OSError):
            raise os_error(workspace.name_of(write.path), error) from None
        raise
    with suppress(OSError):
        os.remove(record)


def _check_folder(path: str, name: str) -> None:
    if os.path.isdir(folder := os.path.dirname(path)) and not os.access(folder, os.W_OK):
        why = "its folder may not be written to, and a safe write puts a temporary file there"
        raise HashlineError("permission-denied", f"{name}: {why}.")


def _check_unchanged(workspace: Workspace, write: Write) -> None:
    if staging.current_bytes(write.path) != write.before:
        name = workspace.name_of(write.path)
        raise HashlineError("file-changed", f"{name} changed while it was being edited.")


def _abandon(record: str, writes: Sequence[Write], begun: int) -> None:
    for write in writes:
        with suppress(OSError):
            staging.discard(write.path)
    try:
        journal.roll_back(writes[:begun])
    except OSError as error:
        raise HashlineError(
            "write-interrupted",
            f"The write failed part way and could not be rolled back ({error.strerror}). "
            "The next Hashline command rolls it back.",
        ) from None
    with suppress(OSError):
        os.remove(record)
