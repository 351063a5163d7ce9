"""Where each recorded change of a file is now, and whether it is listed.

A record names its lines in the last version in which they stood unaltered, and everything else
is worked out from there. So a stash and its pop, or an undo and a redo, need not be witnessed.
"""

import os
import time
from collections.abc import Collection, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.runs import Run
from lsp_server.edits.hunks import (
    differences,
    ended_lines,
    has_final_newline,
    overlap,
    real_lines,
    whole,
)
from lsp_server.resolve.change_commits import Commits, CommittedFile
from lsp_server.resolve.change_matching import Fit, Match, Matcher, alike, likeness, lines_of
from lsp_server.resolve.tracker import Tracker
from lsp_server.store import review
from lsp_server.store.review import Kind, Ledger, Notice, Record
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_TOP = Span(0, 0)
_HIDDEN_FOR_S = 30 * 86_400
# Each version that a hidden record refers to costs a diff whenever the file changes.
_HIDDEN_VERSIONS = 8


class Status(StrEnum):
    PENDING = "pending"
    TOUCHED = "touched"
    HIDDEN = "hidden"


class Located(NamedTuple):
    record: Record
    """As it should be stored from now on."""
    status: Status
    span: Span
    """In the current text."""
    moved_to: File | None = None
    """The file that `span` is in, where the lines have left their own."""


