"""Keeping changes, and rejecting them."""

import os
import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.attribution.merging import rebased, stands
from lsp_server.attribution.states import Located
from lsp_server.edits.hunks import splices_between
from lsp_server.errors import HashlineError
from lsp_server.features.review.listing import (
    Examined,
    Listed,
    Selection,
    examine,
    in_order,
    move_records,
)
from lsp_server.features.review.unwinding import Unwinding
from lsp_server.session.session import Session
from lsp_server.store import review
from lsp_server.store.review import Kind, Notice, Record
from lsp_server.workspace.workspace import Workspace
from lsp_server.write import attribution
from lsp_server.write.attribution import Update
from lsp_server.write.changes import Change, checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.disk import locked
from lsp_server.write.staging import mode_of, remove_if_empty

MAX_REASON_CHARS = 1_000
_NAMED = 8


def keep(workspace: Workspace, selection: Selection) -> list[Listed]:
    """Take changes off the list. No file is written."""
    chosen = _choose(selection, examine(workspace))
    ids = {each.record.id for each in chosen}
    with locked(workspace, _paths(workspace, chosen)):
        for one in examine(workspace, {each.ledger for each in chosen}).values():
            records = [record for record in one.records if record.id not in ids]
            review.save(workspace.store, one.changes.ledger._replace(records=records))
    return chosen


def reject(session: Session, selection: Selection, reason: str = "") -> list[Listed]:
    """Put back what the changes replaced, all or nothing."""
    workspace = session.workspace

    def attempt() -> list[Listed]:
        examined = examine(workspace, names)
        if moved := {*_bring_along(examined, ids)}:
            examined = examine(workspace, {*examined, *moved})
        listed = _choose(Selection(ids), examined)
        unwindings = _unwind(examined, listed)
        rejection = _Rejection(session, unwindings, " ".join(reason.split()))
        if changes := rejection.changes():
            commit(session, changes, review=rejection.updates)
            folders = {name for each in listed for name in each.record.new_folders}
            remove_if_empty(map(workspace.path_of, sorted(folders, reverse=True)))
        else:  # The text is already as it was.
            for update in rejection.updates(time.time()):
                review.save(update.store, update.ledger)
        return listed

    with refusals():
        if len(reason) > MAX_REASON_CHARS:
            why = f"The reason is longer than the limit of {MAX_REASON_CHARS:,} characters."
            raise HashlineError("too-large", why)
        if not (chosen := _choose(selection, examine(workspace))):
            return []
        ids, names = {each.record.id for each in chosen}, {each.ledger for each in chosen}
        return with_lock_and_retry(session, _paths(workspace, chosen), attempt)


def _choose(selection: Selection, examined: dict[str, Examined]) -> list[Listed]:
    chosen = selection.of(in_order(examined.values()))
    if missing := sorted({*selection.ids} - {each.record.id for each in chosen}):
        which = f"has the id {some_of(missing, _NAMED)}"
    elif not chosen and selection != Selection():
        which = "matches"
    else:
        return chosen
    by = "" if selection.session is None else f" by {shown_name(selection.session)}"
    there = "" if selection.path is None else " at that path"
    raise HashlineError(
        "change-not-found", f"No listed change{by}{there} {which}. See `hashline changes`."
    )


def _paths(workspace: Workspace, chosen: Sequence[Listed]) -> set[str]:
    names = {each.ledger for each in chosen}
    names |= {each.record.before for each in chosen if each.record.kind is Kind.RENAME}
    return {each.file.path for each in chosen} | set(map(workspace.path_of, names))


def _bring_along(examined: dict[str, Examined], ids: set[int]) -> Iterator[str]:
    """A change that another session moved to a new file is rejected there, unless the move is."""
    for one in examined.values():
        chosen = [] if one.problem else [c for c in one.changes.located if c.record.id in ids]
        movers = {each.record.session for each in chosen if not each.moved_to}
        for each in chosen:
            if each.moved_to and movers.isdisjoint(each.record.overwritten_by):
                move_records(one.changes, [each], each.moved_to.name)
                yield each.moved_to.name


