"""Completions for a line of a plan."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.text import Text
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.targets import Targets
from lsp_server.edits.operations import FileVerb, Verb
from lsp_server.edits.plan import FILE, REPLACE_SYMBOL, USAGE, file_line
from lsp_server.errors import HashlineError
from lsp_server.maps.lookup import walk
from lsp_server.session.session import remember
from lsp_server.workspace.files import File
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.outlines import required_outline
from lsp_server.workspace.workspace import Workspace

LIMIT = 200
# The words that may follow a statement's word and so many operands, each with what it takes.
_KEYWORDS: dict[tuple[str, int], dict[str, str]] = {
    (Verb.INDENT, 1): {"by": "N"},
    **{(verb, 1): {"after": "ANCHOR", "to": "PATH"} for verb in (Verb.MOVE, Verb.COPY)},
    **{(verb, 3): {"in": "PATH @VERSION"} for verb in (Verb.MOVE, Verb.COPY)},
}
_OTHER_FILE = r"\S+\s+(?:to|after\s+\S+\s+in)\s+(.*)"


class Suggestion(NamedTuple):
    kind: Literal["word", "path", "version", "anchor", "symbol"]
    text: str
    detail: str
    start: int
    """The column from which it replaces what was typed."""


def suggestions(
    workspace: Workspace, analysis: DocumentAnalysis, line: int, column: int
) -> list[Suggestion]:
    lines = analysis.document.text.lines
    in_plan = any(
        line in range(*block) or line == block.stop == len(lines)
        for block in analysis.contents.blocks
    )
    typed = lines[line][:column] if line < len(lines) else ""
    if not in_plan or typed.lstrip().startswith(("+", "#")):
        return []
    try:
        return list(islice(_suggestions(workspace, analysis, line, typed), LIMIT))
    except HashlineError:
        return []


def _suggestions(
    workspace: Workspace, analysis: DocumentAnalysis, line: int, typed: str
) -> Iterator[Suggestion]:
    word, space, rest = typed.lstrip().partition(" ")
    start = len(typed) - len(rest := rest.lstrip())
    if not space:
        yield from (Suggestion("word", *each, len(typed) - len(word)) for each in USAGE.items())
    elif word in (FILE, FileVerb.REMOVE):
        yield from _files(workspace, rest, start)
    elif word == FileVerb.RENAME:
        yield from _rename(workspace, rest, start)
    elif word in (Verb.MOVE, Verb.COPY) and (to := re.fullmatch(_OTHER_FILE, rest)):
        yield from _files(workspace, to[1], start + to.start(1))
    elif word in USAGE and word != FileVerb.CREATE and (file := _section_file(analysis, line)):
        yield from _operands(workspace, file, word, rest, start)


def _operands(
    workspace: Workspace, file: File, word: str, typed: str, start: int
) -> Iterator[Suggestion]:
    *before, last = re.split(r"\s+", typed)
    at = start + len(typed) - len(last)
    if word == REPLACE_SYMBOL:
        for name, symbol in walk(required_outline(workspace, file)):
            yield Suggestion("symbol", name, symbol.signature, start)
    elif keywords := _KEYWORDS.get((word, len(before))):
        yield from (Suggestion("word", *each, at) for each in keywords.items())
    elif not (word == Verb.INDENT and before):
        last = last.rpartition("..")[2]
        yield from _anchors(file.text, last, start + len(typed) - len(last))


def _rename(workspace: Workspace, typed: str, start: int) -> Iterator[Suggestion]:
    if re.fullmatch(r'(?:"[^"]+"|\S+)\s+(?:to?)?', typed):
        yield Suggestion("word", "to", "PATH", start + len(typed.rstrip("to")))
    elif " to " not in typed:  # The new path must be free, so there is nothing to offer for it.
        yield from _files(workspace, typed, start)


def _files(workspace: Workspace, typed: str, start: int) -> Iterator[Suggestion]:
    if stated := re.fullmatch(r'"?(.+?)"?\s+(@\w*)?', typed):
        try:
            file = Targets(workspace).named(stated[1]).file
        except HashlineError:
            pass  # The space is part of a path.
        else:
            remember(workspace, file.name, file.text)
            at = start + len(typed) - len(stated[2] or "")
            yield Suggestion("version", f"@{file.text.version}", "current version", at)
            return
    for name in list_files(workspace.root):
        if typed.lower() in name.lower() and "\n" not in name:
            yield Suggestion("path", file_line(name, None).removeprefix(f"{FILE} "), "", start)


def _section_file(analysis: DocumentAnalysis, line: int) -> File | None:
    """The file of the section at `line`, at its stated version if there is one."""
    above = [each for each in analysis.contents.plan.sections if each.extent.line < line]
    if not above or not (target := analysis.files.get(above[-1])):
        return None
    if not (version := above[-1].version):
        return target.file
    text = next(map(target.text_at, target.digests_of(version)), None)
    return target.file._replace(text=text) if text else None


def _anchors(text: Text, typed: str, start: int) -> Iterator[Suggestion]:
    """The anchors that fit the start of a line's number, or a piece of its text."""
    number = typed.partition(":")[0]
    for index, line in enumerate(text.lines):
        if (
            str(index + 1).startswith(number)
            if number.isdecimal()
            else typed.lower() in line.lower()
        ):
            yield Suggestion("anchor", str(Anchor.at(text.lines, index)), line.strip()[:120], start)
