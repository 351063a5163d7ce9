"""A record of a write in progress, so that it can be rolled back after a failure or a kill.

It is a file, not a row, so that it outlives a damaged store. Its name starts with that of a
lock that the writer holds: whoever else gets that lock knows that the writer is dead.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lsp_server.store import timeline, undo
from lsp_server.store.database import Store
from lsp_server.store.location import make_private
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import staging
from lsp_server.write.locks import lock_name, store_unavailable


class Write(NamedTuple):
    path: str
    before: bytes | None
    """None where the file does not exist."""
    after: bytes | None


class Entries(NamedTuple):
    """What the store is told of a write, so that a recovery can keep it in line with the files."""

    at: float = 0
    """The time on its undo record."""
    before: Sequence[tuple[str, str]] = ()
    """Each file's name and digest."""
    undoes: int | None = None


def journal_folder(workspace: Workspace) -> str:
    return os.path.join(workspace.store.folder, "journal")


def begin(workspace: Workspace, writes: Sequence[Write], entries: Entries) -> str:
    lock = min(lock_name(write.path) for write in writes)
    journal = os.path.join(journal_folder(workspace), f"{lock}-{os.urandom(6).hex()}")
    index = [(path, *(None if d is None else len(d) for d in data)) for path, *data in writes]
    contents = [data or b"" for write in writes for data in (write.before, write.after)]
    try:
        make_private(workspace.store.folder)
        make_private(journal_folder(workspace))
        header = json.dumps([index, entries]).encode()
        staging.write_new(journal, b"".join([header, b"\n", *contents]), 0o600)
    except OSError as error:
        with suppress(OSError):
            os.remove(journal)
        raise store_unavailable(error) from None
    return journal


def roll_back(writes: Sequence[Write]) -> list[Write]:
    """Restore each file, and return those that someone else has changed since."""
    left = []
    for write in writes:
        staging.discard(write.path)
        now = staging.current_bytes(write.path)
        if now == write.before:
            continue
        if now == write.after or _is_torn(write, now):
            staging.stage(write.path, write.before)
            staging.put_in_place(write.path, write.before)
        else:
            left.append(write)
    return left


def retract(store: Store, entries: Entries) -> None:
    """Tell the store that a write which it recorded did not happen."""
    with store.transaction():
        for name, digest in entries.before:
            timeline.record_sighting(store, name, digest)
        undo.drop_made_at(store, entries.at)


def read(journal: str) -> tuple[list[Write], Entries]:
    """Nothing for a journal that was cut short: no file is touched until it is whole."""
    with open(journal, "rb") as file:

        def take(size: int | None) -> bytes | None:
            data = None if size is None else file.read(size)
            if data is not None and len(data) != size:
                raise ValueError
            return data

        try:
            index, entries = json.loads(file.readline())
            return [Write(path, take(m), take(n)) for path, m, n in index], Entries(*entries)
        except (ValueError, TypeError):
            return [], Entries()


def _is_torn(write: Write, now: bytes | None) -> bool:
    """Whether a file with hard links, which is written in place, was cut off part way."""
    if now is None or write.before is None or write.after is None:
        return False
    done = len(os.path.commonprefix([now, write.after]))  # noqa: RUF071 (bytes, not paths)
    return os.stat(write.path).st_nlink > 1 and now[done:] == write.before[done:]
