"""Shifting lines to the left or to the right."""

import re
from collections.abc import Container

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines
from lsp_server.errors import HashlineError

MAX_INDENT = 200
_CLOSING_LINE = re.compile(r"\s*([)\]}]+[;,]?|end|fi|esac|done)\s*")
_DECORATOR_OR_COMMENT = re.compile(r"\s*(@|#|//|\[)(?!.*[(\[{,]\s*$)")


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indented(lines: Lines, span: Span, by: int, label: str) -> Lines:
    """The lines of `span` with `by` more spaces, or tabs where they use tabs. Blank ones stay."""
    if not 0 < abs(by) <= MAX_INDENT:
        why = f"indent by 1 to {MAX_INDENT}, or by a negative number to take indentation away"
        raise HashlineError("invalid-indent", f"{label}: {why}; got {by}.")
    unit = _indent_unit(span.of(lines)) or _indent_unit(lines) or " "
    margin = unit * abs(by)
    if by > 0:
        return [margin + line if line.strip() else line for line in span.of(lines)]
    for index, line in enumerate(span.of(lines), span.start):
        if line.strip() and not line.startswith(margin):
            what = f"{-by} {'tab' if unit != ' ' else 'space'}{'s' * (by < -1)}"
            why = f"line {index + 1} does not start with {what}, so that much cannot be taken away"
            raise HashlineError("invalid-indent", f"{label}: {why}.")
    return [line[-by:] if line.strip() else line for line in span.of(lines)]


def _indent_unit(lines: Lines) -> str:
    """A tab or a space, whichever starts more lines. Empty where none is indented."""
    # The ` * ` of a block comment starts with a space in any file.
    starts = [line[0] for line in lines if line.strip() and not line.startswith(" *")]
    tabs, spaces = starts.count("\t"), starts.count(" ")
    return "\t" if tabs > spaces else " " if spaces else ""


def reindented(body: Lines, old: Lines, in_string: Container[int] = ()) -> Lines:
    """The new definition `body`, shifted so that it starts in the same column as `old` does.

    A line that stands left of the first is left alone. So are those of `in_string`, as shifting
    them would change a string's value.
    """
    code = [index for index, line in enumerate(body) if line.strip() and index not in in_string]
    wanted = indent_of(old[0])
    if not code or (given := indent_of(body[code[0]])) == wanted:
        return body
    if len(given) < len(wanted) and _only_first_line_is_off([body[n] for n in code], old):
        code = code[:1]
    shifted = {index for index in code if body[index].startswith(given)}
    return [wanted + line[len(given) :] if n in shifted else line for n, line in enumerate(body)]


def _only_first_line_is_off(code: Lines, old: Lines) -> bool:
    """Whether the text was copied from its first character on, as in:

    @property
        def size(self):
            return 2
    """
    wanted = indent_of(old[0])
    if len(code) < 2 or not all(line.startswith(wanted) for line in code[1:]):
        return False
    least = min((indent_of(line) for line in code[1:]), key=len)
    if least != wanted:
        deeper = (indent_of(line) for line in old if line.strip() and indent_of(line) != wanted)
        return least == min(deeper, key=len, default=None)
    closes = indent_of(code[-1]) == wanted and _CLOSING_LINE.fullmatch(code[-1])
    return bool(closes or (indent_of(code[1]) == wanted and _DECORATOR_OR_COMMENT.match(code[0])))
