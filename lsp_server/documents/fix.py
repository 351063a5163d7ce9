"""`check --fix`: renumbering the moved anchors of many documents, as one write."""

from collections.abc import Iterable

from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.documents.repairs import moved_anchors, update_moved
from lsp_server.session.session import Session
from lsp_server.write.changes import checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry


def fix_documents(
    session: Session, analyses: Iterable[DocumentAnalysis], links: bool
) -> dict[str, int]:
    """How many anchors were rewritten in each document."""
    workspace = session.workspace
    paths = [analysis.document.path for analysis in analyses if moved_anchors(analysis)]

    def attempt() -> dict[str, int]:
        analyzer = DocumentAnalyzer(workspace, links=links, to_write=True)
        documents = [workspace.load(path, to_write=True) for path in paths]
        repairs = [(each, r) for each in documents if (r := update_moved(analyzer.analyze(each)))]
        changes = [checked_change(workspace, d, r.spliced, check_syntax=False) for d, r in repairs]
        if changes:
            commit(session, changes)
        for document, repair in repairs:
            analyzer.analyze(document._replace(text=repair.spliced.text), given=repair.given)
        return {document.name: repair.anchors for document, repair in repairs}

    with refusals():
        return with_lock_and_retry(session, paths, attempt)
