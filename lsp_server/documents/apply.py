"""The `apply` tool: all of a plan's edits, or none."""

import os

from lsp_server.anchors.rows import counted
from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.documents.planned import Planned, plan_changes
from lsp_server.edits.document import Kind, kind_of, parse_document
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_REQUEST_BYTES
from lsp_server.resolve.unseen import refuse_unseen
from lsp_server.session.links import refuse_redirected
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.workspace.paths import real_path
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.preview import files_named, preview
from lsp_server.write.report import report


def apply(
    session: Session,
    plan: File,
    *,
    dry_run: bool = False,
    trust: bool = False,
    literal: bool = False,
) -> Result:
    """Apply a plan. One that is not Markdown is in the plan language, whatever its name."""
    kind = Kind.MARKDOWN if kind_of(plan.name) is Kind.MARKDOWN else Kind.PLAN

    def attempt() -> Result:
        analysis = DocumentAnalyzer(session.workspace, to_write=True).analyze(plan, kind)
        for section, target in analysis.files.items():
            if not section.version:
                path = os.path.join(analysis.base, section.path)
                refuse_redirected(session.workspace, session.name, path, target.file.path)
        planned = plan_changes(analysis, trust=trust, literal=literal)
        refuse_unseen(session, planned.unseen())
        if dry_run:
            return preview(session, planned.changes, summary(planned), _counts(planned))
        changes = commit(session, planned.changes)
        lines, data = report(session, changes, sent=False)
        text = "\n".join([f"Applied {summary(planned)}.", *lines])
        return Result(text, {**_counts(planned), "files": data})

    with refusals():
        if len(plan.text.raw) > MAX_REQUEST_BYTES:
            limit = f"{MAX_REQUEST_BYTES >> 20} MiB"
            raise HashlineError("too-large", f"{plan.name} is larger than the limit of {limit}.")
        return (
            attempt()
            if dry_run
            else with_lock_and_retry(session, _paths(session, plan, kind), attempt)
        )


def summary(planned: Planned) -> str:
    skipped = f"; {counted(planned.skipped, 'edit')} applied before" if planned.skipped else ""
    return f"{counted(len(planned.edits), 'edit')} to {files_named(planned.changes)}{skipped}"


def _paths(session: Session, plan: File, kind: Kind) -> set[str]:
    """The files to lock."""
    contents = parse_document(plan.text, kind)
    files = DocumentAnalyzer(session.workspace).plan_files(plan, contents)
    entries = [path for each in files.file_edits(()) for path in (each.path, each.new_path) if path]
    return {*(each.file.path for each in files.files.values()), *map(real_path, entries)}


def _counts(planned: Planned) -> dict[str, int]:
    return {"edits": len(planned.edits), "skipped": planned.skipped}
