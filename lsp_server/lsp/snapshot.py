"""The editor's documents at one moment: all that a query on a worker thread may look at."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.documents.listing import is_excluded
from lsp_server.edits.document import Kind, kind_of, may_hold_anchors
from lsp_server.errors import HashlineError
from lsp_server.lsp.buffer import Buffer, BufferSnapshot, stamp_of
from lsp_server.lsp.client import Client
from lsp_server.lsp.folders import Folders, path_of, uri_of
from lsp_server.lsp.sync_state import SyncState
from lsp_server.resolve.kept import KeptVersions
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace, is_within

_MAX_CACHED_ANALYSES = 64
_SERIALS = count()
# An analysis that searched other files for moved lines is repeated after a multiple of its cost.
_MIN_SEARCH_INTERVAL_S, _INTERVAL_PER_COST = 2, 20
_ALL_BUFFERS = "*"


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
    root: str
    settings: object
    sources: dict[str, object]
    """The state of each document and path that it was made from."""
    expires: float
    """By `time.monotonic()`. Finite if it depends on more files than can be watched."""


class ServerSnapshot:
    """The buffers at one moment. As a workspace's `editors`, they take the place of files."""

    def __init__(
        self,
        buffers: Mapping[str, Buffer],
        folders: Folders,
        client: Client,
        analyses: dict[str, CachedAnalysis],
        kept: KeptVersions | None = None,
    ) -> None:
        for buffer in buffers.values():
            buffer.compare_with_disk()
        self.buffers = {uri: buffer.snapshot() for uri, buffer in buffers.items()}
        self.client, self.positions = client, client.positions
        self._homes = {uri: buffer.workspace for uri, buffer in buffers.items()}
        self._analyses, self.kept = analyses, kept
        self._disk_states = {uri: buffer.disk_state for uri, buffer in buffers.items()}
        self._ambiguous = {
            uri: b.ambiguous_roots for uri, b in buffers.items() if b.ambiguous_roots
        }
        self._folders = folders.open if folders.roots else []
        self._links = dict(folders.links)
        self._states: dict[str, object] = {_ALL_BUFFERS: [b.serial for b in self.buffers.values()]}

    @cached_property
    def _by_path(self) -> dict[str, BufferSnapshot]:
        """The buffer of each real path. If a link gives a file two, the one with changes wins."""
        found: dict[str, BufferSnapshot] = {}
        for each in self.buffers.values():
            if each.path and not (each.path in found and self.has_changes(found[each.path])):
                found[each.path] = each
        return found

    def has_changes(self, buffer: BufferSnapshot) -> bool:
        return self.sync_state(buffer) in (SyncState.UNSAVED, SyncState.CONFLICTING)

    def overlaid(self, workspace: Workspace) -> Workspace:
        workspace.store.reopen_if_replaced()
        return workspace.with_editors(self)

    def home(self, uri: str) -> Workspace:
        return self._homes[uri]

    def buffer_at(self, path: str) -> BufferSnapshot | None:
        return self._by_path.get(path)

    def sync_state(self, buffer: BufferSnapshot) -> SyncState:
        return self._disk_states[buffer.uri].sync_state(buffer.text)

    def document(self, uri: str, home: Workspace | None = None) -> Document:
        """An open document, or else the one on disk in the workspace `home`."""
        if buffer := self.buffers.get(uri):
            workspace = self.overlaid(self._homes[uri])
            name = workspace.name_of(buffer.path) if buffer.path else buffer.untitled_name
            unsaved = self.sync_state(buffer) is not SyncState.CLEAN
            encoding = workspace.encoding_of(name)
            file = File(buffer.path, name, buffer.text, encoding, unsaved=unsaved)
            return Document(workspace, file, buffer.kind)
        if not home or not path_of(uri):
            raise HashlineError("file-not-found", f"{uri} is not open.")
        workspace = self.overlaid(home)
        file = workspace.open(path_of(uri))
        return Document(workspace, file, kind_of(file.name))

    def analyze(self, uri: str, home: Workspace | None = None) -> DocumentAnalysis | None:
        """A document's analysis, cached while nothing changes. None if it has no anchors."""
        if uri in self._ambiguous:
            return None
        home = self._homes.get(uri, home)
        if (known := self._analyses.get(uri)) and home and self._is_current(known, home):
            return known.analysis
        sources, started, expires = {uri: self.state(uri)}, time.monotonic(), math.inf
        workspace, file, kind = self.document(uri, home)
        links, analysis = workspace.settings.check.links, None
        last = self._analyses.pop(uri, None)
        had_anchors = last and last.analysis and last.analysis.mentions
        wanted = had_anchors or may_hold_anchors(file.text, kind, links=links)
        if wanted and not is_excluded(workspace, file.name):
            analyzer = self.analyzer(workspace, self.kept)
            analysis = analyzer.analyze(file, kind)
            commits = os.path.join(workspace.root, ".git", "logs", "HEAD")
            consulted = (
                p for each in [analyzer.targets, *analyzer.neighbours] for p in each.consulted
            )
            sources |= {path: self.state(path) for path in [commits, *consulted]}
            if analyzer.targets.surroundings.was_searched:
                sources[_ALL_BUFFERS] = self.state(_ALL_BUFFERS)
                cost = time.monotonic() - started
                expires = started + max(_MIN_SEARCH_INTERVAL_S, _INTERVAL_PER_COST * cost)
        self._analyses[uri] = CachedAnalysis(
            next(_SERIALS), analysis, workspace.root, workspace.settings, sources, expires
        )
        closed = [each for each in self._analyses if each not in self.buffers]
        for each in closed[:-_MAX_CACHED_ANALYSES]:
            del self._analyses[each]
        return analysis

    def analyzer(self, workspace: Workspace, kept: KeptVersions | None = None) -> DocumentAnalyzer:
        others = [self.overlaid(each) for each in self._folders if each.root != workspace.root]
        links = workspace.settings.check.links
        return DocumentAnalyzer(workspace, links=links, neighbours=others, kept=kept)

    def fresh_analysis(self, uri: str, home: Workspace) -> DocumentAnalysis:
        """An analysis that ignores the cache and `check.exclude`."""
        self.check_unambiguous(uri)
        workspace, file, kind = self.document(uri, home)
        return self.analyzer(workspace).analyze(file, kind)

    def check_unambiguous(self, uri: str) -> None:
        if roots := self._ambiguous.get(uri):
            raise HashlineError(
                "ambiguous-workspace",
                f"This plan fits several workspaces: {', '.join(roots)}. "
                "Save it in the one that it is meant for.",
            )

    def analysis_serial(self, uri: str) -> int | None:
        """A number that changes whenever the document is analyzed again."""
        return self._analyses[uri].serial if uri in self._analyses else None

    def state(self, source: str) -> object:
        """A value for a path or a URI that changes whenever its text does."""
        if source not in self._states:
            is_path = os.path.isabs(source)
            buffer = self._by_path.get(source) if is_path else self.buffers.get(source)
            path = source if is_path else buffer.path if buffer else path_of(source)
            self._states[source] = (buffer and buffer.serial, stamp_of(path))
        return self._states[source]

    def _is_current(self, known: CachedAnalysis, home: Workspace) -> bool:
        return (
            known.root == home.root
            and known.settings is home.settings
            and time.monotonic() < known.expires
            and all(self.state(source) == state for source, state in known.sources.items())
        )

    def uri_of(self, file: File) -> str:
        if file.path:
            return self.uri_at(file.path)
        return next(uri for uri, each in self.buffers.items() if each.untitled_name == file.name)

    def uri_at(self, path: str) -> str:
        """The editor's name for a real path, which may lead through a link to a folder."""
        if buffer := self._by_path.get(path):
            return buffer.uri
        for real, link in self._links.items():
            if is_within(path, real):
                return uri_of(link + path[len(real) :])
        return uri_of(path)

    def location(self, file: File, span: Span) -> types.Location:
        return types.Location(uri=self.uri_of(file), range=self.positions.lines(file.text, span))

    def unsaved_paths(self) -> set[str]:
        return {
            p for p, each in self._by_path.items() if self.sync_state(each) is SyncState.UNSAVED
        }

    def unsaved_text(self, path: str, name: str) -> Text | None:
        """A buffer's text. A clean one counts too, since an edit goes to it and not to the disk."""
        buffer = self._by_path.get(path)
        if buffer and self.sync_state(buffer) is not SyncState.OUTDATED:
            return buffer.text
        return None

    def holds(self, edit: BufferEdit) -> bool:
        return False

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        """Refuse, since only the snapshot that `Server.write` gives can change buffers."""
        raise HashlineError("file-changed", f"{edits[0].name} is open in the editor.")

    def save(self, path: str) -> bool:
        return False
