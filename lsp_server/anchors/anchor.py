"""Anchors and ranges of anchors: how they are spelled, and which lines they match."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.anchors.text import VERSION_DIGITS, Lines, line_hash
from lsp_server.errors import HashlineError

ANCHOR = r"[0-9]{1,9}:[0-9a-fA-F]{3}"
VERSION = rf"[0-9a-fA-F]{{{VERSION_DIGITS}}}"


class Span(NamedTuple):
    """Lines `start` up to but excluding `stop`, counted from 0."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start

    def moved_to(self, start: int) -> "Span":
        return Span(start, start + self.size)

    def widened(self, margin: int, line_count: int) -> "Span":
        return Span(max(self.start - margin, 0), min(self.stop + margin, line_count))

    def of(self, lines: Lines) -> Lines:
        return lines[self.start : self.stop]

    def __str__(self) -> str:
        return f"line {self.start + 1}" if self.size <= 1 else f"lines {self.start + 1}-{self.stop}"


class Anchor(NamedTuple):
    line: int
    hash: str

    @classmethod
    def at(cls, lines: Lines, index: int) -> "Anchor":
        return cls(index + 1, line_hash(lines[index]))

    def matches(self, lines: Lines) -> bool:
        return 0 < self.line <= len(lines) and line_hash(lines[self.line - 1]) == self.hash

    def __str__(self) -> str:
        return f"{self.line}:{self.hash}"


class QuotedAnchor(NamedTuple):
    """A line's number and the start of its text, such as `12~return`."""

    line: int
    quote: str

    @classmethod
    def at(cls, lines: Lines, index: int) -> "QuotedAnchor":
        """With the fewest words that tell the line from its neighbours."""
        text = lines[index].strip()
        quotes = (cls(index + 1, text[: word.end()]) for word in re.finditer(r"\w{1,20}|\S", text))
        return next((each for each in quotes if not each.rivals(lines)), cls(index + 1, text))

    def matches(self, lines: Lines) -> bool:
        if not 0 < self.line <= len(lines):
            return False
        text = lines[self.line - 1].strip()
        return text.startswith(self.quote) if self.quote else not text

    def rivals(self, lines: Lines) -> list[int]:
        """The indexes of different lines directly above and below that the quote fits too.

        Its author may have meant one of those. A quote of the whole line has none.
        """
        text = lines[self.line - 1].strip()
        beside = (n for n in (self.line - 2, self.line) if 0 <= n < len(lines))
        others = [n for n in beside if text not in (self.quote, lines[n].strip())]
        return [n for n in others if lines[n].strip().startswith(self.quote)]

    def __str__(self) -> str:
        return f"{self.line}~{self.quote[:60]}"


class Range(NamedTuple):
    """One anchor, or two that name the first and last of some lines."""

    first: Anchor | QuotedAnchor
    last: Anchor | QuotedAnchor

    @classmethod
    def at(cls, lines: Lines, span: Span) -> "Range":
        return cls(Anchor.at(lines, span.start), Anchor.at(lines, span.stop - 1))

    @property
    def span(self) -> Span:
        return Span(self.first.line - 1, self.last.line)

    @property
    def is_quoted(self) -> bool:
        return any(isinstance(anchor, QuotedAnchor) for anchor in self)

    def matches(self, lines: Lines) -> bool:
        return self.first.matches(lines) and self.last.matches(lines)

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}..{self.last}"


def merged(spans: list[Span]) -> list[Span]:
    """The same lines as sorted spans that neither overlap nor touch."""
    result: list[Span] = []
    for span in sorted(span for span in spans if span.size):
        if result and span.start <= result[-1].stop:
            result[-1] = Span(result[-1].start, max(result[-1].stop, span.stop))
        else:
            result.append(span)
    return result


def without(spans: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """The lines of `spans` that are in none of `holes`."""
    holes, result = merged(list(holes)), []
    for start, stop in spans:
        for index in range(bisect_right(holes, start, key=lambda hole: hole.stop), len(holes)):
            if holes[index].start >= stop:
                break
            result.append(Span(start, holes[index].start))
            start = holes[index].stop
        result.append(Span(start, stop))
    return [span for span in result if span.size > 0]


def parse_anchor(text: str) -> Anchor:
    """Read an anchor, also where it comes with the marker or the text of its row."""
    match = re.fullmatch(rf"\s*(?:>>>?\s*)?({ANCHOR})\s*(?:\|.*)?", text, re.DOTALL)
    if not match or not int(match[1].partition(":")[0]):
        raise HashlineError(
            "invalid-anchor",
            f"{text[:60]!r} is not an anchor. Write LINE:HASH, such as 12:3c8; lines count from 1.",
        )
    line, _, digits = match[1].partition(":")
    return Anchor(int(line), digits.lower())


def range_between(first: Anchor | QuotedAnchor, last: Anchor | QuotedAnchor) -> Range:
    if last.line < first.line:
        raise HashlineError("invalid-anchor", f"The range {first}..{last} ends before it starts.")
    return Range(first, last)


def parse_range(text: str) -> Range:
    """Read `12:3c8` or `12:3c8..14:a01`."""
    first, dots, last = text.partition("|")[0].partition("..")
    return range_between(parse_anchor(first), parse_anchor(last if dots else first))


def parse_range_or_quote(text: str) -> Range:
    """Like `parse_range`, but either end may be quoted, as in `12~def..14~}`."""
    if not re.match(rf"\s*(?:>>>?\s*)?(?:{ANCHOR}\s*\.\.\s*)?[0-9]+~", text):
        if re.fullmatch(r"\s*[0-9]+(\t.*)?\s*", text):
            forms = "LINE~START-OF-TEXT, such as 12~return, or LINE:HASH, such as 12:3c8"
            raise HashlineError("invalid-anchor", f"{text[:60]!r} is not an anchor. Write {forms}.")
        return parse_range(text)
    ends = re.split(rf"\.\.(?=\s*(?:[0-9]+~|{ANCHOR}\s*$))", text, maxsplit=1)
    return range_between(_parse_end(ends[0]), _parse_end(ends[-1]))


def _parse_end(text: str) -> Anchor | QuotedAnchor:
    quoted = re.fullmatch(r"\s*(?:>>>?\s*)?0*([1-9][0-9]{0,8})~(.*)", text, re.DOTALL)
    return QuotedAnchor(int(quoted[1]), quoted[2].strip()) if quoted else parse_anchor(text)


def parse_version(text: str) -> str:
    version = text.strip().removeprefix("@")
    if not re.fullmatch(VERSION, version):
        raise HashlineError(
            "invalid-version",
            f"{text[:60]!r} is not a version. Write its eight hex digits, such as @5d41402a.",
        )
    return version.lower()
