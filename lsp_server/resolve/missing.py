"""Refusing an edit of a file that no longer exists, by saying where its lines went."""

from contextlib import suppress

from lsp_server.anchors.rows import shown_name
from lsp_server.edits.json_edits import FileRequest
from lsp_server.edits.operations import LineEdit
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.resolve.session_views import SessionViews
from lsp_server.session.looks import looks_at
from lsp_server.session.session import Session
from lsp_server.store import operations, steps
from lsp_server.workspace.files import File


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


def refuse_renamed(session: Session, file: File) -> None:
    """Refuse, once, to create a file that the session has seen and someone else has renamed."""
    latest = next(looks_at(session.workspace.history(file), session.name), None)
    if not latest or latest.digest == file.text.digest:
        return
    views = SessionViews(session, file, None)
    if not has_removed(views) and (name := new_name(views)):
        session.record_missing(file, is_read=False)
        why = f"{file.name} was renamed to {name}. The same call again creates it anew."
        raise HashlineError("file-not-found", why)


def new_name(views: SessionViews) -> str:
    """The name, as it is shown, that a missing file has now. Empty unless that is certain."""
    with suppress(HashlineError):
        return shown_name(views.tracker.renamed_to() or "")
    return ""


def has_removed(views: SessionViews) -> bool:
    """Whether the last thing logged of a file is that the session surely removed or renamed it."""
    log, name = views.tracker.history.log, views.tracker.history.name
    latest = "id = (SELECT max(id) FROM steps WHERE path = ? AND effect IS NOT NULL)"
    return any(
        operations.select(log, "WHERE id = ? AND session = ?", number, views.session.name)
        for number, _, effect in steps.effects(log, latest, name)
        if effect.sure and (effect.renamed_to or not effect.new)
    )
