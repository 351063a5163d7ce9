"""Where each workspace's comments are, worked out again only for the files that have changed."""

import os
import time
from itertools import count
from typing import NamedTuple

from lsp_server.align.mapping import align
from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.sync_state import SyncState
from lsp_server.review.comments import Thread, located
from lsp_server.review.report import client_of
from lsp_server.store import comments, operations
from lsp_server.store.comments import PERSON, Comment, Remark
from lsp_server.workspace.workspace import Workspace

_STARTED = time.time()
_SERIALS = count()


class _Located(NamedTuple):
    """The comments that were made on one file."""

    serial: int
    state: object
    """Of all that they were located from."""
    threads: list[Thread]


class CommentIndex:
    """For one workspace. Only the worker thread uses it.

    It keeps what was resolved since the server started, so that a last reply can be read.
    """

    def __init__(self, home: Workspace) -> None:
        self.home = home
        self._revision = 0
        self._by_origin: dict[str, list[Comment]] = {}
        self._located: dict[str, _Located] = {}

    @property
    def serials(self) -> list[int]:
        """They change whenever a comment or its place may have."""
        return [each.serial for each in self._located.values()]

    @property
    def threads(self) -> list[Thread]:
        return [thread for each in self._located.values() for thread in each.threads]

    def refresh(self, snapshot: ServerSnapshot) -> None:
        log = self.home.log
        revision = operations.counter(log, comments.REVISION) if os.path.exists(log.path) else 0
        if revision != self._revision:
            self._revision, self._by_origin = revision, {}
            recent = "coalesce(resolved_at >= ?, true)"
            for comment in comments.select(log, recent, _STARTED) if revision else ():
                self._by_origin.setdefault(comment.path, []).append(comment)
        self._located = {name: self._locate(snapshot, name) for name in self._by_origin}

    def _locate(self, snapshot: ServerSnapshot, name: str) -> _Located:
        known = self._located.get(name)
        if known and known.state == self._state(snapshot, name, known.threads):
            return known
        threads = located(snapshot.overlaid(self.home), self._by_origin[name], snapshot.kept)
        threads = [_as_shown(snapshot, each) for each in threads]
        return _Located(next(_SERIALS), self._state(snapshot, name, threads), threads)

    def _state(self, snapshot: ServerSnapshot, name: str, threads: list[Thread]) -> object:
        paths, latest = {self.home.path_of(name), *(each.file.path for each in threads)}, None
        if not all(each.span.size for each in threads):  # The lines may turn up in another file.
            paths |= {each.path for each in snapshot.buffers.values() if each.path}
            latest = operations.select(self.home.log, "ORDER BY id DESC LIMIT 1")
        return self._by_origin[name], latest, {path: snapshot.state(path) for path in paths}


_indexes: dict[str, CommentIndex] = {}


def current_comments(snapshot: ServerSnapshot, home: Workspace) -> CommentIndex:
    if home.root not in _indexes or _indexes[home.root].home is not home:
        _indexes[home.root] = CommentIndex(home)
    _indexes[home.root].refresh(snapshot)
    return _indexes[home.root]


def open_threads(snapshot: ServerSnapshot, uri: str) -> list[Thread]:
    """A buffer's unresolved comments. None for a client that draws them itself."""
    if snapshot.client.has_extension("comments") or not (path := snapshot.buffers[uri].path):
        return []
    threads = current_comments(snapshot, snapshot.home(uri)).threads
    return [each for each in threads if each.file.path == path and not each.comment.is_resolved]


def marked_lines(thread: Thread) -> Span:
    """The lines that stand for a comment. If its own are gone, the one in their place."""
    start = max(min(thread.span.start, len(thread.file.text.lines) - 1), 0)
    return Span(start, max(thread.span.stop, start + 1))


def speaker(remark: Remark) -> str:
    """Who said something. No agent can pass for the person."""
    return "You" if remark.author == PERSON else f"{client_of(remark.author)} (agent)"


def _as_shown(snapshot: ServerSnapshot, thread: Thread) -> Thread:
    """A thread in the editor's text, which may be older than the file."""
    buffer = snapshot.buffer_at(thread.file.path)
    if not buffer or snapshot.sync_state(buffer) is not SyncState.OUTDATED:
        return thread
    span = Span(0, 0)
    if thread.span.size:
        placed = align(thread.file.text.lines, buffer.text.lines).place(thread.span)
        span = placed.span if placed.state not in (State.AMBIGUOUS, State.UNKNOWN) else span
    file = thread.file._replace(text=buffer.text)
    return thread._replace(file=file, span=span, is_changed=thread.then != span.of(file.text.lines))
