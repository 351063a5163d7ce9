"""Where each recorded change of a file is now, and whether it is listed.

A record names its lines in the last version in which they stood unaltered, and everything else
is worked out from there. So a stash and its pop, or an undo and a redo, need not be witnessed.
"""

import time
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.attribution.commits import Commits, CommittedFile
from lsp_server.attribution.finder import Finder
from lsp_server.attribution.moved_back import restored_by
from lsp_server.attribution.neighbours import Fit, Match, alike, likeness, lines_of
from lsp_server.edits.hunks import (
    differences,
    ended_lines,
    overlap,
    real_lines,
)
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.resolve.tracker import Tracker
from lsp_server.store.review import Kind, Ledger, Notice, Record
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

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

    def __init__(
        self,
        home: Workspace,
        file: File,
        ledger: Ledger,
        commits: Commits,
        surroundings: Surroundings | None = None,
    ) -> None:
        self.home, self.file, self.ledger = home, file, ledger
        self.tracker = Tracker(home, file, surroundings)
        self.finder = Finder(self.tracker)
        self._commits = commits
        self.committed = CommittedFile(commits, ledger)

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
        records = {index: r for index, stored in newest_first if (r := self._uncommitted(stored))}
        matches = self._matches(list(records.values()))
        for index, record in records.items():
            if one := self._locate(record, *matches[record.id], listed):
                head = self._commits.head
                if head and head != record.head and not self.committed.error:
                    one = one._replace(record=one.record._replace(head=head))
                found[index] = one
                if one.status is not Status.HIDDEN and not one.moved_to:
                    listed.append(one)
        in_order = sorted(found, key=lambda index: (found[index].span, index))
        return _without_expired([found[index] for index in in_order])

    def _uncommitted(self, record: Record) -> Record | None:
        committed, text = self.committed, self.file.text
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

    def _matches(self, records: Sequence[Record]) -> dict[int, tuple[Match, File | None]]:
        """`Finder.find` for each id. Both halves of a move that was taken back are reverted."""
        matches = {record.id: self.finder.find(record) for record in records}
        now = self.file.text
        for record in (r for r in records if r.kind is Kind.EDIT and r.digest != now.digest):
            match, other_file = matches[record.id]
            if other_file or match.fit is not Fit.EXACT or not match.span.size:
                continue
            then = self.tracker.text_at(record.digest)
            if then and (found := restored_by(record, match.span, records, then.lines, now.lines)):
                deletion, place = found
                gap = min(record.span.start, len(now.lines))
                matches[record.id] = Match(Fit.REVERTED, Span(gap, gap)), None
                matches[deletion.id] = Match(Fit.REVERTED, place), None
        return matches

    def _locate(
        self, record: Record, match: Match, other_file: File | None, newer: list[Located]
    ) -> Located | None:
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
        if match.fit is Fit.ALTERED and self.committed.changed_since(record):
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
        return record.kind is not Kind.RENAME and self.committed.has_lines(self.file.text, around)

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