class FileChanges:
    """The changes of `file`, which need not exist. `home` is the file's own workspace."""

    def __init__(self, home: Workspace, file: File, ledger: Ledger, commits: Commits) -> None:
        self.home, self.file, self.ledger = home, file, ledger
        self._head = commits.head if ledger.records or ledger.unwritten else None
        self._committed = CommittedFile(commits, ledger)
        self._runs: dict[str, list[Run]] = {}
        self._matchers: dict[str, Matcher] = {}

    @cached_property
    def tracker(self) -> Tracker:
        if not self.file.exists:
            return Tracker.of_missing(self.home, self.file.path)
        return Tracker(self.home, self.file)

    @cached_property
    def records(self) -> Sequence[Record]:
        """The stored records. Those of a write that has not reached the file do not count."""
        digest = self.file.text.digest if self.file.exists else None
        unwritten = self.ledger.unwritten
        return unwritten[1] if unwritten and unwritten[0] == digest else self.ledger.records

    @cached_property
    def located(self) -> list[Located]:
        """In the order of the text, without the changes that are committed or superseded."""
        found: dict[int, Located] = {}
        listed: list[Located] = []
        newest_first = sorted(enumerate(self.records), key=lambda pair: -pair[1].at)
        for index, stored in newest_first:
            if (record := self._uncommitted(stored)) and (one := self._locate(record, listed)):
                head = self._head or record.head
                found[index] = one._replace(record=one.record._replace(head=head))
                if one.status is not Status.HIDDEN and not one.moved_to:
                    listed.append(one)
        in_order = sorted(found, key=lambda index: (found[index].span, index))
        return _without_expired([found[index] for index in in_order])

    def surviving_runs(self, digest: str) -> list[Run]:
        if digest not in self._runs:
            self._runs[digest] = self.tracker.surviving_runs(digest) if self.file.exists else []
        return self._runs[digest]

    def _uncommitted(self, record: Record) -> Record | None:
        committed, text = self._committed, self.file.text
        if not committed.changed_since(record):
            return record
        if not committed.holds(record, self.tracker.text_at(record.digest)):
            return record
        if record.kind is not Kind.CREATE or record.digest != text.digest or not committed.text:
            return None
        # An earlier form of the new file was committed. What came since is still to be reviewed.
        if not (hunks := differences(real_lines(committed.text), real_lines(text))):
            return None
        old, new = (
            Span(first.start, last.stop) for first, last in zip(hunks[0], hunks[-1], strict=True)
        )
        before, after = "".join(ended_lines(committed.text, old)), "".join(ended_lines(text, new))
        return record._replace(kind=Kind.EDIT, span=new, before=before, after=after, earlier=())

    def _locate(self, record: Record, newer: list[Located]) -> Located | None:
        match, other_file = self._match(record)
        if other_file:
            status = Status.PENDING if match.fit.stands else Status.TOUCHED
            return Located(_shown(record), status, match.span, other_file)
        if record.overwritten_by and self._is_covered(record, match, newer):
            return Located(_shown(record), Status.TOUCHED, match.span)
        if record.hidden_at:
            return self._locate_hidden(record, match, newer)
        if match.fit is Fit.EARLIER:
            return Located(self._taken_away(record, match.span), Status.PENDING, match.span)
        if match.fit.stands:
            return Located(_shown(record), Status.PENDING, match.span)
        if match.fit is Fit.ALTERED and not self._is_as_committed(record, match.span):
            return Located(record, Status.TOUCHED, match.span)
        hidden = self._taken_away(record, match.span)._replace(hidden_at=time.time())
        if match.fit is Fit.ALTERED and self._committed.changed_since(record):
            hidden = hidden._replace(notice=None)  # It may have been committed, as altered.
        return Located(hidden, Status.HIDDEN, match.span)

    def _locate_hidden(self, record: Record, match: Match, newer: list[Located]) -> Located | None:
        span = match.span
        since = [one for one in newer if one.record.at > record.hidden_at]
        if match.fit is Fit.EXACT:
            if any(_same_place(record, span, one) for one in since):
                return None  # A session has written the same again.
            return Located(_shown(record), Status.PENDING, span)
        if not record.withdrawn and not any(_adjoin(span, one.span) for one in since):
            if match.fit.stands:
                return Located(_shown(record), Status.PENDING, span)
            if match.fit is Fit.ALTERED and self._is_back_altered(record, span):
                return Located(_shown(record), Status.TOUCHED, span)
        return Located(record, Status.HIDDEN, span)

    def _is_covered(self, record: Record, match: Match, newer: list[Located]) -> bool:
        """Whether a listed change of another session has taken this one's place."""
        for one in newer:
            other = one.record
            if other.session not in record.overwritten_by or 0 < record.hidden_at < other.at:
                continue
            if record.kind is not Kind.EDIT or other.kind is not Kind.EDIT:
                if not match.fit.stands or record.kind is Kind.CREATE:
                    return True
            elif not match.fit.stands:
                if _adjoin(match.span, one.span):
                    return True
            elif overlap(match.span, one.span) and not self._was_moved(record, one, newer):
                return True  # It only wrote the same text again.
        return False

    def _was_moved(self, record: Record, into: Located, newer: list[Located]) -> bool:
        """Whether a session's change holds these lines because it took them from elsewhere."""
        sources = (one.record for one in newer if one is not into)
        if not any(r.session == into.record.session and record.after in r.before for r in sources):
            return False
        span = record.span if record.span.size else record.span.widened(1, record.span.stop + 1)
        return self.tracker.follow(record.digest, span).intact

    def _is_as_committed(self, record: Record, span: Span) -> bool:
        """Whether git has put its own lines in the change's place, as a stash or a switch does."""
        if not self.file.exists:
            return True
        around = span.widened(1, len(self.file.text.lines))
        return record.kind is not Kind.RENAME and self._committed.has_lines(self.file.text, around)

    def _is_back_altered(self, record: Record, span: Span) -> bool:
        now, after = span.of(self.file.text.lines), lines_of(record.after)
        return (
            alike(now, after)
            and likeness(now, after) > likeness(now, lines_of(record.replaced_by or ""))
            and not self._is_as_committed(record, span)
        )

    def _taken_away(self, record: Record, span: Span) -> Record:
        """The record with a notice for its author, unless it has had one for this already."""
        now = "".join(ended_lines(self.file.text, span))
        if record.replaced_by == now:
            return record
        return record._replace(replaced_by=now, notice=Notice(span))

    def _match(self, record: Record) -> tuple[Match, File | None]:
        """How well the change fits the current text, and the file that it moved to, if any."""
        text = self.file.text
        if record.kind is not Kind.EDIT:
            return match_file(self.home, record, self.file), None
        if not self.file.exists:
            return Match(Fit.ALTERED, _TOP), None
        if record.digest == text.digest and record.span.stop <= whole(text).stop:
            return self._exact(record, record.span), None
        if not (then := self.tracker.text_at(record.digest)):
            return Match(Fit.ALTERED, self.tracker.clamped(record.span)), None
        # A deletion is followed by its two neighbours. At either end of a file, one is too few.
        span = record.span if record.span.size else record.span.widened(1, len(then.lines))
        can_follow = bool(record.span.size or span.size == 2) and not text.is_empty
        placement = self.tracker.follow(record.digest, span)
        gap = min(placement.span.start + record.span.start - span.start, placement.span.stop)
        place = placement.span if record.span.size else Span(gap, gap)
        if can_follow and placement.intact:
            return self._exact(record, place), None
        if record.digest not in self._matchers:
            runs = self.surviving_runs(record.digest)
            self._matchers[record.digest] = Matcher(then.lines, real_lines(text), runs)
        match = self._matchers[record.digest].match(record, restored=bool(record.overwritten_by))
        if match.fit is Fit.EXACT:
            return self._exact(record, match.span), None
        if placement.path:
            if can_follow and self._has_left(record, match, placement):
                fit = Fit.EXACT if placement.state is State.MOVED else Fit.ALTERED
                return Match(fit, place), self.tracker.file_of(placement)
        elif match.fit is Fit.ALTERED and (placement.vouched or place.size):
            return Match(Fit.ALTERED, place), None
        return match, None

    def _has_left(self, record: Record, match: Match, placement: Placement) -> bool:
        """Whether lines that turn up in another file are this change, and not one like it."""
        is_undone = match.fit is Fit.REVERTED and record.before
        if record.withdrawn or match.fit.stands or is_undone or not placement.vouched:
            return False
        return not any(
            record.after in other.after and other.session not in record.overwritten_by
            for other in review.load(self.home.store, placement.path or "").records
            if record.after and not other.hidden_at
        )

    def _exact(self, record: Record, span: Span) -> Match:
        """A change of line endings, BOM or final newline is undone with its lines still there."""
        text = self.file.text
        if (
            self.file.unsaved
            or not span.size
            or {*lines_of(record.after)} - {*lines_of(record.before)}
        ):
            return Match(Fit.EXACT, span)  # An editor shows neither a BOM nor mixed endings.
        now = "".join(ended_lines(text, span))
        is_undone = (
            (now != record.after and now in record.before)
            or record.had_bom == bool(text.bom)
            or record.had_final_newline == has_final_newline(text)
        )
        return Match(Fit.REVERTED if is_undone else Fit.EXACT, span)


