"""Adding the pieces of a step to a weave."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.history.weave import Delta, Segment, Weave, lines_in, segments_of
from lsp_server.store.steps import Piece


class Cutting(NamedTuple):
    """Lines that leave their place, with the hidden lines and the deltas that go with them."""

    segments: list[Segment]
    deltas: list[Delta]


def add(weave: Weave, text: Text, pieces: Sequence[tuple[Piece, Delta]]) -> None:
    """Put each piece's lines of `text` in the place of its old ones. Pieces are in order."""
    at = weave.cut(line for piece, _ in pieces for line in piece.old)
    old, result, done = weave.segments, list[Segment](), 0
    for piece, delta in pieces:
        weave.deltas[delta.id] = delta
        if not piece.old.size and not piece.new.size and "exists" not in delta.form:
            continue
        first, stop = at[piece.old.start], at[piece.old.stop]
        while stop > first and not old[stop - 1].shows(weave.off):
            stop -= 1
        replaced = old[first:stop]
        first, stop = _reach(weave, Span(first, stop), piece, piece.new.of(text.lines), done)
        if "exists" in delta.form and not delta.form["exists"][1]:
            first, stop = done, len(old)
        author = _only_author(replaced, weave.off) if piece.is_format else max(delta.id, 0)
        added = segments_of(text, piece.new, (delta.id,))
        result += [*old[done:first], *(each._replace(author=author) for each in added)]
        result += (_removed(each, delta.id, weave.off) for each in old[first:stop])
        done = stop
    weave.segments = result + old[done:]


def cut_out(weave: Weave, spans: Sequence[tuple[Span, int]]) -> list[Cutting]:
    """Copies of lines that are about to be moved, each span by the delta given with it.

    Call it before `add`, and give that delta the ids of the cutting's own as `carried`.
    """
    at = weave.cut(line for span, _ in spans for line in span)
    places: dict[int, list[int]] = {}
    for index, segment in enumerate(weave.segments):
        for number in segment.deltas:
            places.setdefault(number, []).append(index)
    return [_cutting(weave, at[span.start], at[span.stop], mover, places) for span, mover in spans]


def lost_lines(weave: Weave, numbers: Collection[int]) -> Cutting:
    """The lines of some deltas as they last stood, for when those turn up in another file."""
    own = (each for each in weave.segments if any(n in numbers for n in each.deltas))
    hidden = {n for n in weave.deltas if n < 0}  # What took their place here is left behind.
    deltas = [
        d._replace(is_on=True, last_seen=()) for d in weave.deltas.values() if d.id in numbers
    ]
    return Cutting(restricted(own, numbers, weave.off | hidden), deltas)


def paste(weave: Weave, cuttings: Sequence[tuple[Cutting, int]]) -> None:
    """Give lines the history of a cutting. Each comes with the line at which it now starts."""
    sizes = [len(lines_in(each.segments, _off(each.deltas))) for each, _ in cuttings]
    spans = [Span(start, start + size) for (_, start), size in zip(cuttings, sizes, strict=True)]
    at = weave.cut(line for span in spans for line in span)
    for span, cutting in sorted(
        zip(spans, (each for each, _ in cuttings), strict=True), key=lambda pair: -pair[0].start
    ):
        first, stop = at[span.start], at[span.stop]
        there = [each for each in weave.segments[first:stop] if each.shows(weave.off)]
        hidden = [each for each in weave.segments[first:stop] if not each.shows(weave.off)]
        weave.segments[first:stop] = [*_fitted(cutting, there), *hidden]
        # Those from another file are older than the delta that brought them here.
        arrived = {each.id: each for each in cutting.deltas if each.id not in weave.deltas}
        weave.deltas = arrived | weave.deltas
        weave.off |= {each.id for each in cutting.deltas if not weave.deltas[each.id].is_on}


def restricted(
    segments: Iterable[Segment], kept: Collection[int], off: Collection[int]
) -> list[Segment]:
    """Segments that name only the deltas `kept`. What the others did is taken as given."""
    result = []
    for segment in segments:
        added, removed = segment.added_by, segment.removed_by
        if all(n in kept for n in segment.deltas):
            result.append(segment)
        elif all(n in kept or n not in off for n in added) and all(
            n in kept or n in off for n in removed
        ):
            added, removed = (tuple(n for n in some if n in kept) for some in (added, removed))
            result.append(segment._replace(added_by=added, removed_by=removed))
    return result


