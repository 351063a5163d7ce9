"""Spotting a line that every diff pairs with what may only be its copy.

    [staging]            [staging]
    debug = false        debug = true      the original, edited?
                         [prod]
                         debug = false     or is this the original?

The sign is an insertion right next to the lines, which leaves something like them in their old
place and something unlike them in between.
"""

import re
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Indel

from lsp_server.align.layout import weight
from lsp_server.align.matching import Matching
from lsp_server.align.moves import COPY_SHARE
from lsp_server.align.similarity import CLOSE
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, index_at
from lsp_server.anchors.text import Lines

# How far from the insertion a line can be and still be suspected.
REACH = 3
_MAX_BLOCK = 200
_ALIKE = 0.6
_COMPARED_CHARS = 500


def possible_original(old: Lines, new: Lines, runs: Sequence[Run], span: Span) -> Span | None:
    """Where the edited original of `span`, which one of `runs` holds, may stand in `new`."""
    index = index_at(runs, span.start)
    start, at, size = runs[index]
    above = runs[index - 1] if index else (0, 0, 0)
    below = runs[index + 1] if index + 1 < len(runs) else (len(old), len(new), 0)

    if not any(map(str.strip, span.of(old))):
        return None

    edge, shift = Span(start, span.stop), above[1] - above[0]
    there = edge.moved_to(edge.start + shift)
    if edge.size <= REACH and there.stop < at:
        between = new[there.stop : at]
        context = _nearest(old[n] for n in reversed(range(start))), _nearest(reversed(between))
        if _looks_copied(edge.of(old), there.of(new), between, context, size):
            return span.moved_to(span.start + shift)

    edge, shift = Span(span.start, start + size), below[1] - below[0]
    there = edge.moved_to(edge.start + shift)
    if edge.size <= REACH and there.start > at + size:
        between = new[at + size : there.start]
        context = _nearest(old[n] for n in range(edge.stop, len(old))), _nearest(between)
        if _looks_copied(edge.of(old), there.of(new), between, context, size):
            return span.moved_to(span.start + shift)
    return None


def is_in_whole_block(matching: Matching, then: Span, now: Span) -> bool:
    """Whether the lines are in, or start, a block that kept its unique header and all its lines.

    Such a block is itself, however much a new function beside it resembles it.
    """
    old, new, shift = matching.old, matching.new, now.start - then.start
    for header in [then.start, *old.ancestors(then.start)]:
        block = old.block(header)
        if block.size == 1 or matching.unique.get(header) != header + shift:
            continue
        there = new.block(header + shift)
        outer = [old.keys[n] for n in old.ancestors(header)]
        if block.of(old.lines) == there.of(new.lines):
            return outer == [new.keys[n] for n in new.ancestors(there.start)]
    return False


def is_stray(matching: Matching, span: Span) -> bool:
    """Whether these are common lines of a block whose header is gone, with most of its body.

    Such a `}` more likely belongs to another function that stands there now.
    """
    old, new = matching.old, matching.new
    worded = old.worded(span)
    if not worded or not matching.unique.keys().isdisjoint(worded):
        return False
    if (header := old.parent(worded[0])) is None or not 3 <= old.block(header).size <= _MAX_BLOCK:
        return False
    if (link := matching.link(header)) and old.name(header) == new.name(link.new.start):
        return False
    weights = {line: weight(old.keys[line]) for line in old.worded(old.block(header))}
    links = {line: link for line in weights if (link := matching.link(line))}
    left = sum(weights[line] for line, link in links.items() if link.similarity >= CLOSE)
    return left < COPY_SHARE * sum(weights.values())


def _looks_copied(
    lines: Lines, lookalikes: Lines, between: Lines, context: tuple[str, str], run_size: int
) -> bool:
    """`context` is the line beside `lines` on the insertion's side, before and now."""
    if not all(map(alike, lines, lookalikes)):
        return False
    if all(any(alike(line, other) for line in lines) for other in between):
        return False  # A list that grew.
    # A long insertion above a long unchanged text, like a changelog's new entry, is no copy
    # unless it repeats the lines' surroundings too.
    return run_size <= REACH or len(between) <= 2 * REACH or alike(*context)


def _nearest(lines: Iterable[str]) -> str:
    return next(filter(str.strip, lines), "")


def alike(one: str, other: str) -> bool:
    one, other = one.strip()[:_COMPARED_CHARS], other.strip()[:_COMPARED_CHARS]
    key = re.match(r"[^=:]+[=:]", one)
    if key and other.startswith(key[0]):
        return True
    return Indel.normalized_similarity(one, other) >= _ALIKE
