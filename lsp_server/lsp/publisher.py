"""Deciding when to compute and send diagnostics."""

import asyncio
import time
from functools import partial

from lsprotocol import types

from lsp_server.lsp.base import BaseServer, log
from lsp_server.lsp.diagnostics import Diagnoser, Diagnosis
from lsp_server.lsp.references import ReferenceIndex
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.workspace.workspace import Workspace

# A diff of a long file holds the interpreter for milliseconds at a time, which a typist would feel.
# So the pause that starts one is a multiple of what the last one cost.
_MIN_PAUSE_S, _MAX_PAUSE_S, _PAUSE_PER_COST = 0.12, 1.0, 4
_MAX_WATCHED = 50


class Publisher:
    def __init__(self, server: BaseServer, references: ReferenceIndex) -> None:
        self._server, self._references = server, references
        self._diagnoser = Diagnoser()
        self._published: dict[str, Diagnosis] = {}
        self._watched: dict[str, Workspace] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._typed_in: str | None = None
        self._running = 0
        self._cost_s = 0.0

    def before_change(self, uri: str) -> None:
        """Pin the anchors just typed into another document, before their target changes."""
        if self._typed_in not in (None, uri):
            self.publish_now()

    def after_change(self, uri: str) -> None:
        self._stop_timer()
        self._typed_in = uri
        pause = min(max(_PAUSE_PER_COST * self._cost_s, _MIN_PAUSE_S), _MAX_PAUSE_S)
        self._timer = asyncio.get_running_loop().call_later(pause, self.publish_now)

    def publish_now(self) -> None:
        work = self._diagnose_typing if self._typed_in else self._diagnoser.diagnose
        self._stop_timer()
        self._typed_in = None
        self._running += 1
        self._server.query(partial(work, closed=dict(self._watched))).add_done_callback(self._send)

    def watch(self, uri: str, home: Workspace) -> None:
        """Publish a document's diagnostics even while it is closed, until it has none."""
        if len(self._watched) < _MAX_WATCHED:
            self._watched[uri] = home

    @property
    def has_documents(self) -> bool:
        return bool(self._server.buffers or self._watched)

    def forget(self, uri: str) -> None:
        if known := self._published.pop(uri, None):
            self._notify(uri, [])
            if known.cited:
                self._references.changed()

    @property
    def is_busy(self) -> bool:
        return bool(self._timer or self._running)

    def _diagnose_typing(
        self, snapshot: ServerSnapshot, closed: dict[str, Workspace]
    ) -> list[Diagnosis]:
        start = time.thread_time()
        found = self._diagnoser.diagnose(snapshot, closed)
        self._cost_s = time.thread_time() - start
        return found

    def _send(self, done: asyncio.Future[list[Diagnosis]]) -> None:
        self._running -= 1
        if error := done.exception():
            log.error("Diagnostics failed", exc_info=error)
            return
        about_citations = False
        for each in done.result():
            buffer = self._server.buffers.get(each.uri)
            known = self._published.get(each.uri)
            if (buffer and buffer.version) != each.version or known is each:
                continue  # Closed, opened, overtaken by typing, or sent already.
            if not (buffer or each.diagnostics):
                self._watched.pop(each.uri, None)
            self._published[each.uri] = each
            # Editors shift diagnostics as the text changes, so equal ones are not redundant.
            if not known or each.diagnostics or known.diagnostics or each.cited:
                self._notify(each.uri, each.diagnostics, each.version)
            about_citations |= each.cited != (known.cited if known else [])
        if about_citations:
            self._references.changed()

    def _notify(
        self, uri: str, diagnostics: list[types.Diagnostic], version: int | None = None
    ) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics, version=version)
        self._server.client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
