"""Where a client will put an edit in a text.

Each client has its own ways of matching loosely. The three steps here stand for all of them:
the exact text, the text without whitespace, and the lines that are most like it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz, process

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import BOM, Lines, Text, split_lines, split_rows
from lsp_server.guard.events import Patch, PatchHunk, Replace

_MIN_SIMILARITY = 60
_MAX_COMPARED_CHARS = 20_000_000
_MAX_MATCHES = 1_000
# Clients treat typographic quotes and dashes as plain ones.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
# How Codex compares a patch's lines. It searches the whole file in one form before the next.
_FORMS: tuple[Callable[[str], str], ...] = (
    *(str, str.rstrip, str.strip),
    lambda line: line.strip().translate(_PLAIN),
)


class OldTextMatch(NamedTuple):
    """Where one piece of old text fits."""

    candidates: list[Span]
    """The places that its author may have meant."""
    chosen: list[Span]
    """Those that the client will change. None, where it will refuse."""
    is_exact: bool


def with_lf(text: str) -> str:
    return "\n".join(split_lines(text.removeprefix(BOM)))


def find(edit: Replace | Patch, text: Text, *, loosely: bool = True) -> list[OldTextMatch]:
    """A match for a replacement, or one for each hunk of a patch."""
    if isinstance(edit, Patch):
        return _find_hunks(edit.hunks, text.lines, loosely)
    old = with_lf(edit.old)
    exact = _spans_of(old, [f"{line}\n" for line in text.lines])
    spans = exact or (_loose_spans(split_rows(old), text.lines) if loosely else [])
    is_taken = len(spans) == 1 or edit.everywhere or edit.guesses or not exact
    return [OldTextMatch(spans, spans if is_taken else [], bool(exact))]


def fenced(lines: Iterable[str]) -> str:
    """Lines as a text in which a search finds only whole lines."""
    return "".join(f"\r{line}\n" for line in lines)


def most_like(text: str, others: Sequence[str]) -> int | None:
    """The position of the one that is most like `text`. None if all differ much."""
    best = process.extractOne(text, others, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
    return best[2] if best else None


def _find_hunks(hunks: Sequence[PatchHunk], lines: Lines, loosely: bool) -> list[OldTextMatch]:
    matches = []
    start = 0
    for hunk in hunks:
        for header in hunk.headers:
            if found := _whole_lines([header], lines[start:]):
                start += found[0].stop
        if not hunk.old:
            matches.append(OldTextMatch([], [Span(len(lines), len(lines))], True))
            continue
        rest, old = lines[start:], hunk.old
        spans = _whole_lines(old, rest)
        if not spans and old[-1] == "":  # The blank line that often ends a hunk.
            spans = _whole_lines(old := old[:-1], rest)
        is_exact = bool(spans) and list(spans[0].of(rest)) == list(old)
        if not is_exact:
            spans = (spans or _loose_spans(hunk.old, rest)) if loosely else []
        spans = [span.moved_to(span.start + start) for span in spans]
        if hunk.at_end or hunk.headers:  # The author has said which of several is meant.
            spans = spans[-1:] if hunk.at_end else spans[:1]
        matches.append(OldTextMatch(spans, spans[:1], is_exact))
        start = spans[0].stop if spans else start
    return matches


def _whole_lines(old: Lines, lines: Lines) -> list[Span]:
    """Where `old` stands, with lines compared in the strictest form that finds any."""
    for form in _FORMS:
        if spans := _spans_of(fenced(map(form, old)), [f"\r{form(line)}\n" for line in lines]):
            return spans
    return []


def _spans_of(needle: str, pieces: Sequence[str]) -> list[Span]:
    """The lines that each occurrence touches, in a text that has one piece for each line."""
    whole, spans = "".join(pieces), list[Span]()
    at = whole.find(needle) if needle else -1
    ends = list(accumulate(map(len, pieces))) if at >= 0 else []
    while at >= 0 and len(spans) < _MAX_MATCHES:
        spans.append(Span(bisect_right(ends, at), bisect_right(ends, at + len(needle) - 1) + 1))
        at = whole.find(needle, at + len(needle))
    return spans


def _loose_spans(old: Lines, lines: Lines) -> list[Span]:
    needle, squeezed = "".join(map(_squeezed, old)), list(map(_squeezed, lines))
    if spans := _spans_of(needle, squeezed):
        return spans
    if not needle or len(needle) * len(lines) > _MAX_COMPARED_CHARS:
        return []
    size = min(len(old), len(lines))
    windows = ["".join(squeezed[n : n + size]) for n in range(len(lines) - size + 1)]
    best = most_like(needle, windows)
    return [] if best is None else [Span(best, best + size)]


def _squeezed(line: str) -> str:
    return "".join(line.split()).translate(_PLAIN)
