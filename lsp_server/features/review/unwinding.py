"""Taking back some of one file's changes, newest first, so that those beneath them reappear."""

from collections.abc import Collection, Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, composed
from lsp_server.anchors.text import Text
from lsp_server.attribution.finder import match_file
from lsp_server.attribution.merging import rebased, stands
from lsp_server.attribution.neighbours import Fit, Match, Matcher, lines_of
from lsp_server.attribution.reverting import reverted
from lsp_server.attribution.states import FileChanges, Located, Status
from lsp_server.edits.hunks import overlap, real_lines, splices_between, whole
from lsp_server.edits.splices import Spliced
from lsp_server.store.review import Kind, Record

_TOP = Span(0, 0)


class Unwinding:
    """Works on a copy: `file` is the file as it would be, and `stuck` what cannot be taken back.

    `freed` are the names of other files that the same rejection removes.
    """

    def __init__(
        self, changes: FileChanges, ids: Collection[int], freed: Collection[str] = ()
    ) -> None:
        self.changes = changes
        self.file = changes.file
        self.mode: int | None = None
        self.taken_back: list[Located] = []
        self._ids, self._freed = set(ids), freed
        self._kept: list[Run] = [(0, 0, whole(self.file.text).size)]
        self._located = [
            one._replace(status=Status.TOUCHED, span=_TOP)
            if one.moved_to and one.record.id in self._ids
            else one
            for one in changes.located
        ]
        if freed:
            self._look_again()
        while ready := self._ready():
            self._take_back(ready)
            self._look_again()

    @property
    def stuck(self) -> list[Located]:
        """As they are in the real file."""
        ids = {one.record.id for one in self._chosen}
        return [one for one in self.changes.located if one.record.id in ids]

    @property
    def spliced(self) -> Spliced:
        """From the real text to that of `file`."""
        return splices_between(self.changes.file.text, self.file.text, self._kept)

    @property
    def remaining(self) -> list[Record]:
        return [
            rebased(one.record, self.file.text, one.span) if stands(one, Kind.EDIT) else one.record
            for one in self._located
        ]

    def force(self) -> None:
        """Put the old text in place of the touched changes too. For a preview only."""
        for record in sorted((one.record for one in self._chosen), key=lambda r: -r.at):
            one = next(one for one in self._located if one.record is record)
            if not one.moved_to:
                size = whole(self.file.text).size
                self._take_back([one._replace(span=Span(*(min(n, size) for n in one.span)))])

    @property
    def _chosen(self) -> list[Located]:
        return [one for one in self._located if one.record.id in self._ids]

    def _ready(self) -> list[Located]:
        """The newest changes, down to the first that one of them may be covering."""
        ready: list[Located] = []
        lines: set[int] = set()
        for one in sorted(self._chosen, key=lambda one: -one.record.at):
            if one.status is not Status.PENDING:
                break
            if one.record.kind is not Kind.EDIT:
                return ready or [one]
            # Doubled, so that the gap between two lines has a number too.
            own = set(range(2 * one.span.start + 1, 2 * one.span.stop))
            if own & lines or (not own and 2 * one.span.start in lines):
                break
            lines |= own
            ready.append(one)
        return ready

    def _take_back(self, ready: Sequence[Located]) -> None:
        record = ready[0].record
        ids = {one.record.id for one in ready}
        self.taken_back += [one for one in self.changes.located if one.record.id in ids]
        if record.kind is Kind.EDIT:
            self._revert_lines({one.record.id: one.span for one in ready})
            return
        self._located = [one for one in self._located if one.record.id != record.id]
        if record.kind is Kind.RENAME:
            self.file = self.file._replace(name=record.before)
            return
        is_back = record.kind is Kind.REMOVE
        text = Text(record.before if is_back else "")
        self.file = self.file._replace(text=text, data=b"" if is_back else None, unsaved=False)
        self._kept, self.mode = [], record.mode
        self._located = [_displaced(one, _TOP) for one in self._located]

    def _revert_lines(self, spans: dict[int, Span]) -> None:
        chosen = [(o.record, spans[o.record.id]) for o in self._located if o.record.id in spans]
        spliced = reverted(self.file.text, chosen)
        self.file = self.file._replace(text=spliced.text)
        self._kept = composed(self._kept, spliced.kept)
        remaining = []
        shift = passed = 0
        for one in self._located:
            if one.record.id in spans:
                shift += len(lines_of(one.record.before)) - spans[one.record.id].size
                passed += 1
                continue
            span = one.span.moved_to(max(one.span.start + shift, 0))
            neighbours = chosen[max(passed - 1, 0) : passed + 1]
            is_hit = any(overlap(one.span, place) for _, place in neighbours)
            if one.moved_to:
                remaining.append(one)
            elif is_hit or one.record.kind is Kind.CREATE:
                remaining.append(_displaced(one, span))
            else:
                remaining.append(one._replace(span=span))
        self._located = sorted(remaining, key=lambda one: one.span)

    def _look_again(self) -> None:
        """A touched change stands again once what covered it is gone."""
        touched = [one for one in self._chosen if one.status is Status.TOUCHED]
        matchers: dict[str, Matcher | None] = {}
        for one in sorted(touched, key=lambda one: -one.record.at):
            match = self._match(one.record, matchers)
            if not match or not match.fit.stands or self._is_covered(one.record, match.span):
                break
            index = self._located.index(one)
            self._located[index] = Located(one.record, Status.PENDING, match.span)
        self._located.sort(key=lambda one: one.span)

    def _match(self, record: Record, matchers: dict[str, Matcher | None]) -> Match | None:
        if record.kind is not Kind.EDIT:
            return match_file(self.changes.home, record, self.file, self._freed)
        if not self.file.exists:
            return None
        text = self.file.text
        if record.digest == text.digest and record.span.stop <= whole(text).stop:
            return Match(Fit.EXACT, record.span)
        if record.digest not in matchers:
            then = self.changes.tracker.text_at(record.digest)
            runs = composed(self.changes.finder.surviving_runs(record.digest), self._kept)
            matchers[record.digest] = Matcher(then.lines, real_lines(text), runs) if then else None
        matcher = matchers[record.digest]
        return matcher.match(record, restored=bool(record.overwritten_by)) if matcher else None

    def _is_covered(self, record: Record, span: Span) -> bool:
        return record.kind is not Kind.RENAME and any(
            other.record.at > record.at
            and other.status is not Status.HIDDEN
            and (record.kind is Kind.CREATE or overlap(span, other.span))
            for other in self._located
        )


def _displaced(one: Located, span: Span) -> Located:
    if one.status is Status.HIDDEN or one.record.kind is Kind.RENAME:
        return one._replace(span=span)
    return one._replace(status=Status.TOUCHED, span=span)


def text_before(changes: FileChanges, ids: Collection[int]) -> Text:
    """The file without these changes, even the touched ones, to show beside it."""
    unwinding = Unwinding(changes, ids)
    unwinding.force()
    return unwinding.file.text
