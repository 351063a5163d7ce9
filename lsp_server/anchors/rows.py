"""Lines as they are shown: `12:3c8|the text`, or numbered, as `12`, a tab and the text."""

import re
from collections.abc import Sequence
from typing import Literal

from lsp_server.anchors.anchor import Anchor, QuotedAnchor, Span
from lsp_server.anchors.text import Lines, line_hashes
from lsp_server.limits import MAX_ROW_CHARS

RowStyle = Literal["hashed", "numbered", "plain"]


def is_clipped(line: str) -> bool:
    return len(line) > MAX_ROW_CHARS


def encodable(text: str) -> str:
    """`text` with a replacement character for each byte that could not be decoded."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def escape_controls(text: str) -> str:
    """`text` with each character that would control a terminal escaped."""
    if text.isprintable():  # Spares compiling the pattern.
        return text
    controls = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], encodable(text))


def shown_name(name: str) -> str:
    """A file's name, with control characters and newlines escaped."""
    return escape_controls(name).replace("\n", "\\n")


def shown(line: str) -> str:
    if len(line) <= MAX_ROW_CHARS and line.isascii():  # Nearly every line.
        return line
    if is_clipped(line):
        line = f"{line[:MAX_ROW_CHARS]}…[clipped: {len(line) - MAX_ROW_CHARS} more characters]"
    return encodable(line)


def row(lines: Lines, index: int, style: RowStyle = "hashed") -> str:
    return rows(lines, Span(index, index + 1), style)[0]


def rows(lines: Lines, span: Span, style: RowStyle = "hashed") -> list[str]:
    some = span.of(lines)
    labels = row_labels(some, span.start, style)
    return [label + shown(line) for label, line in zip(labels, some, strict=True)]


def row_labels(lines: Lines, start: int, style: RowStyle) -> list[str]:
    """What stands before the text of each of `lines`, the first of which has the index `start`."""
    if style == "hashed":
        return [f"{n}:{digits}|" for n, digits in enumerate(line_hashes(lines), start + 1)]
    numbers = range(start + 1, start + len(lines) + 1)
    return [f"{n}\t" if style == "numbered" else "" for n in numbers]


def anchor_for(lines: Lines, index: int, style: RowStyle) -> str:
    """The anchor that goes with this style of rows: `12:3c8`, or `12~return`."""
    if style == "hashed":
        return str(Anchor.at(lines, index))
    return f"{index + 1}~{QuotedAnchor.at(lines, index).quote}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some_of(items: Sequence[object], most: int) -> str:
    """The first few items, as in `a, b and 3 more`."""
    first = ", ".join(map(str, items[:most]))
    return f"{first} and {len(items) - most} more" if len(items) > most else first


def shortened(text: str, most: int) -> str:
    return f"{text[:most]}…" if len(text) > most else text
