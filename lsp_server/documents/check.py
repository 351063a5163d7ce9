"""The `check` tool: stale anchors in a workspace's plans and citations."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lsp_server.anchors.citation import Extent
from lsp_server.anchors.placement import State
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.documents.findings import UNVERIFIED, Finding, findings
from lsp_server.edits.document import Kind, kind_of, may_hold_anchors
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.workspace.files import File
from lsp_server.workspace.globs import matcher
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import Workspace, find_root, is_within

# A folder holds such files as a matter of course.
_ELSEWHERE = ("not-a-file", "file-not-found", "outside-workspace")
_NOT_TEXT = ("binary-file", "too-large")
_SHALLOW = "This clone is shallow, so older anchors cannot be checked: run `git fetch --unshallow`."


class Checked(NamedTuple):
    name: str
    anchors: int
    findings: list[Finding]
    fixed: int = 0


def check(
    session: Session, paths: Sequence[str] = (), *, links: bool = False, fix: bool = False
) -> Iterator[Checked]:
    """One result for each document that has anchors or faults."""
    workspace = session.workspace
    links = links or workspace.settings.check.links
    analyzer = DocumentAnalyzer(workspace, links=links)
    names = _names(session, paths)
    fixed = {}
    if fix:
        from lsp_server.documents.fix import fix_documents

        analyses = (
            each for _, each in _analyses(analyzer, names) if isinstance(each, DocumentAnalysis)
        )
        fixed = fix_documents(session, analyses, links)
        analyzer = DocumentAnalyzer(workspace, links=links)
    codes = set()
    for name, analysis in _analyses(analyzer, names):
        if isinstance(analysis, HashlineError):
            yield Checked(name, 0, [Finding(Extent(0, 0, 0), analysis.code, analysis.message)])
        elif (found := findings(analysis)) or analysis.anchors:
            codes |= {finding.code for finding in found}
            yield Checked(name, len(analysis.anchors), found, fixed.get(name, 0))
    if (links or codes & {UNVERIFIED, State.UNKNOWN}) and analyzer.history.is_shallow:
        workspace.notify(_SHALLOW)


def is_excluded(workspace: Workspace, name: str) -> bool:
    globs = workspace.settings.check.exclude
    return bool(globs) and matcher(tuple(globs))(name)


def _names(session: Session, paths: Sequence[str]) -> list[str]:
    workspace = session.workspace
    names = []
    for real in map(session.locate, paths) if paths else [workspace.root]:
        name = workspace.name_of(real)
        if os.path.isdir(real):
            names += list_files(
                workspace.root, real, lambda n: workspace.notify(f"Cannot list {n}")
            )
        elif os.path.exists(real):
            names.append(name)
        else:
            raise HashlineError("file-not-found", f"{name}: No such file or directory.")
    return _own(workspace, [n for n in dict.fromkeys(names) if not is_excluded(workspace, n)])


def _own(workspace: Workspace, names: list[str]) -> list[str]:
    """Without the files of a workspace inside, whose paths start elsewhere."""

    @cache
    def is_own(folder: str) -> bool:
        root = find_root(os.path.join(workspace.root, folder))
        if is_inner := root != workspace.root and is_within(root, workspace.root):
            inner.add(workspace.name_of(root))
        return not is_inner

    inner: set[str] = set()
    own = [name for name in names if is_own(os.path.dirname(name))]
    if inner:
        workspace.notify(f"Not checked, as workspaces of their own: {', '.join(sorted(inner))}.")
    return own


def _analyses(
    analyzer: DocumentAnalyzer, names: Sequence[str]
) -> Iterator[tuple[str, DocumentAnalysis | HashlineError]]:
    seen: set[str] = set()
    for name in names:
        try:
            document = _document(analyzer.workspace, name)
            if not document or document.path in seen:
                continue
            if may_hold_anchors(document.text, kind_of(document.name), links=analyzer.links):
                seen.add(document.path)
                yield document.name, analyzer.analyze(document)
        except HashlineError as error:
            yield name, error


def _document(workspace: Workspace, name: str) -> File | None:
    try:
        return workspace.open(name)
    except HashlineError as error:
        if error.code in _ELSEWHERE or (error.code in _NOT_TEXT and kind_of(name) is Kind.OTHER):
            return None
        raise
