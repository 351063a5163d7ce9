"""A record of a write in progress, so that it can be finished or rolled back after a kill.

It is a file, not a row, so that it outlives a damaged store. Its name starts with that of a
lock that the writer holds: whoever else gets that lock knows that the writer is dead.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lsp_server.store.location import make_private
from lsp_server.workspace.open_files import when_closed
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import staging
from lsp_server.write.locks import lock_name, store_unavailable

_EDITORS_DONE = b"editors done"


class JournalledWrite(NamedTuple):
    path: str
    before: bytes | None
    """None where the file does not exist."""
    after: bytes | None
    mode: int | None = None
    """The permissions that the file gets, also if its removal is rolled back."""


class Rename(NamedTuple):
    path: str
    to: str


class Job(NamedTuple):
    """All that one write does. Editors take their part first, then come writes, then renames."""

    writes: Sequence[JournalledWrite]
    renames: Sequence[Rename] = ()
    buffers: Sequence[tuple[str, str]] = ()
    """The path of each file that an editor changes, and the digest that it will have."""
    at: float = 0
    """The time of its operation, by which a recovery finds that in the log."""
    new_folders: Sequence[str] = ()

    @property
    def paths(self) -> list[str]:
        """Those on disk."""
        renamed = (path for rename in self.renames for path in rename)
        return list(dict.fromkeys([*(write.path for write in self.writes), *renamed]))


def journal_folder(store_folder: str) -> str:
    return os.path.join(store_folder, "journal")


def begin(workspace: Workspace, job: Job) -> str:
    lock = min(map(lock_name, job.paths))
    journal = os.path.join(journal_folder(workspace.log.folder), f"{lock}-{os.urandom(6).hex()}")
    index = [(path, _size(old), _size(new), mode) for path, old, new, mode in job.writes]
    contents = [data or b"" for write in job.writes for data in (write.before, write.after)]
    try:
        make_private(workspace.log.folder)
        make_private(journal_folder(workspace.log.folder))
        header = json.dumps([index, job.at, job.renames, job.buffers, job.new_folders])
        staging.write_new(journal, b"".join([header.encode(), b"\n", *contents]), 0o600)
    except OSError as error:
        with suppress(OSError):
            os.remove(journal)
        raise store_unavailable(error) from None
    return journal


def mark_editors_done(journal: str) -> None:
    """An editor's part cannot be taken back after a kill, so from here on the rest is finished."""
    with suppress(OSError), open(journal, "ab") as file:
        file.write(_EDITORS_DONE)


def read(journal: str) -> tuple[Job, bool]:
    """The job, and whether editors took their part.

    A journal that was cut short has an empty job: no file is touched until it is whole.
    """
    with open(journal, "rb") as file:

        def take(size: int | None) -> bytes | None:
            data = None if size is None else file.read(size)
            if data is not None and len(data) != size:
                raise ValueError
            return data

        try:
            # 0.1.0 stored fewer fields, and up to 0.2.0 the time came first in a list.
            index, at, *rest = json.loads(file.readline())
            writes = [
                JournalledWrite(path, take(old), take(new), *mode)
                for path, old, new, *mode in index
            ]
            renames, buffers, folders = rest or ((), (), ())
            at = at[0] if isinstance(at, list) else at
            job = Job(writes, [Rename(*r) for r in renames], buffers, at, folders)
        except (ValueError, TypeError):
            return Job([]), False
        return job, file.read() == _EDITORS_DONE


def is_finished(job: Job) -> bool:
    now_at = dict(job.renames)
    return all(staging.is_renamed(*rename) for rename in job.renames) and all(
        staging.current_bytes(now_at.get(write.path, write.path)) == write.after
        for write in job.writes
    )


def roll_back(job: Job) -> list[str]:
    """Restore each file, and return the paths of those that someone else has changed since."""
    for path, to in reversed(job.renames):
        staging.leave_halfway(path)
        if staging.is_renamed(path, to):
            staging.rename(to, path)
    left = [write.path for write in job.writes if not when_closed(_make, write, write.before)]
    staging.remove_if_empty(job.new_folders)
    return left


def roll_forward(job: Job) -> list[str]:
    """Finish the job, and return the paths of the files that someone else has changed since."""
    for path, _ in job.renames:
        staging.leave_halfway(path)
    done = {rename.path for rename in job.renames if staging.is_renamed(*rename)}
    due = [write for write in job.writes if write.path not in done]
    left = [write.path for write in due if not when_closed(_make, write, write.after)]
    for path, to in job.renames:
        if os.path.lexists(path) and staging.is_free(to, path):
            staging.rename(path, to)
        elif path not in done:
            left.append(path)
    return left


def _size(data: bytes | None) -> int | None:
    return None if data is None else len(data)


def _make(write: JournalledWrite, wanted: bytes | None) -> bool:
    """Give the file one of the write's two contents, unless it now has a third."""
    staging.discard(write.path)
    now = staging.current_bytes(write.path)
    if now not in (write.before, write.after) and not _is_torn(write, now):
        return False
    if now != wanted:
        staging.stage(write.path, wanted, write.mode)
        staging.put_in_place(write.path, wanted)
    return True


def _is_torn(write: JournalledWrite, now: bytes | None) -> bool:
    """Whether a file with hard links, which is written in place, was cut off part way."""
    if now is None or write.before is None or write.after is None:
        return False
    done = len(os.path.commonprefix([now, write.after]))  # noqa: RUF071 (bytes, not paths)
    return os.stat(write.path).st_nlink > 1 and now[done:] == write.before[done:]
