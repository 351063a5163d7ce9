"""Refusing new text that is probably a mistake. An edit that says `literal` skips these checks."""

import re
from collections.abc import Callable

from lsp_server.anchors.anchor import ANCHOR, Range, Span, parse_anchor
from lsp_server.anchors.rows import is_clipped
from lsp_server.anchors.text import Lines
from lsp_server.errors import HashlineError

LITERAL_CODES = ("anchor-in-text", "clipped-line")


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
