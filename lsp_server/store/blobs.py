"""The exact texts that the history refers to, with their line endings and BOM."""

import json
import time
import zlib
from collections.abc import Sequence

from lsp_server.anchors.text import Text, digest_of, utf8
from lsp_server.store.database import Store

_TOUCH_INTERVAL_S = 3600


def key_of(text: Text | None) -> str | None:
    """The name of a text's blob. Unlike `Text.digest`, it tells ways of saving it apart."""
    return digest_of(utf8(text.raw)) if text else None


def save(log: Store, text: Text) -> str:
    """Keep a text, and return its key."""
    key, now = digest_of(utf8(text.raw)), time.time()
    used = log.value("SELECT used FROM blobs WHERE key = ?", key)
    if used is None:
        packed = zlib.compress(utf8(text.raw), 1)
        row = (key, text.digest, now, len(packed), packed)
        log.rows("REPLACE INTO blobs VALUES (?, ?, ?, ?, ?)", *row)
    elif now - used > _TOUCH_INTERVAL_S:
        log.rows("UPDATE blobs SET used = ? WHERE key = ?", now, key)
    return key


def touch(log: Store, keys: Sequence[str]) -> set[str]:
    """Keep some texts from expiring, and return the keys of those that are there."""
    named, now = "key IN (SELECT value FROM json_each(?))", time.time()
    values = (now, json.dumps(keys), now - _TOUCH_INTERVAL_S)
    log.rows(f"UPDATE blobs SET used = ? WHERE {named} AND used < ?", *values)
    return {key for (key,) in log.rows(f"SELECT key FROM blobs WHERE {named}", values[1])}


def load(log: Store, key: str) -> Text | None:
    """None for a text that has expired, was erased or is damaged."""
    return _first(log, "key", key)


def with_lines(log: Store, digest: str) -> Text | None:
    """Any text whose lines have this digest."""
    return _first(log, "digest", digest)


def _first(log: Store, column: str, value: str) -> Text | None:
    packed = log.value(f"SELECT packed FROM blobs WHERE {column} = ? LIMIT 1", value)
    try:
        return Text(zlib.decompress(packed).decode("utf-8", "surrogateescape"))
    except (zlib.error, TypeError):
        return None
