"""The order in which each file's versions were seen, and which of them Hashline wrote."""

import json
import time
from collections.abc import Sequence

from lsp_server.anchors.version_history import Departure, Step
from lsp_server.store.database import Store
from lsp_server.store.memos import parsed

_COLUMNS = "digest, before, kept, session, edits, departures, reindented"


def record_sighting(store: Store, path: str, digest: str) -> None:
    latest = "SELECT digest FROM timeline WHERE path = ? ORDER BY id DESC LIMIT 1"
    if store.value(latest, path) != digest:
        store.rows(
            "INSERT INTO timeline (path, digest, at) VALUES (?, ?, ?)", path, digest, time.time()
        )


def record_write(store: Store, path: str, step: Step) -> None:
    store.rows(
        f"INSERT INTO timeline (path, at, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(path, time.time(), step.digest, step.before, json.dumps(step.kept), step.session),
        *(" ".join(step.edits), json.dumps(step.departures), json.dumps(step.reindented)),
    )


def last_row(store: Store, path: str, digest: str) -> int | None:
    """The id of the latest step that has this version. None if the file never had it."""
    query = "SELECT max(id) FROM timeline WHERE path = ? AND digest = ?"
    row: int | None = store.value(query, path, digest)
    return row


def latest(store: Store, path: str) -> Step | None:
    row = store.value("SELECT max(id) FROM timeline WHERE path = ?", path)
    return next(iter(steps(store, path, row)), None) if row else None


def first_seen(store: Store, path: str, digest: str) -> float | None:
    query = "SELECT min(at) FROM timeline WHERE path = ? AND digest = ?"
    at: float | None = store.value(query, path, digest)
    return at


def version_at(store: Store, path: str, at: float) -> str | None:
    """The version that was last seen before a time."""
    query = "SELECT digest FROM timeline WHERE path = ? AND at <= ? ORDER BY id DESC LIMIT 1"
    digest: str | None = store.value(query, path, at)
    return digest


def digests_starting(store: Store, path: str, version: str) -> list[str]:
    query = "SELECT DISTINCT digest FROM timeline WHERE path = ? AND digest BETWEEN ? AND ?"
    return [digest for (digest,) in store.rows(query, path, version, version + "g")]


def recent_steps(store: Store, path: str, row: int, at_least: int = 0) -> Sequence[Step]:
    """The steps from the id `row` on, and earlier ones to make up `at_least`. Oldest first.

    If an earlier version came back in one of them, they start where that version was first seen.
    """
    earliest = (
        "SELECT min(id) FROM (SELECT id FROM timeline WHERE path = ? ORDER BY id DESC LIMIT ?)"
    )
    row = min(row, store.value(earliest, path, at_least) or row)
    returned = (
        "SELECT min(id) FROM timeline INDEXED BY timeline_by_digest WHERE path = ?1 AND digest IN"
        " (SELECT digest FROM timeline WHERE path = ?1 AND id > ?2 AND before IS NULL)"
    )
    return steps(store, path, min(row, store.value(returned, path, row) or row))


def steps(store: Store, path: str, row: int = 0) -> Sequence[Step]:
    """Those from the id `row` on, oldest first."""
    query = f"SELECT {_COLUMNS} FROM timeline WHERE path = ? AND id >= ? ORDER BY id"
    found = store.rows(query, path, row)
    return [
        Step(
            digest,
            before,
            parsed(kept) or (),
            session,
            (edits or "").split(),
            departures=[Departure(*each) for each in parsed(departures) or ()],
            reindented=parsed(reindented) or (),
        )
        for digest, before, kept, session, edits, departures, reindented in found
    ]


def latest_write(store: Store, path: str) -> tuple[float, str] | None:
    """When a write to the file was last recorded, and the digest of what it left."""
    writes = "SELECT at, digest FROM timeline WHERE path = ? AND before IS NOT NULL"
    return next(iter(store.rows(f"{writes} ORDER BY id DESC LIMIT 1", path)), None)
