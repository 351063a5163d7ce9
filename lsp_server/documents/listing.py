"""Finding and analysing the documents of a workspace."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence

from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.edits.document import Kind, kind_of, may_hold_anchors
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_FILE_BYTES
from lsp_server.workspace.files import File, first_bytes
from lsp_server.workspace.globs import matcher
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import Workspace, is_within

# Files that fail with these codes are normal in any folder, so they are skipped.
_UNREACHABLE = ("not-a-file", "file-not-found", "outside-workspace")
_NOT_TEXT = ("binary-file", "too-large")


def is_excluded(workspace: Workspace, name: str) -> bool:
    globs = workspace.settings.check.exclude
    return bool(globs) and matcher(tuple(globs))(name)


def document_names(workspace: Workspace, paths: Iterable[str], *, quiet: bool = False) -> list[str]:
    """The files at or under these real paths, without excluded ones and inner workspaces."""
    notify = (lambda _: None) if quiet else workspace.notify
    names = []
    for real in paths:
        name = workspace.name_of(real)
        if os.path.isdir(real):
            names += list_files(workspace.root, real, lambda n: notify(f"Cannot list {n}"))
        elif os.path.exists(real):
            names.append(name)
        else:
            raise HashlineError("file-not-found", f"{name}: No such file or directory.")
    folders = {name: name.rpartition("/")[0] for name in names if not is_excluded(workspace, name)}
    a_file_in = {folder: name for name, folder in folders.items()}
    homes = {f: workspace.home_of(workspace.path_of(name)).root for f, name in a_file_in.items()}
    inner = {
        root for root in set(homes.values()) - {workspace.root} if is_within(root, workspace.root)
    }
    if inner:  # The paths in their documents start at another root.
        listed = ", ".join(sorted(map(workspace.name_of, inner)))
        notify(f"Not checked, as workspaces of their own: {listed}.")
    return [name for name, folder in folders.items() if homes[folder] not in inner]


def analyses(
    analyzer: DocumentAnalyzer, names: Sequence[str], wanted: Callable[[File], bool] = bool
) -> Iterator[tuple[str, DocumentAnalysis | HashlineError]]:
    """The analysis, or the error, of each of the files that may hold anchors."""
    seen: set[str] = set()
    unsaved = analyzer.workspace.editors.unsaved_paths()
    for name in names:
        path = os.path.join(analyzer.workspace.root, name)
        if path not in unsaved and _cites_nothing(path, name, analyzer.links):
            continue
        try:
            document = _document(analyzer.workspace, name)
            if not document or document.path in seen or not wanted(document):
                continue
            if may_hold_anchors(document.text, kind_of(document.name), links=analyzer.links):
                seen.add(document.path)
                yield document.name, analyzer.analyze(document)
        except HashlineError as error:
            yield name, error


def _cites_nothing(path: str, name: str, links: bool) -> bool:
    """Whether a file certainly has no anchors. Opening it through the workspace costs far more."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return False
        data = first_bytes(path, status.st_size + 1)
    except OSError:
        return False
    if len(data) != status.st_size or 0 in data:  # It is being written, or may be UTF-16.
        return False
    text = Text(data.decode(errors="surrogateescape"))
    return not may_hold_anchors(text, kind_of(name), links=links)


def _document(workspace: Workspace, name: str) -> File | None:
    try:
        return workspace.open(name)
    except HashlineError as error:
        if error.code in _UNREACHABLE or (error.code in _NOT_TEXT and kind_of(name) is Kind.OTHER):
            return None
        raise
