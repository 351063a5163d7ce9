"""Finding citations (`PATH:ANCHOR`) and plain links (`PATH#L` or `PATH:` and a line) in text."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lsp_server.anchors.anchor import VERSION, Anchor, Range, Span

OWN_DOCUMENT = ("",)
"""The paths of a Markdown link that has none, such as `[rule](#L3)`."""

_MAX_PATH_CHARS = 400
_NUMBER = r"[1-9][0-9]{0,8}"
_HASH = r"[0-9a-fA-F]{3}(?!\w)"
_CITATION = re.compile(
    rf":({_NUMBER}):({_HASH})(?:\.\.({_NUMBER}):({_HASH}))?()(?: ?@({VERSION})(?!\w))?"
)
# `12`, `12-20`, and with columns `12C3-L20C5`.
_LINES = (
    rf"({_NUMBER})(?:C[0-9]++)?+(?:(?:[-\u2013]L?|\.\.)({_NUMBER})(?:C[0-9]++)?+)?+"
    rf"(?!\w|\.[0-9]|:{_HASH})"
)
_MARKERS = ("?plain=1#L", "#L", ":")
_LINK = re.compile(rf"(?:{'|'.join(map(re.escape, _MARKERS))}){_LINES}")
# The rest of `a.py:4, 9`, or of "`a.py:4` and `:9`", where each number has a mark of its own.
_MARKED = r"(?::[0-9]++)?+`?(?:, ?|,? (?:and|or|to|&) | ?[/\u2013-] ?)`?(?::|#L)"
_LIST_ITEM = re.compile(rf"(?:(?:, ?|,? and )L?|{_MARKED}){_LINES}")
_WHOLE_LINK = re.compile(rf"{_LINK.pattern}(?:{_LIST_ITEM.pattern})*+")
# After a space, a number may start the next words: `a.py:4, 11 lines later`.
_UNMARKED = re.compile(r"[^:#]* [^:#]*")
_END_OF_LIST = re.compile(r"[,.;:)\]`]|\s*$")
_MAX_LIST_ITEMS = 100
_LABEL = re.compile(r"\[([^\[\]]*)\](?:\(|: *)(?:<[^<>]*|[^\s()]*)$")
_NO_PATH = re.compile(r"\](?:\(|: ?)<?$")
_DESTINATION = re.compile(r"[^\[\]]{0,200}+\]\(([^()]{0,400}+)")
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
    """What stands between the path and this line number: in a list, the earlier items too."""
    label: Extent | None = None
    """The text of the Markdown link whose destination this is."""
    list_stop: int = 0
    """Where the last item of its list ends. Without a list, the same as `stop`."""

    @property
    def path_stop(self) -> int:
        return self.extent.start - len(self.marker)

    def whole(self, path: str) -> Extent:
        is_later_item = self.marker not in _MARKERS
        start = self.extent.start if is_later_item else self.path_stop - len(path)
        return Extent(self.extent.line, start, self.stop)

    def spellings(self, path: str) -> list[str]:
        """The file names that a path may mean, without the escapes of Markdown, Windows or URLs."""
        names = [path, path.replace("\\_", "_"), path.replace("\\", "/")]
        return list(dict.fromkeys(names if self.anchors else [*names, unquote(path)]))

    @property
    def may_be_column(self) -> bool:
        """Whether its hash could be a column, as in a compiler's `a.py:2:100`."""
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
            yield Citation(
                paths, anchors.span, anchors, version, extent, found.end(), list_stop=found.end()
            )


def links_in(line: str, index: int) -> Iterator[Citation]:
    # The end of a range such as `3:8b1..7:250` would pass for a link to line 250.
    line = _CITATION.sub(lambda citation: ":" * len(citation[0]), line)
    for found in _LINK.finditer(line):
        start = found.start()
        is_own = found[0][0] != ":" and _NO_PATH.search(line, max(start - 4, 0), start)
        paths = OWN_DOCUMENT if is_own else _paths_before(line, start)
        if _span_of(found).size <= 0 or not paths or _is_label(found):
            continue
        in_link = "]" in line and _LABEL.search(line, max(start - _MAX_PATH_CHARS, 0), start)
        label = Extent(index, *in_link.span(1)) if in_link else None
        items = _list_from(found)
        for item in items:
            extent, marker = Extent(index, item.start(1), item.end()), line[start : item.start(1)]
            span = _span_of(item)
            yield Citation(
                paths, span, None, None, extent, item.end(), marker, label, items[-1].end()
            )


def _span_of(lines: re.Match[str]) -> Span:
    return Span(int(lines[1]) - 1, int(lines[2] or lines[1]))


def _list_from(first: re.Match[str]) -> list[re.Match[str]]:
    """The items of `a.py:4,11-12, 19`."""
    line, items = first.string, [first]
    while len(items) < _MAX_LIST_ITEMS and (item := _LIST_ITEM.match(line, items[-1].end())):
        if _span_of(item).size <= 0:
            break
        items.append(item)
    while _UNMARKED.fullmatch(items[-1][0]) and not _END_OF_LIST.match(line, items[-1].end()):
        items.pop()
    return items


def _is_label(link: re.Match[str]) -> bool:
    """Whether it only describes a Markdown link that goes to the same lines, or to a URL."""
    if not (destination := _DESTINATION.match(link.string, link.end())):
        return False
    other = _LINK.search(destination[1])
    return "://" in destination[1] or (other is not None and _span_of(other) == _span_of(link))


def parse_citation(text: str) -> Citation | None:
    """The citation that is the whole of `text`, if it is one."""
    text = text.strip()
    for citation in citations_in(text, 0):
        if citation.stop == len(text):
            return citation._replace(paths=(text[: citation.extent.start - 1],))
    return None


def masked(line: str) -> str:
    """The line without its anchors and line numbers, which a repair may change."""
    return _WHOLE_LINK.sub(":", _CITATION.sub(":", line)).strip()


def format_citation(name: str, anchors: Range, version: str) -> str:
    citation = f"{name}:{anchors}@{version}"
    return f"`{citation}`" if needs_quotes(name) else citation


def needs_quotes(path: str) -> bool:
    return not _WORD.fullmatch(path)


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