def _reach(weave: Weave, indexes: Span, piece: Piece, new: Lines, floor: int) -> Span:
    """The segments that a piece removes. Its own lines go above the first of them.

    It also takes the place of deleted lines beside it if it writes them again, so that they
    cannot be restored a second time.
    """
    old, off = weave.segments, weave.off
    first, stop = indexes
    top, bottom = first, stop
    while top > floor and not old[top - 1].shows(off):
        top -= 1
    while bottom < len(old) and not old[bottom].shows(off):
        bottom += 1
    written = set(map(str.strip, new)) - {""} if (top, bottom) != indexes else set()
    for index in (*range(top, first), *range(stop, bottom)) if not piece.is_format else ():
        if not written.isdisjoint(map(str.strip, old[index].lines)) and _is_deleted(weave, index):
            first, stop = min(first, index), max(stop, index + 1)
    if first < stop and (first, stop) != indexes:
        return Span(first, stop)
    if piece.old == (0, 0):
        return Span(floor, floor)
    # Lines that are off stay directly above the lines that they would replace.
    while (
        first > top and first < len(old) and {*old[first - 1].added_by} & {*old[first].removed_by}
    ):
        first -= 1
    return Span(first, stop if piece.old.size else first)


def _is_deleted(weave: Weave, index: int) -> bool:
    """Whether a hidden segment was removed with nothing put in its place."""
    segment = weave.segments[index]
    adders = {number for each in weave.segments for number in each.added_by}
    return weave.off.isdisjoint(segment.added_by) and adders.isdisjoint(segment.removed_by)


def _removed(segment: Segment, number: int, off: Collection[int]) -> Segment:
    if any(n in off for n in segment.added_by):
        return segment
    return segment._replace(removed_by=(*segment.removed_by, number))


def _only_author(segments: Iterable[Segment], off: set[int]) -> int:
    authors = {s.author for s in segments if s.shows(off) and any(map(str.strip, s.lines))}
    return authors.pop() if len(authors) == 1 else 0


def _cutting(
    weave: Weave, first: int, stop: int, mover: int, places: dict[int, list[int]]
) -> Cutting:
    segments, limit = weave.segments, stop
    while stop > first and not segments[stop - 1].shows(weave.off):
        stop -= 1
    inside = {n for segment in segments[first:stop] for n in segment.deltas}
    while stop < limit and not inside.isdisjoint(segments[stop].deltas):
        inside.update(segments[stop].deltas)
        stop += 1
    carried = {
        n
        for n in inside
        if "exists" not in weave.deltas[n].form
        and not weave.deltas[n].carried
        and all(first <= i < stop or _was_left(weave, n, segments[i]) for i in places[n])
    }
    copies = restricted(segments[first:stop], carried, weave.off)
    for index in range(first, stop):  # They must not show here when a carried delta is switched.
        if not segments[index].shows(weave.off) and not carried.isdisjoint(segments[index].deltas):
            segments[index] = _removed(segments[index], mover, ())
    return Cutting(
        copies, [each._replace(form={}) for each in weave.deltas.values() if each.id in carried]
    )


def _was_left(weave: Weave, number: int, segment: Segment) -> bool:
    """Whether a segment is only where a delta's lines were before an earlier move."""
    return any(n in weave.deltas and number in weave.deltas[n].carried for n in segment.removed_by)


def _off(deltas: Iterable[Delta]) -> set[int]:
    return {each.id for each in deltas if not each.is_on}


def _fitted(cutting: Cutting, there: Sequence[Segment]) -> Iterable[Segment]:
    """A cutting's segments, indented as the lines `there` are and added by their deltas too."""
    off = _off(cutting.deltas)
    now = [(line, each.ending) for each in there for line in each.lines]
    pairs = zip(lines_in(cutting.segments, off), now, strict=True)
    was, becomes = next(((_indent(a), _indent(b)) for a, (b, _) in pairs if a.strip()), ("", ""))
    newline = there[0].ending if there else ""
    own = next((each.ending for each in cutting.segments if each.shows(off)), newline)
    swap = {own: newline} if newline else {}
    movers = there[0].added_by if there else ()
    done = 0
    for segment in cutting.segments:
        segment = segment._replace(added_by=(*segment.added_by, *movers))
        if segment.shows(off):
            for line, ending in now[done : done + len(segment.lines)]:
                yield segment._replace(lines=[line], ending=ending)
            done += len(segment.lines)
        else:
            lines = [_reindented(line, was, becomes) for line in segment.lines]
            yield segment._replace(lines=lines, ending=swap.get(segment.ending, segment.ending))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _reindented(line: str, was: str, becomes: str) -> str:
    """A line that has kept its depth beside one whose indentation `was` and `becomes` these."""
    while was and becomes and was[-1] == becomes[-1]:
        was, becomes = was[:-1], becomes[:-1]
    return becomes + line.removeprefix(was) if line.strip() and line.startswith(was) else line
