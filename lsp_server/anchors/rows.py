"""Lines as they are shown: `12:3c8|the text`."""

import re

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, line_hash, line_hashes
from lsp_server.limits import MAX_ROW_CHARS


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


def row(lines: Lines, index: int) -> str:
    line = lines[index]
    return f"{index + 1}:{line_hash(line)}|{shown(line)}"


def rows(lines: Lines, span: Span) -> list[str]:
    some = span.of(lines)
    numbered = enumerate(zip(line_hashes(some), some, strict=True), span.start + 1)
    return [f"{number}:{digits}|{shown(line)}" for number, (digits, line) in numbered]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
