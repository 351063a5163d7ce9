"""Three-way merging of lines."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines
from lsp_server.edits.hunks import Hunk, differences, overlap


class Region(NamedTuple):
    """Some lines of a base text that one side or both changed, and what each side has there."""

    base: Span
    ours: Span
    theirs: Span


class Merged(NamedTuple):
    lines: list[str]
    conflicts: list[Region]
    """Where both sides changed the same lines, differently. `lines` has ours there."""


def regions(base: Lines, ours: Lines, theirs: Lines) -> Iterator[Region]:
    """The changed regions, from the top. Changes that only adjoin are in different ones."""
    sides = [(hunk, 0) for hunk in differences(base, ours)]
    sides += [(hunk, 1) for hunk in differences(base, theirs)]
    groups: list[tuple[Span, list[tuple[Hunk, int]]]] = []
    for hunk, side in sorted(sides):
        if groups and (overlap(groups[-1][0], hunk.old) or groups[-1][0] == hunk.old):
            span, members = groups.pop()
            members.append((hunk, side))
            groups.append((Span(span.start, max(span.stop, hunk.old.stop)), members))
        else:
            groups.append((hunk.old, [(hunk, side)]))
    shifts = [0, 0]
    for span, members in groups:
        starts = [span.start + shift for shift in shifts]
        for hunk, side in members:
            shifts[side] += hunk.growth
        yield Region(span, *(Span(starts[side], span.stop + shifts[side]) for side in (0, 1)))


def merge(base: Lines, ours: Lines, theirs: Lines) -> Merged:
    """Our lines with their changes. Where the two conflict, ours stand."""
    merged, done = Merged([], []), 0
    for region in regions(base, ours, theirs):
        was, mine, other = (
            list(span.of(lines)) for span, lines in zip(region, (base, ours, theirs), strict=True)
        )
        if mine == was:
            merged.lines.extend([*ours[done : region.ours.start], *other])
            done = region.ours.stop
        elif other not in (was, mine):
            merged.conflicts.append(region)
    merged.lines.extend(ours[done:])
    return merged
