"""Taking pieces of earlier steps back, or bringing them back. `undo` and `reject` both end here."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsp_server.anchors.runs import Run, joined
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import splices_between
from lsp_server.errors import HashlineError
from lsp_server.history.current import Tracked
from lsp_server.history.replay import part, update_checkpoints
from lsp_server.history.weave import Weave
from lsp_server.session.session import Session
from lsp_server.store.blobs import key_of
from lsp_server.store.steps import Effect, Entry
from lsp_server.workspace.files import File
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit
from lsp_server.write.record import Record
from lsp_server.write.staging import missing_folders, mode_of, remove_if_empty

_UNUSED_ID = 2**62


class Reversal(NamedTuple):
    """One file's part in a revert."""

    tracked: Tracked
    result: Weave
    effect: Effect
    """What is switched and marked. Its blobs are filled in when it is logged."""

    @classmethod
    def of(cls, tracked: Tracked, effect: Effect) -> "Reversal":
        off = {*effect.off}
        if effect.parted:  # Their ids are given only when they are logged.
            tracked = copy.copy(tracked)
            tracked.weave = tracked.weave.copy()
            vars(tracked).pop("layers", None)
            for number, piece in enumerate(effect.parted, _UNUSED_ID):
                part(tracked.weave, piece._replace(id=number))
                off.add(number)
        return cls(tracked, tracked.switched(off, {*effect.on}), effect)

    @property
    def paths(self) -> set[str]:
        return {self.tracked.file.path, self.tracked.home.path_of(self.result.form.name)}


def without_names(reversals: Sequence[Reversal]) -> list[Reversal]:
    """Those that need a name which another file has, and will still have."""
    freed = {
        each.tracked.file.path
        for each in reversals
        if each.tracked.file.exists
        and (not each.result.form.exists or each.result.form.name != each.tracked.file.name)
    }
    claimed: set[str] = set()
    found = []
    for each in (each for each in reversals if each.result.form.exists):
        path = each.tracked.home.path_of(each.result.form.name)
        if path in claimed or (path not in freed and each.tracked.lacks_name(each.result)):
            found.append(each)
        claimed.add(path)
    return found


def revert(
    session: Session,
    reversals: Sequence[Reversal],
    record: Record,
    edit_keys: Mapping[str, str] | None = None,
) -> list[Change]:
    """Write and log some reversals, all or none. Call it inside `with_lock_and_retry`.

    `edit_keys` has a key for the write to each real path, for plans to go by.
    """
    for tracked, result, _ in reversals:
        if tracked.file.exists and not result.form.exists and result.lines:
            why = f"{tracked.file.name} would be removed with lines that were written since."
            raise HashlineError("hash-mismatch", why, path=tracked.file.name)
    homes = {each.tracked.home for each in reversals}
    changes = []
    for change in _changes(reversals):
        key = (edit_keys or {}).get(change.file.path)
        change = change._replace(edit_keys=[key] if key else ())
        changes.append(checked_change(session.workspace, change, check_syntax=False))
    for tracked, result, effect in reversals:
        texts = tracked.text, result.text
        old, new = map(key_of, texts)
        renamed = result.form.name if result.form.name != tracked.file.name else None
        effect = effect._replace(old=old, new=new, file=tracked.weave.file, renamed_to=renamed)
        made = missing_folders([tracked.home.path_of(result.form.name)] * result.form.exists)
        effect = effect._replace(new_folders=list(map(tracked.home.name_of, made)))
        entry = Entry(tracked.file.name, None, effect._replace(encoding=tracked.weave.encoding))
        record.add(tracked.home, entry if tracked.checkpoint else None, texts)
    changes = commit(session, changes, record.with_changes(changes))
    for each in reversals:
        _finish(each)
    for home in homes:
        update_checkpoints(home.log)
    return changes


def _changes(reversals: Sequence[Reversal]) -> Iterator[Change]:
    had = {each.tracked.file.path: each.tracked.file for each in reversals if each.tracked.text}
    wanted = {
        each.tracked.home.path_of(each.result.form.name): each
        for each in reversals
        if each.result.form.exists
    }
    for path, (tracked, result, _) in wanted.items():
        file, text = tracked.file, result.text or Text("")
        if file.exists and (path == file.path or (path not in had and file.path not in wanted)):
            to = None if path == file.path else tracked.home.absent(path)
            spliced = splices_between(file.text, text, _kept(tracked.weave, result))
            del had[file.path]
            if to or text.raw != file.text.raw:
                yield Change(file, spliced, renamed_to=to)
            continue
        # One write cannot both remove a file and rename another to its name.
        if file.exists and _is_binary(file):
            why = f"{file.name} is not text. Reject what took its old name first, then the rename."
            raise HashlineError("binary-file", why)
        there = had.pop(path, None) or tracked.home.absent(path, file.encoding)
        mode = mode_of(file.path) if file.exists else result.form.mode
        if not there.exists or there.text.raw != text.raw:
            yield Change(there, splices_between(there.text, text), mode=mode)
    yield from map(Change.removal, had.values())


def _is_binary(file: File) -> bool:
    return file.data == b"" and os.path.getsize(file.path) > 0


def _kept(old: Weave, new: Weave) -> list[Run]:
    """The lines that show in both of two states of one weave."""
    runs, i, j = [], 0, 0
    for segment in old.segments:
        was, stays, size = segment.shows(old.off), segment.shows(new.off), len(segment.lines)
        runs += [(i, j, size)] * (was and stays)
        i, j = i + size * was, j + size * stays
    return joined(runs)


def _finish(reversal: Reversal) -> None:
    """Restore a file's permissions, and remove the folders that were made for it."""
    tracked, result, effect = reversal
    switched = [tracked.weave.deltas[n] for n in tracked.weave.off ^ result.off]
    path, mode = tracked.home.path_of(result.form.name), result.form.mode
    is_restored = result.form.exists and any("mode" in each.form for each in switched)
    if is_restored and mode and mode_of(path) not in (mode, None):
        os.chmod(path, mode)
    folders = {name for each in switched if each.is_on for name in each.new_folders}
    folders.update(effect.new_folders)
    remove_if_empty(map(tracked.home.path_of, sorted(folders, reverse=True)))