def _unwind(examined: dict[str, Examined], listed: Sequence[Listed]) -> list[Unwinding]:
    ids = {each.record.id for each in listed}
    files = [examined[name] for name in dict.fromkeys(each.ledger for each in listed)]
    for problem in filter(None, (one.problem for one in files)):
        raise problem
    unwindings = [Unwinding(one.changes, ids) for one in files]
    # A rename can be taken back onto a name that this very rejection frees.
    if freed := {each.changes.file.name for each in unwindings if not each.file.exists}:
        unwindings = [Unwinding(u.changes, ids, freed) if u.stuck else u for u in unwindings]
    if stuck := [(each, one) for each in unwindings for one in each.stuck]:
        raise _mismatch(stuck)
    names = sorted(each.file.name for each in unwindings if each.file.exists)
    for name, same in groupby(names):
        if len(list(same)) > 1:
            raise HashlineError("hash-mismatch", f"Two files would get the name {name} back.")
    return unwindings


def _mismatch(stuck: Sequence[tuple[Unwinding, Located]]) -> HashlineError:
    touched = [pair for pair in stuck if not stands(pair[1], pair[1].record.kind)] or stuck
    lines = [
        f"Change {one.record.id} ({shown_name(each.changes.file.name)}"
        + (f" {one.span})" if one.record.kind is Kind.EDIT else ")")
        + " has been changed by someone else since."
        for each, one in touched[:_NAMED]
    ]
    if len(touched) > _NAMED:
        lines.append(f"So have {len(touched) - _NAMED} more.")
    lines.append("Keep it, edit it by hand, or reject the later change with it.")
    ids = [one.record.id for _, one in touched]
    return HashlineError("hash-mismatch", "\n".join(lines), changes=ids)


class _Rejection:
    """The writes and the records that some unwound files come to."""

    def __init__(self, session: Session, unwindings: list[Unwinding], reason: str) -> None:
        self._session, self._workspace = session, session.workspace
        self._reason = reason
        self._by_name = {each.changes.file.name: each for each in unwindings}

    def changes(self) -> list[Change]:
        changes = {name: self._change(each) for name, each in self._by_name.items()}
        for name, each in self._by_name.items():
            if each.file.exists and each.file.name != name and each.file.name in changes:
                # One write cannot both remove a file and rename another to its name.
                taken, renamed = changes[each.file.name].file, each.changes.file
                if renamed.data == b"" and os.path.getsize(renamed.path):
                    why = f"{name} is not text. Reject the new {taken.name} first, then the rename."
                    raise HashlineError("binary-file", why)
                spliced = splices_between(taken.text, each.file.text)
                changes[each.file.name] = Change(taken, spliced, mode=mode_of(renamed.path))
                changes[name] = Change.removal(renamed)
        real = (c for c in changes.values() if not c.is_no_op and (c.file.exists or not c.deletes))
        return [checked_change(self._workspace, change, check_syntax=False) for change in real]

    def updates(self, at: float) -> list[Update]:
        updates = []
        for name, each in self._by_name.items():
            rejected = [self._rejected(each, one, at) for one in each.taken_back]
            moves = each.file.exists and each.file.name != name
            to = self._workspace.path_of(each.file.name) if moves else None
            updates += attribution.ledgers_after(each.changes, [*each.remaining, *rejected], to)
        return attribution.combined(updates)

    def _change(self, unwinding: Unwinding) -> Change:
        file, result = unwinding.changes.file, unwinding.file
        if not result.exists:
            return Change.removal(file)
        if result.name == file.name or result.name in self._by_name:
            return Change(file, unwinding.spliced, mode=None if file.exists else unwinding.mode)
        to = self._workspace.absent(self._workspace.locate(result.name))
        if not file.exists:
            return Change(to, unwinding.spliced, mode=unwinding.mode)
        return Change(file, unwinding.spliced, renamed_to=to)

    def _rejected(self, unwinding: Unwinding, one: Located, at: float) -> Record:
        record = one.record
        if stands(one, Kind.EDIT):
            record = rebased(record, unwinding.changes.file.text, one.span)
        is_own = record.session == self._session.name
        notice = None if is_own else Notice(one.span, rejected=True, reason=self._reason)
        return record._replace(hidden_at=at, withdrawn=True, notice=notice)
