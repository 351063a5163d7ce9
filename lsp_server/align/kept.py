"""Mappings to a text that is being typed in, which compare again only what was typed."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from operator import is_

from lsp_server.align.mapping import Mapping, align
from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span, without
from lsp_server.anchors.runs import (
    Run,
    approximate_span,
    common,
    composed,
    joined,
    map_span,
    shifted,
)
from lsp_server.anchors.text import Lines

_MAX_TYPED_LINES = 200
_CONTEXT = 10
_LINES_AT_ONCE = 1_000


class Aligner:
    """Maps one old text to each of a series of texts, such as a buffer after each keystroke."""

    def __init__(self, old: Lines) -> None:
        self.old = old
        self._base = _Compared(old, old)

    def mapping_to(self, new: Lines) -> Mapping:
        typing = _Typing(self._base.new, new)
        return _KeptMapping(self, new, self._base, typing) if typing.runs else self.afresh(new)

    def afresh(self, new: Lines) -> Mapping:
        """The mapping from a comparison of the whole texts. Later ones build on it."""
        if self._base.new is not new:
            self._base = _Compared(self.old, new)
        return self._base.mapping


class _Compared:
    """The last text that the old one was compared with whole."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self.old, self.new, self.mapping = old, new, align(old, new)

    def place(self, span: Span) -> Placement:
        return Placement.found(span, span) if self.old is self.new else self.mapping.place(span)

    @cached_property
    def runs(self) -> list[Run]:
        return [(0, 0, len(self.old))] if self.old is self.new else self.mapping.certain_runs()

    @cached_property
    def lost(self) -> list[int]:
        """The old lines that are not certainly intact."""
        kept = [Span(start, start + size) for start, _, size in self.runs]
        return [n for span in without([Span(0, len(self.old))], kept) for n in range(*span)]


class _Typing:
    """The one stretch that holds all of the editor's changes between two texts of a buffer.

    A line that no change touched is the same object in both.
    """

    def __init__(self, before: Lines, after: Lines) -> None:
        self._before, self._after = before, after
        head = _shared(iter(before), iter(after))
        tail = (
            0 if head == len(before) == len(after) else _shared(reversed(before), reversed(after))
        )
        # Python has one object for all blank lines, and for each line of one character. So the
        # two may overlap, and may have taken in such a line that was typed in place of its twin.
        overlap = max(head + tail - min(len(before), len(after)), 0)
        head, tail = head - overlap, tail - overlap
        inside = (text[head : len(text) - tail][:_MAX_TYPED_LINES] for text in (before, after))
        shared = {line for lines in inside for line in lines if len(line) <= 1}
        while head and before[head - 1] in shared:
            head -= 1
        while tail and before[-tail] in shared:
            tail -= 1
        self.span, self._now = Span(head, len(before) - tail), Span(head, len(after) - tail)

    @cached_property
    def runs(self) -> list[Run]:
        """The lines that stayed. Empty if only a comparison of the whole texts can tell."""
        size, count = max(self.span.size, self._now.size), len(self._before)
        if size > _MAX_TYPED_LINES or self._deleted & self._typed:
            return []
        untouched = [
            (0, 0, self.span.start),
            (self.span.stop, self._now.stop, count - self.span.stop),
        ]
        # For a reload, the changes come from the editor's diff, which picks any one of two twins.
        # So the aligner must agree on the lines around them, as far as a copy could reach.
        then = self.span.widened(size + _CONTEXT, count)
        now = Span(then.start, then.stop + len(self._after) - count)
        inner = align(then.of(self._before), now.of(self._after)).certain_runs()
        above, below = (0, 0, then.start), (then.stop, now.stop, count - then.stop)
        agreed = joined([above, *shifted(inner, then.start, now.start), below])
        return common(agreed, joined(untouched))

    def is_near(self, span: Span) -> bool:
        return span.start <= self.span.stop + 1 and self.span.start <= span.stop + 1

    def has_any(self, lines: Lines) -> bool:
        """Whether one of these lines, if it is not blank, was typed or deleted."""
        return any(line in self._deleted or line in self._typed for line in map(str.strip, lines))

    @cached_property
    def _deleted(self) -> set[str]:
        return set(map(str.strip, self.span.of(self._before))) - {""}

    @cached_property
    def _typed(self) -> set[str]:
        return set(map(str.strip, self._now.of(self._after))) - {""}


class _KeptMapping(Mapping):
    """The base's answers, carried over the typing. One that typing may alter is found afresh."""

    def __init__(self, aligner: Aligner, new: Lines, base: _Compared, typing: _Typing) -> None:
        super().__init__(aligner.old, new)
        self._aligner, self._base, self._typing = aligner, base, typing

    def place(self, span: Span) -> Placement:
        return self._carried(span) or self._fresh.place(span)

    def remains(self, line: int) -> float:
        if not (placement := self._carried(Span(line, line + 1))):
            return self._fresh.remains(line)
        return 1 if placement.intact else self._base.mapping.remains(line)

    @property
    def is_in_parts(self) -> bool:
        return self._base.mapping.is_in_parts

    def certain_runs(self) -> list[Run]:
        base, typing = self._base, self._typing
        for line in base.lost:  # It may have been typed again.
            place = approximate_span(base.runs, Span(line, line + 1), len(base.new))
            if typing.has_any([base.old[line]]) or (not base.old[line] and typing.is_near(place)):
                return self._fresh.certain_runs()
        return composed(base.runs, typing.runs)

    def _carried(self, span: Span) -> Placement | None:
        then, typing = self._base.place(span), self._typing
        if then.intact:
            now = map_span(typing.runs, then.span)
            return Placement.found(span, now) if now else None
        places = [then.span, *then.candidates]
        if typing.has_any(span.of(self._base.old)) or any(map(typing.is_near, places)):
            return None
        found = [now for place in places if (now := map_span(typing.runs, place))]
        is_whole = len(found) == len(places)
        return then._replace(span=found[0], candidates=tuple(found[1:])) if is_whole else None

    @cached_property
    def _fresh(self) -> Mapping:
        return self._aligner.afresh(self._new)


def _shared(one: Iterator[str], other: Iterator[str]) -> int:
    """How many lines at the start of both are the same objects. Other threads may run meanwhile."""
    count, are_same = 0, map(is_, one, other)
    while block := list(islice(are_same, _LINES_AT_ONCE)):
        if not all(block):
            return count + block.index(False)
        count += len(block)
    return count
