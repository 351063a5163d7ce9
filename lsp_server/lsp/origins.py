"""Which workspace an untitled plan belongs to."""

import os

from lsp_server.edits.document import parse_document
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.folders import Folders, path_of
from lsp_server.workspace.workspace import Workspace


def intended_path(uri: str) -> str:
    """Where an untitled document will be saved, if its URI says so, as `untitled:/a/b` does."""
    return path_of(uri.replace("untitled:", "file:", 1)) if uri.startswith("untitled:/") else ""


class Origins:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._known: dict[str, Workspace] = {}
        # The first line and the workspace of a new plan that the editor has yet to open.
        self._started: tuple[str, Workspace] | None = None

    def plan_started(self, text: str, workspace: Workspace) -> None:
        self._started = (text.partition("\n")[0], workspace)

    def set(self, uri: str, workspace: Workspace) -> None:
        self._known[uri] = workspace

    def forget(self, uri: str) -> None:
        """The editor gives the URI of a closed document to the next new one."""
        self._known.pop(uri, None)

    def assign(self, buffer: Buffer, candidates: list[Workspace]) -> None:
        """Give an untitled buffer the workspace that it was started from, else the one it fits."""
        uri, first_line = buffer.identity.uri, buffer.content.lines[0].rstrip("\r\n")
        if self._started and self._started[0] == first_line and uri not in self._known:
            self._known[uri], self._started = self._started[1], None
        if path := intended_path(uri):
            self._known[uri] = self._folders.of(path)
        fitting = [self._known[uri]] if uri in self._known else _best_fits(buffer, candidates)
        buffer.workspace = fitting[0]
        buffer.ambiguous_roots = [each.root for each in fitting] if len(fitting) > 1 else []


def _best_fits(buffer: Buffer, candidates: list[Workspace]) -> list[Workspace]:
    if len(candidates) == 1:
        return candidates
    plan = parse_document(buffer.snapshot().text, buffer.identity.kind).plan
    paths = {each.path for each in [*plan.sections, *(e.section for e in plan.file_edits)]}

    def has(workspace: Workspace, path: str) -> bool:
        real = os.path.normpath(os.path.join(workspace.root, path))
        return workspace.contains(real) and os.path.exists(real)

    counts = [sum(has(workspace, path) for path in paths) for workspace in candidates]
    best = [each for each, count in zip(candidates, counts, strict=True) if count == max(counts)]
    if paths and all(map(os.path.isabs, paths)):  # They name the same files from any workspace.
        return best[:1]
    return best if max(counts) or plan.file_edits else best[:1]
