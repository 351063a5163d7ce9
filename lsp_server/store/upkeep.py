"""Keeping the cache within its bounds."""

import time

from lsp_server.store.database import Store

_DAY_S = 86_400
_IDLE_VIEW_DAYS = 30
_IDLE_PIN_DAYS = 365
_ROW_CAPS = {"memos": 20_000, "pins": 50_000, "context_tracks": 200}
_MAX_VIEWS = 100_000
_INTERVAL_S = 60


def trim_if_due(store: Store, max_bytes: int) -> None:
    """Evict once a minute, or sooner where the file has grown by a tenth of its bound."""
    size = _bytes_in_use(store)
    last = store.rows("SELECT at, value FROM memos WHERE key = 'upkeep'")
    if last and time.time() - last[0][0] < _INTERVAL_S and size - int(last[0][1]) < max_bytes / 10:
        return
    with store.transaction():
        _trim_rows(store)
        trim_by_size(store, "texts", "used", "size", max_bytes // 2)
        trim_by_size(store, "maps", "used", "size", max_bytes // 4)
        trim_by_size(store, "context_tracks", "at", "length(packed)", max_bytes // 20)
        store.rows("REPLACE INTO memos VALUES ('upkeep', ?, ?)", time.time(), _bytes_in_use(store))
    store.rows("PRAGMA incremental_vacuum")


def _bytes_in_use(store: Store) -> int:
    pages = store.value("PRAGMA page_count") - store.value("PRAGMA freelist_count")
    return int(pages * store.value("PRAGMA page_size"))


def _trim_rows(store: Store) -> None:
    now = time.time()
    # A session's views of a file go all at once. If only the older ones went, a newer view
    # would win an anchor that it has no right to.
    newest_to_drop = store.value("SELECT at FROM views ORDER BY id DESC LIMIT ?, 1", _MAX_VIEWS)
    store.rows(
        "DELETE FROM views WHERE (path, session) IN"
        " (SELECT path, session FROM views GROUP BY path, session HAVING max(at) <= ?)",
        max(now - _IDLE_VIEW_DAYS * _DAY_S, newest_to_drop or 0),
    )
    store.rows("DELETE FROM pins WHERE at < ?", now - _IDLE_PIN_DAYS * _DAY_S)
    for table, cap in _ROW_CAPS.items():
        if store.value(f"SELECT count(*) FROM {table}") > cap:
            oldest = f"SELECT rowid FROM {table} ORDER BY at DESC LIMIT ?, -1"
            store.rows(f"DELETE FROM {table} WHERE rowid IN ({oldest})", cap)


def trim_by_size(
    store: Store, table: str, age: str, size: str, max_bytes: int, where: str = "true"
) -> None:
    """Drop the oldest rows past `max_bytes`. The newest stays, however large."""
    store.rows(
        f"DELETE FROM {table} WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, {size} AS own,"
        f" sum({size}) OVER (ORDER BY {age} DESC ROWS UNBOUNDED PRECEDING) AS total FROM {table}"
        f" WHERE {where}) WHERE total > ? AND total > own)",
        max_bytes,
    )
