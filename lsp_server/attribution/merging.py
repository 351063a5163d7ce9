"""Carrying a file's changes across a write, and merging the write into its author's changes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.attribution.neighbours import lines_of
from lsp_server.attribution.reverting import restoring_splice, reverted
from lsp_server.attribution.states import Located, Status
from lsp_server.edits.hunks import (
    Hunk,
    differences,
    ended_lines,
    has_final_newline,
    hunks_of,
    newline_of,
    overlap,
    whole,
    with_ends,
)
from lsp_server.edits.splices import Spliced
from lsp_server.store.review import Kind, Notice, Record

_MAX_EARLIER = 8
_MAX_EARLIER_CHARS = 16_000


class Author(NamedTuple):
    session: str | None
    """Whose changes the write merges into. None for the person's own."""
    at: float
    head: str | None = None
    lists_new: bool = True
    """Whether lines outside those changes become new ones. Not so when the person undoes."""
    is_absent: bool = False
    """Whether someone else undoes the session's write, so that the session must be told."""

    def record(self, kind: Kind, digest: str, span: Span, before: str, after: str) -> Record:
        return Record(0, self.session or "", self.at, kind, digest, span, before, after, self.head)

    def owns(self, one: Located, kind: Kind) -> bool:
        record = one.record
        return stands(one, kind) and record.session == self.session

    def cancelled(self, one: Located, span: Span) -> Record:
        """A change that this write takes back. It stays on record, as an undo may restore it."""
        notice = Notice(span) if self.is_absent else None
        return one.record._replace(hidden_at=self.at, withdrawn=True, notice=notice)

    def overwrote(self, record: Record) -> Record:
        if not self.session or not self.lists_new or record.hidden_at:
            return record
        return record._replace(overwritten_by=sorted({*record.overwritten_by, self.session}))


def stands(one: Located, kind: Kind) -> bool:
    return one.status is Status.PENDING and one.record.kind is kind and not one.moved_to


def rebased(record: Record, text: Text, span: Span) -> Record:
    """The record of a change that stands unaltered at `span` of `text`."""
    if record.replaced_by is not None:  # An undo went back to an earlier text; a redo may follow.
        earlier = remembered([record.after, *record.earlier])
        record = record._replace(after="".join(ended_lines(text, span)), earlier=earlier)
    return record._replace(digest=text.digest, span=span, overwritten_by=())


def remembered(texts: Sequence[str]) -> list[str]:
    kept = list(dict.fromkeys(texts))[:_MAX_EARLIER]
    while sum(map(len, kept)) > _MAX_EARLIER_CHARS:
        kept.pop()
    return kept


