"""The refusal for lines that would be overwritten though they were never shown."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_READ_BYTES, MAX_READ_LINES
from lsp_server.session.display import fitting_rows, footer, size_of
from lsp_server.session.session import Session
from lsp_server.workspace.files import File


def refuse_unseen(session: Session, unseen: Sequence[tuple[File, list[Span]]]) -> None:
    """Raises if there are any such lines, and shows them, so that the same call again lands."""
    files = [(file, merged(spans)) for file, spans in unseen if spans]
    if not files:
        return
    total = sum(span.size for _, spans in files for span in spans)
    body: list[str] = []
    room, count = MAX_READ_BYTES, 0
    for file, spans in files:
        last_line = footer(file, "not shown before")
        room -= size_of(last_line)
        shown = []
        for span in spans:
            rows = fitting_rows(file.text.lines, span, False, room)[: MAX_READ_LINES - len(body)]
            body += rows
            room -= size_of(*rows)
            count += len(rows)
            shown.append(Span(span.start, span.start + len(rows)))
            if len(rows) < span.size:
                break
        if not any(span.size for span in shown):
            break
        session.record_view(file, shown)
        body.append(last_line)
    which = "Here they are" if count == total else f"Here are the first {count}"
    then = "lands" if count == total else "shows the next ones"
    message = (
        f"This would overwrite {counted(total, 'line')} that this session was not shown. "
        f"{which}; the same call again {then}."
    )
    paths = [file.name for file, _ in files]
    raise HashlineError("lines-not-shown", "\n".join([message, *body]), paths=paths)