def match_file(home: Workspace, record: Record, file: File, freed: Collection[str] = ()) -> Match:
    """For a change that created, removed or renamed a file. `freed` names count as free."""
    if record.kind is Kind.REMOVE:
        is_back = record.digest == file.text.digest
        fit = Fit.EXACT if not file.exists else Fit.REVERTED if is_back else Fit.ALTERED
        return Match(fit, _TOP)
    if not file.exists:
        return Match(Fit.REVERTED, _TOP)
    if record.kind is Kind.RENAME:
        if file.name == record.before:
            return Match(Fit.REVERTED, _TOP)
        is_taken = record.before not in freed and os.path.lexists(home.path_of(record.before))
        return Match(Fit.ALTERED if is_taken or file.name != record.after else Fit.EXACT, _TOP)
    span = whole(file.text)
    if record.digest == file.text.digest:
        return Match(Fit.EXACT, span)
    is_earlier = any(list(real_lines(file.text)) == lines_of(each) for each in record.earlier)
    return Match(Fit.EARLIER if is_earlier else Fit.ALTERED, span)


def _shown(record: Record) -> Record:
    if not record.hidden_at and record.replaced_by is None:
        return record
    return record._replace(hidden_at=0, replaced_by=None, withdrawn=False, notice=None)


def _adjoin(one: Span, other: Span) -> bool:
    return one.start <= other.stop and other.start <= one.stop


def _same_place(record: Record, span: Span, other: Located) -> bool:
    if Kind.EDIT not in (record.kind, other.record.kind):
        return record.kind is other.record.kind
    return Kind.RENAME not in (record.kind, other.record.kind) and (
        span == other.span or overlap(span, other.span)
    )


def _without_expired(found: list[Located]) -> list[Located]:
    """Hidden changes wait for a month, and only those of the latest few versions."""
    hidden = sorted(
        (one.record for one in found if one.record.hidden_at), key=lambda r: -r.hidden_at
    )
    versions = list(dict.fromkeys(record.digest for record in hidden))[:_HIDDEN_VERSIONS]
    oldest = time.time() - _HIDDEN_FOR_S

    def waits(record: Record) -> bool:
        return record.hidden_at > oldest and bool(record.notice or record.digest in versions)

    return [one for one in found if not one.record.hidden_at or waits(one.record)]
