"""Copying what is remembered of a file to another name, or to another store."""

from contextlib import closing

from lsp_server.store import review
from lsp_server.store.database import Store


def copy_history(
    source: Store, name: str, target: Store, new_name: str, *, is_rename: bool = False
) -> None:
    """A file's timeline and views. They are merged by time with those that `new_name` has.

    In a rename, those are of an earlier file of that name, so they all come first.
    """
    with target.transaction():
        for table in ("timeline", "views"):
            columns = [row[1] for row in target.rows(f"PRAGMA table_info({table})")]
            listed = ", ".join(["at", *(c for c in columns if c not in ("id", "path", "at"))])
            select = f"SELECT {listed} FROM {table} WHERE path = ? ORDER BY id"
            copied = dict.fromkeys(source.rows(select, name))
            rows = [*(row for row in target.rows(select, new_name) if row not in copied), *copied]
            target.rows(f"DELETE FROM {table} WHERE path = ?", new_name)
            for row in rows if is_rename else sorted(rows, key=lambda row: row[0]):
                marks = ", ?" * len(row)
                target.rows(
                    f"REPLACE INTO {table} (path, {listed}) VALUES (?{marks})", new_name, *row
                )
        if source is not target:
            digests = "SELECT digest FROM timeline WHERE path = ?"
            for row in source.rows(f"SELECT * FROM texts WHERE digest IN ({digests})", name):
                target.rows("INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", *row)


def leave_memory(store: Store) -> None:
    """Go back to the disk once it can be used again, with all that was seen meanwhile."""
    if not (memory := store.return_to_disk()):
        return
    with closing(memory):
        since = memory.in_memory_since
        touched = (
            "SELECT path FROM views WHERE at >= ? UNION SELECT path FROM timeline WHERE at >= ?"
        )
        for (name,) in memory.rows(touched, since, since):
            copy_history(memory, name, store, name)
        review.copy_since(memory, store, since)
        for row in memory.rows("SELECT session, at, packed FROM undo WHERE at >= ?", since):
            store.rows("INSERT INTO undo (session, at, packed) VALUES (?, ?, ?)", *row)
