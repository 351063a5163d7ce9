"""Erasing files from a store: their rows, and then the bytes that SQLite leaves behind."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lsp_server.store import context, pins, records
from lsp_server.store.database import Store

_DIGEST = re.compile(r"[0-9a-f]{32}")
_BY_PATH = ("views", "watches", "indexed")
# Every table is listed, and a test checks that. A new one must say how a file is erased from it.
TABLES = {
    **dict.fromkeys(_BY_PATH, "the file's rows go"),
    **dict.fromkeys(("texts", "maps"), "the file's versions go, and those that no file claims"),
    "pins": "a document's own pins go; the others hold only digests",
    "memos": "each memo that names the file or a version of it goes",
    "context_tracks": "tracks no longer hold the file",
    **dict.fromkeys(("results", "result_tickets"), "the result cache erases its own"),
    **dict.fromkeys(("sessions", "result_totals"), "only counts and fingerprints"),
}


class Erased(NamedTuple):
    versions: int = 0
    writes: int = 0
    """Those that can no longer be undone."""
    changes: int = 0
    """Those that were listed for review."""
    results: int = 0
    logs: int = 0

    def plus(self, other: "Erased") -> "Erased":
        return Erased(*map(sum, zip(self, other, strict=True)))


def versions_by_file(store: Store) -> dict[str, set[str]]:
    """Every name that the store knows, with the digests of its versions."""
    found: dict[str, set[str]] = {}
    for name, digests in _mentions(store):
        found.setdefault(name, set()).update(_DIGEST.findall(digests or ""))
    return found


def _mentions(store: Store) -> Iterator[tuple[str, str | None]]:
    yield from store.rows(
        "SELECT path, digest FROM views UNION SELECT path, digest FROM watches"
        " UNION SELECT path, key FROM indexed"
    )
    for key, value in store.rows("SELECT key, value FROM memos WHERE key GLOB 'version:*:*'"):
        yield key.split(":", 2)[2], value
    for (document,) in store.rows("SELECT document FROM pins"):
        yield document.removeprefix("links:"), None
        yield from ((pin.target, " ".join(pin.digests)) for pin in pins.load(store, document))
    for track in context.tracks(store):
        yield from ((name, held.digest) for name, held in track.held.items())


def erase(
    store: Store, is_meant: Callable[[str], bool], digests: set[str], others: set[str]
) -> Erased:
    """Delete the rows of the files whose names are meant, and these versions of any file.

    `others` are the versions that the history knows to be other files'.
    """
    with store.transaction():
        versions = versions_by_file(store)
        names = set(filter(is_meant, versions))
        for name in names:
            for table in _BY_PATH:
                store.rows(f"DELETE FROM {table} WHERE path = ?", name)
            store.rows("DELETE FROM pins WHERE document IN (?, ?)", name, f"links:{name}")
        # A text whose timeline was evicted, or that came from git, may be any file's.
        kept = others.union(*(versions[name] for name in versions.keys() - names)) - digests
        stored = {digest for (digest,) in store.rows("SELECT digest FROM texts")}
        for digest in stored - kept:
            store.rows("DELETE FROM texts WHERE digest = ?", digest)
        for (key,) in store.rows("SELECT key FROM maps"):
            if key.rpartition(":")[2] not in kept:
                store.rows("DELETE FROM maps WHERE key = ?", key)
        for key, value in store.rows("SELECT key, CAST(value AS TEXT) FROM memos"):
            words = re.split(r'[":]', f"{key}:{value}")
            if not names.isdisjoint(words) or not digests.isdisjoint(words):
                store.rows("DELETE FROM memos WHERE key = ?", key)
        for track in context.tracks(store):
            if not names.isdisjoint(track.held):
                held = {name: each for name, each in track.held.items() if name not in names}
                context.save(store, track._replace(held=held))
        return Erased(len(stored & digests))


def erase_memos(store: Store, holds_text: Callable[[object], bool]) -> None:
    """Hooks keep a subagent's prompt in a memo, and a prompt may quote a file."""
    for key, value in store.rows("SELECT key, value FROM memos WHERE key GLOB 'hook:subagent:*'"):
        if holds_text(records.loads(object, value)):
            store.rows("DELETE FROM memos WHERE key = ?", key)


def erase_everything(store: Store) -> Erased:
    with store.transaction():
        erased = Erased(store.value("SELECT count(*) FROM texts"))
        # This includes tables that a newer release has added.
        for (table,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
            if not table.startswith("sqlite_"):
                store.rows(f'DELETE FROM "{table}"')
    return erased


def scrub(store: Store) -> str | None:
    """Rewrite the database without its free space, and empty its log. Returns what prevented it.

    The file stays the same one, so running servers go on using it.
    """
    store.rows("VACUUM")
    is_busy = store.value("PRAGMA wal_checkpoint(TRUNCATE)")
    return store.problem or ("another process is still reading it" if is_busy else None)
