"""A session's views of a file, in order, with its reads told apart from its glimpses.

A glimpse is rows that came unasked, in a denial, a refusal or the reply to an edit. They count as
seen, but retire no older view: the next call may have been written before they arrived. For the
same reason, a read becomes a glimpse if its own message goes on to edit the file.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from lsp_server.anchors.anchor import Span, merged, without
from lsp_server.anchors.text import version_of
from lsp_server.store import sessions, views
from lsp_server.store.database import Store
from lsp_server.store.memos import Memo
from lsp_server.workspace.workspace import History

_GLIMPSES = Memo("glimpses", list[str])
_REREADS = Memo("rereads", dict[str, float])
_MAX_GLIMPSES = 200


class Look(NamedTuple):
    """All that a session was shown of one version, before it was shown another."""

    digest: str
    shown: list[Span]
    read: list[Span]
    """Those of the lines that were more than glimpsed."""


def looks_at(history: History, session: str) -> Iterator[Look]:
    """The session's looks at a file, latest first. A version that came back has several."""
    glimpses = set(_glimpses(history, session))
    found = views.of_file(history.store, session, history.name)
    for digest, group in groupby(reversed(found), lambda view: view.digest):
        shown = [view.span for view in group]
        read = [span for span in shown if _mark(digest, span) not in glimpses]
        yield Look(digest, merged(shown), merged(read))


def note_views(
    history: History, session: str, digest: str, spans: Sequence[Span], is_read: bool
) -> None:
    """Remember whether the views that were just recorded are reads or glimpses."""
    old, marks = _glimpses(history, session), [_mark(digest, span) for span in spans]
    new = [*(mark for mark in old if mark not in marks), *([] if is_read else marks)]
    if new != old:
        _GLIMPSES.put(history.store, new[-_MAX_GLIMPSES:], session, history.name)


def note_reread(history: History, session: str, digest: str, spans: Sequence[Span]) -> None:
    """Call before a read is recorded. It is remembered if it could retire an older view."""
    looks = list(looks_at(history, session))
    if any(look.digest != digest for look in looks):
        known = looks[0].read if looks[0].digest == digest else []
        if new := {_mark(digest, span): time.time() for span in spans if without([span], known)}:
            old = _REREADS.get(history.store, session, history.name) or {}
            latest = [*(old | new).items()][-_MAX_GLIMPSES:]
            _REREADS.put(history.store, dict(latest), session, history.name)


def discount_later_reads(
    history: History, session: str, written_at: Callable[[], float | None]
) -> bool:
    """Make glimpses of the reads that an edit was written before. Returns whether there are any."""
    rereads = _REREADS.get(history.store, session, history.name)
    if not rereads:
        return False
    at = written_at()
    later = [mark for mark, read_at in rereads.items() if at and read_at > at]
    with history.store.transaction():
        _REREADS.take(history.store, session, history.name)
        marks = [*_glimpses(history, session), *later]
        _GLIMPSES.put(history.store, marks[-_MAX_GLIMPSES:], session, history.name)
    return bool(later)


def inherit(store: Store, parent: str, fork: str) -> None:
    """Give a forked conversation what its parent had seen, and the files that it watched."""
    columns = "path, digest, start, stop, anchored, at, hashes"
    with store.transaction():
        store.rows(
            f"INSERT OR IGNORE INTO views (session, {columns})"
            f" SELECT ?, {columns} FROM views WHERE session = ? ORDER BY id",
            *(fork, parent),
        )
        sessions.save(store, sessions.resume(store, fork))  # Or it would keep no watches.
        sessions.watch(store, fork, sessions.watches(store, parent))
        for (name,) in store.rows("SELECT DISTINCT path FROM views WHERE session = ?", parent):
            if glimpses := _GLIMPSES.get(store, parent, name):
                _GLIMPSES.put(store, glimpses, fork, name)


def _glimpses(history: History, session: str) -> list[str]:
    return _GLIMPSES.get(history.store, session, history.name) or []


def _mark(digest: str, span: Span) -> str:
    return f"{version_of(digest)} {span.start} {span.stop}"
