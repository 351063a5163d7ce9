"""Which rows of which versions each session was shown."""

import math
import time
from typing import NamedTuple

from lsp_server.anchors.anchor import Anchor, Span
from lsp_server.anchors.text import Text, line_hashes
from lsp_server.store.database import Store


class View(NamedTuple):
    id: int
    session: str
    digest: str
    span: Span
    anchored: bool
    at: float


def record(store: Store, session: str, path: str, text: Text, span: Span, anchored: bool) -> None:
    # The hashes are kept so that a view still counts once its text has been evicted.
    hashes = "".join(line_hashes(span.of(text.lines))) if anchored else ""
    store.rows(
        "REPLACE INTO views (session, path, digest, start, stop, anchored, at, hashes)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(session, path, text.digest, span.start, span.stop, anchored, time.time(), hashes),
    )


def of_file(store: Store, session: str | None, path: str) -> list[View]:
    """Oldest first. A `session` of None stands for all of them."""
    found = store.rows(
        "SELECT id, session, digest, start, stop, anchored, at FROM views"
        " WHERE path = ? AND session = coalesce(?, session) ORDER BY id",
        *(path, session),
    )
    return [
        View(view_id, viewer, digest, Span(start, stop), bool(anchored), at)
        for view_id, viewer, digest, start, stop, anchored, at in found
    ]


def showing(
    store: Store,
    session: str | None,
    path: str,
    anchor: Anchor,
    since: float = 0,
    until: float = math.inf,
) -> list[str]:
    """The digests of the versions at which this very anchor was shown, oldest first."""
    index = anchor.line - 1
    found = store.rows(
        "SELECT digest FROM views WHERE path = ? AND session = coalesce(?, session)"
        " AND start <= ? AND stop > ? AND substr(hashes, 3 * (? - start) + 1, 3) = ?"
        " AND at > ? AND at < ? GROUP BY digest ORDER BY max(id)",
        *(path, session, index, index, index, anchor.hash, since, until),
    )
    return [digest for (digest,) in found]
