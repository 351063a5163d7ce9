"""Recognizing in a text the deltas that were taken back or came back, as by a stash and its pop."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from lsp_server.align.chain import heaviest
from lsp_server.align.layout import weight
from lsp_server.align.mapping import Mapping, align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines
from lsp_server.edits.hunks import Hunk
from lsp_server.history.layers import Layers
from lsp_server.history.weave import Weave, lines_in

# Of the deltas in one place, only the oldest few and the newest are tried.
_OLDEST, _NEWEST = 4, 24
# A long return still counts if a little of it has been changed.
_LONG_RETURN = 6
# From this share of a line's text on, the line was rewritten rather than taken away.
_ALIKE = 0.5


class _Switch(NamedTuple):
    off: frozenset[int]
    on: frozenset[int] = frozenset()


def switch_returns(weave: Weave, new: Lines, mapping: Mapping, at: float, done: set[int]) -> bool:
    """Switch the deltas that bring a weave nearer to `new`, and say whether there were any.

    `mapping` is from the weave's lines to `new`. `done` gains the deltas that are switched, and
    none of them is switched again.
    """
    return _ReturnSearch(weave, new, mapping).run(at, done)


class _ReturnSearch:
    """Lines that are certainly unchanged pin the weave to the text. Each gap is tried alone."""

    def __init__(self, weave: Weave, new: Lines, mapping: Mapping) -> None:
        self._weave, self._new, self._mapping = weave, new, mapping
        self._new_lines = set(new)
        pins = _pins(weave, mapping)
        at = weave.cut(line for pin in pins for line in pin.old)
        self._layers = Layers(weave)
        self._starts = self._layers.starts
        self._pinned = {
            index: self._starts[index] - pin.old.start + pin.new.start
            for pin in pins
            for index in range(at[pin.old.start], at[pin.old.stop])
            if weave.segments[index].shows(weave.off)
        }
        self._pins = sorted(self._pinned)

    def run(self, at: float, done: set[int]) -> bool:
        found = False
        for suspects in list(self._suspects()):
            while best := self._best(suspects, done):
                done |= best.off | best.on
                self._weave.switch(*best, at)
                segments, off, found = self._weave.segments, self._weave.off, True
                self._pins = [index for index in self._pins if segments[index].shows(off)]
        return found

    def _suspects(self) -> Iterator[list[int]]:
        """For each gap in which the weave and the text differ, the deltas there."""
        segments = self._weave.segments
        for above, below in zip([-1, *self._pins], [*self._pins, len(segments)], strict=True):
            if numbers := {n for each in segments[above + 1 : below] for n in each.deltas}:
                indexes, new = self._window(Span(above + 1, below))
                if lines_in(segments[slice(*indexes)], self._weave.off) != new:
                    yield sorted(numbers, key=self._layers.rank.__getitem__)

    def _best(self, suspects: list[int], done: set[int]) -> _Switch | None:
        likely = list(filter(self._may_have_switched, suspects))
        tried = [*likely[:_OLDEST], *likely[_OLDEST:][-_NEWEST:]][::-1]
        switches = dict.fromkeys(each for number in tried for each in self._switches(number))
        gains = {
            switch: self._gain(switch)
            for switch in switches
            if done.isdisjoint(switch.off | switch.on)
        }
        # A withdrawn delta has a claim only where no other explains as much.
        best = max(gains, key=lambda s: (gains[s], not self._revives(s)), default=None)
        return best if best and gains[best] else None

    def _may_have_switched(self, number: int) -> bool:
        """Whether a delta is stashed, or the text has most lines that switching it would show."""
        layers, delta = self._layers, self._weave.deltas[number]
        if "exists" in delta.form and not delta.form["exists"][not delta.is_on]:
            return False  # The file is there.
        indexes = (layers.removed if delta.is_on else layers.added).get(number, ())
        own = (self._weave.segments[index] for index in indexes)
        lines = [line for s in own if len(s.removed_by) == delta.is_on for line in s.lines]
        is_there = 2 * sum(line in self._new_lines for line in lines) >= len(lines)
        return is_there or not (delta.is_on or delta.is_withdrawn)

    def _switches(self, number: int) -> Iterator[_Switch]:
        weave, layers = self._weave, self._layers
        delta = weave.deltas[number]
        halves = [
            n
            for n, other in (weave.deltas.items() if delta.link else ())
            if (other.operation, other.link, other.is_on)
            == (delta.operation, delta.link, delta.is_on)
        ]
        if delta.is_on:
            yield _Switch(frozenset(layers.with_those_above(halves or [number])))
            return
        on = self._with_those_below(halves or [number])
        later, waiting = set(on), list(on)
        while waiting:  # Those that left with it may have come back with it.
            for n in layers.above(waiting.pop()):
                if n in weave.off - later and weave.deltas[n].decided_at == delta.decided_at:
                    later.add(n)
                    waiting.append(n)
        for some in (on, self._with_those_below(later)):
            rivals = {rival for n in some for rival in layers.rivals(n)}
            yield _Switch(frozenset(layers.with_those_above(rivals) - some), frozenset(some))

    def _with_those_below(self, numbers: Sequence[int] | set[int]) -> set[int]:
        found, waiting = set(numbers), list(numbers)
        while waiting:
            below = (set(self._layers.below(waiting.pop())) & self._weave.off) - found
            found |= below
            waiting += below
        return found

    def _gain(self, switch: _Switch) -> int:
        """By how many lines a switch brings the text nearer; 0 if it is no return."""
        layers, off = self._layers, self._weave.off
        numbers = switch.off | switch.on
        own = [i for n in numbers for i in (*layers.added.get(n, ()), *layers.removed.get(n, ()))]
        if not own:
            return 0
        indexes, new = self._window(Span(min(own), max(own) + 1))
        segments, then = self._weave.segments[slice(*indexes)], (off | switch.off) - switch.on
        now, switched = lines_in(segments, off), lines_in(segments, then)
        left, size = Indel.distance(switched, new), Indel.distance(now, switched)
        gain = Indel.distance(now, new) - left
        if gain > 0 and not left:
            return gain
        shown = [line for s in segments if s.shows(then) and not s.shows(off) for line in s.lines]
        worded, revives = sum(map(bool, map(weight, shown))), self._revives(switch)
        if worded and gain == size:
            return gain
        if revives:
            return 0
        if worded and switch.on:  # It may have been reformatted or edited while it was away.
            return int(_remaining(switched, now, new) > max(_remaining(now, switched, new), _ALIKE))
        if worded:
            return gain if worded >= _LONG_RETURN and 2 * gain > size else 0
        # No line that came back vouches for it, so its own lines must be gone without a trace.
        hidden = (i for i in own if self._weave.segments[i].shows(off))
        return gain if gain == size and not any(map(self._remains, hidden)) else 0

    def _revives(self, switch: _Switch) -> bool:
        return any(self._weave.deltas[number].is_withdrawn for number in switch.on)

    def _remains(self, index: int) -> bool:
        lines = range(self._starts[index], self._starts[index + 1])
        return any(
            weight(text) and self._mapping.remains(line) >= _ALIKE
            for line, text in zip(lines, self._weave.segments[index].lines, strict=False)
        )

    def _window(self, indexes: Span) -> tuple[Span, Lines]:
        """Some segments, widened to the pins around them, and the text's lines between those."""
        pins, segments = self._pins, self._weave.segments
        above, below = bisect_left(pins, indexes.start) - 1, bisect_left(pins, indexes.stop)
        first, start = 0, 0
        if above >= 0:
            first, start = (
                pins[above] + 1,
                self._pinned[pins[above]] + len(segments[pins[above]].lines),
            )
        if below == len(pins):
            return Span(first, len(segments)), self._new[start:]
        return Span(first, pins[below]), self._new[start : self._pinned[pins[below]]]


