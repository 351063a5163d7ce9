"""The `undo` tool: take back the last write, where what it wrote is still intact."""

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.rows import shown_name
from lsp_server.anchors.text import Lines, Text, digest_of, utf8
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, describe_state, refusal
from lsp_server.resolve.tracker import Tracker, undo_key
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.store import undo as undo_log
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.report import report


def undo(session: Session) -> Result:
    """A named session undoes its own writes; the default session undoes anyone's."""

    def attempt() -> Result:
        if undo_log.latest(session.store, whose) != latest:
            raise HashlineError("file-changed", "Another write or undo came in between.")
        changes = [c for path, f in paths.items() if (c := _reversal(session, path, f))]
        if not changes:
            undo_log.drop(session.store, entry)
            names = ", ".join(file.name for file in files)
            raise HashlineError("no-op", f"The last write, to {names}, is already undone.")
        commit(session, changes, undoes=entry)
        lines, data = ["Undone."], []
        for change in changes:
            name = change.file.name
            deleted = [f"[{shown_name(name)} deleted]"], {"path": name, "deleted": True}
            rows, about = deleted if change.deletes else report(session, change)
            lines += rows
            data.append(about)
        return Result("\n".join(lines), {"files": data})

    whose = None if session.name == DEFAULT_SESSION else session.name
    with refusals():
        if not (latest := undo_log.latest(session.store, whose)):
            raise HashlineError("nothing-to-undo", "No write is on record.")
        entry, files = latest
        paths = {session.workspace.locate(file.name): file for file in files}
        return with_lock_and_retry(session, paths, attempt)


def _reversal(session: Session, path: str, replaced: undo_log.Replaced) -> Change | None:
    """None where the file is already as it was before."""
    try:
        file = session.workspace.load(path, to_write=True, encoding=replaced.encoding)
    except HashlineError as error:
        if error.code == "file-not-found" and replaced.before is None:
            return None
        raise
    before = Text(replaced.before or "")
    if replaced.before == file.text.raw:
        return None
    untouched = file.text.digest == replaced.after
    tracker = Tracker(session.workspace, file)
    try:
        if replaced.before is None and (file.unsaved or not untouched):
            whole = Placement(State.CHANGED, Span(0, 1))
            raise Mismatch(file.name, whole, "has changed since it was created")
        splices = []
        endings = _endings_to_restore(before, file.text)
        for start, stop, new_start, new_stop in replaced.regions:
            old, written = Span(start, stop), Span(new_start, new_stop)
            place = written if untouched else _place(tracker, replaced.after, written)
            if before.is_empty:  # Its one row was only there to be anchored on.
                old = Span(0, 0)
            splices.append(Splice(place, old.of(before.lines), "Undo", endings=old.of(endings)))
    except Mismatch as mismatch:
        raise refusal(session, file, [mismatch]) from None
    spliced = apply_splices(file.text, splices)
    if replaced.before is None:
        return Change(file, spliced, deletes=True)
    if digest_of(utf8(file.text.raw)) == replaced.after_exactly:  # Final newline and BOM too.
        spliced = spliced._replace(text=before)
    change = checked_change(session.workspace, file, spliced, check_syntax=False)
    return change._replace(edit_keys=[undo_key(replaced.after)])


def _endings_to_restore(before: Text, current: Text) -> Lines:
    """The old line endings, unless the whole file has been converted to others since."""
    then, now = ({*text.endings} - {""} for text in (before, current))
    return [*now] * len(before.lines) if len(then) == len(now) == 1 else before.endings


def _place(tracker: Tracker, digest: str, written: Span) -> Span:
    """Where written lines are now. A deletion is found by the lines on both sides of it."""
    text = tracker.text_at(digest)
    span = written if written.size or not text else written.widened(1, len(text.lines))
    placement = tracker.follow(digest, span)
    if not placement.intact:
        raise Mismatch(f"What was written at {written}", placement, describe_state(placement))
    return written.moved_to(placement.span.start + written.start - span.start)
