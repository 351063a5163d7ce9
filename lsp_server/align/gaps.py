"""Aligning the lines between two fixed ones, under the one cost that there is.

Equal lines are worth most, then similar ones. A link gains if both lines have the same header,
and if both have the same home: the line that they go with most closely. That makes a `}` go with
its `{`, and a blank line with the line beside it.
"""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from lsp_server.align.candidates import Candidate, Side, candidates
from lsp_server.align.chain import MARGIN, Option, best_chain
from lsp_server.anchors.anchor import Span

_BLANK_WORTH = 0.8
_SIMILAR_WORTH = 0.6
# The same header or home breaks a tie. A hint only makes one of two guesses the better.
_BOND_WORTH = 1.6 * MARGIN
_HINT_WORTH = MARGIN / 4
# The links that one round makes clear are headers and homes in the next.
_ROUNDS = 2


class Link(NamedTuple):
    """Old lines and what they became. A side has several lines where line breaks changed."""

    old: Span
    new: Span
    similarity: float
    """1 where the keys are equal, or the code is."""

    @classmethod
    def of(cls, then: int, now: int, similarity: float = 1) -> "Link":
        return cls(Span(then, then + 1), Span(now, now + 1), similarity)


class Claim(NamedTuple):
    """A link of the best alignment, and the links that would do nearly as well in its place."""

    link: Link
    worth: float
    rivals: list[Link]
    is_bound: bool
    """Whether the lines kept their home or their header."""


class _Context(NamedTuple):
    """What surrounds a line. Other lines are given by their old index, on either side."""

    home: Hashable
    header: int | None
    above: str | None
    below: str | None
    indent: int


def claims(old: Side, new: Side, fixed: dict[int, int], sources: dict[int, int]) -> list[Claim]:
    """The best links between two sides.

    `fixed` and `sources` give the old index of each old and each new line that is known.
    """
    found = candidates(old, new)
    homes = [dict(_homes(side)) for side in (old, new)]
    chain: list[tuple[Option, list[Option]]] = []
    known: dict[int, int] = {}
    contexts = None
    for _ in range(_ROUNDS if found else 0):
        latest = (
            _contexts(old, homes[0], ChainMap({i: i for i in known.values()}, fixed)),
            _contexts(new, homes[1], ChainMap(known, sources)),
        )
        if latest == contexts:
            break
        then, now = contexts = latest
        worths = (
            _worth(c, not old.key(c.old.start), then[c.old.start], now[c.new.start]) for c in found
        )
        chain = list(best_chain([Option(*c, w) for c, w in zip(found, worths, strict=True)]))
        clear = (option for option, rivals in chain if not rivals)
        known = {new.lines[each.new.start]: old.lines[each.old.start] for each in clear}

    def claim(option: Option, rivals: list[Option]) -> Claim:
        link, *others = (Link(old.span(o), new.span(n), s) for o, n, s, _ in [option, *rivals])
        home, header, *_ = _shared(then[option.old.start], now[option.new.start])
        return Claim(link, option.worth, others, home or header)

    return [claim(*each) for each in chain]


def _worth(candidate: Candidate, is_blank: bool, then: _Context, now: _Context) -> float:
    """What a link adds to an alignment."""
    home, header, above, below, indent = _shared(then, now)
    worth = _BOND_WORTH * (2 * home + header) + _HINT_WORTH * (above + below + indent)
    if candidate.similarity < 1:
        return (worth + _SIMILAR_WORTH) * candidate.similarity**2
    if is_blank:
        return worth + _BLANK_WORTH + _BOND_WORTH * (above + below)
    return worth + max(candidate.old.size, candidate.new.size)


def _shared(then: _Context, now: _Context) -> list[bool]:
    return [one is not None and one == other for one, other in zip(then, now, strict=True)]


def _homes(side: Side) -> Iterator[tuple[int, int]]:
    """Each line with the fixed line, above or below, from which it is harder to cut it off."""
    for start, stop in side.places:
        lines = side.layout.worded(Span(start, stop))
        cuts = [side.layout.awkwardness(line) for line in [*lines, stop]]
        first, last = cuts.index(min(cuts)), len(lines) - cuts[::-1].index(min(cuts))
        yield from ((line, start - 1) for line in lines[:first] if start)
        yield from ((line, stop) for line in lines[last:] if stop < len(side.layout.keys))


def _contexts(side: Side, homes: Mapping[int, int], known: Mapping[int, int]) -> list[_Context]:
    """The context of each line of a side. `known` gives the old index of those that have one."""
    layout, keys, source, found = side.layout, side.layout.keys, known.get, []
    for line in side.lines:
        parent = layout.parent(line)
        header = None if parent is None else source(parent)
        first = layout.next_worded(line, 1) if layout.block(line).size > 1 else None
        home: Hashable = None
        if layout.is_closer(line):
            home = None if header is None else ("closes", header)
        elif first is not None and source(first) is not None:
            home = "opens", source(first)
        elif line in homes:
            home = source(homes[line]), layout.indent(line) - layout.indent(homes[line])
        above, below = ("".join(keys[n : n + 1]) or None for n in (line - 1, line + 1))
        found.append(_Context(home, header, above, below, layout.indent(line)))
    return found
