"""The plan language. Parsing never fails: it gives what it understood, and the errors."""

import re
from typing import NamedTuple

from lsp_server.anchors.anchor import ANCHOR, Range, Span, parse_range, parse_version
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.text import Lines
from lsp_server.edits.operations import FileEdit, FileVerb, LineEdit, SymbolEdit, Verb
from lsp_server.errors import HashlineError

FILE = "file"
REPLACE_SYMBOL = "replace-symbol"
_TRANSFER_USAGE = "ANCHOR..ANCHOR after ANCHOR [in PATH] | to PATH"
USAGE = {
    FILE: "PATH @VERSION",
    Verb.REPLACE: "ANCHOR..ANCHOR",
    Verb.DELETE: "ANCHOR..ANCHOR",
    Verb.INSERT_AFTER: "ANCHOR",
    Verb.INSERT_BEFORE: "ANCHOR",
    Verb.MOVE: _TRANSFER_USAGE,
    Verb.COPY: _TRANSFER_USAGE,
    Verb.INDENT: "ANCHOR..ANCHOR by N",
    REPLACE_SYMBOL: "NAME",
    FileVerb.CREATE: "PATH",
    FileVerb.REMOVE: "PATH @VERSION",
    FileVerb.RENAME: "PATH to PATH",
}
_WITH_BODY = (Verb.REPLACE, Verb.INSERT_AFTER, Verb.INSERT_BEFORE, REPLACE_SYMBOL)
_MAX_STATEMENT_CHARS = 4_000
_MAX_BODY_ERRORS = 100
_RANGE = r"(?:>>>?\s*+)?([^\s|.#]++(?:\s*+\.\.\s*+[^\s|#]++)?)"
_REST = r"\s*+(?:[|#].*)?"
_COMMENT = r"(?:\s++#(?:\s.*)?)?\s*+"
_ONE_RANGE = re.compile(_RANGE + _REST)
_TRANSFER = re.compile(
    rf"{_RANGE}\s++(?:after\s++{_RANGE}(?:{_REST}|\s++in\s++(?P<in>.+))|to\s++(?P<to>.+))"
)
_INDENT = re.compile(rf"{_RANGE}\s++by\s++(?P<by>[-+]?[0-9]{{1,9}}){_COMMENT}")
_RENAME = re.compile(r'("[^"]+"|[^\s"].*?(?<!\s))\s++to\s++(.+)')
_FORMS: dict[str, re.Pattern[str]] = {
    Verb.MOVE: _TRANSFER,
    Verb.COPY: _TRANSFER,
    Verb.INDENT: _INDENT,
}
_RANGE_AFTER_ROW = re.compile(rf"[^#|]*+\|.*\.\.\s*+(?:>>>?\s*+)?{ANCHOR}\s*+(?:\||$)")
_NAME = re.compile(rf"([^\s#].*?(?<!\s)|#\S+){_COMMENT}")
_PATH = re.compile(rf'(?:"(.+)"|(\S.*?(?<!\s)))(?:\s++(@\w*))?{_COMMENT}')


class Section(NamedTuple):
    """A path in a plan: that of a `file` line, unless another statement holds it."""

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
    destination: Section | None = None
    """The other file of a move or a copy."""


class PlanFileEdit(NamedTuple):
    """A `create`, `remove` or `rename` statement, which stands outside any `file` section."""

    section: Section
    edit: FileEdit
    lines: Span
    destination: Section | None = None
    """The new path of a rename."""


class PlanError(NamedTuple):
    extent: Extent
    message: str


class Plan(NamedTuple):
    sections: list[Section]
    edits: list[PlanEdit]
    errors: list[PlanError]
    file_edits: list[PlanFileEdit]


class _Statement(NamedTuple):
    extent: Extent
    body: list[int]

    @property
    def lines(self) -> Span:
        return Span(self.extent.line, (self.body or [self.extent.line])[-1] + 1)

    def body_in(self, lines: Lines) -> list[str]:
        return [lines[index].lstrip()[1:] for index in self.body]


def parse_plan(lines: Lines, blocks: list[Span]) -> Plan:
    """One plan from the `blocks` of a document. A `file` line holds only within its block."""
    plan = Plan([], [], [], [])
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
                if word in list(FileVerb):
                    plan.file_edits.append(_file_edit(lines, statement, FileVerb(word)))
                    continue
                edit, extents, other = _edit(lines, statement, word)
                if section:
                    plan.edits.append(PlanEdit(section, edit, statement.lines, extents, other))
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
    if statement.body and word not in (*_WITH_BODY, FileVerb.CREATE):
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


def _section_in(found: re.Match[str], group: int | str, line: int) -> Section:
    """The path, and its version, that a group of a statement holds."""
    path = _PATH.fullmatch(found.string, *found.span(group))
    if not path:
        raise _syntax_error(f"{found[group][:40]!r} is not a path.")
    return _section(path, line)


def _file_edit(lines: Lines, statement: _Statement, verb: FileVerb) -> PlanFileEdit:
    line = statement.extent.line
    if verb is FileVerb.RENAME:
        found = _operands(lines, statement, verb, _RENAME)
        old, new = (_section_in(found, group, line) for group in (1, 2))
        if old.version or new.version:
            raise _syntax_error("`rename` takes no version: it keeps the text, whatever that is.")
        return PlanFileEdit(old, FileEdit(verb, to_path=new.path), statement.lines, new)
    section = _section(_operands(lines, statement, verb, _PATH), line)
    if verb is FileVerb.CREATE and section.version:
        raise _syntax_error("`create` takes no version: the file must not exist yet.")
    content = "".join(f"{text}\n" for text in statement.body_in(lines))
    return PlanFileEdit(section, FileEdit(verb, content), statement.lines)


def _edit(
    lines: Lines, statement: _Statement, word: str
) -> tuple[LineEdit | SymbolEdit, tuple[Extent, ...], Section | None]:
    """The edit, the extents of its ranges or its name, and the other file that it names."""
    if word not in USAGE:
        known = ", ".join(USAGE)
        raise _syntax_error(f"{word[:40]!r} is not one of {known}. Body lines start with `+`.")
    line, body = statement.extent.line, statement.body_in(lines)
    form = _NAME if word == REPLACE_SYMBOL else _FORMS.get(word, _ONE_RANGE)
    found = _operands(lines, statement, word, form)
    operands = [n for n in range(1, form.groups - len(form.groupindex) + 1) if found[n]]
    extents = tuple(Extent(line, *found.span(n)) for n in operands)
    if form is not _NAME and _RANGE_AFTER_ROW.match(found.string, found.start()):
        raise _syntax_error("Leave the row's text out of a range: write `ANCHOR..ANCHOR`.")
    ranges: list[Range] = [] if form is _NAME else [parse_range(found[n]) for n in operands]
    if word in _WITH_BODY and not body:
        hint = " To remove lines, write `delete`." if word == Verb.REPLACE else ""
        raise _syntax_error(f"`{word}` needs a body: lines that start with `+`.{hint}")
    if not ranges:
        return SymbolEdit(found[1], body), extents, None
    named = {name: text for name, text in found.groupdict().items() if text}
    other = next((_section_in(found, name, line) for name in ("in", "to") if name in named), None)
    after = ranges[1] if len(ranges) > 1 else None
    to_path, by = other.path if other else None, int(named.get("by", 0))
    return LineEdit(Verb(word), ranges[0], body, after, to_path, by), extents, other


def _syntax_error(message: str) -> HashlineError:
    return HashlineError("plan-syntax", message)
