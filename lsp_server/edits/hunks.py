"""The runs of lines in which two texts really differ, line endings included."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.splices import Splice, Spliced


class Hunk(NamedTuple):
    old: Span
    new: Span

    @property
    def growth(self) -> int:
        return self.new.size - self.old.size


def real_lines(text: Text) -> Lines:
    """`text.lines`, without the one row that an empty file has to be anchored on."""
    return () if text.is_empty else text.lines


def whole(text: Text) -> Span:
    return Span(0, len(real_lines(text)))


def ended_lines(text: Text, span: Span) -> list[str]:
    """Lines with their endings. A last line that has none gets that of the line above it."""
    endings = text.endings
    return [
        line + (endings[index] or endings[index - 1] or "\n")
        for index, line in enumerate(span.of(real_lines(text)), span.start)
    ]


def newline_of(text: Text) -> str:
    """The ending that all lines have. Empty where they are mixed, or there is none."""
    kinds = set(text.endings) - {""}
    return kinds.pop() if len(kinds) == 1 else ""


def has_final_newline(text: Text) -> bool:
    return text.is_empty or bool(text.endings[-1])


def differences(old: Lines, new: Lines) -> list[Hunk]:
    runs = []
    if not set(old).isdisjoint(new):
        from lsp_server.align.diffs import common_runs  # Loads rapidfuzz, which few commands need.

        runs = common_runs(old, new)
    hunks: list[Hunk] = []
    for hunk in between(runs, len(old), len(new)):
        while hunks and (both := _slid_together(hunks[-1], hunk, old, new)):
            hunk = both
            hunks.pop()
        hunks.append(hunk)
    return hunks


def _slid_together(upper: Hunk, lower: Hunk, old: Lines, new: Lines) -> Hunk | None:
    """One hunk for two, where the lines between them may as well stand above or below both.

    Replacing the first of two blank lines can be read as an insertion and a deletion around one.
    """
    shared = old[upper.old.stop : lower.old.start]
    size = len(shared)
    a, b = Span(upper.old.start, lower.old.stop), Span(upper.new.start, lower.new.stop)
    if old[a.stop - size : a.stop] == shared == new[b.stop - size : b.stop]:
        return Hunk(Span(a.start, a.stop - size), Span(b.start, b.stop - size))
    if old[a.start : a.start + size] == shared == new[b.start : b.start + size]:
        return Hunk(Span(a.start + size, a.stop), Span(b.start + size, b.stop))
    return None


def between(runs: Sequence[Run], old_count: int, new_count: int) -> list[Hunk]:
    """What lies between runs of shared lines, which are in the same order in both texts."""
    hunks = []
    old_done = new_done = 0
    for old, new, size in [*runs, (old_count, new_count, 0)]:
        if (old, new) != (old_done, new_done):
            hunks.append(Hunk(Span(old_done, old), Span(new_done, new)))
        old_done, new_done = old + size, new + size
    return hunks


def splices_between(old: Text, new: Text, kept: Sequence[Run] = ()) -> Spliced:
    """The splices that turn `old` into exactly `new`, and leave the lines `kept` alone."""
    placed = [
        (Splice(span, place.of(new.lines), endings=place.of(new.endings)), place)
        for span, place in between(kept, whole(old).size, whole(new).size)
    ]
    return Spliced(new, list(kept), placed)


def shifted(hunk: Hunk, old_by: int, new_by: int) -> Hunk:
    old, new = hunk
    return Hunk(old.moved_to(old.start + old_by), new.moved_to(new.start + new_by))


def joined(hunks: Iterable[Hunk]) -> list[Hunk]:
    """Hunks, which are in order, with those that adjoin made one."""
    result: list[Hunk] = []
    for old, new in hunks:
        if result and result[-1].old.stop >= old.start:
            upper = result.pop()
            old, new = Span(upper.old.start, old.stop), Span(upper.new.start, new.stop)
        result.append(Hunk(old, new))
    return result


def overlap(one: Span, other: Span) -> bool:
    """Whether they share a line, or an empty one lies strictly inside the other."""
    return one.start < other.stop and other.start < one.stop
