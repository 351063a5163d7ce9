"""Which rows of which versions each session was shown."""

import math
import time
from typing import NamedTuple

from lsp_server.anchors.anchor import Anchor, QuotedAnchor, Span
from lsp_server.anchors.text import Text, line_hashes
from lsp_server.store.database import Store

# In the place of a view's hashes: the session knows these lines, but not their numbers.
_UNNUMBERED = "-"


class StoredView(NamedTuple):
    id: int
    session: str
    digest: str
    span: Span
    anchored: bool
    at: float


def record(
    store: Store,
    session: str,
    path: str,
    text: Text,
    span: Span,
    anchored: bool,
    numbered: bool = True,
) -> None:
    # The hashes are kept so that a view still counts once its text has been evicted.
    hashes = "".join(line_hashes(span.of(text.lines))) if anchored else ""
    row = (session, path, text.digest, span.start, span.stop, anchored)
    if not numbered:  # If this version was shown before, that view keeps its numbers.
        same = "(session, path, digest, start, stop, anchored) = (?, ?, ?, ?, ?, ?)"
        earlier = store.value(f"SELECT hashes FROM views WHERE {same}", *row)
        hashes = _UNNUMBERED if earlier is None else earlier
    store.rows(
        "REPLACE INTO views (session, path, digest, start, stop, anchored, at, hashes)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(*row, time.time(), hashes),
    )


def of_file(store: Store, session: str | None, path: str) -> list[StoredView]:
    """Oldest first. A `session` of None stands for all of them."""
    found = store.rows(
        "SELECT id, session, digest, start, stop, anchored, at FROM views"
        f" WHERE {_of(session)} ORDER BY id",
        *(path, session),
    )
    return [
        StoredView(view_id, viewer, digest, Span(start, stop), bool(anchored), at)
        for view_id, viewer, digest, start, stop, anchored, at in found
    ]


def of_version(
    store: Store, session: str | None, path: str, digest: str, *, only_numbered: bool = False
) -> list[Span]:
    found = store.rows(
        f"SELECT start, stop FROM views WHERE {_of(session)} AND digest = ? AND hashes IS NOT ?",
        *(path, session, digest, _UNNUMBERED if only_numbered else None),
    )
    return [Span(*row) for row in found]


def likely_versions(store: Store, session: str | None, path: str, most: int) -> list[str]:
    """The versions of the latest views and of the widest ones, latest first."""
    some = f"SELECT id, digest FROM views WHERE {_of(session)}"
    found = store.rows(
        f"SELECT * FROM ({some} ORDER BY id DESC LIMIT ?)"
        f" UNION SELECT * FROM ({some} ORDER BY stop - start DESC, id DESC LIMIT ?)"
        " ORDER BY 1 DESC",
        *(path, session, most, path, session, most),
    )
    return list(dict.fromkeys(digest for _, digest in found))


def exist(store: Store, session: str | None, path: str) -> bool:
    return bool(store.value(f"SELECT 1 FROM views WHERE {_of(session)} LIMIT 1", path, session))


def showing(
    store: Store,
    session: str | None,
    path: str,
    anchor: Anchor | QuotedAnchor,
    since: float = 0,
    until: float = math.inf,
) -> list[str]:
    """The digests of the versions at which this very anchor was shown, oldest first.

    For a quoted anchor, those at which its line was shown under that number, whatever that said.
    """
    index, digits = anchor.line - 1, anchor.hash if isinstance(anchor, Anchor) else None
    found = store.rows(
        f"SELECT digest FROM views WHERE {_of(session)} AND start <= ? AND stop > ?"
        " AND (? IS NULL OR substr(hashes, 3 * (? - start) + 1, 3) = ?)"
        " AND hashes != ? AND at > ? AND at < ? GROUP BY digest ORDER BY max(id)",
        *(path, session, index, index, digits, index, digits, _UNNUMBERED, since, until),
    )
    return [digest for (digest,) in found]


def _of(session: str | None) -> str:
    """The condition on a path and a session, spelled so that the index serves both."""
    return "path = ? AND " + ("? IS NULL" if session is None else "session = ?")
