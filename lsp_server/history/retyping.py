"""Lines that a turn deleted in one place and typed again in another keep their author.

An agent's own tools have no move: it takes two edits, in either order.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from lsp_server.align.layout import MIN_BLOCK_LINES, says_enough, tells
from lsp_server.history.weave import Delta, Segment, Weave
from lsp_server.store.database import Store


class _WovenLine(NamedTuple):
    text: str
    weave: Weave
    segment: int
    offset: int
    author: int


_ByTurn = dict[int, list[_WovenLine]]


def keep_authors(
    log: Store, new: Collection[tuple[int, int]], load: Callable[[int], Weave | None]
) -> set[int]:
    """Mend the authors once the deltas `new` are woven, each given with its file.

    Returns the files whose weaves that changed.
    """
    numbers, files = {number for number, _ in new}, {file for _, file in new}
    sides = _cut_and_typed(filter(None, map(load, files)), lambda delta: delta.id in numbers)
    turns = {turn for side in sides for turn in side if len(side[turn]) >= MIN_BLOCK_LINES}
    if not turns:
        return set()
    query = (
        "SELECT DISTINCT file FROM deltas JOIN operations ON operations.id = operation"
        " WHERE turn IN (SELECT value FROM json_each(?))"
    )
    files.update(file for (file,) in log.rows(query, json.dumps([*turns])))
    cut, typed = _cut_and_typed(filter(None, map(load, files)), lambda delta: delta.turn in turns)
    authors: dict[_WovenLine, int] = {}
    for turn in sorted(cut.keys() & typed.keys()):
        sources = defaultdict(list)
        for texts, lines in _blocks(cut[turn]):
            sources[texts].append([authors.get(line, line.author) for line in lines])
        for texts, lines in _blocks(typed[turn]):
            if texts in sources and says_enough(texts):
                for line, first, *others in zip(lines, *sources[texts], strict=True):
                    authors[line] = first if {*others} <= {first} else 0
    return _assign(authors)


def _cut_and_typed(
    weaves: Iterable[Weave], is_wanted: Callable[[Delta], bool]
) -> tuple[_ByTurn, _ByTurn]:
    """The lines of others that each turn removed, and those that it wrote."""
    cut: _ByTurn = defaultdict(list)
    typed: _ByTurn = defaultdict(list)
    for weave in weaves:
        turns = {n: d.turn for n, d in weave.deltas.items() if not d.is_format and is_wanted(d)}
        for index, each in enumerate(weave.segments):
            writer = turns.get(each.author)
            remover = turns.get(each.removed_by[0]) if each.removed_by else None
            for side, turn in ((typed, writer), (cut, remover != writer and remover)):
                if turn:
                    side[turn] += (
                        _WovenLine(line.strip(), weave, index, offset, each.author)
                        for offset, line in enumerate(each.lines)
                        if tells(line)
                    )
    return cut, typed


def _blocks(lines: list[_WovenLine]) -> Iterator[tuple[tuple[str, ...], list[_WovenLine]]]:
    for stop in range(MIN_BLOCK_LINES, len(lines) + 1):
        block = lines[stop - MIN_BLOCK_LINES : stop]
        yield tuple(line.text for line in block), block


def _assign(authors: dict[_WovenLine, int]) -> set[int]:
    found: dict[Weave, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for line, author in authors.items():
        found[line.weave][line.segment][line.offset] = author
    for weave, segments in found.items():
        for index in sorted(segments, reverse=True):
            weave.segments[index : index + 1] = _parts(weave.segments[index], segments[index])
    return {weave.file for weave in found}


def _parts(segment: Segment, authors: dict[int, int]) -> Iterator[Segment]:
    """A segment, cut where these lines change its author. A bracket goes with the line above."""
    author, lines = segment.author, []
    for offset, line in enumerate(segment.lines):
        author = authors.get(offset, segment.author if tells(line) else author)
        lines.append((author, line))
    for author, same in groupby(lines, lambda pair: pair[0]):
        yield segment._replace(lines=[line for _, line in same], author=author)
