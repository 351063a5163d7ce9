"""What stands, in a later text, in the places that a plan's splices are for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, takewhile

from lsp_server.align.mapping import align
from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.runs import Run, composed, index_at
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.hunks import Hunk
from lsp_server.edits.splices import Splice, in_order
from lsp_server.history.presence import Presence, presence_in

_SIMILAR = 0.6
# Lines that no text has. They hold both ends of a place, as the lines around it do in its file.
_TOP, _BOTTOM = "\0 the unchanged line above", "\0 the unchanged line below"


class SplicePlace:
    """The lines between two that both texts have: as they were, are, and would be once spliced."""

    def __init__(self, old: Lines, span: Span, splices: Sequence[Splice], now: Lines) -> None:
        self.was, self.now = [_TOP, *span.of(old), _BOTTOM], [_TOP, *now, _BOTTOM]
        self.expected: list[str] = []
        self._hunks: dict[int, Hunk] = {}
        done = 0
        for splice in splices:
            start, stop = (max(min(n, span.stop) - span.start + 1, done) for n in splice.span)
            self.expected += self.was[done:start]
            new = Span(len(self.expected), len(self.expected) + len(splice.lines))
            self.expected += splice.lines
            self._hunks[id(splice)], done = self._trimmed(Span(start, stop), new), stop
        self.expected += self.was[done:]

    def presence(self, splice: Splice) -> Presence | None:
        """Whether a splice stands. None if it changes nothing, alone or with those beside it."""
        if id(splice) not in self._changing:
            return None
        if self.now == self.was:
            return Presence.ABSENT
        if self.now == self.expected:
            return Presence.STANDS
        found, (old, new) = self._presences[id(splice)], self._hunks[id(splice)]
        if found is Presence.STANDS and self._may_be_chance(old, new):
            return Presence.TOUCHED
        # Other lines in the place of inserted ones may be those, rewritten.
        if found is Presence.ABSENT and not old.size and Counter(self.now) - Counter(self.was):
            return Presence.TOUCHED
        return found

    def resembles(self, splice: Splice) -> bool:
        """Whether more is left here of the splice's new lines than of its old ones, and much."""
        old, new = self._hunks[id(splice)]
        likeness = self._remains(self.expected, new)
        return likeness >= _SIMILAR and likeness > self._remains(self.was, old)

    @cached_property
    def _changing(self) -> dict[int, Hunk]:
        hunks = self._hunks if self.expected != self.was else {}
        return {key: hunk for key, hunk in hunks.items() if hunk.old.size or hunk.new.size}

    @cached_property
    def _presences(self) -> dict[int, Presence]:
        now, was, expected = (Text("\n".join(each)) for each in (self.now, self.was, self.expected))
        hunks = list(self._changing.values())
        return dict(zip(self._changing, presence_in(now, was, expected, hunks), strict=True))

    def _may_be_chance(self, old: Span, new: Span) -> bool:
        """Whether someone else's work may only look like a splice's. A skipped edit is lost."""
        now, expected = Counter(self.now), Counter(self.expected)
        if not new.size:  # The deleted lines may have been rewritten instead.
            return bool(now - expected)
        is_whole = (expected - now).keys().isdisjoint(new.of(self.expected))
        has_old_lines = not (now - expected).keys().isdisjoint(old.of(self.was))
        sides = Span(new.start - 1, new.stop), Span(new.start, new.stop + 1)
        adjoins = any(has_lines(self.now, side.of(self.expected)) for side in sides)
        return has_old_lines or not (is_whole and adjoins)

    def _remains(self, lines: Lines, span: Span) -> float:
        mapping = align(lines, self.now)
        return sum(map(mapping.remains, range(*span))) / max(span.size, 1)

    def _trimmed(self, old: Span, new: Span) -> Hunk:
        while old.size and new.size and self.was[old.start] == self.expected[new.start]:
            old, new = Span(old.start + 1, old.stop), Span(new.start + 1, new.stop)
        while old.size and new.size and self.was[old.stop - 1] == self.expected[new.stop - 1]:
            old, new = Span(old.start, old.stop - 1), Span(new.start, new.stop - 1)
        return Hunk(old, new)


class SplicePlaces:
    """The places in `new` of all a plan's `splices` of `old`. `runs` pair those two texts."""

    def __init__(
        self, old: Lines, splices: Sequence[Splice], new: Lines, runs: Sequence[Run]
    ) -> None:
        self._old, self._new, self._splices = old, new, in_order(splices)
        touched = [Span(0, 0), *merged([each.span for each in splices]), Span(len(old), len(old))]
        untouched = [(a.stop, a.stop, b.start - a.stop) for a, b in pairwise(touched)]
        self._runs = composed(untouched, runs) if old else []
        self._places: dict[Span, SplicePlace | None] = {}

    def presence(self, splice: Splice) -> Presence | None:
        place = self.of(splice)
        return place.presence(splice) if place else Presence.TOUCHED

    def of(self, splice: Splice) -> SplicePlace | None:
        """The place that holds a splice. None if the lines around it have changed places."""
        (start, stop), runs = splice.span, self._runs
        top, bottom = (0, 0), (len(self._old), len(self._new))
        if (index := index_at(runs, start - 1)) >= 0:
            old, new, size = runs[index]
            top = (min(old + size, start), min(old + size, start) - old + new)
        index = index_at(runs, stop)
        index += index < 0 or runs[index][0] + runs[index][2] <= stop
        if index < len(runs):
            old, new, _ = runs[index]
            bottom = (max(old, stop), max(old, stop) - old + new)
        if (span := Span(top[0], bottom[0])) not in self._places:
            place = SplicePlace(self._old, span, self._within(span), self._new[top[1] : bottom[1]])
            self._places[span] = place if top[1] <= bottom[1] else None
        return self._places[span]

    def _within(self, span: Span) -> list[Splice]:
        first = bisect_left(self._splices, span.start, key=lambda each: each.span.start)
        later = (self._splices[index] for index in range(first, len(self._splices)))
        return list(takewhile(lambda each: each.span.start <= span.stop or not self._old, later))


def has_lines(lines: Lines, wanted: Lines) -> bool:
    """Whether the `wanted` lines stand together somewhere in `lines`."""
    return "\n".join(["", *wanted, ""]) in "\n".join(["", *lines, ""])
