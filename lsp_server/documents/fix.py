"""Carrying out repairs: `check --fix`, `check --accept`, and the edits that go with a rename."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.documents.analysis import DocumentAnalysis, DocumentAnalyzer
from lsp_server.documents.findings import finding_for
from lsp_server.documents.listing import analyses, document_names
from lsp_server.documents.reference_scan import base_names_in
from lsp_server.documents.repairer import Renames, Repair, renamed
from lsp_server.documents.repairs import accept_all, choices, follow_renames, update_for_commit
from lsp_server.documents.resolved import Resolved
from lsp_server.edits.document import kind_of, parse_document
from lsp_server.errors import HashlineError
from lsp_server.session.session import DEFAULT_SESSION, Session
from lsp_server.store.operations import Act
from lsp_server.workspace.files import File
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.paths import real_entry, real_path
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.record import Record


def fix_documents(session: Session, names: Sequence[str], links: bool) -> dict[str, int]:
    """Rewrite the moved anchors in one write. Returns how many there were in each document."""
    found = _readable(analyses(DocumentAnalyzer(session.workspace, links=links), names))
    paths = [analysis.document.path for analysis in found if update_for_commit(analysis)]
    return _write(session, paths, links, update_for_commit)


def accept_lines(session: Session, places: Sequence[str]) -> dict[str, int]:
    """Accept the changed anchors at each `DOCUMENT:LINE`, in one write."""
    wanted: dict[str, set[int]] = defaultdict(set)

    def repair(analysis: DocumentAnalysis) -> Repair | None:
        lines = sorted(wanted[analysis.document.path])
        return accept_all(analysis, [pair for n in lines for pair in _acceptable(analysis, n)])

    with refusals():
        for place in places:
            path, _, number = place.rpartition(":")
            if not path or not number.isdecimal() or len(number) > 9:
                why = f"{place[:80]!r} is not DOCUMENT:LINE, such as NOTES.md:12."
                raise HashlineError("invalid-request", why)
            wanted[session.locate(path)].add(int(number) - 1)
    return _write(session, list(wanted), True, repair)


def edits_for_renames(workspace: Workspace, renames: Renames) -> list[tuple[File, Repair]]:
    """Each document that cites a file about to be renamed, with its repair. Nothing is written.

    Markdown links would break, so they are updated even if `check.links` is off.
    """
    renames = {real_path(old): real_entry(new) for old, new in renames.items()}
    names = document_names(workspace, [workspace.root], quiet=True)
    inside = (name for old in renames if os.path.isdir(old) for name in list_files(old))
    base_names = set(map(os.path.basename, [*renames, *inside]))

    def is_affected(document: File) -> bool:
        contents = parse_document(document.text, kind_of(document.name), links=True)
        moves = renamed(document.path, renames) != document.path
        return moves or not base_names.isdisjoint(base_names_in(contents))

    found = _readable(analyses(DocumentAnalyzer(workspace, links=True), names, is_affected))
    repairs = [(each.document, r) for each in found if (r := follow_renames(each, renames))]
    for _, repair in repairs:
        repair.record_views(workspace)
    return repairs


def _readable(results: Iterable[tuple[str, object]]) -> Iterable[DocumentAnalysis]:
    return (each for _, each in results if isinstance(each, DocumentAnalysis))


def _acceptable(analysis: DocumentAnalysis, line: int) -> list[tuple[Resolved, Span]]:
    place = f"{analysis.document.name}:{line + 1}"
    on_line = (each for each in analysis.pending_anchors if each.whole.line == line)
    stale = [(each, finding) for each in on_line if (finding := finding_for(each))]
    if not stale:
        raise HashlineError("no-op", f"{place} has no stale anchor.")
    accepted = [(anchor, span) for anchor, _ in stale if (span := _only_choice(anchor))]
    if not accepted:
        why = f"{place}: {stale[0][1].message} There is no single place to accept: cite it again."
        raise HashlineError("hash-mismatch", why)
    return accepted


def _only_choice(anchor: Resolved) -> Span | None:
    if anchor.is_placed and anchor.placement.span.size:
        return anchor.placement.span
    return next(iter(choices(anchor)), None) if anchor.placement.state is State.UNKNOWN else None


def _write(
    session: Session,
    paths: Sequence[str],
    links: bool,
    repair_of: Callable[[DocumentAnalysis], Repair | None],
) -> dict[str, int]:
    workspace = session.workspace

    def attempt() -> dict[str, int]:
        analyzer = DocumentAnalyzer(workspace, links=links, to_write=True)
        documents = [workspace.load(path, to_write=True) for path in paths]
        repairs = [(each, r) for each in documents if (r := repair_of(analyzer.analyze(each)))]
        changes = [Change(each, r.spliced) for each, r in repairs if r.spliced.placed]
        if changes:
            checked = [checked_change(workspace, c, check_syntax=False) for c in changes]
            # Without a session's name, this is a person or a commit hook, and no agent to review.
            record = Record(session, Act.WRITE, is_listed=session.name != DEFAULT_SESSION)
            commit(session, checked, record.with_changes(checked))
        for document, repair in repairs:
            if not repair.spliced.placed:
                workspace.notify(
                    f"{document.name} needed no change, so this is accepted only on this machine. "
                    "A link cannot say which text it means; a citation can."
                )
            repair.record(analyzer, document)
        return {document.name: repair.anchors for document, repair in repairs}

    with refusals():
        return with_lock_and_retry(session, paths, attempt)
