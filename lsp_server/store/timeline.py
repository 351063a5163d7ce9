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


def steps(store: Store, path: str) -> Sequence[Step]:
    """Oldest first."""
    found = store.rows(f"SELECT {_COLUMNS} FROM timeline WHERE path = ? ORDER BY id", path)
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
