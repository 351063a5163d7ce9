"""What the latest writes replaced."""

import json
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.store.database import Store


class Replaced(NamedTuple):
    """One file's part in a write. It is stored as a list, so new fields go last."""

    name: str
    before: str | None
    """The whole text; None where the write created the file."""
    after: str
    """The digest of the lines that were written."""
    after_exactly: str
    """The digest of those lines with their endings."""
    regions: list[tuple[int, int, int, int]]
    """The start and stop of each splice, before and after."""
    encoding: str | None
    removed: bool = False
    mode: int | None = None
    """The permissions of a removed file."""
    renamed_to: str | None = None
    new_folders: Sequence[str] = ()
    """Those that the write made for the file, innermost first."""


def push(store: Store, session: str, files: list[Replaced], at: float) -> None:
    packed = zlib.compress(json.dumps(files).encode(), 1)
    store.rows("INSERT INTO undo (session, at, packed) VALUES (?, ?, ?)", session, at, packed)


def latest(store: Store, session: str | None) -> tuple[int, list[Replaced]] | None:
    """The last write of one session, or of any."""
    found = store.rows(
        "SELECT id, packed FROM undo WHERE session = coalesce(?, session)"
        " ORDER BY at DESC, id DESC LIMIT 1",
        session,
    )
    for entry, packed in found:
        try:
            return entry, [Replaced(*file) for file in json.loads(zlib.decompress(packed))]
        except (zlib.error, ValueError, TypeError):
            drop(store, entry)
            raise HashlineError("nothing-to-undo", "The last write's record is damaged.") from None
    return None


def all_writes(store: Store) -> Iterator[tuple[int, list[Replaced]]]:
    """A damaged record has no files."""
    for (entry,) in store.rows("SELECT id FROM undo"):
        packed = store.value("SELECT packed FROM undo WHERE id = ?", entry)
        try:
            yield entry, [Replaced(*file) for file in json.loads(zlib.decompress(packed))]
        except (zlib.error, ValueError, TypeError):
            yield entry, []


def origin(store: Store, entry: int) -> tuple[str, float] | None:
    """The session that made a write, and when."""
    found = store.rows("SELECT session, at FROM undo WHERE id = ?", entry)
    return found[0] if found else None


def drop(store: Store, entry: int) -> None:
    store.rows("DELETE FROM undo WHERE id = ?", entry)


def drop_made_at(store: Store, at: float) -> None:
    store.rows("DELETE FROM undo WHERE at = ?", at)
