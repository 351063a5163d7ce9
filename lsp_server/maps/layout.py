"""Where definitions start and end, given the comments and attributes around them."""

import re
from bisect import bisect_left, bisect_right

Span = tuple[int, int]
Spans = dict[str, list[Span]]
"""By the name of their capture."""

MAX_LABEL_CHARS = 200
_MAX_LABEL_BYTES = 4000
_MAX_INDENT_BYTES = 400
_SPACE = b" \t\n\f\v"
_NOT_SPACE = re.compile(rb"\S|\Z")
_DIRECTIVE = re.compile(rb"^[ \t]*(#[ \t]*(if|el|endif|region|endregion).*)", re.MULTILINE)
_NESTING = {b"if": 1, b"region": 1, b"el": 0, b"endif": -1, b"endregion": -1}
_NEWLINE = ord("\n")
_NOT_SEPARATOR = re.compile(rb"[^ \t\f\v,;]|\Z")


class SourceLayout:
    """A source text that ends with a newline. Positions are byte offsets into it."""

    def __init__(self, source: bytes, spans: Spans, *, has_directives: bool) -> None:
        comments, attributes, prefixes = spans["comment"], spans["attribute"], spans["prefix"]
        self.source = source
        self._position = self._line = 0
        self._comment_end = {
            start: start + len(source[start:end].rstrip()) if source[end - 1] in _SPACE else end
            for start, end in comments
        }
        self._comment_start = {end: start for start, end in self._comment_end.items()}
        self._comments = sorted(self._comment_end)
        self._after_attribute = {start: self.next_code(end) for start, end in attributes}
        self._lead_in = {self.next_code(end): start for start, end in prefixes}
        self._lead_in.update((after, start) for start, after in self._after_attribute.items())
        self._heredoc_end = {
            source.find(b"\n", start): self.code_end(end, start) for start, end in spans["heredoc"]
        }
        self._directives = list(_DIRECTIVE.finditer(source)) if has_directives else []

    def line_of(self, position: int) -> int:
        """The line of a position.

        It counts on from the last one, so ask in the order of the text.
        """
        if position < self._position:
            self._position = self._line = 0
        self._line += self.source.count(_NEWLINE, self._position, position)
        self._position = position
        return self._line

    def next_code(self, position: int) -> int:
        """The first position from here on that is neither space nor comment."""
        while True:
            position = self._find(_NOT_SPACE, position)
            if self._comment_end.get(position, position) <= position:
                return position
            position = self._comment_end[position]

    def code_end(self, end: int, floor: int) -> int:
        """`end`, drawn back over spaces and comments, but not past `floor`."""
        source = self.source
        while True:
            while source[end - 1] in _SPACE and end > floor:
                end -= 1
            start = self._comment_start.get(end, end)
            if not floor < start < end:
                return end
            end = start

    def opening(self, start: int) -> tuple[int, int]:
        """Where a node starts with its attributes and prefixes, and where its signature does."""
        if self.source[start] in _SPACE or start in self._comment_end:
            start = self.next_code(start)
        while self._lead_in.get(start, start) < start:
            start = self._lead_in[start]
        head = start
        while self._after_attribute.get(head, head) > head:
            head = self._after_attribute[head]
        return start, head

    def whole_extent(self, start: int, end: int) -> tuple[int, int, bool]:
        """A node with the here-documents that it opens, and the other half of each `#if` in it.

        The last value says that other code lies between the node and one of those.
        """
        if self._directives:
            wider = self._with_conditionals(start, end)
            return (*wider, False) if wider else (start, end, True)
        last, heredocs = end, self._heredoc_end
        while heredocs and (after := heredocs.get(self.source.find(b"\n", last), 0)) > last:
            last = after
        return start, last, last > end and not self.owns_lines(start, end)

    def _with_conditionals(self, start: int, end: int) -> Span | None:
        directives = self._directives
        first, last = (bisect_left(directives, at, key=re.Match.end) for at in (start, end))
        depth = lowest = 0
        for directive in directives[first:last]:
            depth += _NESTING[directive[2]]
            lowest = min(lowest, depth - (directive[2] == b"el"))
        if first + lowest < 0 or last + depth - lowest > len(directives):
            return None
        for opener in reversed(directives[first + lowest : first]):
            if _NESTING[opener[2]] != 1 or self.next_code(opener.end()) != start:
                return None
            start = opener.start(1)
        for closer in directives[last : last + depth - lowest]:
            if _NESTING[closer[2]] != -1 or self.next_code(end) != closer.start(1):
                return None
            end = closer.end()
        return start, end

    def owns_lines(self, start: int, end: int) -> bool:
        """Whether only separators and a trailing comment share the first and last line."""
        source = self.source
        floor = start - _MAX_INDENT_BYTES if start > _MAX_INDENT_BYTES else 0
        before = source[floor:start].rstrip(b" \t\f\v")
        starts_line = before[-1] == _NEWLINE if before else floor == 0
        if not starts_line:
            return False
        while source[end] != _NEWLINE:
            end = self._find(_NOT_SEPARATOR, end)
            comment_end = self._comment_end.get(end, end)
            if comment_end <= end:
                return source[end] == _NEWLINE
            if _NEWLINE in source[end:comment_end]:
                return False
            end = comment_end
        return True

    def one_line(self, start: int, end: int) -> str:
        """The code between two positions, without comments, as one line of bounded length."""
        if end > start + _MAX_LABEL_BYTES:
            end = start + _MAX_LABEL_BYTES
        line = self.source[start:end].decode("utf-8", "replace")
        if line.isprintable() and "  " not in line:
            line = line.strip()
        elif "\n" in line:
            line = " ".join(self._without_comments(start, end).decode("utf-8", "replace").split())
            line = line.replace("( ", "(").replace(", )", ")").replace(" )", ")")
        else:
            line = " ".join(line.split())
        return line if len(line) <= MAX_LABEL_CHARS else line[: MAX_LABEL_CHARS - 1] + "…"

    def _without_comments(self, start: int, end: int) -> bytes:
        pieces = []
        comments = self._comments
        for comment in comments[bisect_right(comments, start) : bisect_right(comments, end - 1)]:
            pieces.append(self.source[start:comment])
            start = max(start, self._comment_end[comment])
        return b" ".join([*pieces, self.source[start:end]])

    def _find(self, pattern: re.Pattern[bytes], position: int) -> int:
        found = pattern.search(self.source, position)
        return found.start() if found else len(self.source)
