"""Logging 0.2.0's records of changes as operations.

A record names its lines in the last version in which they stood. The records of one version are
taken back to get the text before them, and then made again in the order of their times.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import shown_name
from lsp_server.anchors.text import BOM, Text, line_endings, split_rows
from lsp_server.edits.hunks import ended_lines, has_final_newline, newline_of, whole
from lsp_server.history import checkpoints
from lsp_server.history.pieces import NO_LINES, pieces_between
from lsp_server.history.replay import update_checkpoints
from lsp_server.history.weave import Form
from lsp_server.review.telling import UNDONE
from lsp_server.store import blobs, inbox, operations, records
from lsp_server.store.inbox import Notice
from lsp_server.store.operations import Act, Operation
from lsp_server.store.steps import Effect, Entry, Piece
from lsp_server.upgrade.copying import text_on_disk
from lsp_server.upgrade.old_store import OldStore
from lsp_server.workspace.workspace import Workspace
from lsp_server.workspace.worktrees import note_checkout

_TITLE = "Changes from before the upgrade"


class _OldRecord(NamedTuple):
    """One change, in the order of the stored fields."""

    id: int
    session: str
    at: float
    kind: Literal["edit", "create", "remove", "rename"]
    digest: str
    span: Span
    before: str
    """Lines with their endings. For a removal, the whole file; for a rename, the old name."""
    after: str
    head: str | None
    newline: str
    had_bom: bool | None
    """None unless the change added or dropped it. The same goes for the final newline."""
    had_final_newline: bool | None
    mode: int | None
    new_folders: Sequence[str]
    earlier: Sequence[str]
    overwritten_by: Sequence[str]
    hidden_at: float
    """When it left the file, as by a stash or a rejection."""
    replaced_by: str | None
    withdrawn: bool
    notice: tuple[Span, bool, str] | None
    """What its author has yet to be told: where, whether it was rejected, and why."""


def copy_reviews(old: OldStore, home: Workspace) -> None:
    log, turns = home.log, dict[str, int]()
    ledgers = old.rows("review", "path, encoding, packed, unwritten_digest, unwritten")
    with log.transaction(synced=True):
        given = operations.counter(log, "pieces")
        known = set(log.rows("SELECT session, at FROM operations WHERE turn > 0"))
        for (last,) in old.rows("review_ids", "last"):
            operations.set_counter(log, "pieces", max(given, last))
        for name, encoding, packed, digest_before, unwritten in ledgers:
            now = text_on_disk(home, name, encoding)
            is_unwritten = unwritten and digest_before == (now.digest if now else None)
            found = records.unpacked(list[_OldRecord], unwritten if is_unwritten else packed)
            old.is_damaged |= found is None
            # An old server that ran on has given out ids that the history has given out too.
            new = [
                each if each.id > given else each._replace(id=operations.new_piece_ids(log, 1))
                for each in found or ()
                if (each.session, each.at) not in known
            ]
            if new:
                _Ledger(old, home, name, encoding, now, turns).copy(new)
    update_checkpoints(log)
    note_checkout(home)


class _Ledger:
    """Logs the records of one file's name."""

    def __init__(
        self,
        old: OldStore,
        home: Workspace,
        name: str,
        encoding: str | None,
        now: Text | None,
        turns: dict[str, int],
    ) -> None:
        self._old, self._log, self._name, self._encoding = old, home.log, name, encoding
        self._now, self._turns = now, turns
        self._text: Text | None = None
        """As the last operation left it."""

    def copy(self, found: Sequence[_OldRecord]) -> None:
        standing = [each for each in found if not each.hidden_at]
        renames = sorted((each for each in standing if each.kind == "rename"), key=lambda r: r.at)
        others = [each for each in found if each.kind != "rename"]
        if renames:
            # The records up to a removal are of the file that had this name before.
            removals = (r.at for r in standing if r.kind == "remove" and r.at <= renames[-1].at)
            removed = max(removals, default=0)
            self._text = self._old.text(renames[-1].digest, self._now) or Text("")
            self._step(self._text, self._text, at=renames[0].at)
            ends = [r for r in others if r.kind == "remove" and r.at > renames[-1].at]
            self._copy_lines([each for each in others if each.at > removed and each not in ends])
            self._copy_renames(renames, [each for each in others if each.at <= removed])
            self._copy_lines(ends)
        else:
            self._copy_lines(others)
        for session in {each.session for each in standing}:
            gone = [each.id for each in found if each.hidden_at and each.session == session]
            inbox.note_write(self._log, session, self._name, blobs.key_of(self._text), gone)
        for each in found:
            if each.notice:
                span, is_rejected, reason = each.notice
                word, why = ("Rejected", reason) if is_rejected else ("Undone", UNDONE)
                notice = Notice(word, _place(self._name, each, span), why, self._name)
                inbox.post(self._log, each.session, notice)

    def _copy_renames(self, renames: Sequence[_OldRecord], replaced: Sequence[_OldRecord]) -> None:
        update_checkpoints(self._log)
        text, file = self._text, checkpoints.select(self._log, "path = ?", self._name)[-1].file
        self._step(
            text,
            text,
            Effect(None, None, renamed_to=renames[0].before, file=file),
            at=renames[0].at,
        )
        self._copy_lines(replaced)
        for each in renames:
            piece = Piece(NO_LINES, NO_LINES, form=["name"], id=each.id)
            name = self._name if each is renames[-1] else each.after
            effect = Effect(None, None, [piece], renamed_to=name, file=file)
            self._step(text, text, effect._replace(new_folders=each.new_folders), each, each.before)

    def _copy_lines(self, found: Sequence[_OldRecord]) -> None:
        for group in sorted(_standing_together(found), key=self._rank):
            first = group[0]
            text = self._old.text(first.digest, self._now)
            if first.kind == "edit" and not text:
                self._old.is_damaged = True
                continue
            before: Text | None
            if first.kind == "edit" and text:
                before = self._copy_edits(text, group)
            else:
                is_made = first.kind == "create"
                before, after = (
                    (None, _created(first, text)) if is_made else (Text(first.before), None)
                )
                effect = Effect(None, None, old_mode=first.mode, new_folders=first.new_folders)
                piece = pieces_between(self._name, effect, before, after)[-1]._replace(id=first.id)
                self._step(before, after, effect._replace(pieces=[piece]), first)
            if first.withdrawn and first.hidden_at:
                off = Effect(None, None, off=[each.id for each in group])
                self._step(self._text, before, off, at=first.hidden_at)
            elif first.hidden_at:
                self._step(before, before, at=first.hidden_at)

    def _copy_edits(self, text: Text, group: Sequence[_OldRecord]) -> Text:
        """Returns the text before them."""
        in_turn = sorted(group, key=lambda each: (each.at, each.session))
        waiting = {each.id for each in group}
        base, _ = before, old_spans = _without(text, group, waiting)
        if self._text and self._text.raw != base.raw:
            # What lies between two versions is taken for granted, or it would tangle the records.
            self._step(base, base, at=in_turn[0].at)
            update_checkpoints(self._log)
        for _, same in groupby(in_turn, lambda each: (each.at, each.session, each.head)):
            batch = sorted(same, key=group.index)
            waiting -= {each.id for each in batch}
            after, spans = _without(text, group, waiting)
            pieces = [Piece(old_spans[each.id], spans[each.id], id=each.id) for each in batch]
            forms = [Form("").with_text(each) for each in (before, after)]
            for field, index in (("bom", 0), ("newline", 0), ("final_newline", -1)):
                was, becomes = (getattr(form, field) for form in forms)
                if was != becomes and "" not in (was, becomes):
                    pieces[index] = pieces[index]._replace(form=[*pieces[index].form, field])
            self._step(before, after, Effect(None, None, pieces), batch[0])
            before, old_spans = after, spans
        return base

    def _rank(self, group: Sequence[_OldRecord]) -> tuple[bool, bool, float, float]:
        """Those that are gone come first, and then the versions from the oldest to today's."""
        first, latest = group[0], max(each.at for each in group)
        seen = "WHERE path = ? AND digest = ?"
        times = [*self._old.rows("timeline", "max(at)", seen, self._name, first.digest), [0]]
        if first.kind != "edit":
            return not first.hidden_at, False, latest, latest
        is_current = bool(self._now and self._now.digest == first.digest)
        return not first.hidden_at, is_current, times[0][0] or latest, latest

    def _step(
        self,
        before: Text | None,
        after: Text | None,
        effect: Effect = Effect(None, None),  # noqa: B008 (immutable)
        author: _OldRecord | None = None,
        name: str = "",
        at: float = 0,
    ) -> None:
        """Log a record's step, or without `author` one that only notes something."""
        old, new = (blobs.save(self._log, text) if text else None for text in (before, after))
        effect = effect._replace(old=old, new=new, encoding=self._encoding)
        operation = Operation(Act.NOTICE, "", at)
        if author:
            if (session := author.session) not in self._turns:
                turn = operations.begin_turn(self._log, session, _TITLE, is_prompt=False)
                self._turns[session] = turn
            operation = Operation(Act.EDIT, session, author.at, self._turns[session], author.head)
        operations.append(self._log, operation, [Entry(name or self._name, None, effect)])
        self._text = after


