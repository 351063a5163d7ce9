"""The one database of an earlier release, which a server of that release may still have open."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from lsp_server.anchors.text import BOM, Text
from lsp_server.edits.hunks import has_final_newline, newline_of
from lsp_server.store import records
from lsp_server.store.database_files import remove_database, set_aside
from lsp_server.store.location import old_store_path

_WAIT_S = 15


class OldStore:
    """Opening it locks out every other writer. Raises `sqlite3.Error`."""

    def __init__(self, folder: str) -> None:
        self.folder, self.path = folder, old_store_path(folder)
        self.is_in_use = is_in_use(self.path)
        self.is_damaged = False
        """Whether some row could not be read, so that the file must be kept."""
        self._connection = sqlite3.connect(self.path, timeout=_WAIT_S, isolation_level=None)
        self._tables: set[str] = set()
        self.taken_at = 0.0
        """When it was taken over before. What has an earlier time was copied then."""

    def begin(self) -> None:
        self._connection.execute("BEGIN IMMEDIATE")
        self._tables = {
            name for (name,) in self._connection.execute("SELECT name FROM sqlite_master")
        }
        for (at,) in self.rows("memos", "at", "WHERE key = 'taken-over'"):
            self.taken_at = at

    def rows(self, table: str, columns: str, clause: str = "", *values: object) -> Iterator[Any]:
        """No rows for a table that its release did not have, and those up to any damage."""
        try:
            if table in self._tables:
                query = f"SELECT {columns} FROM {table} {clause}"
                yield from self._connection.execute(query, values)
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            self.is_damaged = True

    def text(self, digest: str, like: Text | None) -> Text | None:
        """A version of a file. Only its lines were stored, so it is saved as `like` is."""
        like = like or Text("")
        if like.digest == digest:
            return like
        for (packed,) in self.rows("texts", "packed", "WHERE digest = ?", digest):
            if (canonical := records.inflated(packed)) is not None:
                lines, newline = Text.from_canonical(canonical).lines, newline_of(like) or "\n"
                last = newline * (has_final_newline(like) or not lines[-1])
                return Text(BOM * bool(like.bom) + newline.join(lines) + last)
        return None

    def retire(self, *, keeps_views: bool = True) -> str | None:
        """Call once all is copied. Returns the path that a damaged one is set aside as.

        One that is in use stays, so that its server goes on working and loses no later write.
        """
        if self.is_damaged:
            self.close()
            return set_aside(self.path)
        if self.is_in_use:
            moved = {"review", "review_authors", "undo"}
            cached = {"texts", "timeline", "views", "pins", "memos", "maps", "indexed", "watches"}
            cached |= {"context_tracks", "results", "result_tickets"}
            for table in self._tables & (moved if keeps_views else moved | cached):
                self._connection.execute(f"DELETE FROM {table}")
            self._connection.execute(
                "REPLACE INTO memos VALUES ('taken-over', ?, 1)", [time.time()]
            )
            self._connection.commit()
            return None
        self.close()
        remove_database(self.path)
        return None

    def scrub(self) -> bool:
        """Rewrite a retired file that is in use without its free space. False if it is busy."""
        self._connection.execute("VACUUM")
        return not self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def close(self) -> None:
        self._connection.close()


def is_in_use(path: str) -> bool:
    """Whether another connection has a database open."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        try:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False
