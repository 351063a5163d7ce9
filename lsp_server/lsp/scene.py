"""The editor's documents at one moment: all that a query on a worker thread may look at."""

import copy
import os
from collections.abc import Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer, Given
from lsp_server.documents.check import is_excluded
from lsp_server.edits.document import Kind, kind_of, may_hold_anchors
from lsp_server.errors import HashlineError
from lsp_server.lsp.buffer import BufferSnapshot, SyncState, stamp_of
from lsp_server.lsp.client import Client
from lsp_server.lsp.folders import path_of, uri_of
from lsp_server.session.session import Session
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

EDITOR_SESSION = "editor"
_MAX_CACHED_ANALYSES = 64
_SERIALS = count()


class Document(NamedTuple):
    workspace: Workspace
    file: File
    """As the editor shows it."""
    kind: Kind

    @property
    def session(self) -> Session:
        return Session(self.workspace, EDITOR_SESSION)


class CachedAnalysis(NamedTuple):
    serial: int
    analysis: DocumentAnalysis | None
    settings: object
    sources: dict[str, object]
    """The state of each document and path that it was made from."""


class ServerSnapshot:
    """As a workspace's `editors`, it lays the buffers over the disk."""

    def __init__(
        self,
        snapshots: Mapping[str, tuple[BufferSnapshot, Workspace]],
        client: Client,
        analyses: dict[str, CachedAnalysis],
    ) -> None:
        self.snapshots = {uri: snapshot for uri, (snapshot, _) in snapshots.items()}
        self.client, self.positions = client, client.positions
        self._homes = {uri: workspace for uri, (_, workspace) in snapshots.items()}
        self._analyses = analyses
        self._sync_states: dict[str, SyncState] = {}
        self._states: dict[str, object] = {}

    @cached_property
    def _by_path(self) -> dict[str, BufferSnapshot]:
        """Of a file that is open under two names, as through a link, the buffer with changes."""
        found: dict[str, BufferSnapshot] = {}
        for each in self.snapshots.values():
            if each.path and not (each.path in found and self.has_changes(found[each.path])):
                found[each.path] = each
        return found

    def has_changes(self, snapshot: BufferSnapshot) -> bool:
        return self.sync_state(snapshot) in (SyncState.UNSAVED, SyncState.CONFLICTING)

    def overlaid(self, workspace: Workspace) -> Workspace:
        workspace.store.reopen_if_replaced()
        overlay = copy.copy(workspace)
        overlay.editors = self
        return overlay

    def home(self, uri: str) -> Workspace:
        return self._homes[uri]

    def snapshot_at(self, path: str) -> BufferSnapshot | None:
        return self._by_path.get(path)

    def sync_state(self, snapshot: BufferSnapshot) -> SyncState:
        if snapshot.uri not in self._sync_states:
            self._sync_states[snapshot.uri] = snapshot.sync_state(self._homes[snapshot.uri])
        return self._sync_states[snapshot.uri]

    def document(self, uri: str, home: Workspace | None = None) -> Document:
        """One that is not open is read from the disk, in the workspace `home`."""
        if snapshot := self.snapshots.get(uri):
            workspace = self.overlaid(self._homes[uri])
            name = workspace.name_of(snapshot.path) if snapshot.path else uri
            unsaved = self.sync_state(snapshot) is not SyncState.CLEAN
            encoding = workspace.encoding_of(name)
            file = File(snapshot.path, name, snapshot.text, encoding, unsaved=unsaved)
            return Document(workspace, file, snapshot.kind)
        if not home or not path_of(uri):
            raise HashlineError("file-not-found", f"{uri} is not open.")
        workspace = self.overlaid(home)
        file = workspace.open(path_of(uri))
        return Document(workspace, file, kind_of(file.name))

    def analyze(self, uri: str, home: Workspace | None = None) -> DocumentAnalysis | None:
        """The last review if nothing has changed since. None where there are no anchors."""
        home = self._homes.get(uri, home)
        known = self._analyses.get(uri)
        if known and home and known.settings is home.settings and self.is_current(known.sources):
            return known.analysis
        return self.analyze_again(uri, home)

    def analyze_again(
        self, uri: str, home: Workspace | None = None, given: Given | None = None
    ) -> DocumentAnalysis | None:
        sources = {uri: self.state(uri)}
        workspace, file, kind = self.document(uri, home)
        links, analysis = workspace.settings.check.links, None
        last = self._analyses.pop(uri, None)
        had_anchors = last and last.analysis and last.analysis.mentions
        wanted = had_anchors or may_hold_anchors(file.text, kind, links=links)
        if wanted and not is_excluded(workspace, file.name):
            analyzer = DocumentAnalyzer(workspace, links=links)
            analysis = analyzer.analyze(file, kind, given)
            commits = os.path.join(workspace.root, ".git", "logs", "HEAD")
            sources |= {path: self.state(path) for path in [commits, *analyzer.targets.consulted]}
        self._analyses[uri] = CachedAnalysis(next(_SERIALS), analysis, workspace.settings, sources)
        closed = [each for each in self._analyses if each not in self.snapshots]
        for each in closed[:-_MAX_CACHED_ANALYSES]:
            del self._analyses[each]
        return analysis

    def analysis_serial(self, uri: str) -> int | None:
        """Changes whenever the document is reviewed afresh."""
        return self._analyses[uri].serial if uri in self._analyses else None

    def state(self, source: str) -> object:
        """Of a path or a URI: equal for as long as its text is."""
        if source not in self._states:
            is_path = os.path.isabs(source)
            snapshot = self._by_path.get(source) if is_path else self.snapshots.get(source)
            path = source if is_path else snapshot.path if snapshot else path_of(source)
            self._states[source] = (snapshot and snapshot.serial, stamp_of(path))
        return self._states[source]

    def is_current(self, sources: Mapping[str, object]) -> bool:
        return all(self.state(source) == state for source, state in sources.items())

    def uri_of(self, file: File) -> str:
        if not file.path:
            return file.name
        return self._by_path[file.path].uri if file.path in self._by_path else uri_of(file.path)

    def location(self, file: File, span: Span) -> types.Location:
        return types.Location(uri=self.uri_of(file), range=self.positions.lines(file.text, span))

    def unsaved_paths(self) -> set[str]:
        return {
            p for p, each in self._by_path.items() if self.sync_state(each) is SyncState.UNSAVED
        }

    def unsaved_text(self, path: str, name: str) -> Text | None:
        """A clean buffer too: it is what an edit will be applied to, in the editor's own codec."""
        snapshot = self._by_path.get(path)
        if snapshot and self.sync_state(snapshot) is not SyncState.OUTDATED:
            return snapshot.text
        return None

    def replace_text(self, path: str, name: str, before: Text, after: Text) -> None:
        raise HashlineError("file-changed", f"{name} is open in the editor.")
