"""Refusing new text that is probably a mistake. An edit that says `literal` skips these checks."""

import re
from collections.abc import Callable

from lsp_server.anchors.anchor import ANCHOR, Range, Span, parse_anchor
from lsp_server.anchors.rows import is_clipped
from lsp_server.anchors.text import Lines
from lsp_server.errors import HashlineError

LITERAL_CODES = ("anchor-in-text", "clipped-line", "placeholder-text", "repeats-file")

_COMMENT = re.compile(r"\s*+(?:#|//|/\*|\{/\*|<!--|--|;|%|\(\*|(?=\.\.\.|…))")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_LEFT_OUT = re.compile(
    r"\b(?:rest of|remaining|existing|unchanged|omitted|same as (?:before|above)|as before"
    r"|previous|original|other (?:methods|functions|code))\b",
    re.IGNORECASE,
)
_LEFT_OUT_WITHOUT_ELLIPSIS = re.compile(
    r"\W*+(?:the |keep )?(?:rest of (?:the )?|existing |remaining |other )"
    r"(?:code|file|function|class|method|implementation|body|logic)s?"
    r"(?: (?:is|are|remains?|stays?|goes))?(?: (?:unchanged|the same|here|omitted|as before))?\W*",
    re.IGNORECASE,
)
_MIN_REPEATED_LINES = 3


def refuse_pasted_rows(lines: Lines, was_shown: Callable[[Range], bool], label: str) -> None:
    row = re.compile(rf"\s*+(?:\S+:(?=>>|  ))?\s*+(?:>>>?\s*)?(?!0+:)({ANCHOR})(?!\w)")
    for found in filter(None, map(row.match, lines)):
        anchor = parse_anchor(found[1])
        if was_shown(Range(anchor, anchor)):
            raise HashlineError(
                "anchor-in-text",
                f"{label}: the new text has a line that starts with {anchor}, an anchor of "
                "this file. Leave the anchors out, or say `literal` to write them.",
            )


def refuse_pasted_footer(lines: Lines, label: str) -> None:
    """As from `hashline read --plain FILE | sed ... | hashline write FILE`."""
    if re.fullmatch(r"\[.+ @[0-9a-f]{8}, lines \d+-\d+ of \d+(; [\w ]+)?\]", lines[-1]):
        raise HashlineError(
            "anchor-in-text",
            f"{label}: the new text ends with the last line of a read, which is no part of a "
            "file. Leave it out, or say `literal` to write it.",
        )


def refuse_clipped(lines: Lines, span: Span, label: str) -> None:
    for index, line in enumerate(span.of(lines), span.start):
        if is_clipped(line):
            raise HashlineError(
                "clipped-line",
                f"{label}: line {index + 1} is shown clipped, so its end would be lost "
                "unseen. Change part of it with `replace`, or say `literal`.",
            )


def refuse_careless_overwrite(lines: Lines, span: Span, new: Lines, label: str) -> None:
    """For `new` in place of the lines `span` of a file."""
    old = span.of(lines)
    _refuse_placeholder(old, new, label)
    _refuse_pasted_numbers(lines, new, label)
    # The sizes spare most edits a pass over the file.
    is_long = len(new) > max(span.size, (len(lines) - span.size) // 2)
    if is_long and (span.size or lines[0] in new):
        _refuse_repeated_file(old, [*lines[: span.start], *lines[span.stop :]], new, label)


def _refuse_placeholder(old: Lines, new: Lines, label: str) -> None:
    """A comment such as `// ... rest of the code ...`, in place of the code that it stands for."""
    comments = [line.strip() for line in new if len(line) < 200 and _COMMENT.match(line)]
    placeholders = [
        text
        for text in comments
        if (_ELLIPSIS.search(text) and _LEFT_OUT.search(text))
        or _LEFT_OUT_WITHOUT_ELLIPSIS.fullmatch(text)
    ]
    if not placeholders:
        return
    before, after = _distinct(old), _distinct(new)
    added = [text for text in placeholders if text not in before]
    if added and len(lost := before - after) > len(added):
        raise HashlineError(
            "placeholder-text",
            f"{label}: {added[0]!r} would take the place of {len(lost)} lines. Write those "
            "lines out or edit around them, or say `literal` to write the comment.",
        )


def _refuse_pasted_numbers(lines: Lines, new: Lines, label: str) -> None:
    """Numbered rows of this file: a number, a tab, and the text of that very line."""
    for line in new:
        number, tab, text = line.partition("\t")
        is_row = tab and text.strip() and number.isdecimal() and len(number) < 10
        if is_row and 0 < int(number) <= len(lines) and lines[int(number) - 1] == text:
            raise HashlineError(
                "anchor-in-text",
                f"{label}: the new text holds row {number} of this file with its number. "
                "Leave the numbers out, or say `literal` to write them.",
            )


def _refuse_repeated_file(old: Lines, rest: Lines, new: Lines, label: str) -> None:
    """A revised copy of the whole file, sent in place of only a part of it."""
    kept = _distinct(rest) - _distinct(old)
    repeated = kept & _distinct(new)
    if len(repeated) >= max(_MIN_REPEATED_LINES, 0.75 * len(kept)):
        raise HashlineError(
            "repeats-file",
            f"{label}: the new text repeats {len(repeated)} lines that stay in the file, so it "
            "looks like the whole file. Send only what changes, use `write`, or say `literal`.",
        )


def _distinct(lines: Lines) -> set[str]:
    return {line.strip() for line in lines} - {""}
