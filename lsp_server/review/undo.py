"""The `undo` tool: take back the last write or decision, where what it left is still intact."""

from collections.abc import Iterator, Sequence

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.rows import counted, shown_name
from lsp_server.errors import HashlineError
from lsp_server.history import checkpoints
from lsp_server.history.current import Tracked, tracked_files
from lsp_server.history.pieces import pieces_between
from lsp_server.history.replay import update_checkpoints, weave_step
from lsp_server.history.timeline import undo_key
from lsp_server.history.weave import Weave
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.review import index, telling
from lsp_server.review.listing import examine
from lsp_server.session.session import DEFAULT_SESSION, Result, Session
from lsp_server.store import blobs, operations, steps
from lsp_server.store.operations import Act, Operation
from lsp_server.store.steps import Effect
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.commit import refusals, with_lock_and_retry
from lsp_server.write.record import Record, inverse
from lsp_server.write.report import report
from lsp_server.write.revert import Reversal, revert, without_names

# Refusals that trying again does not cure.
_LASTING_CODES = (
    *("hash-mismatch", "file-not-found", "file-exists", "not-a-file", "binary-file"),
    *("too-large", "invalid-encoding", "outside-workspace", "read-only-file"),
)

_Parts = dict[Workspace, Operation]
"""One operation, as each workspace's history has it."""


def undo(session: Session, *, skip: bool = False) -> Result:
    """A named session undoes its own writes; the default session undoes anyone's.

    `skip` leaves the last write standing and forgets it, so that earlier ones can be undone.
    """

    def record(kind: Act) -> Record:
        made = Record(session, kind)
        for home, operation in last.items():
            made.targets[home.root] = operation.id
            made.add(home, None)
        return made

    def attempt() -> Result:
        if _last(session) != last:
            raise HashlineError("file-changed", "Another write or undo came in between.")
        reversals = [each for part in last.items() for each in _reversals(session, *part)]
        for each in without_names(reversals):
            raise HashlineError("file-exists", f"There is another {each.result.form.name} now.")
        if not reversals:
            record(Act.SKIP).append()
            raise HashlineError("no-op", f"The last {noun}, to {listed}, is already undone.")
        undoing = record(Act.UNDO)
        for tracked, _, effect in reversals:
            for author, notice in telling.undone(tracked, effect.off):
                undoing.tell(tracked.home, author, notice)
        restaging = [
            index.Restaging(home, operation, reversals) for home, operation in last.items()
        ]
        changes = revert(session, reversals, undoing, _edit_keys(last))
        for part in restaging:
            part.write()
        for tracked in (each.tracked for each in reversals if not each.tracked.checkpoint):
            telling.note_own_undo(tracked.home, session.name, tracked.file.name)
        lines, data = report(session, changes, sent=False)
        if kind is Act.KEEP:
            lines = [f"[Listed again: what was kept in {counted(len(reversals), 'file')}.]"]
        return Result("\n".join(["Undone.", *lines]), {"files": data, "undone": kind.value})

    with refusals():
        if not (last := _last(session)):
            raise HashlineError("nothing-to-undo", "No write is on record.")
        kind = next(iter(last.values())).kind
        noun = "write" if kind is Act.WRITE else "decision"
        found = [(home, *step) for home, each in last.items() for step in _steps(home, each)]
        names = list(dict.fromkeys(session.workspace.name_of(h.path_of(p)) for h, p, _ in found))
        listed = ", ".join(map(shown_name, names))
        if skip:
            record(Act.SKIP).append()
            said = (
                f"The last {noun}, to {listed}, stays. The next undo takes back the one before it."
            )
            return Result(said, {"files": [], "skipped": names})
        try:
            paths = (h.path_of(name) for h, p, e in found for name in (p, e.renamed_to) if name)
            return with_lock_and_retry(session, map(session.workspace.locate, paths), attempt)
        except HashlineError as error:
            if error.code not in _LASTING_CODES:
                raise
            first, newline, rest = error.message.partition("\n")
            message = f"{first} To leave this {noun} and reach earlier ones, undo with `skip`."
            raise HashlineError(error.code, message + newline + rest, **error.details) from None


def _last(session: Session) -> _Parts:
    workspace, whose = session.workspace, None if session.name == DEFAULT_SESSION else session.name
    homes = {home.root: home for home in (*workspace.other_homes(), workspace)}.values()
    found = {home: each for home in homes if (each := operations.last_undoable(home.log, whose))}
    latest = max((each.at for each in found.values()), default=0)
    return {home: each for home, each in found.items() if each.at == latest}


