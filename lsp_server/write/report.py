"""What a tool prints about a change that it made."""

from typing import Any

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, shown_name
from lsp_server.limits import MAX_READ_BYTES, MAX_READ_LINES
from lsp_server.session.display import fitting_rows, footer
from lsp_server.session.session import Session
from lsp_server.write.changes import Change

NOT_ON_DISK = "[Changed in the editor, which has unsaved changes. It is not on disk yet.]"


def report(
    session: Session, change: Change, spans: list[Span] | None = None
) -> tuple[list[str], dict[str, Any]]:
    """The new rows and version, as lines of text and as data."""
    file, old_name = change.result, shown_name(change.file.name)
    if change.deletes:
        return [f"[{old_name} deleted]"], {"path": file.name, "deleted": True}
    renamed = {"renamed_from": change.file.name} if change.renamed_to else {}
    notes = [f"[{old_name} renamed to {shown_name(file.name)}]"] if renamed else []
    if not change.edits_text:
        return notes, {"path": file.name, **renamed}
    spans = change.new_spans if spans is None else spans
    body: list[str] = []
    shown = []
    room = MAX_READ_BYTES
    for span in spans:
        rows = fitting_rows(file.text.lines, span, False, room)[: MAX_READ_LINES - len(body)]
        room -= sum(len(row.encode()) + 1 for row in rows)
        body += rows
        shown.append(Span(span.start, span.start + len(rows)))
        if len(rows) < span.size:
            break
    session.record_view(file, shown)
    notes += [f"[Warning: {warning}]" for warning in change.warnings]
    if left_out := sum(span.size for span in spans) - len(body):
        notes.append(f"[{counted(left_out, 'more new row')} not shown.]")
    if file.unsaved:
        notes.append(NOT_ON_DISK)
    data = {
        "path": file.name,
        "version": file.text.version,
        "rows": body,
        "unsaved": file.unsaved,
        "warnings": list(change.warnings),
        **renamed,
    }
    return [*body, *notes, footer(file, counted(len(file.text.lines), "line"))], data
