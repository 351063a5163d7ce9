"""Whether the effect of a splice stands in a later text. Pure: it only compares lines."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.runs import Run, composed, index_at
from lsp_server.anchors.text import Lines
from lsp_server.edits.splices import Splice, in_order

_SIMILAR = 0.6
_MAX_COMPARED_CHARS = 2_000


class Effect(Enum):
    STANDS = "stands"
    MAY_STAND = "may stand"
    """Anyone could have done the same, as when lines are gone."""
    NONE = "none"
    """The splice changes nothing, alone or together with those beside it."""
    ABSENT = "absent"
    """The place is as it was before."""
    UNCLEAR = "unclear"
    """The place is neither as it was, nor as the splice would leave it."""


class _Gap(NamedTuple):
    """The lines between two that no splice touches and that both texts have."""

    span: Span
    """In the old text."""
    now: Lines
    expected: Lines
    """What all the splices would make of the old lines."""
    offsets: dict[int, int]
    """Where each splice's lines are in `expected`, by the splice's `id`."""


class Comparison:
    """`splices` are all that a plan asks of the lines `old`. `runs` pair those with `new`."""

    def __init__(
        self, old: Lines, splices: Sequence[Splice], new: Lines, runs: Sequence[Run]
    ) -> None:
        self._old, self._new = old, new
        self._splices = in_order(splices)
        touched = [Span(0, 0), *merged([each.span for each in splices]), Span(len(old), len(old))]
        between = pairwise(touched)
        self._runs = composed([(a.stop, a.stop, b.start - a.stop) for a, b in between], runs)
        self._gaps: dict[Span, _Gap | None] = {}

    def effect(self, splice: Splice) -> Effect:
        if not (gap := self._gap(splice.span)):
            return Effect.UNCLEAR
        was = gap.span.of(self._old)
        removed, added = _difference(splice.span.of(self._old), splice.lines)
        if (not removed and not added) or gap.expected == was:
            return Effect.NONE
        if gap.now == was:
            return Effect.ABSENT
        if self._stands(splice, gap):
            return Effect.STANDS if splice.lines else Effect.MAY_STAND
        # Counting lines tells nothing where a splice beside this one makes up for it.
        if removed:
            now, before, after = (_count(removed, each) for each in (gap.now, was, gap.expected))
            is_absent = now >= before and now > after
        else:
            gained, due = (Counter(each) - Counter(was) for each in (gap.now, gap.expected))
            is_absent = bool(due) and not gained and self._is_anchored(splice, gap)
        return Effect.ABSENT if is_absent else Effect.UNCLEAR

    def has_moved(self, splice: Splice) -> bool:
        """Whether lines that the splice adds are new to the text, wherever they are."""
        _, added = _difference(splice.span.of(self._old), splice.lines)
        others = [each for each in self._splices if each.lines == splice.lines]
        is_distinct = len(others) == 1 and any(map(str.isalnum, "".join(added)))
        return is_distinct and not _count(added, self._old) and bool(_count(added, self._new))

    def resembles(self, splice: Splice) -> bool:
        """Whether the lines in its place are more like the splice's new lines than its old."""
        gap = self._gap(splice.span)
        if not gap or not splice.lines:
            return False
        was = gap.span.of(self._old)
        gained = list((Counter(gap.now) - Counter(was)).elements())
        removed, added = _difference(splice.span.of(self._old), splice.lines)
        likeness = _likeness(added, gained)
        return likeness >= _SIMILAR and likeness > _likeness(removed, gained)

    def _stands(self, splice: Splice, gap: _Gap) -> bool:
        """The new lines are where they belong, with or without the other splices' lines."""
        if gap.now == gap.expected:
            return True
        start, stop = (each - gap.span.start for each in splice.span)
        was = gap.span.of(self._old)
        variants = [(gap.expected, gap.offsets[id(splice)])]
        first_alike = next(s for s in self._at(splice.span.start) if s[:2] == splice[:2])
        if first_alike is splice:
            variants.append(([*was[:start], *splice.lines, *was[stop:]], start))
        return any(self._fits(splice, gap, *each) for each in variants)

    def _fits(self, splice: Splice, gap: _Gap, expected: Lines, offset: int) -> bool:
        now, old = gap.now, set(splice.span.of(self._old))
        if any(now.count(line) > expected.count(line) for line in old.intersection(now)):
            return False
        if not splice.lines:
            return not Counter(now) - Counter(gap.expected)
        head, tail = expected[: offset + len(splice.lines)], expected[offset:]
        at_top, at_bottom = now[: len(head)] == head, now[-len(tail) :] == tail
        if not splice.span.size and self._is_anchored(splice, gap):
            at_top = at_bottom = at_bottom if splice.anchored_below else at_top
        is_all_there = _count(splice.lines, now) >= _count(splice.lines, expected)
        return (at_top or at_bottom) and is_all_there

    def _is_anchored(self, splice: Splice, gap: _Gap) -> bool:
        """Whether the line that the splice is placed by is still there."""
        if splice.span.size:
            return set(splice.span.of(self._old)) <= set(gap.now)
        line = splice.span.start - (not splice.anchored_below)
        return line not in range(*gap.span) or self._old[line] in gap.now

    def _gap(self, span: Span) -> _Gap | None:
        """None if the lines around `span` have changed places."""
        runs, top, bottom = self._runs, (0, 0), (len(self._old), len(self._new))
        if (index := index_at(runs, span.start - 1)) >= 0:
            old, new, size = runs[index]
            top = (min(old + size, span.start), min(old + size, span.start) - old + new)
        index = index_at(runs, span.stop)
        index += index < 0 or runs[index][0] + runs[index][2] <= span.stop
        if index < len(runs):
            old, new, _ = runs[index]
            bottom = (max(old, span.stop), max(old, span.stop) - old + new)
        between = Span(top[0], bottom[0])
        if between not in self._gaps:
            is_in_order = top[1] <= bottom[1]
            now = self._new[top[1] : bottom[1]]
            self._gaps[between] = self._with_splices(between, now) if is_in_order else None
        return self._gaps[between]

    def _with_splices(self, span: Span, now: Lines) -> _Gap:
        expected: list[str] = []
        offsets, done = {}, span.start
        for splice in self._at(span.start):
            if splice.span.start > span.stop:
                break
            expected += self._old[done : splice.span.start]
            offsets[id(splice)] = len(expected)
            expected += splice.lines
            done = max(done, splice.span.stop)
        return _Gap(span, list(now), [*expected, *self._old[done : span.stop]], offsets)

    def _at(self, line: int) -> Iterator[Splice]:
        """The splices from this line on."""
        first = bisect_left(self._splices, line, key=lambda each: each.span.start)
        return (self._splices[index] for index in range(first, len(self._splices)))


