"""From an anchor to its lines, and from lines to the anchors that cite them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.placement import State
from lsp_server.anchors.rows import counted, escape_controls, shown
from lsp_server.anchors.text import Lines
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import predicament
from lsp_server.documents.resolved import Resolved
from lsp_server.lsp.citers import Reference
from lsp_server.lsp.scene import ServerSnapshot
from lsp_server.lsp.server import Server
from lsp_server.maps.languages import language_for

T = TypeVar("T")
_HOVER_LINES = 20


async def definition(server: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    def locations(
        scene: ServerSnapshot, analysis: DocumentAnalysis, line: int, column: int
    ) -> list[types.Location] | None:
        if anchor := analysis.anchor_at(line, column):
            spans = () if anchor.is_placed else anchor.placement.candidates
            return [scene.location(anchor.target.file, span) for span in spans or [anchor.span]]
        files = (each.file for s, each in analysis.files.items() if s.extent.holds(line, column))
        return [scene.location(file, Span(0, 0)) for file in files] or None

    return await _at(server, params.text_document.uri, params.position, locations)


async def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    markdown = "markdown" in (server.client.capability("textDocument.hover.contentFormat") or ())

    def described(
        scene: ServerSnapshot, analysis: DocumentAnalysis, line: int, column: int
    ) -> types.Hover | None:
        if not (anchor := analysis.anchor_at(line, column)):
            return None
        edit = analysis.edit_at(line)
        kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
        text = _then_and_now(anchor, bool(edit and edit.applied), markdown)
        where = scene.positions.extent(analysis.document.text, anchor.whole)
        return types.Hover(contents=types.MarkupContent(kind=kind, value=text), range=where)

    return await _at(server, params.text_document.uri, params.position, described)


async def links(
    server: Server, params: types.DocumentLinkParams
) -> list[types.DocumentLink] | None:
    def linked(
        scene: ServerSnapshot, analysis: DocumentAnalysis, *_: int
    ) -> list[types.DocumentLink]:
        targets = [(s.extent, scene.uri_of(each.file)) for s, each in analysis.files.items()]
        targets += [
            (each.whole, f"{scene.uri_of(each.target.file)}#L{each.span.start + 1}")
            for each in analysis.anchors
            if each.is_placed
        ]
        text = analysis.document.text
        return [
            types.DocumentLink(range=scene.positions.extent(text, extent), target=target)
            for extent, target in sorted(targets)
        ]

    return await _at(server, params.text_document.uri, types.Position(line=0, character=0), linked)


async def references(server: Server, params: types.ReferenceParams) -> list[types.Location]:
    def citing(scene: ServerSnapshot, citers: list[Reference]) -> list[types.Location]:
        line = params.position.line
        return [_location(scene, each) for each in citers if line in range(*each.anchor.span)]

    return await server.citers.query(params.text_document.uri, citing, thorough=True)


async def code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri

    def lenses(scene: ServerSnapshot, citers: list[Reference]) -> list[types.CodeLens]:
        by_line = defaultdict(list)
        for citer in citers:
            by_line[citer.anchor.span.start].append(citer)
        return [_lens(scene, uri, line, some) for line, some in sorted(by_line.items())]

    return await server.citers.query(uri, lenses) if uri in server.buffers else []


async def _at(
    server: Server,
    uri: str,
    position: types.Position,
    answer: Callable[[ServerSnapshot, DocumentAnalysis, int, int], T],
) -> T | None:
    def answered(scene: ServerSnapshot) -> T | None:
        if not (analysis := scene.analyze(uri)):
            return None
        return answer(scene, analysis, *scene.positions.place(analysis.document.text, position))

    return await server.query(answered) if uri in server.buffers else None


def _location(scene: ServerSnapshot, citer: Reference) -> types.Location:
    where = scene.positions.extent(citer.document.text, citer.anchor.whole)
    return types.Location(uri=scene.uri_of(citer.document), range=where)


def _lens(scene: ServerSnapshot, uri: str, line: int, citers: list[Reference]) -> types.CodeLens:
    position = types.Position(line=line, character=0)
    changed = sum(each.anchor.placement.state is State.CHANGED for each in citers)
    title = counted(len(citers), "citation") + (f", {changed} stale" if changed else "")
    locations = [_location(scene, each) for each in citers]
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
