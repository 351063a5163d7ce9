"""Making a citation, rows or a new plan from some lines, and finding a citation's lines."""

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import format_citation, parse_citation
from lsp_server.anchors.rows import rows
from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalyzer
from lsp_server.documents.findings import findings
from lsp_server.edits.document import Kind
from lsp_server.edits.plan import file_line
from lsp_server.errors import HashlineError
from lsp_server.session.display import footer
from lsp_server.session.session import Session, remember
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace


def resolve_citation(workspace: Workspace, text: str) -> tuple[File, Span]:
    """The current lines of a citation that is in no document. It is pinned on first use.

    They may have been reformatted, or be in another file.
    """
    if not parse_citation(text):
        raise HashlineError("invalid-anchor", f"{text[:80]!r} is not a citation.")
    document = File("", f"citation:{text.strip()}", Text(f"`{text.strip()}`"))
    analysis = DocumentAnalyzer(workspace).analyze(document, Kind.OTHER)
    for problem in analysis.problems:
        raise problem.error
    for citation in analysis.citations:
        if citation.placement.intact or citation.is_outdated:
            return citation.file, citation.placement.span
    why = [each.message for each in findings(analysis)] or [f"{text} matches no line of any file."]
    raise HashlineError("hash-mismatch", why[0])


def citation_of(workspace: Workspace, file: File, span: Span) -> str:
    remember(workspace, file.name, file.text)
    return format_citation(file.name, Range.at(file.text.lines, span), file.text.version)


def rows_of(session: Session, file: File, span: Span) -> str:
    """Lines as `read` would show them, for pasting into an agent's prompt."""
    session.record_view(file, [span])
    where = f"lines {span.start + 1}-{span.stop} of {len(file.text.lines)}"
    return "\n".join([*rows(file.text.lines, span), footer(file, where)])


def plan_for(workspace: Workspace, file: File, span: Span) -> str:
    """A plan that replaces the lines by themselves, for its author to change."""
    remember(workspace, file.name, file.text)
    lines = file.text.lines
    head = [file_line(file.name, file.text.version), f"replace {Range.at(lines, span)}"]
    return "\n".join([*head, *(f"+{line}" for line in span.of(lines)), ""])
