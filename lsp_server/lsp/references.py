"""The plans and citations that point into a document, from open and closed files."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from lsp_server.documents.reference_scan import Catalog
from lsp_server.documents.resolved import Resolved
from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

T = TypeVar("T")
_RESCAN_S = 10


class Reference(NamedTuple):
    document: File
    anchor: Resolved


class _Scan:
    def __init__(self, workspace: Workspace) -> None:
        self.catalog = Catalog(workspace)
        self.task: asyncio.Task[None] | None = None
        self.at = -float("inf")


class ReferenceIndex:
    def __init__(self, server: BaseServer) -> None:
        self._server = server
        self._scans: dict[str, _Scan] = {}

    async def query(
        self,
        uri: str,
        work: Callable[[ServerSnapshot, list[Reference]], T],
        *,
        thorough: bool = False,
    ) -> T:
        """Run `work` on a file's references. Only `thorough` waits for a scan of closed files."""
        server = self._server
        workspace = server.workspace_of(uri)
        scan = self._scan(workspace, thorough)
        if scan and scan.task and (thorough or scan.at < 0):
            await asyncio.wait([scan.task], timeout=None if thorough else 0.5)

        def found(snapshot: ServerSnapshot) -> T:
            file = snapshot.document(uri, workspace).file
            names = scan.catalog.citing(file.name) if scan else []
            paths = [os.path.join(workspace.root, name) for name in names]
            closed = [uri_of(path) for path in paths if not snapshot.buffer_at(path)]
            return work(
                snapshot, _references(snapshot, [*snapshot.buffers, *closed], workspace, file)
            )

        return await server.query(found)

    async def documents_citing(self, workspace: Workspace, names: Iterable[str]) -> list[str]:
        """The paths of the documents on disk that may cite a file with one of these base names."""
        if not (scan := self._scan(workspace, now=True)):
            return []
        if scan.task:
            await asyncio.wait([scan.task])
        return sorted({workspace.path_of(each) for n in names for each in scan.catalog.citing(n)})

    def changed(self) -> None:
        client = self._server.client
        client.refresh("codeLens")
        is_chosen = any(each.settings.hints.lines == "cited" for each in self._server.folders.open)
        if is_chosen or client.has_extension("endHints"):
            client.refresh("inlayHint")

    def _scan(self, workspace: Workspace, now: bool) -> _Scan | None:
        if not self._server.folders.is_project(workspace):
            return None
        scan = self._scans.get(workspace.root) or _Scan(workspace)
        self._scans[workspace.root] = scan
        if not scan.task and (now or time.monotonic() - scan.at > _RESCAN_S):
            scan.task = self._server.spawn(self._rescan(scan))
        return scan

    async def _rescan(self, scan: _Scan) -> None:
        try:
            if await asyncio.to_thread(scan.catalog.refresh):
                self.changed()
        finally:
            scan.task, scan.at = None, time.monotonic()


def _references(
    snapshot: ServerSnapshot, uris: list[str], workspace: Workspace, file: File
) -> list[Reference]:
    found = []
    for uri in uris:
        with suppress(HashlineError):
            if analysis := snapshot.analyze(uri, workspace):
                found += [
                    Reference(analysis.document, anchor)
                    for anchor in analysis.pending_anchors
                    if anchor.file.path == file.path and anchor.is_placed
                ]
    return found