def _standing_together(found: Sequence[_OldRecord]) -> Iterator[list[_OldRecord]]:
    """The records in groups that stood side by side in one version, each from the top down."""
    groups: dict[object, list[list[_OldRecord]]] = {}
    for each in sorted(found, key=lambda each: each.span):
        key = (each.digest, each.hidden_at, each.withdrawn) if each.kind == "edit" else each.id
        some = groups.setdefault(key, [])
        if free := next((group for group in some if group[-1].span.stop <= each.span.start), None):
            free.append(each)
        else:
            some.append([each])
    return (group for some in groups.values() for group in some)


def _without(
    text: Text, group: Sequence[_OldRecord], going: set[int]
) -> tuple[Text, dict[int, Span]]:
    """A text with some of its records taken back, and each record's lines in that."""
    lines, result, spans, done = ended_lines(text, whole(text)), list[str](), {}, 0
    bom, is_ended, newline = bool(text.bom), has_final_newline(text), newline_of(text)
    if not text.canonical and not any(each.span.size for each in group):
        lines = []  # An empty file and one blank line have the same digest.
    for each in group:
        own = list(each.span.of(lines))
        if each.id in going:
            endings = line_endings(each.before)
            if each.newline and newline and newline != each.newline:  # It was converted since.
                endings = [newline] * len(endings)
            own = list(map(str.__add__, split_rows(each.before), endings))
            bom = bom if each.had_bom is None else each.had_bom
            if each.had_final_newline is not None and each.span.stop == len(lines):
                is_ended = each.had_final_newline
        result += lines[done : each.span.start]
        spans[each.id] = Span(len(result), len(result) + len(own))
        result += own
        done = each.span.stop
    result += lines[done:]
    if result and not is_ended:
        result[-1] = result[-1].rstrip("\r\n") or result[-1]
    return Text(BOM * bom + "".join(result)), spans


def _created(record: _OldRecord, stored: Text | None) -> Text:
    """The record has the lines' own endings, and the stored text has the rest of their form."""
    is_same = stored and "".join(ended_lines(stored, whole(stored))) == record.after
    return stored if stored and is_same else Text(record.after)


def _place(name: str, record: _OldRecord, span: Span) -> str:
    if record.kind == "rename":
        return f"the rename of {shown_name(record.before)} to {shown_name(record.after)}"
    noun = {"create": "creation", "remove": "removal"}.get(record.kind)
    return f"the {noun} of {shown_name(name)}" if noun else f"{shown_name(name)} {span}"
