"""Recording what a built-in edit has changed, for review and for anchors to follow."""

import time
from collections.abc import Sequence
from typing import Any

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import differences, splices_between
from lsp_server.edits.operations import TextEdit
from lsp_server.edits.replacements import text_splices
from lsp_server.edits.splices import Splice, apply_splices, overlaps
from lsp_server.hooks import snapshots
from lsp_server.hooks.call import Call
from lsp_server.hooks.events import FileEdit, Patch, Replace
from lsp_server.hooks.matching import find, with_lf
from lsp_server.hooks.own_edits import record_own_edit
from lsp_server.session.watches import follow_own_write
from lsp_server.workspace.files import File
from lsp_server.write.changes import Change
from lsp_server.write.commit import record_outside


def record(call: Call, edits: Sequence[FileEdit]) -> list[File]:
    """Returns the files that were written, as they are now."""
    kept = call.take(f"call:{call.id}")
    started, taken = kept if kept else (time.time(), dict[str, Any]())
    if call.event.failed:
        return []

    def before_and_after(path: str) -> tuple[File | None, File | None]:
        if (after := call.load(path)) is None:
            return None, None
        before = snapshots.restored(call, after, taken[after.path]) if after.path in taken else None
        if call.event.original is None:
            return snapshots.written_since(call, after, started) or before, after
        original = Text(call.event.original)
        if (
            (before and before.text.digest == original.digest)
            or after.encoding
            or after.is_misdecoded
        ):
            return before, after
        return snapshots.with_text(
            after, snapshots.saved_like(original, (before or after).text)
        ), after

    written = []
    for edit in {edit.path: edit for edit in edits}.values():
        before, after = before_and_after(edit.path)
        if before is None or after is None:
            continue
        changes = [_change(before, after, edit)]
        if isinstance(edit, Patch) and edit.move_to and not after.exists:
            replaced, moved = before_and_after(edit.move_to)
            if replaced and moved and replaced.exists:
                changes.append(whole_change(replaced, moved))
            elif replaced and moved:
                changes = [_change(before, moved, edit)._replace(renamed_to=replaced)]
        for change in record_changes(call, changes):
            if not change.deletes:
                record_own_edit(call, edit, change.file, change.result)
                written.append(change.result)
    return written


def record_changes(call: Call, changes: Sequence[Change]) -> list[Change]:
    """Returns those that change something."""
    real = [
        change
        for change in changes
        if not change.is_no_op and (change.file.exists or not change.deletes)
    ]
    if real:
        record_outside(call.session, real)
        for change in real:
            follow_own_write(call.session, change.file, None if change.deletes else change.result)
        if call.event.agent:
            call.add_to(f"writers:{call.conversation}", call.session.name)
    return real


def whole_change(before: File, after: File) -> Change:
    """A change of which only the two texts are known."""
    if not after.exists:
        return Change.removal(before)
    return Change(before, splices_between(before.text, after.text))


def _change(before: File, after: File, edit: FileEdit) -> Change:
    if not (isinstance(edit, Replace | Patch) and before.exists and after.exists):
        return whole_change(before, after)
    matches = find(edit, before.text)
    splices = _planned(edit, before.text, [match.chosen for match in matches])
    if splices and not overlaps(splices):
        planned = apply_splices(before.text, splices)
        if planned.text.raw == after.text.raw:
            return Change(before, planned)
        if planned.text.digest == after.text.digest:  # The client has changed line endings.
            return whole_change(before, after)
    # The match was loose, or someone saved the file while the client waited for permission.
    # What differs away from the edit's place is not the agent's.
    places = [span for match in matches for span in match.chosen]
    others = [
        Splice(old, new.of(after.text.lines))
        for old, new in differences(before.text.lines, after.text.lines)
        if places and not any(old.start <= each.stop and each.start <= old.stop for each in places)
    ]
    if others:
        before = snapshots.with_text(before, apply_splices(before.text, others).text)
    return whole_change(before, after)


def _planned(edit: Replace | Patch, text: Text, places: list[list[Span]]) -> list[Splice]:
    """The edit as splices, if it matches exactly."""
    if isinstance(edit, Replace):
        return text_splices(TextEdit(with_lf(edit.old), with_lf(edit.new), True), text, "")[0]
    pairs = zip(edit.hunks, places, strict=True)
    return [Splice(span, hunk.new) for hunk, spans in pairs for span in spans]
