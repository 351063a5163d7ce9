"""Keeping changes, and rejecting them."""

from collections.abc import Iterator, Sequence

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.history.current import Tracked
from lsp_server.history.replay import update_checkpoints
from lsp_server.history.weave import Mark
from lsp_server.review import index, report, telling
from lsp_server.review.changes import Decided, FileChanges, Listed
from lsp_server.review.choice import Choice, choose
from lsp_server.review.commits import observation
from lsp_server.review.listing import Selection, examine
from lsp_server.session.session import Session
from lsp_server.store.operations import Act
from lsp_server.store.steps import Effect
from lsp_server.write.commit import refusals, with_lock_and_retry
from lsp_server.write.record import Record
from lsp_server.write.revert import Reversal, revert, without_names

MAX_REASON_CHARS = 1_000
_NAMED = 8


def keep(session: Session, selection: Selection) -> Decided:
    """Take changes off the list. No file is written."""
    home = session.workspace
    choice = choose(selection, examine(home), with_unsure=selection.takes_unsure)
    record = Record(session, Act.KEEP)
    for tracked, numbers in choice.deltas.items():
        effect = Effect(None, None, marks={Mark.KEPT: sorted(numbers)})
        entry, text = observation(tracked, effect)
        record.add(home, entry, [text])
    record.append()
    update_checkpoints(home.log)
    return Decided(choice.changes, choice.left)


def reject(
    session: Session, selection: Selection, reason: str = "", *, force: bool = False
) -> Decided:
    """Put back what the changes replaced, in the files and in git's index, all or nothing.

    `force` also takes changes that are touched or not sure.
    """
    home = session.workspace

    def planned(files: Sequence[FileChanges]) -> tuple[Choice, list[Reversal]]:
        choice = choose(selection, files, with_unsure=force or selection.takes_unsure)
        if not force and not selection.ids:
            choice.spare_touched_formatting()
        return choice, _reversals(choice, force)

    def attempt() -> Decided:
        choice, reversals = planned(examine(home, names))
        if not {path for each in reversals for path in each.paths} <= paths:
            raise HashlineError("file-changed", "More changes came in meanwhile. Try again.")
        unstaging = index.Unstaging(home, reversals)
        record = Record(session, Act.REJECT)
        is_whole = bool(choice.turn) and selection == Selection(
            turn=choice.turn, session=selection.session, deltas=selection.deltas
        )
        said = " ".join(reason.split())
        for author, notice in telling.rejected(choice, reversals, said, is_whole_turn=is_whole):
            record.tell(home, author, notice)
        revert(session, unstaging.noted(reversals), record)
        unstaging.write()
        taken = (d.session for t, numbers in _obstacles(choice) for d in t.deltas(numbers))
        return Decided(choice.changes, choice.left, sorted(set(taken)))

    with refusals():
        if len(reason) > MAX_REASON_CHARS:
            why = f"The reason is longer than the limit of {MAX_REASON_CHARS:,} characters."
            raise HashlineError("too-large", why)
        first, reversals = planned(examine(home))
        if not reversals:
            return Decided([], first.left)
        if first.turn:
            selection = selection._replace(turn=first.turn)
        names = {each.tracked.file.name for each in reversals} | {c.file.name for c in first.left}
        paths = {path for each in reversals for path in each.paths}
        return with_lock_and_retry(session, paths, attempt)


def _obstacles(choice: Choice) -> Iterator[tuple[Tracked, set[int]]]:
    for tracked, numbers in choice.deltas.items():
        if found := tracked.layers.obstacles(numbers):
            yield tracked, found


def _reversals(choice: Choice, force: bool) -> list[Reversal]:
    for problem in filter(None, (each.problem for each in choice.deltas)):
        raise problem
    if not force and (stuck := dict(_obstacles(choice))):
        raise _mismatch(
            [
                change
                for change in choice.changes
                if (tracked := change.source.tracked) in stuck
                and not stuck[tracked].isdisjoint(tracked.layers.with_those_above(change.ids))
            ]
            or choice.changes
        )
    reversals = []
    for tracked, off in choice.with_all_above().items():
        effect = Effect(None, None, off=sorted(off), parted=choice.parted.get(tracked, ()))
        if spared := choice.spared[tracked] - off:
            effect = effect._replace(marks={Mark.KEPT: sorted(spared)})
        reversals.append(Reversal.of(tracked, effect))
    if stuck_names := {each.tracked for each in without_names(reversals)}:
        touched = [each for each in choice.changes if each.source.tracked in stuck_names]
        raise _mismatch(touched, "needs a name that another file has now", can_force=False)
    return reversals


def _mismatch(
    touched: Sequence[Listed], why: str = "has been changed since", *, can_force: bool = True
) -> HashlineError:
    lines = [f"Change {each.id} ({report.place(each)}) {why}." for each in touched[:_NAMED]]
    if len(touched) > _NAMED:
        lines.append(f"So have {len(touched) - _NAMED} more.")
    later: dict[str, None] = {}
    for each in touched:
        tracked = each.source.tracked
        later |= dict.fromkeys(
            d.session for d in tracked.deltas(tracked.layers.obstacles(each.ids))
        )
    if can_force:
        whose = some_of([shown_name(name) or report.NOBODY for name in later], _NAMED)
        lines.append(
            f"Keep it, edit it by hand, or use --force to take the work of {whose} with it."
        )
    else:
        lines.append("Reject or rename that file first.")
    ids = [each.id for each in touched]
    return HashlineError("hash-mismatch", "\n".join(lines), changes=ids, can_force=can_force)
