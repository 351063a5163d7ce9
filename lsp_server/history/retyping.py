"""Lines that a turn deleted in one place and typed again in another keep their author.

An agent's own tools have no move: it takes two edits, in either order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from lsp_server.align.layout import DISTINCTIVE, MIN_BLOCK_LINES, tells, weight
from lsp_server.history.weave import Segment, Weave
from lsp_server.store.database import Store
from lsp_server.store.steps import Piece

_FILES = (
    "SELECT DISTINCT file FROM deltas JOIN operations ON operations.id = operation WHERE turn = ?"
)


class _WovenLine(NamedTuple):
    text: str
    weave: Weave
    segment: int
    offset: int
    author: int


class Retyping:
    """Mends the authors in the weaves that a replay loads."""

    def __init__(self, log: Store, load: Callable[[int], Weave | None]) -> None:
        self._log, self._load = log, load
        self._files: dict[int, set[int]] = defaultdict(set)
        self._turn = 0
        """The one that has added or removed lines since the authors were last mended, or 0."""

    def is_due(self, turn: int, pieces: Iterable[Piece]) -> bool:
        """Whether to mend before these pieces: those that reformat lines copy their author."""
        return turn != self._turn or any(each.is_format for each in pieces)

    def note(self, turn: int, file: int, pieces: Iterable[Piece]) -> None:
        self._files[turn].add(file)
        if any(each.old.size != each.new.size and not each.is_format for each in pieces):
            self._turn = turn

    def mend(self) -> set[int]:
        """Returns the files whose weaves have changed."""
        turn, self._turn = self._turn, 0
        if not turn:
            return set()
        files = self._files[turn].union(file for (file,) in self._log.rows(_FILES, turn))
        cut, typed = _cut_and_typed(filter(None, map(self._load, sorted(files))), turn)
        sources = defaultdict(list)
        for texts, lines in _blocks(cut):
            sources[texts].append([line.author for line in lines])
        authors = {
            line: first if {*others} <= {first} else 0
            for texts, lines in _blocks(typed if sources else [])
            if texts in sources
            for line, first, *others in zip(lines, *sources[texts], strict=True)
        }
        return _assign(authors)


def _cut_and_typed(weaves: Iterable[Weave], turn: int) -> tuple[list[_WovenLine], list[_WovenLine]]:
    """The lines of others that a turn removed, and those that it wrote."""
    cut: list[_WovenLine] = []
    typed: list[_WovenLine] = []
    for weave in weaves:
        own = {n for n, delta in weave.deltas.items() if delta.turn == turn and not delta.is_format}
        for index, each in enumerate(weave.segments):
            if each.author in own or (each.removed_by and each.removed_by[0] in own):
                (typed if each.author in own else cut).extend(
                    _WovenLine(line.strip(), weave, index, offset, each.author)
                    for offset, line in enumerate(each.lines)
                    if tells(line)
                )
    return cut, typed


def _blocks(lines: Sequence[_WovenLine]) -> Iterator[tuple[tuple[str, ...], Sequence[_WovenLine]]]:
    """Each few lines that are distinctive together, with their texts. The longest come last."""
    for size in range(1, MIN_BLOCK_LINES + 1):
        for start in range(len(lines) - size + 1):
            block = lines[start : start + size]
            if sum(weight(line.text) for line in block) >= DISTINCTIVE:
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