def effect_at_end(lines: Lines, whole: Lines, text: Lines, *, creates: bool) -> Effect:
    """For `lines` that have no anchor. They are part of `whole`, a new file or a file's new end."""
    if text == whole or (not creates and text[-len(whole) :] == whole):
        return Effect.STANDS
    if not lines or _count(lines, text):
        return Effect.MAY_STAND
    worded = {line for line in lines if any(map(str.isalnum, line))}
    is_absent = not creates and 2 * len(worded.intersection(text)) <= len(worded)
    return Effect.ABSENT if is_absent else Effect.UNCLEAR


def spliced_lines(old: Lines, splices: Sequence[Splice]) -> Lines:
    lines: list[str] = []
    done = 0
    for splice in in_order(splices):
        lines += [*old[done : splice.span.start], *splice.lines]
        done = max(done, splice.span.stop)
    return [*lines, *old[done:]]


def _difference(old: Lines, new: Lines) -> tuple[Lines, Lines]:
    """Both, without the lines that they start and end with alike."""
    for _ in ("start", "end"):
        same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
        same = min(len(old), len(new)) if same is None else same
        old, new = old[same:][::-1], new[same:][::-1]
    return old, new


def _count(part: Lines, lines: Lines) -> int:
    """How often `part` occurs in `lines`."""
    needle, haystack = ("\0" + "\n\0".join(each) + "\n" for each in (part, lines))
    return haystack.count(needle) if part and lines else 0


def _likeness(first: Lines, second: Lines) -> float:
    a, b = ("\n".join(map(str.strip, each))[:_MAX_COMPARED_CHARS] for each in (first, second))
    return SequenceMatcher(None, a, b, autojunk=False).ratio() if a and b else 0
