"""The `check` tool: stale anchors in a workspace's plans and citations."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.citation import Extent
from lsp_server.anchors.rows import counted
from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.documents.findings import Finding, findings
from lsp_server.documents.fix import accept_lines, fix_documents
from lsp_server.documents.listing import analyses, document_names
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.workspace.repository import SHALLOW

_NOT_FIXED = (
    "--fix left {}. It does not rewrite a string literal in code, a list whose lines went to "
    "several files, or an edit that it cannot restate whole. --accept DOCUMENT:LINE takes one."
)


class CheckedDocument(NamedTuple):
    name: str
    anchors: int
    findings: list[Finding]
    fixed: int = 0
    skipped: int = 0
    """How many plain links fit no file, or several."""


def check(
    session: Session,
    paths: Sequence[str] = (),
    *,
    links: bool = False,
    fix: bool = False,
    accept: Sequence[str] = (),
) -> Iterator[CheckedDocument]:
    """One result for each document that has anchors or errors.

    `accept` lists places as `DOCUMENT:LINE`. Without `paths`, only those documents are checked.
    """
    workspace = session.workspace
    links = links or workspace.settings.check.links
    fixed = Counter(accept_lines(session, accept) if accept else {})
    paths = paths or [place.rpartition(":")[0] for place in accept]
    names = document_names(workspace, map(session.locate, paths) if paths else [workspace.root])
    if fix:
        fixed.update(fix_documents(session, names, links))
    analyzer = DocumentAnalyzer(workspace, links=links)
    unfixed = 0
    for name, analysis in analyses(analyzer, names):
        if isinstance(analysis, HashlineError):
            yield CheckedDocument(
                name, 0, [Finding(Extent(0, 0, 0), analysis.code, analysis.message)]
            )
        elif (found := findings(analysis)) or analysis.anchors or analysis.skipped or fixed[name]:
            unfixed += sum(each.is_outdated for each in analysis.pending_anchors)
            yield CheckedDocument(
                name, len(analysis.anchors), found, fixed[name], len(analysis.skipped)
            )
    if fix and unfixed:
        workspace.notify(_NOT_FIXED.format(counted(unfixed, "moved anchor")))
    _tell_what_git_lacks(analyzer, names)


def _tell_what_git_lacks(analyzer: DocumentAnalyzer, names: Sequence[str]) -> None:
    workspace, repository = analyzer.workspace, analyzer.repository
    reasons = dict(repository.reasons)
    if analyzer.links and repository.is_shallow:
        reasons[SHALLOW] = None
    for reason in reasons:
        workspace.notify(f"Some anchors may not have been checked. {reason}")
    left_out = repository.left_out.intersection(names)
    if count := sum(not os.path.lexists(workspace.path_of(name)) for name in left_out):
        workspace.notify(f"Not checked, as outside the sparse checkout: {counted(count, 'file')}.")
