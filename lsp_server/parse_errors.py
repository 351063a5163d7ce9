"""Messages for syntax errors in files that people write, naming the line and the cause."""

import re
from json import JSONDecodeError

from lsp_server.anchors.text import split_lines


def error_at(text: str, offset: int, problem: str) -> str:
    """The line is quoted with escapes, so that a tab or an odd space shows."""
    if not text.strip():
        return "it is empty"
    lines = split_lines(text)
    number = min(_line_number(text, offset), len(lines))
    return f"line {number}, {lines[number - 1][:60]!r}: {problem}"


def json_error(error: JSONDecodeError) -> str:
    # Of a trailing comma, Python blames the comma from 3.13 on, and before that the bracket.
    comma = re.compile(r",\s*(?=[}\]])").match(error.doc, error.pos)
    at = comma.end() if comma else error.pos
    before, after = error.doc[:at].rstrip(), error.doc[at:]
    problem = error.msg
    if after.startswith(("//", "/*", "#")):
        problem = "JSON has no comments"
    elif before.endswith(",") and after.startswith(("}", "]")):
        problem = "JSON allows no comma before a closing bracket"
    return error_at(error.doc, at, problem)


def odd_space_hint(text: str) -> str:
    """Text pasted from a web page has these, and a parser may report them only lines later."""
    found = re.search(r"(?![\x00-\x7f])\s", text)
    if not found:
        return ""
    number = _line_number(text, found.start())
    return f" Line {number} holds U+{ord(found[0]):04X}, which is not a plain space."


def _line_number(text: str, offset: int) -> int:
    return len(split_lines(text[:offset] + "."))