def _remaining(lines: Lines, other: Lines, new: Lines) -> float:
    """How much `new` has, from 0 to 1, of those `lines` that `other` lacks."""
    if not new:
        return 0
    mapping, shared = align(lines, new), set(other)
    own = [
        mapping.remains(n) for n, line in enumerate(lines) if weight(line) and line not in shared
    ]
    return sum(own) / len(own) if own else 0


def _pins(weave: Weave, mapping: Mapping) -> list[Hunk]:
    """Runs that are certainly unchanged, in order, without blank lines or brackets at their ends.

    Lines of no delta count for more, as a delta's own may be what has gone back to another place.
    """
    lines = weave.lines
    is_plain: list[bool] = []
    for segment in weave.segments:
        is_plain += [not segment.added_by] * len(segment.lines) * segment.shows(weave.off)
    runs = []
    for old, new, size in mapping.certain_runs():
        start, stop = old, old + size
        while start < stop and not weight(lines[start]):
            start += 1
        while start < stop and not weight(lines[stop - 1]):
            stop -= 1
        if start < stop:
            runs.append(Hunk(Span(start, stop), Span(start - old + new, stop - old + new)))
    weights = [sum(is_plain[slice(*run.old)]) + run.old.size / 1e7 for run in runs]
    return heaviest(runs, weights)
