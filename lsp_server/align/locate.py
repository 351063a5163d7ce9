"""Saying which lines some old lines became, by the best guess."""

from lsp_server.align.layout import is_reformatted
from lsp_server.align.matching import Matching
from lsp_server.align.placement import Placement, State
from lsp_server.align.similarity import Link
from lsp_server.anchors.anchor import Span

_FEW_LINES = 3
_MAX_INSERTED = 10


def locate(matching: Matching, span: Span) -> Placement | None:
    """None if no line of `span` has a counterpart. An intact result is still only a guess."""
    old, new = matching.old.lines, matching.new.lines
    worded = matching.old.worded(span)
    if not (links := _links_together(matching, worded)):
        return None
    first, last = links[0], links[-1]
    then, now = Span(first.old.start, last.old.stop), Span(first.new.start, last.new.stop)
    if then.start > worded[0] or then.stop <= worded[-1]:
        return Placement(State.CHANGED, now)
    place = Span(
        _within(matching, first, worded[0]).start, _within(matching, last, worded[-1]).stop
    )
    with_blanks = span.moved_to(place.start - worded[0] + span.start)
    if with_blanks.start >= 0 and span.of(old) == with_blanks.of(new):
        return Placement.found(span, with_blanks)
    is_certain = matching.is_certain(first) and matching.is_certain(last)
    if is_certain and is_reformatted(then.of(old), now.of(new)):
        return Placement(State.REFORMATTED, place)
    return Placement(State.CHANGED, place)


def replacement(matching: Matching, span: Span) -> Placement | None:
    """Lines with no counterpart are gone, unless others stand in exactly their place.

    None where `span` is blank.
    """
    if not (worded := matching.old.worded(span)):
        return None
    old_hole, new_hole = matching.hole(worded[0])
    olds, news = matching.old.worded(old_hole), matching.new.worded(new_hole)
    twin = next((n for n in news if matching.new.lines[n] == matching.old.lines[worded[0]]), None)
    if twin is not None:  # The hole was too large to compare.
        return Placement(State.AMBIGUOUS, Span(twin, twin + 1))
    around = [n for n in (old_hole.start - 1, old_hole.stop) if 0 <= n < len(matching.old.keys)]
    is_isolated = all(link.similarity == 1 for link in filter(None, map(matching.link, around)))
    fits = len(olds) <= _FEW_LINES or len(olds) == len(news) or olds == worded
    if not (news and is_isolated and fits):
        return Placement(State.GONE, Span(new_hole.start, new_hole.start))
    first, last = (news[min(olds.index(n), len(news) - 1)] for n in (worded[0], worded[-1]))
    return Placement(State.CHANGED, Span(first, last + 1))


def _links_together(matching: Matching, lines: list[int]) -> list[Link]:
    """The links of some lines. If those were scattered, the first ones are followed."""
    links = list(dict.fromkeys(filter(None, map(matching.link, lines))))
    if not links and len(lines) <= _FEW_LINES:
        links = list(filter(None, map(matching.far_link, lines)))
    for count in range(1, len(links)):
        if (
            not 0
            <= links[count].new.start - links[count - 1].new.stop
            <= _MAX_INSERTED + len(lines)
        ):
            return links[:count]
    return links


def _within(matching: Matching, link: Link, line: int) -> Span:
    """The new lines of a link that hold the text of one of its old lines."""
    if link.old.size == 1 or link.new.size == 1:
        return link.new
    old, new = matching.old.keys, matching.new.keys
    start = sum(map(len, old[link.old.start : line]))
    stop, at, holding = start + len(old[line]), 0, []
    for j in range(*link.new):
        if at < stop and (at := at + len(new[j])) > start:
            holding.append(j)
    return Span(holding[0], holding[-1] + 1)
