"""The refusal for lines that would be overwritten though they were never shown."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.session.display import Page, footer
from lsp_server.session.session import Session
from lsp_server.session.withheld import withheld
from lsp_server.workspace.files import File

_LISTED_NOTES = 10


def refuse_unseen(session: Session, unseen: Sequence[tuple[File, list[Span]]]) -> None:
    """Raises if there are any such lines, and shows them, so that the same call again lands."""
    files = [(file, merged(spans)) for file, spans in unseen if spans]
    if not files:
        return
    total = sum(span.size for _, spans in files for span in spans)
    page, count, notes = Page(session), 0, withheld(session, files)
    page.add(*list(notes.values())[:_LISTED_NOTES])
    for file, spans in (each for each in files if each[0].name not in notes):
        last_line = footer(file, "not shown before")
        page.room = page.room.less(last_line)
        if shown := page.add_rows(file, spans):
            page.lines.append(last_line)
            count += sum(span.size for span in shown)
    if count == total:
        advice = "Here they are; the same call again lands."
    elif notes:
        advice = "Read those that are named here, and send the call again."
    else:
        advice = f"Here are the first {count}; the same call again shows the next ones."
    message = f"This would overwrite {counted(total, 'line')} that this session was not shown."
    paths = [file.name for file, _ in files]
    text = "\n".join([f"{message} {advice}", *page.lines])
    raise HashlineError("lines-not-shown", text, paths=paths)
