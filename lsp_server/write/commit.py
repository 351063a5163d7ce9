"""Carrying out checked changes, and remembering them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TypeVar

from lsp_server.anchors.text import digest_of, utf8
from lsp_server.anchors.version_history import Step
from lsp_server.edits.splices import survivors
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session, remember
from lsp_server.store import texts, timeline, undo
from lsp_server.workspace.files import encode
from lsp_server.write.changes import Change
from lsp_server.write.disk import Write, locked, write_files
from lsp_server.write.journal import Entries, retract
from lsp_server.write.staging import current_bytes

T = TypeVar("T")

NOTHING_WRITTEN = "Nothing was written. "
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


def commit(session: Session, changes: Sequence[Change], *, undoes: int | None = None) -> None:
    """Write clean files to disk, and unsaved ones through their editor."""
    writes = [
        Write(change.file.path, change.file.data, _bytes_after(change))
        for change in changes
        if not change.file.unsaved
    ]
    entries = _entries(changes, undoes)
    in_editor: list[str] = []

    def once_staged() -> None:
        # Only now is there a journal, which lets a recovery retract the record after a kill.
        record.enter_context(_recorded(session, changes, entries))
        for file, after in ((c.file, c.after) for c in changes if c.file.unsaved):
            session.workspace.editors.replace_text(file.path, file.name, file.text, after)
            in_editor.append(file.name)

    with ExitStack() as record:
        try:
            write_files(session.workspace, writes, once_staged, entries)
        except HashlineError as error:
            if not in_editor:
                raise
            raise HashlineError(
                "write-interrupted",
                f"Only {', '.join(in_editor)} changed, in the editor, where undo takes that back. "
                + error.message,
            ) from None


def recorded(
    session: Session, changes: Sequence[Change], *, undoes: int | None = None
) -> AbstractContextManager[None]:
    """Remember the changes that the block makes.

    They are recorded before they are made. A recorded write that never happened is harmless, as
    seeing the old text again cancels it. An unrecorded write could be applied a second time.
    """
    return _recorded(session, changes, _entries(changes, undoes))


def _entries(changes: Sequence[Change], undoes: int | None) -> Entries:
    return Entries(time.time(), [(c.file.name, c.file.text.digest) for c in changes], undoes)


@contextmanager
def _recorded(session: Session, changes: Sequence[Change], entries: Entries) -> Iterator[None]:
    store, undoes = session.store, entries.undoes
    steps = [_step(session, change) for change in changes]
    with store.transaction():
        for change, step in zip(changes, steps, strict=True):
            remember(session.workspace, change.file.name, change.file.text)
            texts.save(store, change.after)
            # Going back to a known version needs no splices, and must cancel those since.
            known = timeline.steps(store, change.file.name) if undoes else ()
            if any(each.digest == step.digest for each in known):
                timeline.record_sighting(store, change.file.name, step.digest)
            else:
                timeline.record_write(store, change.file.name, step)
        if not undoes:
            undo.push(store, session.name, list(map(_replaced, changes)), entries.at)
    try:
        yield
    except HashlineError as error:
        if error.code not in UNCERTAIN_CODES:
            retract(store, entries)
        raise
    except KeyboardInterrupt:
        # It may have come too late to stop the write.
        on_disk = (change for change in changes if not change.file.unsaved)
        if any(current_bytes(change.file.path) != _bytes_after(change) for change in on_disk):
            retract(store, entries)
        raise
    if undoes:
        undo.drop(store, undoes)


def _bytes_after(change: Change) -> bytes | None:
    return None if change.deletes else encode(change.file, change.after)


def _step(session: Session, change: Change) -> Step:
    before = change.file.text
    kept = survivors(before, change.spliced)
    return Step(change.after.digest, before.digest, kept, session.name, change.edit_keys)


def _replaced(change: Change) -> undo.Replaced:
    file = change.file
    regions = [(*splice.span, *place) for splice, place in change.spliced.placed]
    before = file.text.raw if file.exists else None
    exactly = digest_of(utf8(change.after.raw))
    return undo.Replaced(file.name, before, change.after.digest, exactly, regions, file.encoding)
