"""Recognizing agents' lines that came to a file unseen, from another file, branch or worktree."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby

from lsp_server.align.arrivals import Arrivals, Losses
from lsp_server.align.layout import DISTINCTIVE, Layout, keys_of, says_enough, weight
from lsp_server.align.mapping import align
from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.errors import HashlineError
from lsp_server.history.authorship import AuthoredText, StoredVersion, stored_versions
from lsp_server.store.database import Store
from lsp_server.workspace.stamps import stamp_at
from lsp_server.workspace.workspace import Workspace

_KNOWN_VERSIONS = 10_000
_known_keys: dict[tuple[str, StoredVersion], frozenset[str]] = {}
"""Spares a server from loading every version again for each hover."""

Origin = tuple[Store, int]
"""A history, and a piece in it."""


class OriginSearch:
    """For those lines of the file `name` whose `authors` are 0.

    Its methods give the author in an old text of each line that is recognized here.
    """

    def __init__(self, home: Workspace, name: str, text: Text, authors: Sequence[int]) -> None:
        self._home, self._name, self._authors = home, name, authors
        self._lines, self._layout = text.lines, Layout(text.lines)
        unknown = [k for k, author in zip(self._layout.keys, authors, strict=False) if not author]
        self._keys, self._code = set(unknown), "".join(unknown)
        self.stamps: dict[str, str] = {}
        """Those of the other files that the answer depends on."""

    def claims(self, logs: Sequence[Store]) -> dict[int, set[Origin]]:
        """For each line, the pieces that wrote it according to some stored version."""
        found: dict[int, set[Origin]] = {}
        for log in logs if self._code else ():
            for version in stored_versions(log):
                for line, piece in self._from(log, version).items():
                    if not self._authors[line]:
                        found.setdefault(line, set()).add((log, piece))
        return found

    def _moved(self, path: str, old: AuthoredText) -> dict[int, int]:
        """The lines that have left another file for this one."""
        then, now = Layout(old.lines), Layout(self._lines_of(path))
        arrived = (then.counts - now.counts).keys() & self._keys
        if not arrived & _written(old) and sum(map(weight, arrived)) < DISTINCTIVE:
            return {}
        # A line that only resembles one there has left: its words are still its author's.
        mapping = align(old.lines, now.lines)
        stays = cache(lambda line: float(mapping.place(Span(line, line + 1)).vouched))
        losses, arrivals = Losses(old.lines, stays), Arrivals(self._lines, [])

        def find(span: Span) -> Placement | None:
            departed = losses.around(span)
            return self._if_sure(then, span, departed.find(span, arrivals) if departed else None)

        return self._with_namesakes(_followed(old, find), old, now)

    def _if_sure(self, then: Layout, span: Span, found: Placement | None) -> Placement | None:
        """None if it ends in a short line under another header, which may be there by chance."""
        olds, news = then.worded(span), self._layout.worded(found.span) if found else []
        is_sure = all(
            weight(then.keys[i]) >= DISTINCTIVE or then.header(i) == self._layout.header(j)
            for i, j in zip(olds[:1] + olds[-1:], news[:1] + news[-1:], strict=False)
        )
        return found if is_sure else None

    def _from(self, log: Store, version: StoredVersion) -> dict[int, int]:
        written = _written_keys(log, version)
        if version.path == self._name:
            # A formatter may have split or joined the lines.
            if any(key in self._code for key in written) and (old := version.load(log)):
                return self._in_place(old)
        elif written & self._keys and (old := version.load(log)):
            return self._moved(version.path, old)
        return {}

    def _in_place(self, old: AuthoredText) -> dict[int, int]:
        """The lines that this file has as another branch or worktree had them."""
        then, place = Layout(old.lines), align(old.lines, self._lines).place
        found = _followed(old, lambda span: self._if_sure(then, span, place(span)))
        found = self._with_namesakes(found, old)
        said = Counter[int]()
        for line, piece in found.items():
            said[piece] += weight(self._layout.keys[line])
        written = (line for line, author in zip(*old, strict=True) if author)
        is_most = 2 * said.total() > sum(map(weight, keys_of(list(written))))
        # Two people may well write the same short line in the same place, such as an import.
        return {n: by for n, by in found.items() if is_most or said[by] >= DISTINCTIVE}

    def _with_namesakes(
        self, found: dict[int, int], old: AuthoredText, source: Layout | None = None
    ) -> dict[int, int]:
        """Adds to `found` by comparing each block with the only one here that has its header.

        Among all of a file's lines, a lookalike or a rewritten neighbour puts a line in doubt.
        `source` is today's text of another file, which the block must have left.
        """
        then, now = Layout(old.lines), self._layout
        for name, (header, *twins) in then.headers.items():
            heirs = now.headers.get(name, ())
            if twins or len(heirs) != 1 or (source and name in source.headers):
                continue
            a, b = then.extent(header), now.extent(heirs[0])
            block = AuthoredText(old.lines[slice(*a)], old.authors[slice(*a)])
            unnamed = (n for n in now.worded(b) if not self._authors[n] and n not in found)
            if not any(block.authors) or next(unnamed, None) is None:
                continue
            place = align(block.lines, b.of(self._lines)).place
            same = [k for n, k in enumerate(a.of(then.keys)) if place(Span(n, n + 1)).vouched]
            is_home = not source and then.header(header) == now.header(heirs[0])
            if then.keys[header] in same and (is_home or says_enough(same)):
                for line, piece in _followed(block, place).items():
                    found.setdefault(b.start + line, piece)
        return found

    def _lines_of(self, name: str) -> Lines:
        path = self._home.path_of(name)
        self.stamps[name] = stamp_at(path)
        with suppress(HashlineError):
            return self._home.load(path).text.lines
        return ()


def _written(text: AuthoredText) -> frozenset[str]:
    """The keys of the lines that have an author and say something."""
    written = [line for line, author in zip(*text, strict=True) if author]
    return frozenset(filter(weight, keys_of(written)))


def _written_keys(log: Store, version: StoredVersion) -> frozenset[str]:
    if (key := (log.folder, version)) not in _known_keys:
        if len(_known_keys) > _KNOWN_VERSIONS:
            _known_keys.clear()
        _known_keys[key] = _written(version.load(log) or AuthoredText([], []))
    return _known_keys[key]


def _followed(old: AuthoredText, place: Callable[[Span], Placement | None]) -> dict[int, int]:
    """The author of each new line that is certain. A run that is not whole is tried in halves."""
    found: dict[int, int] = {}
    waiting, start = [], 0
    for piece, same in groupby(old.authors):
        run = Span(start, start := start + len(list(same)))
        waiting += [run] * bool(piece)
    while waiting:
        start, stop = run = waiting.pop()
        if (placement := place(run)) and placement.vouched:
            # A formatter may have joined the lines of two authors.
            for line in range(*placement.span):
                found[line] = old.authors[start] * (found.get(line) in (None, old.authors[start]))
        elif run.size > 1:
            waiting += [Span(start, middle := (start + stop) // 2), Span(middle, stop)]
    return {line: piece for line, piece in found.items() if piece}
