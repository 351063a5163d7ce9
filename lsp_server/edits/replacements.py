"""Finding a piece of text, and the splices that replace it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text, split_rows
from lsp_server.edits.operations import TextEdit
from lsp_server.edits.splices import Splice, check_size


class Match(NamedTuple):
    """Characters of `Text.with_lf`, and what they become."""

    start: int
    stop: int
    new: str


def literal_matches(whole: str, old: str, new: str) -> Iterator[Match]:
    found = whole.find(old)
    while found >= 0:
        yield Match(found, found + len(old), new)
        found = whole.find(old, found + len(old))


def text_splices(edit: TextEdit, text: Text, label: str) -> tuple[list[Splice], int]:
    """A splice for each group of lines that hold `old_text`, and the number of matches."""
    whole, old, new = text.with_lf, edit.old_text, edit.new_text
    count = whole.count(old)
    expected = count if edit.everywhere else 1
    check_size(expected * new.count("\n"), expected * len(new))
    if count == 1 and not edit.everywhere and whole.find(old, whole.find(old) + 1) >= 0:
        count += 1  # A second match that overlaps the first.
    return match_splices(literal_matches(whole, old, new), text, label), count


def match_splices(matches: Iterable[Match], text: Text, label: str) -> list[Splice]:
    """A splice for each group of lines that the matches touch. They come in order."""
    whole, pending = text.with_lf, iter(matches)
    splices = []
    line = counted_to = 0
    match = next(pending, None)
    while match:
        start = done = whole.rfind("\n", 0, match.start) + 1
        stop = match.start + 1
        pieces = []
        while match and match.start < stop:
            pieces += [whole[done : match.start], match.new]
            done = match.stop
            # Taking a line's ending away draws the next line in.
            ends_a_line = whole[done - 1] == "\n" and _last_char(pieces) in ("", "\n")
            if ends_a_line or done >= stop:
                stop = done if ends_a_line else whole.find("\n", done) + 1 or len(whole)
            match = next(pending, None)
        line += whole.count("\n", counted_to, start)
        counted_to = start
        span = Span(line, line + whole.count("\n", start, stop))
        new = "".join(pieces) + whole[done:stop]
        splices.append(Splice(span, split_rows(new) if new else (), label))
    return splices


def _last_char(pieces: Sequence[str]) -> str:
    return next((piece[-1] for piece in reversed(pieces) if piece), "")
