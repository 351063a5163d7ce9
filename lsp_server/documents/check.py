"""The `check` tool: stale anchors in a workspace's plans and citations."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.citation import Extent
from lsp_server.anchors.placement import State
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.documents.findings import UNVERIFIED, Finding, findings
from lsp_server.documents.repairs import moved_anchors, update_moved
from lsp_server.edits.document import Kind, kind_of, may_hold_anchors
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.workspace.files import File
from lsp_server.workspace.globs import matcher
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import Workspace, is_within
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry

# Files that fail with these codes are normal in any folder, so they are skipped.
_UNREACHABLE = ("not-a-file", "file-not-found", "outside-workspace")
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
    """One result for each document that has anchors or errors."""
    workspace = session.workspace
    links = links or workspace.settings.check.links
    names = _names(session, paths)
    fixed = _fix(session, names, links) if fix else {}
    analyzer = DocumentAnalyzer(workspace, links=links)
    codes = set()
    for name, analysis in _analyses(analyzer, names):
        if isinstance(analysis, HashlineError):
            yield Checked(name, 0, [Finding(Extent(0, 0, 0), analysis.code, analysis.message)])
        elif (found := findings(analysis)) or analysis.anchors:
            codes |= {finding.code for finding in found}
            yield Checked(name, len(analysis.anchors), found, fixed.get(name, 0))
    if (links or codes & {UNVERIFIED, State.UNKNOWN}) and analyzer.repository.is_shallow:
        workspace.notify(_SHALLOW)


def is_excluded(workspace: Workspace, name: str) -> bool:
    globs = workspace.settings.check.exclude
    return bool(globs) and matcher(tuple(globs))(name)


def _fix(session: Session, names: Sequence[str], links: bool) -> dict[str, int]:
    """Rewrite the moved anchors in one write. Returns how many there were in each document."""
    workspace = session.workspace
    paths = [
        each.document.path
        for _, each in _analyses(DocumentAnalyzer(workspace, links=links), names)
        if isinstance(each, DocumentAnalysis) and moved_anchors(each)
    ]

    def attempt() -> dict[str, int]:
        analyzer = DocumentAnalyzer(workspace, links=links, to_write=True)
        documents = [workspace.load(path, to_write=True) for path in paths]
        repairs = [(each, r) for each in documents if (r := update_moved(analyzer.analyze(each)))]
        changes = [
            checked_change(workspace, Change(d, r.spliced), check_syntax=False) for d, r in repairs
        ]
        if changes:
            commit(session, changes)
        for document, repair in repairs:
            analyzer.analyze(document._replace(text=repair.spliced.text), given=repair.given)
        return {document.name: repair.anchors for document, repair in repairs}

    with refusals():
        return with_lock_and_retry(session, paths, attempt)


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
    included = (name for name in names if not is_excluded(workspace, name))
    homes = {name: workspace.home_of(os.path.join(workspace.root, name)).root for name in included}
    inner = {root for root in homes.values() if root != workspace.root}
    inner = {root for root in inner if is_within(root, workspace.root)}
    if inner:  # The paths in their documents start at another root.
        listed = ", ".join(sorted(map(workspace.name_of, inner)))
        workspace.notify(f"Not checked, as workspaces of their own: {listed}.")
    return [name for name, root in homes.items() if root not in inner]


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
        if error.code in _UNREACHABLE or (error.code in _NOT_TEXT and kind_of(name) is Kind.OTHER):
            return None
        raise
