"""The one way that text is changed."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from lsp_server.anchors.text import digest_of, utf8
from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.session.session import Session
from lsp_server.session.watches import follow_own_write
from lsp_server.store import undo
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.files import encode
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import attribution
from lsp_server.write.changes import Change
from lsp_server.write.disk import locked, write_files
from lsp_server.write.history import record_steps, steps_of
from lsp_server.write.journal import Entries, Job, Rename, Write, is_finished, retract
from lsp_server.write.staging import missing_folders, mode_of

T = TypeVar("T")

# After these, something may have been written, and their messages say what.
UNCERTAIN_CODES = ("editor-unconfirmed", "editor-diverged", "write-interrupted")
_ATTEMPTS = 4


@contextmanager
def refusals() -> Iterator[None]:
    """Make each refusal say first that nothing was written."""
    try:
        yield
    except HashlineError as error:
        if error.code in UNCERTAIN_CODES or error.message.startswith(NOTHING_WRITTEN):
            raise
        raise error.prefixed(NOTHING_WRITTEN) from None


def with_lock_and_retry(session: Session, paths: Iterable[str], attempt: Callable[[], T]) -> T:
    """Run `attempt` under the files' locks; again if someone typed or saved meanwhile."""
    with locked(session.workspace, paths):
        for _ in range(_ATTEMPTS - 1):
            try:
                return attempt()
            except HashlineError as error:
                if error.code != "file-changed":
                    raise
        return attempt()


def commit(
    session: Session,
    changes: Sequence[Change],
    *,
    undoes: int | None = None,
    by_person: bool = False,
    review: Callable[[float], list[attribution.Update]] | None = None,
) -> list[Change]:
    """Make all of the changes or none: through the editors that hold their files, else on disk.

    Call it inside `with_lock_and_retry`. In the changes that it returns, `file.unsaved` says
    whether the result is still only in an editor. A rejection is no change to be reviewed, so it
    gives `review`, which makes the files' records for the time of the write. A write that is
    `by_person` is not listed for review either, whichever session makes it.
    """
    workspace, editors = session.workspace, session.workspace.editors
    held = [each for each in changes if each.file.unsaved or editors.holds(buffer_edit(each))]
    held_paths = {change.file.path for change in held}
    on_disk = [change for change in changes if change.file.path not in held_paths]
    before = [(change.file.path, change.file.text.digest) for change in changes]
    job = Job(
        [_write(change) for change in on_disk if change.edits_text],
        [Rename(change.file.path, change.result.path) for change in on_disk if change.renamed_to],
        [(change.result.path, "" if change.deletes else change.after.digest) for change in held],
        Entries(time.time(), before, undoes),
    )
    steps = steps_of(session, changes)
    at = job.entries.at
    if review:
        updates = review(at)
    else:
        updates = attribution.updates_for(session, changes, at, undoes, by_person=by_person)
    undo_record = [] if undoes else [_replaced(workspace, change) for change in changes]
    recorded = False
    unsaved: set[str] | None = None

    def once_staged() -> None:
        nonlocal recorded, unsaved
        # Recorded before it is made, as an unrecorded write could be applied a second time; and
        # only now, as there is a journal by which a recovery can retract the record.
        with session.store.transaction():
            record_steps(session, changes, steps, undoing=bool(undoes))
            attribution.begin(updates, at)
            if undo_record:
                undo.push(session.store, session.name, undo_record, at)
        recorded = True
        if held:
            unsaved = editors.apply(list(map(buffer_edit, held)))

    try:
        write_files(workspace, job, once_staged)
    except HashlineError as error:
        if recorded and error.code not in UNCERTAIN_CODES:
            if unsaved is not None:
                _take_back(workspace, held, error)
            retract(workspace, job.entries)
        raise
    except KeyboardInterrupt:
        if recorded and not is_finished(job):  # Else it came too late to stop the write.
            retract(workspace, job.entries)
        raise
    attribution.confirm(updates, at)
    if undoes:
        undo.drop(session.store, undoes)
    with session.store.transaction():
        for change in changes:
            follow_own_write(session, change.file, None if change.deletes else change.result)
    return [
        change._replace(file=change.file._replace(unsaved=True))
        if change.result.path in (unsaved or ())
        else change
        for change in changes
    ]


def buffer_edit(change: Change) -> BufferEdit:
    file, result = change.file, change.result
    before, after = file.text if file.exists else None, None if change.deletes else change.after
    renamed_from = file.path if change.renamed_to else None
    return BufferEdit(result.path, result.name, before, after, renamed_from, file.encoding)


def _take_back(workspace: Workspace, held: Sequence[Change], cause: HashlineError) -> None:
    """Reverse the editors' part of a write whose part on disk failed."""
    reversed_edits = [
        BufferEdit(old_path or path, name, after, before, old_path and path, encoding)
        for path, name, before, after, old_path, encoding in map(buffer_edit, held)
    ]
    try:
        workspace.editors.apply(reversed_edits)
    except HashlineError:
        names = ", ".join(change.file.name for change in held)
        why = f"Only {names} changed, in the editor, where undo takes that back. "
        raise HashlineError("write-interrupted", why + cause.message) from None


def record_outside(session: Session, changes: Sequence[Change]) -> None:
    """Remember changes that the session has made with another tool. `undo` leaves them alone."""
    steps, at = steps_of(session, changes), time.time()
    updates = attribution.updates_for(session, changes, at)
    with session.store.transaction():
        record_steps(session, changes, steps)
        attribution.begin(updates, at)
        attribution.confirm(updates, at)


def _write(change: Change) -> Write:
    file = change.file
    if change.deletes:
        return Write(file.path, file.data, None, mode_of(file.path))
    return Write(file.path, file.data, encode(file, change.after), change.mode)


def _replaced(workspace: Workspace, change: Change) -> undo.Replaced:
    file = change.file
    return undo.Replaced(
        file.name,
        file.text.raw if file.exists else None,
        change.after.digest,
        digest_of(utf8(change.after.raw)),
        [(*splice.span, *place) for splice, place in change.spliced.placed],
        file.encoding,
        removed=change.deletes,
        mode=mode_of(file.path) if change.deletes else None,
        renamed_to=change.result.name if change.renamed_to else None,
        new_folders=list(map(workspace.name_of, missing_folders([change.result.path]))),
    )
