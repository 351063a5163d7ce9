"""Recognizing agents' lines that came to a file unseen, from another file, branch or worktree."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import groupby

from lsp_server.align.arrivals import Arrivals, Losses
from lsp_server.align.layout import keys_of, weight
from lsp_server.align.mapping import align
from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.errors import HashlineError
from lsp_server.history.authorship import AuthoredText, StoredVersion, stored_versions
from lsp_server.store.database import Store
from lsp_server.workspace import git
from lsp_server.workspace.files import decode
from lsp_server.workspace.head import current_head
from lsp_server.workspace.stamps import stamp_at
from lsp_server.workspace.workspace import Workspace

# Two people may well write the same shorter line in the same place, such as an import.
_DISTINCTIVE_WEIGHT = 20
_COMMITS = 100
_KNOWN_VERSIONS = 10_000
_known_keys: dict[tuple[str, StoredVersion], frozenset[str]] = {}
"""Spares a server from loading every version again for each hover."""

Origin = tuple[Store, int]
"""A history, and a piece in it."""


class OriginSearch:
    """For those lines of the file `name` whose `authors` are 0."""

    def __init__(self, home: Workspace, name: str, text: Text, authors: Sequence[int]) -> None:
        self._home, self._name, self._lines, self._authors = home, name, text.lines, authors
        keys = keys_of(text.lines)
        unknown = [key for key, author in zip(keys, authors, strict=False) if not author]
        self._keys, self._code = set(unknown), "".join(unknown)
        self.stamps: dict[str, str] = {}
        """Those of the other files that the answer depends on."""

    def claims(self, logs: Sequence[Store]) -> dict[int, set[Origin]]:
        """For each line, the pieces that wrote it according to some stored version."""
        found: dict[int, set[Origin]] = {}
        for log in logs if self._code else ():
            for version in stored_versions(log):
                for span, piece in self._from(log, version):
                    for line in range(*span):
                        if not self._authors[line]:
                            found.setdefault(line, set()).add((log, piece))
        return found

    def _from(self, log: Store, version: StoredVersion) -> Iterator[tuple[Span, int]]:
        written = _written_keys(log, version)
        if version.path == self._name:
            # A formatter may have split or joined the lines.
            if any(key in self._code for key in written):
                yield from self._in_place(version.load(log) or AuthoredText([], []))
        elif (shared := written & self._keys) and (old := version.load(log)):
            now = self._lines_of(version.path)
            fewer = Counter(keys_of(old.lines)) - Counter(keys_of(now))
            if keys := fewer.keys() & shared:
                yield from self._moved(old, now, keys)

    def _in_place(self, old: AuthoredText) -> Iterator[tuple[Span, int]]:
        """The lines that this file has as another branch or worktree had them."""
        found = list(_followed(old, align(old.lines, self._lines).place))
        said = Counter[int]()
        for span, piece in found:
            said[piece] += sum(map(weight, keys_of(span.of(self._lines))))
        came = sum(said.values())
        written = (line for line, author in zip(*old, strict=True) if author)
        is_most = 2 * came > sum(map(weight, keys_of(list(written))))
        return (each for each in found if is_most or said[each[1]] >= _DISTINCTIVE_WEIGHT)

    def _moved(self, old: AuthoredText, now: Lines, keys: set[str]) -> Iterator[tuple[Span, int]]:
        """The lines that have left another file, which has the lines `now`, for this one.

        `keys` are those of the lines that may have.
        """
        # A line that only resembles one there has left: its words are still its author's.
        mapping = align(old.lines, now)
        stays = cache(lambda line: float(mapping.place(Span(line, line + 1)).vouched))
        losses = Losses(old.lines, stays)

        def arrived_in(lines: Lines) -> Iterator[tuple[Span, int]]:
            arrivals = Arrivals(lines, [])  # The caller rules out lines that are older.

            def find(span: Span) -> Placement | None:
                departed = losses.around(span)
                return departed.find(span, arrivals) if departed else None

            return _followed(old, find)

        for span, piece in arrived_in(self._lines):
            keys = keys.difference(keys_of(span.of(self._lines)))
            yield span, piece
        # A block that has changed since is recognized in the commit that brought it.
        telling = (key for key in keys if weight(key) >= _DISTINCTIVE_WEIGHT)
        for then in dict.fromkeys(filter(None, map(self._first_commit_with, telling))):
            authors = [0] * len(then.lines)
            for span, piece in arrived_in(then.lines):
                authors[span.start : span.stop] = [piece] * span.size
            if any(authors):
                there = AuthoredText([*then.lines], authors)
                yield from _followed(there, align(then.lines, self._lines).place)

    def _first_commit_with(self, key: str) -> Text | None:
        return next((text for text, keys in self._committed if key in keys), None)

    @cached_property
    def _committed(self) -> list[tuple[Text, set[str]]]:
        """The file's latest versions in git with their keys, oldest first."""
        home, found = self._home, []
        blobs = git.revisions(home.root, self._name, _COMMITS) if current_head(home) else []
        for blob in filter(None, git.blobs(home.root, blobs[::-1])):
            with suppress(HashlineError):
                text = decode(blob, self._name, home.encoding_of(self._name))
                found.append((text, set(keys_of(text.lines))))
        return found

    def _lines_of(self, name: str) -> Lines:
        path = self._home.path_of(name)
        self.stamps[name] = stamp_at(path)
        with suppress(HashlineError):
            return self._home.load(path).text.lines
        return ()


def _written_keys(log: Store, version: StoredVersion) -> frozenset[str]:
    """The keys of a version's lines that have an author and say something."""
    if (key := (log.folder, version)) not in _known_keys:
        if len(_known_keys) > _KNOWN_VERSIONS:
            _known_keys.clear()
        lines, authors = version.load(log) or ([], [])
        written = [line for line, author in zip(lines, authors, strict=True) if author]
        _known_keys[key] = frozenset(filter(weight, keys_of(written)))
    return _known_keys[key]


def _followed(
    old: AuthoredText, place: Callable[[Span], Placement | None]
) -> Iterator[tuple[Span, int]]:
    """Where each author's lines are for certain. A run that is not whole is tried in halves."""
    waiting, start = [], 0
    for piece, same in groupby(old.authors):
        run = Span(start, start := start + len(list(same)))
        waiting += [run] * bool(piece)
    while waiting:
        start, stop = run = waiting.pop()
        if (placement := place(run)) and placement.vouched:
            yield placement.span, old.authors[start]
        elif run.size > 1:
            waiting += [Span(start, middle := (start + stop) // 2), Span(middle, stop)]
