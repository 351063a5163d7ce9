"""What one change to a file made of its lines, whether Hashline wrote it or someone else did."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from lsp_server.align.arrivals import Arrivals, Losses
from lsp_server.align.layout import keys_of
from lsp_server.align.mapping import Mapping, align
from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, approximate_span, index_at, joined, map_span
from lsp_server.anchors.text import Lines


class Trail(Protocol):
    """Where a write put the lines that it did not replace."""

    @property
    def kept(self) -> Sequence[Run]: ...

    @property
    def reindented(self) -> Sequence[Run]: ...


def across_write(write: Trail, span: Span) -> Placement | None:
    """Where a write put lines that it kept, moved or only indented. That takes no texts."""
    if now := map_span(write.kept, span):
        return Placement.found(span, now)
    now = map_span(_carried(write), span) if write.reindented else None
    return Placement(State.REFORMATTED, now) if now else None


class Crossing:
    """One change, from `old` to `new`. A `write` of Hashline's says which lines it kept."""

    def __init__(
        self, old: Lines, new: Lines, write: Trail | None = None, alignment: Mapping | None = None
    ) -> None:
        self._old, self._new, self._write = old, new, write
        self.alignment = alignment or align(old, new)
        self._holes: dict[Span, Mapping] = {}

    def place(self, span: Span) -> Placement:
        if span.stop > len(self._old):  # The place of lines that were deleted from the end.
            return Placement(State.GONE, Span(len(self._new), len(self._new)))
        if self._write:
            return across_write(self._write, span) or self._overwritten(span)
        placement = self.alignment.place(span)
        if placement.vouched or not self.alignment.is_in_parts:
            return placement
        departed = self.losses.around(span)
        if not departed or self._new_keys.isdisjoint(departed.telling_keys(span, 3)):
            return placement
        return departed.find(span, self._arrivals) or placement

    @cached_property
    def losses(self) -> Losses:
        return Losses(self._old, self.alignment.remains)

    def _overwritten(self, span: Span) -> Placement:
        """The place of lines that the write replaced, among the lines that replaced them."""
        old, new = self._hole_around(span.start)
        if not (old.start <= span.start and span.stop <= old.stop and new.size > 0):
            return Placement.lost(approximate_span(self._kept, span, len(self._new)))
        if old not in self._holes:
            self._holes[old] = align(old.of(self._old), new.of(self._new))
        state, place, *_ = self._holes[old].place(span.moved_to(span.start - old.start))
        place = place.moved_to(place.start + new.start)
        return Placement(state, place) if state is State.REFORMATTED else Placement.lost(place)

    def _hole_around(self, line: int) -> tuple[Span, Span]:
        """The old lines after the last kept run that starts by `line`, and the new ones there."""
        runs, starts = self._kept, self._new_starts
        index = index_at(runs, line)
        old, new, size = runs[index] if index >= 0 else (0, 0, 0)
        old_stop = runs[index + 1][0] if index + 1 < len(runs) else len(self._old)
        following = bisect_left(starts, new + size)
        new_stop = starts[following] if following < len(starts) else len(self._new)
        return Span(old + size, old_stop), Span(new + size, new_stop)

    @cached_property
    def _kept(self) -> Sequence[Run]:
        return _carried(self._write) if self._write else ()

    @cached_property
    def _new_starts(self) -> list[int]:
        return sorted(new for _, new, _ in self._kept)

    @cached_property
    def _new_keys(self) -> set[str]:
        return set(keys_of(self._new))

    @cached_property
    def _arrivals(self) -> Arrivals:
        return Arrivals(self._new, [self._old], same_file=True)


def _carried(write: Trail) -> Sequence[Run]:
    if not write.reindented:
        return write.kept
    # Runs that come from the store are lists.
    return joined((old, new, size) for old, new, size in [*write.kept, *write.reindented])
