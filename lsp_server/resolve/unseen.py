"""The refusal for lines that would be overwritten though they were never shown."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.session.display import Page, footer
from lsp_server.session.session import Session
from lsp_server.workspace.files import File


def refuse_unseen(session: Session, unseen: Sequence[tuple[File, list[Span]]]) -> None:
    """Raises if there are any such lines, and shows them, so that the same call again lands."""
    files = [(file, merged(spans)) for file, spans in unseen if spans]
    if not files:
        return
    total = sum(span.size for _, spans in files for span in spans)
    page, count = Page(session), 0
    for file, spans in files:
        last_line = footer(file, "not shown before")
        page.room = page.room.less(last_line)
        if shown := page.add_rows(file, spans):
            page.lines.append(last_line)
            count += sum(span.size for span in shown)
    which = "Here they are" if count == total else f"Here are the first {count}"
    then = "lands" if count == total else "shows the next ones"
    message = (
        f"This would overwrite {counted(total, 'line')} that this session was not shown. "
        f"{which}; the same call again {then}."
    )
    paths = [file.name for file, _ in files]
    raise HashlineError("lines-not-shown", "\n".join([message, *page.lines]), paths=paths)
