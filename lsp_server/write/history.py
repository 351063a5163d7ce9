"""Putting a write on its files' timelines, so that anchors follow it exactly."""

from collections.abc import Sequence

from lsp_server.anchors.runs import Run, joined
from lsp_server.anchors.text import Text
from lsp_server.anchors.version_history import Departure, Step
from lsp_server.edits.splices import survivors
from lsp_server.session.session import Session
from lsp_server.store import texts, timeline
from lsp_server.store.transfer import copy_history
from lsp_server.workspace.workspace import History
from lsp_server.write.changes import Change

_NO_TEXT = Text("")


def steps_of(session: Session, changes: Sequence[Change]) -> list[Step]:
    """What each change does to its file's lines. It compares texts, so hold no transaction."""
    arrivals: dict[str, list[tuple[Change, Run]]] = {}
    for change in changes:
        for splice, place in change.spliced.placed:
            if splice.source and splice.moved_from is not None:
                run = (splice.moved_from, place.start, place.size)
                arrivals.setdefault(splice.source, []).append((change, run))
    return [_step(session, change, arrivals.get(change.file.path, [])) for change in changes]


def record_steps(
    session: Session, changes: Sequence[Change], steps: Sequence[Step], *, undoing: bool = False
) -> None:
    for change, step in zip(changes, steps, strict=True):
        old, new = map(session.workspace.history, (change.file, change.result))
        texts.save(old.store, change.file.text)
        timeline.record_sighting(old.store, old.name, change.file.text.digest)
        texts.save(new.store, change.after)
        if change.renamed_to:
            # What was seen under the old name can be edited under the new one.
            copy_history(old.store, old.name, new.store, new.name, is_rename=True)
            name = old.workspace.name_of(change.result.path)
            whole = Departure(name, step.digest, step.kept, step.reindented, is_rename=True)
            left = step._replace(digest=_NO_TEXT.digest, kept=(), reindented=())
            texts.save(old.store, _NO_TEXT)
            timeline.record_write(
                old.store, old.name, left._replace(departures=[whole, *left.departures])
            )
        _record(new, step, undoing, creates=not change.file.exists)


def _record(history: History, step: Step, undoing: bool, *, creates: bool) -> None:
    # A missing file has the version of an empty one, but a plan must know that it made the file.
    is_unchanged = step.digest == step.before and not (creates and step.edits)
    # Going back to a known version needs no splices, and must cancel those since.
    if is_unchanged or (undoing and timeline.last_row(history.store, history.name, step.digest)):
        timeline.record_sighting(history.store, history.name, step.digest)
    else:
        timeline.record_write(history.store, history.name, step)


def _step(session: Session, change: Change, moved_out: Sequence[tuple[Change, Run]]) -> Step:
    before, home = change.file.text, session.workspace.home_of(change.file.path)
    runs: dict[tuple[str, str], list[Run]] = {}
    for other, run in moved_out:
        runs.setdefault((home.name_of(other.result.path), other.after.digest), []).append(run)
    reindented = [
        (splice.span.start + n, place.start + n, 1)
        for splice, place in change.spliced.placed
        if splice.reindents
        for n, line in enumerate(splice.lines)
        if line.strip()
    ]
    return Step(
        change.after.digest,
        before.digest,
        survivors(before, change.spliced),
        session.name,
        change.edit_keys,
        [Departure(name, digest, joined(some)) for (name, digest), some in runs.items()],
        joined(reindented),
    )
