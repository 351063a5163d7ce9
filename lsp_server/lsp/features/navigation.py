"""From an anchor to its lines, and from lines to the anchors that cite them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

import attrs
from lsprotocol import types

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.rows import counted, escape_controls, shown
from lsp_server.anchors.text import Lines
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.findings import finding_for, predicament
from lsp_server.documents.resolved import Resolved
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.markup import Markup
from lsp_server.lsp.references import Reference
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.maps.languages import language_for
from lsp_server.workspace.files import File

T = TypeVar("T")
_HOVER_LINES = 20


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
    def locations(
        snapshot: ServerSnapshot, analysis: DocumentAnalysis, line: int, column: int
    ) -> list[types.Location] | None:
        if (anchor := analysis.anchor_at(line, column)) and anchor.file.exists:
            spans = () if anchor.is_placed else anchor.placement.candidates
            return [snapshot.location(anchor.file, span) for span in spans or [anchor.span]]
        files = (file for extent, file in _plan_files(analysis) if extent.holds(line, column))
        return [snapshot.location(file, Span(0, 0)) for file in files] or None

    return await _at(params.text_document.uri, params.position, locations)


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def hover(params: types.HoverParams) -> types.Hover | None:
    uri, at = params.text_document.uri, params.position

    def described(snapshot: ServerSnapshot) -> types.Hover | None:
        parts = (part for each in server.hover_providers for part in each(snapshot, uri, at))
        return _anchor_hover(snapshot, uri, at) or Markup(snapshot.client).hover(parts)

    return await server.query(described) if uri in server.buffers else None


def _anchor_hover(snapshot: ServerSnapshot, uri: str, at: types.Position) -> types.Hover | None:
    if not (analysis := snapshot.analyze(uri)):
        return None
    line, column = snapshot.positions.place(analysis.document.text, at)
    if not (anchor := analysis.anchor_at(line, column)):
        return None
    applied = any(edit.applied and anchor in edit.anchors for edit in analysis.all_edits)
    markdown = "markdown" in (snapshot.client.capability("textDocument.hover.contentFormat") or ())
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    if not (text := _then_and_now(anchor, applied, markdown)):
        return None
    where = snapshot.positions.extent(analysis.document.text, anchor.whole)
    return types.Hover(contents=types.MarkupContent(kind=kind, value=text), range=where)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
async def links(params: types.DocumentLinkParams) -> list[types.DocumentLink] | None:
    def linked(
        snapshot: ServerSnapshot, analysis: DocumentAnalysis, *_: int
    ) -> list[types.DocumentLink]:
        targets = [(extent, snapshot.uri_of(file)) for extent, file in _plan_files(analysis)]
        targets += [
            (each.whole, f"{snapshot.uri_of(each.file)}#L{each.span.start + 1}")
            for each in analysis.anchors
            if each.is_placed and each.mention.lines is not None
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
    closed: set[str] = set()

    def lenses(snapshot: ServerSnapshot, references: list[Reference]) -> list[types.CodeLens]:
        by_line = defaultdict(list)
        for reference in references:
            by_line[reference.anchor.span.start].append(reference)
            if _is_stale(reference) and not snapshot.buffer_at(path := reference.document.path):
                closed.add(path)
        return [_lens(snapshot, uri, line, some) for line, some in sorted(by_line.items())]

    found = await server.references.query(uri, lenses) if uri in server.buffers else []
    # What a lens calls stale is among the diagnostics too, and so in an editor's counts.
    for path in filter(None, closed):
        server.publisher.watch(uri_of(path), server.workspace_of(uri))
    return found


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


def _plan_files(analysis: DocumentAnalysis) -> list[tuple[Extent, File]]:
    """The paths in a plan whose files exist."""
    return [(path.extent, each.file) for path, each in analysis.files.items() if each.file.exists]


def _location(snapshot: ServerSnapshot, reference: Reference) -> types.Location:
    where = snapshot.positions.extent(reference.document.text, reference.anchor.whole)
    return types.Location(uri=snapshot.uri_of(reference.document), range=where)


def _is_stale(reference: Reference) -> bool:
    return reference.anchor.placement.state is State.CHANGED


def _lens(
    snapshot: ServerSnapshot, uri: str, line: int, references: list[Reference]
) -> types.CodeLens:
    position = types.Position(line=line, character=0)
    changed = sum(map(_is_stale, references))
    title = counted(len(references), "citation") + (f", {changed} stale" if changed else "")
    locations = [_location(snapshot, each) for each in references]
    argument = {"uri": uri, "position": position, "locations": locations}
    command = types.Command(title=title, command="hashline.showCitations", arguments=[argument])
    return types.CodeLens(range=types.Range(start=position, end=position), command=command)


def _then_and_now(anchor: Resolved, applied: bool, markdown: bool) -> str:
    placement, language = anchor.placement, language_for(anchor.file.name)

    def name_of(file: File) -> str:
        name = escape_controls(file.name).replace("\n", " ")
        # A code span, since Neovim would show the backslashes of escaped text.
        ticks, gap = _backticks(name, 1), " " if "`" in name else ""
        return f"{ticks}{gap}{name}{gap}{ticks}" if markdown else name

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

    parts = []
    has_diagnostic = applied or finding_for(anchor)
    if not has_diagnostic:  # An editor shows the diagnostic in the same popup.
        parts.append(
            f"{anchor.mention.label} of {name_of(anchor.target.file)} {predicament(anchor)}."
        )
    is_same = placement.state in (State.FRESH, State.MOVED)
    if anchor.then and not is_same:
        parts.append(block("Then", anchor.then))
    if anchor.file.exists and (anchor.is_placed or placement.state is State.UNKNOWN):
        title = f"{'Then and now' if is_same else 'Now'}, at {anchor.span}"
        title += f" of {name_of(anchor.file)}" if placement.path or has_diagnostic else ""
        parts.append(block(title, anchor.span.of(anchor.file.text.lines)))
    return "\n\n".join(parts)


def _backticks(around: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", around))])
