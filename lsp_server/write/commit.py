"""The one way that text is changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from lsp_server.errors import NOTHING_WRITTEN, HashlineError
from lsp_server.session.session import Session
from lsp_server.session.watches import follow_own_write
from lsp_server.store.operations import Act
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.files import encode
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change
from lsp_server.write.disk import locked, write_files
from lsp_server.write.journal import Job, JournalledWrite, Rename, is_finished
from lsp_server.write.record import Record, retract
from lsp_server.write.staging import mode_of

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
    session: Session, changes: Sequence[Change], record: Record | None = None
) -> list[Change]:
    """Make all of the changes or none: through the editors that hold their files, else on disk.

    Call it inside `with_lock_and_retry`. In the changes that it returns, `file.unsaved` says
    whether the result is still only in an editor. `record` is given for anything but a plain
    write by the session.
    """
    record = record or Record(session, Act.WRITE).with_changes(changes)
    workspace, editors = session.workspace, session.workspace.editors
    held = [each for each in changes if each.file.unsaved or editors.holds(buffer_edit(each))]
    held_paths = {change.file.path for change in held}
    on_disk = [change for change in changes if change.file.path not in held_paths]
    paths = [change.file.path for change in changes]
    job = Job(
        [_write(change) for change in on_disk if change.edits_text],
        [Rename(change.file.path, change.result.path) for change in on_disk if change.renamed_to],
        [(change.result.path, "" if change.deletes else change.after.digest) for change in held],
        record.at,
    )
    recorded = False
    unsaved: set[str] | None = None

    def once_staged() -> None:
        nonlocal recorded, unsaved
        # Recorded before it is made, as an unrecorded write could be applied a second time; and
        # only now, as there is a journal by which a recovery can retract the record.
        record.append()
        recorded = True
        record.raise_unless_reversible()
        if held:
            unsaved = editors.apply(list(map(buffer_edit, held)))

    try:
        write_files(workspace, job, once_staged)
    except HashlineError as error:
        if recorded and error.code not in UNCERTAIN_CODES:
            if unsaved is not None:
                _take_back(workspace, held, error)
            retract(workspace, paths, record.at)
        raise
    except KeyboardInterrupt:
        if recorded and not is_finished(job):  # Else it came too late to stop the write.
            retract(workspace, paths, record.at)
        raise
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


def _write(change: Change) -> JournalledWrite:
    file = change.file
    if change.deletes:
        return JournalledWrite(file.path, file.data, None, mode_of(file.path))
    return JournalledWrite(file.path, file.data, encode(file, change.after), change.mode)