def _steps(home: Workspace, operation: Operation) -> list[tuple[str, Effect]]:
    return [step[1:] for step in steps.effects(home.log, "operation = ?", operation.id)]


def _edit_keys(parts: _Parts) -> dict[str, str]:
    """For each file, the key that tells a plan that its write was undone."""
    query = "SELECT path, digest FROM steps WHERE operation = ? AND digest IS NOT NULL"
    return {
        home.path_of(name): undo_key(digest)
        for home, operation in parts.items()
        for name, digest in home.log.rows(query, operation.id)
    }


def _reversals(session: Session, home: Workspace, operation: Operation) -> Iterator[Reversal]:
    """Those of the files in which something is left to take back."""
    effects = _steps(home, operation)
    examine(home, [effect.renamed_to or path for path, effect in effects])  # Follows moved lines.
    update_checkpoints(home.log)
    for tracked, effect in _woven(home, operation, effects) or _rewoven(home, operation, effects):
        weave = tracked.weave
        if tracked.problem and (effect.off or effect.on):
            raise tracked.problem
        off = {n for n in effect.off if n in weave.deltas and n not in weave.off}
        on = {n for n in effect.on if n in weave.off}
        _refuse_if_covered(session, tracked, off, on)
        effect = effect._replace(off=sorted(tracked.layers.with_those_above(off)), on=sorted(on))
        if off or on or effect.marks:
            yield Reversal.of(tracked, effect)


def _woven(
    home: Workspace, operation: Operation, effects: Sequence[tuple[str, Effect]]
) -> list[tuple[Tracked, Effect]]:
    """The files that have an operation's deltas, with what to switch. Empty if some are settled."""
    pieces = [piece.id for _, effect in effects for piece in effect.pieces]
    wanted = {effect.file: inverse(effect) for _, effect in effects if effect.file}
    if pieces:
        files = checkpoints.files_of(home.log, operation.id)
        wanted = dict.fromkeys(files, Effect(None, None, off=pieces))
    found = [
        (t, each) for file, each in wanted.items() for t in tracked_files(home, "file = ?", file)
    ]
    needed = {n for each in wanted.values() for n in (*each.off, *each.on)}
    known = {n for tracked, _ in found for n in tracked.weave.deltas}
    return found if needed <= known else []


def _rewoven(
    home: Workspace, operation: Operation, effects: Sequence[tuple[str, Effect]]
) -> Iterator[tuple[Tracked, Effect]]:
    """The same for an old operation, from weaves that are made of its own texts alone."""
    for path, effect in effects:
        old, new = (blobs.load(home.log, key) if key else None for key in effect[:2])
        if (effect.old and not old) or (effect.new and not new):
            raise HashlineError("file-not-found", f"The text that {path} had is no longer kept.")
        pieces = pieces_between(path, effect, old, new)
        pieces = [piece._replace(id=number) for number, piece in enumerate(pieces, 1)]
        weave = Weave.of(path, old)
        weave.encoding = effect.encoding
        weave_step(
            weave, operation._replace(turn=0), effect._replace(pieces=pieces, transfers=()), new
        )
        yield Tracked(home, weave), Effect(None, None, off=[piece.id for piece in pieces])


def _refuse_if_covered(session: Session, tracked: Tracked, off: set[int], on: set[int]) -> None:
    layers, weave = tracked.layers, tracked.weave
    covering = layers.obstacles(off) | {rival for n in on for rival in layers.rivals(n)} - on
    covering |= {n for number in on for n in layers.below(number) if n in weave.off} - on
    existence = [d.form["exists"][0] for d in tracked.deltas(on) if "exists" in d.form] or [True]
    if (on and existence[0] and not weave.form.exists) or (
        off and not weave.form.exists and covering
    ):
        raise HashlineError("file-not-found", f"{tracked.file.name} is gone.")
    if on and not existence[0] and weave.form.exists:
        raise HashlineError("file-exists", f"There is another {tracked.file.name} now.")
    if not covering:
        return
    if any("exists" in d.form and not d.form["exists"][1] for d in tracked.deltas(off)):
        raise HashlineError("file-exists", f"There is another {tracked.file.name} now.")
    place = Placement(State.CHANGED, layers.span(covering))
    file = tracked.file._replace(name=session.workspace.name_of(tracked.file.path))
    raise refusal(
        session, file, [Mismatch(f"What was written at {place.span}", place, "has changed")]
    )
