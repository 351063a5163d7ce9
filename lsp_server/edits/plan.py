"""The plan language. Parsing never fails: it gives what it understood, and the errors."""

import re
from typing import NamedTuple

from lsp_server.anchors.anchor import ANCHOR, Range, Span, parse_range, parse_version
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.text import Lines
from lsp_server.edits.operations import LineEdit, SymbolEdit, Verb
from lsp_server.errors import HashlineError

FILE = "file"
REPLACE_SYMBOL = "replace-symbol"
USAGE = {
    FILE: "PATH @VERSION",
    Verb.REPLACE: "ANCHOR..ANCHOR",
    Verb.DELETE: "ANCHOR..ANCHOR",
    Verb.INSERT_AFTER: "ANCHOR",
    Verb.INSERT_BEFORE: "ANCHOR",
    Verb.MOVE: "ANCHOR..ANCHOR after ANCHOR",
    Verb.COPY: "ANCHOR..ANCHOR after ANCHOR",
    REPLACE_SYMBOL: "NAME",
}
_WITH_BODY = (Verb.REPLACE, Verb.INSERT_AFTER, Verb.INSERT_BEFORE, REPLACE_SYMBOL)
_MAX_STATEMENT_CHARS = 4_000
_MAX_BODY_ERRORS = 100
_RANGE = r"(?:>>>?\s*+)?([^\s|.#]++(?:\s*+\.\.\s*+[^\s|#]++)?)"
_REST = r"\s*+(?:[|#].*)?"
_COMMENT = r"(?:\s++#(?:\s.*)?)?\s*+"
_ONE_RANGE = re.compile(_RANGE + _REST)
_TWO_RANGES = re.compile(rf"{_RANGE}\s++after\s++{_RANGE}{_REST}")
_RANGE_AFTER_ROW = re.compile(rf"[^#|]*+\|.*\.\.\s*+(?:>>>?\s*+)?{ANCHOR}\s*+(?:\||$)")
_NAME = re.compile(rf"([^\s#].*?(?<!\s)|#\S+){_COMMENT}")
_PATH = re.compile(rf'(?:"(.+)"|(\S.*?(?<!\s)))(?:\s++(@\w*))?{_COMMENT}')


class Section(NamedTuple):
    """A `file` line."""

    path: str
    version: str | None
    extent: Extent
    """Of the path, as it is written."""
    stop: int
    """Where the version ends, or else the path."""


class PlanEdit(NamedTuple):
    section: Section
    edit: LineEdit | SymbolEdit
    lines: Span
    """In the document, with the body."""
    extents: tuple[Extent, ...]
    """Of each of the edit's ranges, or of its symbol's name."""


class PlanError(NamedTuple):
    extent: Extent
    message: str


class Plan(NamedTuple):
    sections: list[Section]
    edits: list[PlanEdit]
    errors: list[PlanError]


class _Statement(NamedTuple):
    extent: Extent
    body: list[int]


def parse_plan(lines: Lines, blocks: list[Span]) -> Plan:
    """One plan from the `blocks` of a document. Each block starts with a `file` line."""
    plan = Plan([], [], [])
    for block in blocks:
        section: Section | None = None
        has_file_line = False
        for statement in _statements(lines, block, plan.errors):
            line, start, _ = statement.extent
            word = lines[line][start:].split(maxsplit=1)[0]
            try:
                if word == FILE:
                    section, has_file_line = None, True
                    section = _section(_operands(lines, statement, word, _PATH), line)
                    plan.sections.append(section)
                    continue
                edit, extents = _edit(lines, statement, word)
                if section:
                    stop = (statement.body or [line])[-1] + 1
                    plan.edits.append(PlanEdit(section, edit, Span(line, stop), extents))
                elif not has_file_line:
                    raise _syntax_error("A `file PATH` line must come before the first edit.")
            except HashlineError as error:
                plan.errors.append(PlanError(statement.extent, error.message))
    plan.errors.sort()
    return plan


def file_line(path: str, version: str | None) -> str:
    """The line that starts a section, with the path quoted where it could be misread."""
    plain = _PATH.fullmatch(path)
    spelled = path if plain and plain[2] == path else f'"{path}"'
    return f"{FILE} {spelled} @{version}" if version else f"{FILE} {spelled}"


def _statements(lines: Lines, block: Span, errors: list[PlanError]) -> list[_Statement]:
    statements: list[_Statement] = []
    after_blank = stray = False
    for index in range(*block):
        text = lines[index].lstrip()
        extent = Extent(index, len(lines[index]) - len(text), len(lines[index].rstrip()))
        if not text:
            after_blank = True
        elif text[0] == "+":
            if not statements:
                if not stray:
                    errors.append(PlanError(extent, "A body line must follow an edit."))
                stray = True
                continue
            if after_blank and statements[-1].body and len(errors) < _MAX_BODY_ERRORS:
                errors.append(PlanError(extent, "A blank line inside a body needs its own `+`."))
            statements[-1].body.append(index)
            after_blank = False
        elif text[0] != "#":
            statements.append(_Statement(extent, []))
    return statements


def _operands(
    lines: Lines, statement: _Statement, word: str, form: re.Pattern[str]
) -> re.Match[str]:
    line, start, stop = statement.extent
    if statement.body and word not in _WITH_BODY:
        raise _syntax_error(f"`{word}` takes no body, but a `+` line follows it.")
    text = lines[line][: min(stop, start + _MAX_STATEMENT_CHARS)]
    start = len(text) - len(text[start + len(word) :].lstrip())
    if not (found := form.fullmatch(text, start)):
        raise _syntax_error(f"Write `{word} {USAGE[word]}`.")
    return found


def _section(found: re.Match[str], line: int) -> Section:
    version = parse_version(found[3]) if found[3] else None
    extent = Extent(line, found.start(), found.end(1) + 1 if found[1] else found.end(2))
    return Section(found[1] or found[2], version, extent, max(found.end(3), extent.stop))


def _edit(
    lines: Lines, statement: _Statement, word: str
) -> tuple[LineEdit | SymbolEdit, tuple[Extent, ...]]:
    if word not in USAGE:
        known = ", ".join(USAGE)
        raise _syntax_error(f"{word[:40]!r} is not one of {known}. Body lines start with `+`.")
    two_ranges = word in (Verb.MOVE, Verb.COPY)
    form = _NAME if word == REPLACE_SYMBOL else _TWO_RANGES if two_ranges else _ONE_RANGE
    found = _operands(lines, statement, word, form)
    extents = tuple(Extent(statement.extent.line, *found.span(n + 1)) for n in range(form.groups))
    if form is not _NAME and _RANGE_AFTER_ROW.match(found.string, found.start()):
        raise _syntax_error("Leave the row's text out of a range: write `ANCHOR..ANCHOR`.")
    ranges: list[Range] = [] if form is _NAME else list(map(parse_range, found.groups()))
    body = [lines[index].lstrip()[1:] for index in statement.body]
    if word in _WITH_BODY and not body:
        hint = " To remove lines, write `delete`." if word == Verb.REPLACE else ""
        raise _syntax_error(f"`{word}` needs a body: lines that start with `+`.{hint}")
    if not ranges:
        return SymbolEdit(found[1], body), extents
    return LineEdit(Verb(word), ranges[0], body, ranges[1] if two_ranges else None), extents


def _syntax_error(message: str) -> HashlineError:
    return HashlineError("plan-syntax", message)
