"""Recording what a built-in edit has changed, for review and for anchors to follow."""

import time
from collections.abc import Iterator, Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.hunks import differences, splices_between
from lsp_server.edits.merge import merge
from lsp_server.edits.operations import TextEdit
from lsp_server.edits.replacements import text_splices
from lsp_server.edits.splices import Splice, apply_splices, overlaps
from lsp_server.guard.call import Call
from lsp_server.guard.events import FileEdit, Patch, Replace, Write
from lsp_server.guard.matching import find, with_lf
from lsp_server.guard.own_edits import record_own_edit
from lsp_server.guard.races import beside_save
from lsp_server.recording.others import Contribution, logged_since, saved_like, saved_since
from lsp_server.recording.overlaps import with_lines
from lsp_server.recording.snapshots import Snapshot, with_text
from lsp_server.session.watches import follow_own_write
from lsp_server.store import calls
from lsp_server.store.operations import Act
from lsp_server.workspace.editors import between_saves
from lsp_server.workspace.files import File
from lsp_server.write.changes import Change
from lsp_server.write.record import Record


def record(call: Call, edits: Sequence[FileEdit]) -> list[File]:
    """Log a built-in edit, unless that has been done. Returns the files as it left them."""
    log, session = call.workspace.log, call.session
    running = calls.recall(log, call.id)
    snapshot = Snapshot.of(running) if running else Snapshot(time.time(), {})
    by_path: dict[str, list[FileEdit]] = {}
    for edit in () if call.event.failed else edits:
        by_path.setdefault(edit.path, []).append(edit)
    made = between_saves(
        lambda: [(c, some) for some in by_path.values() for c in _changes(call, snapshot, some)]
    )
    made = [(c, some) for c, some in made if not c.is_no_op and (c.file.exists or not c.deletes)]
    folders = list(map(call.workspace.path_of, snapshot.new_folders))
    entry = Record(session, Act.EDIT)
    entry.with_changes([change._replace(new_folders=folders) for change, _ in made])
    with log.transaction(synced=True):
        if not calls.finish(log, call.id, session.name):
            return []
        entry.append()
    for change, some in made:
        follow_own_write(session, change.file, None if change.deletes else change.result)
        for edit in () if change.deletes else some:
            record_own_edit(call, edit, change.file, change.result)
    return [change.result for change, _ in made if not change.deletes]


def _changes(call: Call, snapshot: Snapshot, edits: Sequence[FileEdit]) -> Iterator[Change]:
    """What some edits of one path did, and nothing that anyone else wrote meanwhile."""
    edit, after = edits[-1], call.load(edits[-1].path)
    if not after or not (before := _earlier(call, snapshot, after)):
        return
    if isinstance(edit, Patch) and edit.move_to and not after.exists:
        moved = call.load(edit.move_to)
        if moved and moved.exists and (replaced := snapshot.file(call.workspace, moved)):
            yield from [Change.removal(replaced)] * replaced.exists
            yield _change(before, moved, edits, ())._replace(renamed_to=with_text(moved, None))
            return
    history = call.workspace.history(after)
    logged = logged_since(history.workspace, snapshot.at).get(history.name, [])
    saved, seen = saved_since(history, snapshot.at), snapshot.file(call.workspace, after)
    meant = _meant(seen.text, edits) if saved and seen and seen.exists and after.exists else None
    raced = beside_save(call, seen.text, meant, saved, after) if seen and meant and saved else None
    yield _whole_change(*raced) if raced else _change(before, after, edits, logged)


def _earlier(call: Call, snapshot: Snapshot, after: File) -> File | None:
    """The text that the edit was applied to. The client's word goes before the snapshot's."""
    before = snapshot.file(call.workspace, after)
    if call.event.original is None or after.encoding or after.is_misdecoded:
        return before
    original = Text(call.event.original)
    if before and before.text.digest == original.digest:
        return before
    return with_text(after, saved_like(original, (before or after).text))


def _whole_change(before: File, after: File) -> Change:
    """A change of which only the two texts are known."""
    if not after.exists:
        return Change.removal(before)
    return Change(before, splices_between(before.text, after.text))


def _change(
    before: File, after: File, edits: Sequence[FileEdit], logged: Sequence[Contribution]
) -> Change:
    placed = [each for each in edits if isinstance(each, Replace | Patch)]
    if len(placed) < len(edits) or not before.exists or not after.exists:
        return _overwrite(before, after, edits[-1], logged)
    places = [[match.chosen for match in find(edit, before.text)] for edit in placed]
    splices = [
        s for e, some in zip(placed, places, strict=True) for s in _planned(e, before.text, some)
    ]
    if splices and not overlaps(splices):
        planned = apply_splices(before.text, splices)
        if planned.text.raw == after.text.raw:
            return Change(before, planned)
        if planned.text.digest == after.text.digest:  # The client has changed line endings.
            return _whole_change(before, after)
        # Someone else has written too: another call of the same message, or a person.
        without = merge(planned.text.lines, after.text.lines, before.text.lines)
        if not without.conflicts and without.lines != after.text.lines:
            return _whole_change(_with_lines(before, without.lines), after)
        if logged:  # They have written over it.
            return Change(before, planned)
    # The match was loose, or a formatter followed. What differs elsewhere is not the agent's.
    spans = [span for some in places for chosen in some for span in chosen]
    others = [
        Splice(old, new.of(after.text.lines))
        for old, new in differences(before.text.lines, after.text.lines)
        if spans and not any(old.start <= each.stop and each.start <= old.stop for each in spans)
    ]
    if others:
        before = with_text(before, apply_splices(before.text, others).text)
    return _whole_change(before, after)


def _overwrite(before: File, after: File, edit: FileEdit, logged: Sequence[Contribution]) -> Change:
    """A whole write replaces what others wrote before it, and not what they wrote after it."""
    content = Text(edit.content).digest if isinstance(edit, Write) and edit.content else None
    for old, new in logged:
        if old and old.digest == content:
            return _whole_change(before, with_text(after, old))
        before = with_text(before, new)
    return _whole_change(before, after)


def _with_lines(file: File, lines: Lines) -> File:
    return with_text(file, with_lines(file.text, lines))


def _meant(before: Text, edits: Sequence[FileEdit]) -> Text | None:
    """What some edits make of a text, if that can be told."""
    if isinstance(last := edits[-1], Write):
        return None if last.content is None else Text(last.content)
    splices = [
        splice
        for edit in edits
        if isinstance(edit, Replace | Patch)
        for splice in _planned(edit, before, [match.chosen for match in find(edit, before)])
    ]
    return apply_splices(before, splices).text if splices and not overlaps(splices) else None


def _planned(edit: Replace | Patch, text: Text, places: list[list[Span]]) -> list[Splice]:
    """The edit as splices, if it matches exactly."""
    if isinstance(edit, Replace):
        return text_splices(TextEdit(with_lf(edit.old), with_lf(edit.new), True), text, "")[0]
    pairs = zip(edit.hunks, places, strict=True)
    return [Splice(span, hunk.new) for hunk, spans in pairs for span in spans]
