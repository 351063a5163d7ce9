"""The order in which each file's versions were met, and which of them Hashline wrote."""

import json
import time
from collections.abc import Sequence

from lsp_server.anchors.version_history import Step
from lsp_server.store.database import Store
from lsp_server.store.memos import parsed


def record_sighting(store: Store, path: str, digest: str) -> None:
    latest = "SELECT digest FROM timeline WHERE path = ? ORDER BY id DESC LIMIT 1"
    if store.value(latest, path) != digest:
        store.rows(
            "INSERT INTO timeline (path, digest, at) VALUES (?, ?, ?)", path, digest, time.time()
        )


def record_write(store: Store, path: str, step: Step) -> None:
    store.rows(
        "INSERT INTO timeline (path, digest, at, before, kept, session, edits)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(path, step.digest, time.time(), step.before),
        *(json.dumps(step.kept), step.session, " ".join(step.edits)),
    )


def steps(store: Store, path: str) -> Sequence[Step]:
    """Oldest first."""
    found = store.rows(
        "SELECT digest, before, kept, session, edits FROM timeline WHERE path = ? ORDER BY id", path
    )
    return [
        Step(digest, before, parsed(kept) or (), session, (edits or "").split())
        for digest, before, kept, session, edits in found
    ]
