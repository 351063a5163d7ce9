"""Refusing an edit of a file that no longer exists, by saying where its lines went."""

from contextlib import suppress

from lsp_server.anchors.rows import shown_name
from lsp_server.edits.json_edits import FileRequest
from lsp_server.edits.operations import LineEdit
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.resolve.session_views import SessionViews
from lsp_server.session.session import Session


def explain_missing(error: HashlineError, session: Session, request: FileRequest) -> HashlineError:
    """A refusal that shows the rows in their new file. Else `error`, with the file's new name."""
    if error.code != "file-not-found":
        return error
    with suppress(HashlineError):
        file = session.workspace.absent(session.locate(request.path))
        views = SessionViews(session, file, request.version)
        mismatches = []
        for edit in request.edits:
            try:
                if isinstance(edit, LineEdit):
                    views.resolve(edit.target)
            except Mismatch as mismatch:
                mismatches.append(mismatch)
        if moved := [each for each in mismatches if each.placement.path]:
            gone = f"{shown_name(file.name)} no longer exists. "
            return refusal(session, file, moved).prefixed(gone)
        if name := views.tracker.renamed_to():
            message = f"{error.message} It was renamed to {shown_name(name)}."
            return HashlineError(error.code, message, **error.details, renamed_to=name)
    return error