class Merge:
    """One write of a file's lines."""

    def __init__(self, before: Text, spliced: Spliced, author: Author) -> None:
        self._before, self._after, self._author = before, spliced.text, author
        self._old_newline, self._newline = newline_of(before), newline_of(self._after)
        self._hunks = with_ends(
            hunks_of(before, spliced),
            Hunk(whole(before), whole(self._after)),
            first=before.bom != self._after.bom,
            last=has_final_newline(before) != has_final_newline(self._after),
        )

    def records(self, located: Sequence[Located]) -> list[Record]:
        """The file's records after the write. `located` is in the text before it."""
        others, carried = [], []
        for one in located:
            if self._author.owns(one, Kind.EDIT):
                carried.append(one)
            elif one.record.kind is Kind.CREATE or self._is_hit(one):
                others.append(self._author.overwrote(one.record))
            elif stands(one, Kind.EDIT):
                carried.append(one)
            else:
                others.append(one.record)
        own = [one for one in carried if self._author.owns(one, Kind.EDIT)]
        if self._undoes_all(own):
            others += [self._author.cancelled(one, one.span) for one in own]
            carried = [one for one in carried if not self._author.owns(one, Kind.EDIT)]
        return [*self._sweep(carried), *others]

    def _undoes_all(self, own: Sequence[Located]) -> bool:
        """Among equal lines, an undo may take away another one than the record names."""
        if self._author.lists_new or not own:
            return False
        return reverted(self._before, [(o.record, o.span) for o in own]).text.raw == self._after.raw

    def _is_hit(self, one: Located) -> bool:
        if one.record.kind is not Kind.EDIT or one.moved_to:
            return False
        span, hunks = one.span, self._hunks
        first = bisect_left(hunks, span.start, key=lambda hunk: hunk.old.stop)
        near = takewhile(lambda n: hunks[n].old.start <= span.stop, range(first, len(hunks)))
        for old, new in map(hunks.__getitem__, near):
            if overlap(span, old) or one.status is Status.TOUCHED:
                return True
            # Lines that are put back where they were deleted must not be restored a second time.
            deleted = set() if span.size else set(filter(str.strip, lines_of(one.record.before)))
            if not deleted.isdisjoint(new.of(self._after.lines)):
                return True
        return False

    def _sweep(self, carried: list[Located]) -> Iterator[Record]:
        """Go down the text, gathering the author's changes and the hunks that adjoin in groups."""
        items: list[Located | Hunk] = [*carried, *self._hunks]
        items.sort(key=_old_span)
        group: list[Located | Hunk] = []
        stop = shift = group_shift = 0
        for item in items:
            span = _old_span(item)
            joins = isinstance(item, Hunk) or self._author.owns(item, Kind.EDIT)
            if group and (span.start > stop or (span.start == stop and not joins)):
                yield from self._merged(group, group_shift)
                group = []
            if joins:
                stop, group_shift = (
                    (max(stop, span.stop), group_shift) if group else (span.stop, shift)
                )
                group.append(item)
            if isinstance(item, Hunk):
                shift += item.growth
            elif not joins:
                yield rebased(item.record, self._after, span.moved_to(span.start + shift))
        yield from self._merged(group, group_shift)

    def _merged(self, group: list[Located | Hunk], shift: int) -> Iterator[Record]:
        own = [item for item in group if isinstance(item, Located)]
        hunks = [item for item in group if isinstance(item, Hunk)]
        if not hunks:
            for one in own:
                yield rebased(one.record, self._after, one.span.moved_to(one.span.start + shift))
        elif own or (self._author.session and self._author.lists_new):
            old = Span(_old_span(group[0]).start, max(_old_span(item).stop for item in group))
            new = Span(old.start + shift, old.stop + shift + sum(hunk.growth for hunk in hunks))
            yield from self._changes(own, Hunk(old, new))

    def _changes(self, own: list[Located], extent: Hunk) -> Iterator[Record]:
        """What now differs in `extent` from the text that the author first found there."""
        original = self._original(own, extent.old)
        now = ended_lines(self._after, extent.new)
        had_bom, had_final_newline = self._original_ends(own, extent.old)
        local = Hunk(Span(0, len(original)), Span(0, len(now)))
        pieces = differences(original, now) if own else [local]
        pieces = with_ends(
            pieces, local, first=had_bom is not None, last=had_final_newline is not None
        )
        if not pieces:
            yield from (self._author.cancelled(one, extent.new) for one in own)
        ids = (one.record.id for one in own)
        for old, new in pieces:
            record = self._author.record(
                Kind.EDIT,
                self._after.digest,
                new.moved_to(new.start + extent.new.start),
                "".join(old.of(original)),
                "".join(new.of(now)),
            )
            yield record._replace(
                id=next(ids, 0),
                newline=self._newline,
                had_bom=had_bom if old.start == 0 else None,
                had_final_newline=had_final_newline if old.stop == len(original) else None,
                earlier=self._earlier(own, extent.old) if pieces == [local] else (),
                notice=Notice(record.span) if self._author.is_absent else None,
            )

    def _original(self, own: list[Located], span: Span) -> list[str]:
        lines, done = [], span.start
        for one in own:
            splice = restoring_splice(one.record, one.span, self._old_newline)
            lines += ended_lines(self._before, Span(done, max(done, one.span.start)))
            lines += map("".join, zip(splice.lines, splice.endings or (), strict=True))
            done = max(done, one.span.stop)
        return lines + ended_lines(self._before, Span(done, span.stop))

    def _original_ends(self, own: list[Located], span: Span) -> tuple[bool | None, bool | None]:
        """Whether the file had a BOM, and a final newline. None for each that is as it was."""
        before, after = self._before, self._after
        boms = [one.record.had_bom for one in own]
        boms.append(bool(before.bom) if span.start == 0 else None)
        finals = [one.record.had_final_newline for one in own]
        finals.append(has_final_newline(before) if span.stop == whole(before).stop else None)
        return _if_differs(boms, bool(after.bom)), _if_differs(finals, has_final_newline(after))

    def _earlier(self, own: list[Located], span: Span) -> list[str]:
        if not own:
            return []
        last = own[-1]
        above = "".join(ended_lines(self._before, Span(span.start, last.span.start)))
        below = "".join(ended_lines(self._before, Span(last.span.stop, span.stop)))
        texts = ["".join(ended_lines(self._before, last.span)), *last.record.earlier]
        return remembered([above + text + below for text in texts])


def _old_span(item: Located | Hunk) -> Span:
    return item.old if isinstance(item, Hunk) else item.span


def _if_differs(oldest_first: list[bool | None], now: bool) -> bool | None:
    original = next((each for each in oldest_first if each is not None), None)
    return None if original == now else original
