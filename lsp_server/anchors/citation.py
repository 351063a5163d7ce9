"""Finding citations (`PATH:ANCHOR`) and plain links (`PATH#L` or `PATH:` and a line) in text."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lsp_server.anchors.anchor import VERSION, Anchor, Range, Span

_MAX_PATH_CHARS = 400
_NUMBER = r"[1-9][0-9]{0,8}"
_HASH = r"[0-9a-fA-F]{3}(?!\w)"
_CITATION = re.compile(
    rf":({_NUMBER}):({_HASH})(?:\.\.({_NUMBER}):({_HASH}))?()(?: ?@({VERSION})(?!\w))?"
)
_LINK = re.compile(
    rf"(?:\?plain=1#L|#L|:)({_NUMBER})(?:([-\u2013]L?|\.\.)({_NUMBER}))?+(?!\w|\.[0-9]|:{_HASH})"
)
# Paths are matched backwards, from the colon, so that a long line is not searched twice.
_WORD = re.compile(r"[^\s`\"'<>|:]+")
_QUOTED_PATH = re.compile(r"[^`\"<:]+(?=[`\"<])")
_END_OF_URL = re.compile(r"[^\s`\"'<>|:]*+(?::[\w.-]++//)?(?<=//):")
# Where a path may start inside a word. Not inside a name: `test_cart.py` is never `cart.py`.
_PATH_START = re.compile(
    r"(?<=[^\w./\\@+~%)\]}-])"  # After punctuation,
    r"|(?<=[)\]}])(?=\w)"
    r"|(?<=[^\x00-\u0dff])(?=[A-Za-z0-9])"  # after a script that has no spaces,
    r"|(?:(?<=(?<![\w/\\])[_@])|(?<=(?<![\w/\\])__))(?!_)"  # and after emphasis or a mention.
)
_PLAIN_PATH = re.compile(r"[\w./\\@+~%-]+")


class Extent(NamedTuple):
    """Characters `start` up to `stop` of one line of a document, all counted from 0."""

    line: int
    start: int
    stop: int

    def holds(self, line: int, column: int) -> bool:
        return line == self.line and self.start <= column <= self.stop


class Citation(NamedTuple):
    paths: tuple[str, ...]
    """The possible paths, longest first. Prose does not show where a path starts."""
    span: Span
    anchors: Range | None
    """None for a plain link."""
    version: str | None
    extent: Extent
    """Of the anchors, or of a link's line numbers."""
    stop: int
    """Where the citation ends, with its version."""
    marker: str = ":"
    """What stands between the path and the first line number."""
    joiner: str = ""
    """What a link has between two line numbers."""

    def whole(self, path: str) -> Extent:
        start = self.extent.start - len(self.marker) - len(path)
        return Extent(self.extent.line, start, self.stop)

    def spellings(self, path: str) -> list[str]:
        """The file names that a path may mean, without the escapes of Markdown, Windows or URLs."""
        names = [path, path.replace("\\_", "_"), path.replace("\\", "/")]
        return list(dict.fromkeys(names if self.anchors else [*names, unquote(path)]))

    @property
    def may_be_column(self) -> bool:
        """As in a compiler's `a.py:2:100`."""
        if not self.anchors or self.version:
            return False
        first, last = self.anchors
        return first == last and isinstance(first, Anchor) and first.hash.isdecimal()


def may_cite(text: str, *, links: bool) -> bool:
    """A quick test for whether a text is worth parsing line by line."""
    return bool(_CITATION.search(text) or (links and _LINK.search(text)))


def citations_in(line: str, index: int) -> Iterator[Citation]:
    for found in _CITATION.finditer(line):
        first = Anchor(int(found[1]), found[2].lower())
        last = Anchor(int(found[3]), found[4].lower()) if found[3] else first
        if first.line <= last.line and (paths := _paths_before(line, found.start())):
            anchors, version = Range(first, last), found[6] and found[6].lower()
            extent = Extent(index, found.start(1), found.start(5))
            yield Citation(paths, anchors.span, anchors, version, extent, found.end())


def links_in(line: str, index: int) -> Iterator[Citation]:
    for found in _LINK.finditer(line):
        span = Span(int(found[1]) - 1, int(found[3] or found[1]))
        if span.size > 0 and (paths := _paths_before(line, found.start())):
            extent = Extent(index, found.start(1), found.end())
            marker = line[found.start() : found.start(1)]
            yield Citation(paths, span, None, None, extent, found.end(), marker, found[2] or "")


def parse_citation(text: str) -> Citation | None:
    """The citation that is the whole of `text`, if it is one."""
    text = text.strip()
    for citation in citations_in(text, 0):
        if citation.stop == len(text):
            return citation._replace(paths=(text[: citation.extent.start - 1],))
    return None


def masked(line: str) -> str:
    """The line without its anchors and line numbers, which a repair may change."""
    return _LINK.sub(":", _CITATION.sub(":", line)).strip()


def format_citation(name: str, anchors: Range, version: str) -> str:
    citation = f"{name}:{anchors}@{version}"
    return citation if _WORD.fullmatch(name) else f"`{citation}`"


def _paths_before(line: str, stop: int) -> tuple[str, ...]:
    backwards = line[max(stop - _MAX_PATH_CHARS, 0) : stop][::-1]
    word = _WORD.match(backwards)
    if not word or _END_OF_URL.match(backwards):
        return ()
    longest = word[0][::-1]
    quoted = _QUOTED_PATH.match(backwards)
    paths = {longest[start.start() :] for start in list(_PATH_START.finditer(longest))[-8:]}
    paths |= {found[0][::-1] for found in (word, quoted) if found}
    return tuple(sorted(filter(_has_letter, paths), key=len, reverse=True))


def likeliest_path(paths: tuple[str, ...]) -> str | None:
    """The path to report when none exists, or None if none looks like a file's name."""
    names = (path for path in paths if _PLAIN_PATH.fullmatch(path))
    return next((name for name in names if re.search(r"\w/\w|\.[^\W\d]", name)), None)


def _has_letter(path: str) -> bool:
    return any(map(str.isalpha, path))
