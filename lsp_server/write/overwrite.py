"""The `write` tool: a new file, or new text for one that its author has seen whole."""

import os

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.text import Text
from lsp_server.edits.literal import refuse_clipped, refuse_pasted_footer, refuse_pasted_rows
from lsp_server.edits.splices import Splice, Spliced, check_size
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.resolve.session_views import SessionViews
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File
from lsp_server.write.changes import checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.report import report

_LABEL = "The content"


def write(
    session: Session, path: str, content: str, *, version: str | None = None, literal: bool = False
) -> Result:
    def attempt() -> Result:
        file = _current_file(session, real)
        if file.exists:
            _check_overwrite(SessionViews(session, file, version), new, literal)
        elif version:
            raise HashlineError("file-not-found", f"{file.name} is gone since @{version}.")
        change = checked_change(session.workspace, file, _rewritten(file.text, new))
        commit(session, [change])
        whole = [Span(0, len(change.after.lines))]
        lines, data = report(session, change, whole)
        session.record_view(file._replace(text=change.after), whole, anchored=False)
        return Result("\n".join(["Written.", *lines]), {**data, "created": not file.exists})

    new = Text(content)
    with refusals():
        check_size(content.count("\n"), len(content))
        if not literal:
            refuse_pasted_footer(new.lines, _LABEL)
        if not os.path.basename(path):
            raise HashlineError("not-a-file", f"{path!r} names a directory, not a file.")
        real = session.locate(path)
        return with_lock_and_retry(session, [real], attempt)


def _current_file(session: Session, real: str) -> File:
    workspace = session.workspace
    try:
        return workspace.load(real, to_write=True)
    except HashlineError as error:
        if error.code != "file-not-found" or os.path.lexists(real):
            raise
    name = workspace.name_of(real)
    folder = os.path.dirname(real)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise HashlineError("file-not-found", f"{workspace.name_of(folder)} is not a directory.")
    return File(real, name, Text(""), workspace.encoding_of(name))


def _rewritten(old: Text, new: Text) -> Spliced:
    """`new`, saved the way that `old` was: rows show neither line endings nor a BOM."""
    splice = Splice(Span(0, len(old.lines)), () if new.is_empty else new.lines, _LABEL)
    if not old.is_empty and not new.is_empty:
        body = new.raw.removeprefix(new.bom)
        if "\r" not in body:
            body = body.replace("\n", old.endings[0] or "\n")
        new = Text((old.bom or new.bom) + body)
    return Spliced(new, [], [(splice, Span(0, len(splice.lines)))])


def _check_overwrite(views: SessionViews, new: Text, literal: bool) -> None:
    file, tracker = views.file, views.tracker

    def seen_whole(digest: str) -> bool:
        text = tracker.text_at(digest)
        return bool(text and views.saw(digest, Span(0, len(text.lines))))

    stated = [d for d in views.stated if views.stated_from_elsewhere or seen_whole(d)]
    seen = stated if stated or views.stated_from_elsewhere else filter(seen_whole, views.shown)
    if not (digests := list(seen)) and not views.stated_from_elsewhere:
        raise HashlineError(
            "file-not-read", f"This session has read only part of {file.name}. Read all, or edit."
        )
    outdated = views.version and file.text.digest not in views.stated
    if outdated or not any(map(views.changed_only_by_itself, digests)):
        digests = views.stated if outdated else digests
        runs = tracker.surviving_runs(digests[-1]) if digests else []
        first = runs[0][2] if runs and runs[0][:2] == (0, 0) else 0
        placement = Placement(State.CHANGED, tracker.clamped(Span(first, first + 1)))
        mismatch = Mismatch(file.name, placement, "has changed since it was read")
        raise refusal(views.session, file, [mismatch])
    if not literal:
        refuse_pasted_rows(new.lines, views.was_shown, _LABEL)
        refuse_clipped(file.text.lines, Span(0, len(file.text.lines)), _LABEL)
