"""The `write` tool: a new file, or new text for one that its author has seen whole."""

import os

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.edits.literal import (
    refuse_careless_overwrite,
    refuse_clipped,
    refuse_pasted_footer,
    refuse_pasted_rows,
)
from lsp_server.edits.splices import check_size, rewritten
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.resolve.missing import refuse_renamed
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.unseen import refuse_unseen
from lsp_server.session.session import Result, Session
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.report import report_write

_LABEL = "The content"


def write(
    session: Session, path: str, content: str, *, version: str | None = None, literal: bool = False
) -> Result:
    def attempt() -> Result:
        file = session.workspace.load_or_absent(real)
        if file.exists:
            session.refuse_redirected(path, real)
            _check_overwrite(SessionViews(session, file, version), new, literal)
        elif version:
            raise HashlineError("file-not-found", f"{file.name} is gone since @{version}.")
        else:
            refuse_renamed(session, file)
        change = Change(file, rewritten(file.text, new))
        change = checked_change(session.workspace, change, row_style=session.rows)
        [change] = commit(session, [change])
        lines, data = report_write(session, change)
        return Result("\n".join(["Written.", *lines]), data)

    new = Text(content)
    with refusals():
        check_size(content.count("\n"), len(content))
        if not literal:
            refuse_pasted_footer(new.lines, _LABEL)
        if not os.path.basename(path):
            raise HashlineError("not-a-file", f"{path!r} names a directory, not a file.")
        real = session.locate(path)
        return with_lock_and_retry(session, [real], attempt)


def _check_overwrite(views: SessionViews, new: Text, literal: bool) -> None:
    try:
        refuse_unseen(views.session, [(views.file, views.require_whole())])
    except Mismatch as mismatch:
        raise refusal(views.session, views.file, [mismatch]) from None
    if not literal:
        lines = views.file.text.lines
        refuse_pasted_rows(new.lines, views.was_shown, _LABEL)
        refuse_clipped(lines, Span(0, len(lines)), _LABEL)
        refuse_careless_overwrite(lines, Span(0, len(lines)), new.lines, _LABEL)
