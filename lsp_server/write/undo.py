"""The `undo` tool: take back the last write, where what it wrote is still intact."""

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import shown_name
from lsp_server.anchors.text import Lines, Text, digest_of, utf8
from lsp_server.edits.splices import Splice, apply_splices, rewritten
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch, describe_state, refusal
from lsp_server.resolve.tracker import Tracker, undo_key
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.store import undo as undo_log
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.report import report
from lsp_server.write.staging import is_free, is_renamed, remove_if_empty

# Refusals that trying again does not cure.
_LASTING_CODES = (
    "hash-mismatch",
    "file-not-found",
    "file-exists",
    "not-a-file",
    "binary-file",
    "too-large",
    "invalid-encoding",
    "outside-workspace",
    "read-only-file",
)


def undo(session: Session, *, skip: bool = False) -> Result:
    """A named session undoes its own writes; the default session undoes anyone's.

    `skip` leaves the last write standing and forgets it, so that earlier ones can be undone.
    """

    def attempt() -> Result:
        if undo_log.latest(session.store, whose) != latest:
            raise HashlineError("file-changed", "Another write or undo came in between.")
        changes = [change for file in files if (change := _reversal(session, file))]
        if not changes:
            undo_log.drop(session.store, entry)
            raise HashlineError("no-op", f"The last write, to {names}, is already undone.")
        changes = commit(session, changes, undoes=entry)
        folders = {folder for file in files for folder in file.new_folders}
        remove_if_empty(map(session.workspace.locate, sorted(folders, reverse=True)))
        lines, data = report(session, changes, sent=False)
        return Result("\n".join(["Undone.", *lines]), {"files": data})

    whose = None if session.name == DEFAULT_SESSION else session.name
    with refusals():
        if not (latest := undo_log.latest(session.store, whose)):
            raise HashlineError("nothing-to-undo", "No write is on record.")
        entry, files = latest
        names = ", ".join(shown_name(file.name) for file in files)
        if skip:
            undo_log.drop(session.store, entry)
            said = f"The last write, to {names}, stays. The next undo takes back the one before it."
            return Result(said, {"files": [], "skipped": [file.name for file in files]})
        try:
            paths = (name for file in files for name in (file.name, file.renamed_to) if name)
            return with_lock_and_retry(session, map(session.workspace.locate, paths), attempt)
        except HashlineError as error:
            if error.code not in _LASTING_CODES:
                raise
            first, newline, rest = error.message.partition("\n")
            message = f"{first} To leave this write and reach earlier ones, undo with `skip`."
            raise HashlineError(error.code, message + newline + rest, **error.details) from None


def _reversal(session: Session, replaced: undo_log.Replaced) -> Change | None:
    """None where the file is already as it was before."""
    workspace = session.workspace
    path = workspace.locate_entry(replaced.name)
    if replaced.removed:
        return _restoration(workspace, path, replaced)
    new_path = replaced.renamed_to and workspace.locate_entry(replaced.renamed_to)
    if new_path and not is_renamed(new_path, path):
        if not is_free(path, new_path):
            raise HashlineError("file-exists", f"There is another {replaced.name} now.")
        file = workspace.load_to_rename(new_path, replaced.encoding)
        change = _text_reversal(session, file, replaced) if replaced.regions else None
        change = change or Change(file, apply_splices(file.text, []))
        return change._replace(renamed_to=workspace.absent(path))
    if new_path and not replaced.regions:
        return None
    try:
        file = workspace.load(workspace.locate(path), to_write=True, encoding=replaced.encoding)
    except HashlineError as error:
        if error.code == "file-not-found" and replaced.before is None:
            return None
        raise
    return _text_reversal(session, file, replaced)


def _restoration(workspace: Workspace, path: str, replaced: undo_log.Replaced) -> Change | None:
    file = workspace.load_or_absent(path, replaced.encoding)
    if not file.exists:
        before = Text(replaced.before or "")
        keys = [undo_key(replaced.after)]
        return Change(file, rewritten(file.text, before), edit_keys=keys, mode=replaced.mode)
    if file.text.raw != replaced.before:
        raise HashlineError("file-exists", f"There is another {replaced.name} now.")
    return None


def _text_reversal(session: Session, file: File, replaced: undo_log.Replaced) -> Change | None:
    before = Text(replaced.before or "")
    if replaced.before == file.text.raw:
        return None
    untouched = file.text.digest == replaced.after
    tracker = Tracker(session.workspace, file)
    try:
        if replaced.before is None:
            if file.unsaved or not untouched:
                whole = Placement(State.CHANGED, Span(0, 1))
                raise Mismatch(file.name, whole, "has changed since it was created")
            return Change.removal(file)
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
    if digest_of(utf8(file.text.raw)) == replaced.after_exactly:  # Final newline and BOM too.
        spliced = spliced._replace(text=before)
    change = Change(file, spliced, edit_keys=[undo_key(replaced.after)])
    return checked_change(session.workspace, change, check_syntax=False)


def _endings_to_restore(before: Text, current: Text) -> Lines:
    """The old line endings, unless the whole file has been converted to others since."""
    then, now = ({*text.endings} - {""} for text in (before, current))
    return [*now] * len(before.lines) if len(then) == len(now) == 1 else before.endings


def _place(tracker: Tracker, digest: str, written: Span) -> Span:
    """Where written lines are now. A deletion is found by the lines on both sides of it."""
    text = tracker.text_at(digest)
    span = written if written.size or not text else written.widened(1, len(text.lines))
    placement = tracker.follow(digest, span)
    writes = (each.write for each in tracker.transitions(digest) if each.write)
    if not placement.intact and not any(write.session for write in writes):
        # The lines may have been away and come back, as with `git stash` and `git stash pop`.
        # A later write by a session is different: it is known to have replaced them.
        direct = tracker.follow_directly(digest, span)
        placement = direct if direct.intact else placement
    if not placement.intact:
        raise Mismatch(f"What was written at {written}", placement, describe_state(placement))
    return written.moved_to(placement.span.start + written.start - span.start)
