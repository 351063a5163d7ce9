"""Copying what is remembered of a file to another name, or to another database."""

from contextlib import closing

from lsp_server.store import operations, steps
from lsp_server.store.database import Store
from lsp_server.store.steps import Entry


def copy_views(source: Store, name: str, target: Store, new_name: str) -> None:
    """Give a file the views of another, after those that it has."""
    columns = "session, digest, start, stop, anchored, at, hashes"
    with target.transaction():
        for row in source.rows(f"SELECT {columns} FROM views WHERE path = ? ORDER BY id", name):
            query = f"REPLACE INTO views (path, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            target.rows(query, new_name, *row)
        if source is not target:
            digests = "SELECT digest FROM views WHERE path = ?"
            for row in source.rows(f"SELECT * FROM texts WHERE digest IN ({digests})", name):
                target.rows("INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", *row)


def leave_memory(store: Store, log: Store) -> None:
    """Go back to the disk once it can be used again, with all that was seen and done meanwhile."""
    if memory := store.return_to_disk():
        with closing(memory):
            seen = "SELECT DISTINCT path FROM views WHERE at >= ?"
            for (name,) in memory.rows(seen, memory.in_memory_since):
                copy_views(memory, name, store, name)
    if memory := log.return_to_disk():
        with closing(memory), log.transaction(synced=True):
            _copy_log(memory, log, memory.in_memory_since)


def _copy_log(source: Store, target: Store, since: float) -> None:
    """Append the versions and writes. Their pieces get ids that the target has not given out."""
    for row in source.rows("SELECT * FROM blobs"):
        target.rows("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?, ?)", *row)
    # An operation has the time at which it began, so the one that met the problem is earlier.
    last = operations.select(source, "WHERE at < ? ORDER BY id DESC LIMIT 1", since)
    if last and not operations.select(target, "WHERE at = ?", last[0].at):
        since = last[0].at
    for (name,) in source.rows("SELECT DISTINCT path FROM steps WHERE at >= ?", since):
        steps.copy_timeline(source, name, target, name, since)
    for operation in operations.select(source, "WHERE at >= ? AND target = 0 ORDER BY id", since):
        entries = [
            Entry(path, None, each._replace(pieces=[p._replace(id=0) for p in each.pieces]))
            for _, path, each in steps.effects(source, "operation = ?", operation.id)
            if each.pieces
        ]
        for turn in operations.turns(source, [operation.turn]).values():
            number = operations.begin_turn(target, turn.session, turn.title, is_prompt=False)
            operation = operation._replace(turn=number)
        if entries:
            operations.append(target, operation, entries)
