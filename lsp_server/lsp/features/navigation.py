"""From an anchor to its lines, and from lines to the anchors that cite them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.placement import State
from lsp_server.anchors.rows import counted, escape_controls, shown
from lsp_server.anchors.text import Lines
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import predicament
from lsp_server.documents.resolved import Resolved
from lsp_server.lsp.references import Reference
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.maps.languages import language_for

T = TypeVar("T")
_HOVER_LINES = 20


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
    def locations(
        snapshot: ServerSnapshot, analysis: DocumentAnalysis, line: int, column: int
    ) -> list[types.Location] | None:
        if anchor := analysis.anchor_at(line, column):
            spans = () if anchor.is_placed else anchor.placement.candidates
            return [snapshot.location(anchor.target.file, span) for span in spans or [anchor.span]]
        files = (each.file for s, each in analysis.files.items() if s.extent.holds(line, column))
        return [snapshot.location(file, Span(0, 0)) for file in files] or None

    return await _at(params.text_document.uri, params.position, locations)


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def hover(params: types.HoverParams) -> types.Hover | None:
    uri = params.text_document.uri

    def first(snapshot: ServerSnapshot) -> types.Hover | None:
        providers = [_anchor_hover, *server.hover_providers]
        return next(
            filter(None, (each(snapshot, uri, params.position) for each in providers)), None
        )

    return await server.query(first) if uri in server.buffers else None


def _anchor_hover(snapshot: ServerSnapshot, uri: str, at: types.Position) -> types.Hover | None:
    if not (analysis := snapshot.analyze(uri)):
        return None
    line, column = snapshot.positions.place(analysis.document.text, at)
    if not (anchor := analysis.anchor_at(line, column)):
        return None
    edit = analysis.edit_at(line)
    markdown = "markdown" in (snapshot.client.capability("textDocument.hover.contentFormat") or ())
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    text = _then_and_now(anchor, bool(edit and edit.applied), markdown)
    where = snapshot.positions.extent(analysis.document.text, anchor.whole)
    return types.Hover(contents=types.MarkupContent(kind=kind, value=text), range=where)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
async def links(params: types.DocumentLinkParams) -> list[types.DocumentLink] | None:
    def linked(
        snapshot: ServerSnapshot, analysis: DocumentAnalysis, *_: int
    ) -> list[types.DocumentLink]:
        targets = [(s.extent, snapshot.uri_of(each.file)) for s, each in analysis.files.items()]
        targets += [
            (each.whole, f"{snapshot.uri_of(each.target.file)}#L{each.span.start + 1}")
            for each in analysis.anchors
            if each.is_placed
        ]
        text = analysis.document.text
        return [
            types.DocumentLink(range=snapshot.positions.extent(text, extent), target=target)
            for extent, target in sorted(targets)
        ]

    return await _at(params.text_document.uri, types.Position(line=0, character=0), linked)


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
async def find_references(params: types.ReferenceParams) -> list[types.Location]:
    def citing(snapshot: ServerSnapshot, references: list[Reference]) -> list[types.Location]:
        line = params.position.line
        return [
            _location(snapshot, each) for each in references if line in range(*each.anchor.span)
        ]

    return await server.references.query(params.text_document.uri, citing, thorough=True)


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri

    def lenses(snapshot: ServerSnapshot, references: list[Reference]) -> list[types.CodeLens]:
        by_line = defaultdict(list)
        for reference in references:
            by_line[reference.anchor.span.start].append(reference)
        return [_lens(snapshot, uri, line, some) for line, some in sorted(by_line.items())]

    return await server.references.query(uri, lenses) if uri in server.buffers else []


@attrs.define
class Citations:
    locations: list[types.Location]


@server.command("hashline.showCitations")
async def show_citations(params: Citations) -> None:
    """Shows the first. An editor that can list them all takes this command over."""
    for first in params.locations[:1]:
        server.client.show_document(first.uri, first.range)


async def _at(
    uri: str,
    position: types.Position,
    answer: Callable[[ServerSnapshot, DocumentAnalysis, int, int], T],
) -> T | None:
    def answered(snapshot: ServerSnapshot) -> T | None:
        if not (analysis := snapshot.analyze(uri)):
            return None
        return answer(
            snapshot, analysis, *snapshot.positions.place(analysis.document.text, position)
        )

    return await server.query(answered) if uri in server.buffers else None


def _location(snapshot: ServerSnapshot, reference: Reference) -> types.Location:
    where = snapshot.positions.extent(reference.document.text, reference.anchor.whole)
    return types.Location(uri=snapshot.uri_of(reference.document), range=where)


def _lens(
    snapshot: ServerSnapshot, uri: str, line: int, references: list[Reference]
) -> types.CodeLens:
    position = types.Position(line=line, character=0)
    changed = sum(each.anchor.placement.state is State.CHANGED for each in references)
    title = counted(len(references), "citation") + (f", {changed} stale" if changed else "")
    locations = [_location(snapshot, each) for each in references]
    argument = {"uri": uri, "position": position, "locations": locations}
    command = types.Command(title=title, command="hashline.showCitations", arguments=[argument])
    return types.CodeLens(range=types.Range(start=position, end=position), command=command)


def _then_and_now(anchor: Resolved, applied: bool, markdown: bool) -> str:
    file, placement = anchor.target.file, anchor.placement
    language = language_for(file.name)

    name = escape_controls(file.name).replace("\n", " ")
    if markdown:  # Neovim would show the backslashes of escaped text.
        ticks, gap = _backticks(name, 1), " " * ("`" in name)
        name = f"{ticks}{gap}{name}{gap}{ticks}"

    def block(title: str, lines: Lines) -> str:
        body = [escape_controls(shown(line)) for line in lines[:_HOVER_LINES]]
        if len(lines) > _HOVER_LINES:
            title += f" (the first {_HOVER_LINES} of {len(lines)} lines)"
        if not markdown:
            return "\n".join([f"{title}:", *body])
        fence = _backticks("\n".join(body), 3)
        # Neovim draws a block of Markdown as markup.
        syntax = language.name if language and language.name != "markdown" else "text"
        return "\n".join([f"{title}:", fence + syntax, *body, fence])

    state = "was edited by this plan" if applied else predicament(anchor)
    parts = [f"{anchor.mention.label} of {name} {state}."]
    if anchor.then and not placement.intact:
        parts.append(block("Then", anchor.then))
    if anchor.is_placed or placement.state is State.UNKNOWN:
        title = "Then and now" if placement.intact else "Now"
        parts.append(block(f"{title}, at {anchor.span}", anchor.span.of(file.text.lines)))
    return "\n\n".join(parts)


def _backticks(around: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", around))])
