"""Letting go of what the history no longer needs."""

import time

from lsp_server.store import comments, operations
from lsp_server.store.database import Store
from lsp_server.store.upkeep import trim_by_size

_DAY_S = 86_400
_TEXT_DAYS = 30
_AUTHOR_DAYS = 365
_INTERVAL_S = 60
# A command that is still running needs its snapshot, and a step its texts until it is woven in.
_UNWOVEN = "operation > coalesce((SELECT value FROM counters WHERE name = 'woven'), 0)"
_UNNEEDED = (
    "NOT EXISTS (SELECT 1 FROM calls WHERE is_running AND instr(snapshot, blobs.key))"
    " AND key NOT IN (SELECT blob FROM comments"
    f" UNION SELECT new_blob FROM steps WHERE new_blob IS NOT NULL AND {_UNWOVEN}"
    f" UNION SELECT old_blob FROM steps WHERE old_blob IS NOT NULL AND {_UNWOVEN})"
)


def expire_if_due(log: Store, max_bytes: int) -> None:
    """Drop texts after a month or past `max_bytes`, and authors after a year.

    A listed change loses nothing by that, as its checkpoint has all of its lines.
    """
    now = time.time()
    if now - operations.counter(log, "upkeep") < _INTERVAL_S:
        return
    operations.set_counter(log, "upkeep", int(now))
    month, year = (now - days * _DAY_S for days in (_TEXT_DAYS, _AUTHOR_DAYS))
    size = log.value("SELECT total(size) FROM blobs INDEXED BY blobs_by_use")
    is_daily = now - operations.counter(log, "daily upkeep") > _DAY_S
    if size <= max_bytes and not is_daily:
        return
    if size > max_bytes or log.value("SELECT at < ? FROM steps ORDER BY id LIMIT 1", month):
        _weave(log, month)
    with log.transaction():
        operations.set_counter(log, "daily upkeep", int(now))
        log.rows("DELETE FROM calls WHERE at < ?", now - _DAY_S)
        comments.delete(log, "resolved_at < ?", month)
        log.rows(f"DELETE FROM blobs WHERE used < ? AND {_UNNEEDED}", month)
        if size > max_bytes:
            trim_by_size(log, "blobs", "used", "size", max_bytes // 2, _UNNEEDED)
        trim_by_size(log, "losses", "id", "length(packed)", max_bytes // 2)
        for table in ("inbox", "authors"):
            log.rows(f"DELETE FROM {table} WHERE at < ?", month)
        _expire_authors(log, year)
    log.rows("PRAGMA incremental_vacuum")


def _weave(log: Store, month: float) -> None:
    """Weave in the steps whose texts are about to go, and drop the old lines of idle files."""
    # Most calls end before this, and need not load these.
    from lsp_server.history import checkpoints
    from lsp_server.history.replay import update_checkpoints
    from lsp_server.history.settling import settle

    update_checkpoints(log)
    done = operations.counter(log, "settled")
    for stored in checkpoints.select(log, "at < ? AND at > ?", month, done):
        if weave := checkpoints.load(log, stored.file):
            settle(weave, time.time())
            checkpoints.shrink(log, stored, weave)
    operations.set_counter(log, "settled", int(month))


def _expire_authors(log: Store, year: float) -> None:
    if not log.value("SELECT 1 FROM steps WHERE id = (SELECT min(id) FROM steps) AND at < ?", year):
        return
    log.rows("DELETE FROM checkpoints WHERE at < ? AND NOT is_open", year)
    listed = "SELECT operation FROM deltas JOIN checkpoints USING (file) WHERE is_open"
    log.rows(f"DELETE FROM operations WHERE at < ? AND id NOT IN ({listed})", year)
    log.rows("DELETE FROM deltas WHERE operation NOT IN (SELECT id FROM operations)")
    log.rows("DELETE FROM turns WHERE at < ? AND id NOT IN (SELECT turn FROM operations)", year)
    for table in ("steps", "losses", "agent_commits"):
        log.rows(f"DELETE FROM {table} WHERE at < ?", year)
