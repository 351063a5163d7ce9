"""Inlay hints. They come from the live buffer, at a cost that only the viewport decides."""

from collections.abc import Iterable

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import BOM, line_hash, line_hashes
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server

# A hint at column 0 that is no multiple of the tab size would distort tab-indented code.
_TAB_STOP = 8


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(params: types.InlayHintParams) -> list[Json]:
    uri = params.text_document.uri
    buffer = server.buffers.get(uri)
    if not buffer or not hints_are_on(uri) or buffer.content.numbers_differ:
        return []
    start, end = params.range.start.line, params.range.end.line
    lines: Iterable[int] = range(start, min(end + 1, len(buffer.content.lines)))
    if buffer.workspace.settings.hints.lines == "cited":
        spans = await _cited_spans(uri)
        lines = sorted({n for s in spans for n in range(max(s.start, start), min(s.stop, end + 1))})
    return _hints(buffer, lines, server.client.positions)


@attrs.define
class CitedLines:
    text_document: types.TextDocumentIdentifier


@server.feature("hashline/citedLines")
async def cited_lines(params: CitedLines) -> list[Span] | None:
    """The lines whose hints a client draws besides the selected ones. None if it draws them all."""
    uri = params.text_document.uri
    if uri not in server.buffers or server.workspace_of(uri).settings.hints.lines != "auto":
        return None
    return await _cited_spans(uri)


async def _cited_spans(uri: str) -> list[Span]:
    return await server.references.query(uri, lambda _, found: [r.anchor.span for r in found])


def hints_are_on(uri: str) -> bool:
    if server.hints_enabled is not None:
        return server.hints_enabled
    return server.workspace_of(uri).settings.hints.enabled


def _hints(buffer: Buffer, indexes: Iterable[int], positions: Positions) -> list[Json]:
    lines, style = buffer.content.lines, buffer.workspace.settings.hints.style
    if style == "auto":  # Our clients can draw hints that move no text.
        style = "end" if server.client.has_extension("endHints") else "hash"
    count = len(lines) - (len(lines) > 1 and not lines[-1])
    width = -(-len(f"{count}:fff ") // _TAB_STOP) * _TAB_STOP
    shown = [index for index in indexes if index < count]
    texts = [lines[index].rstrip("\r\n") for index in shown]
    hashes = line_hashes(texts)
    if shown[:1] == [0]:
        hashes[0] = line_hash(texts[0].removeprefix(BOM))
    hints = []
    for index, line, digits in zip(shown, texts, hashes, strict=True):
        position = {"line": index, "character": 0}
        if style == "hash":
            hints.append({"position": position, "label": digits, "paddingRight": True})
        elif style == "anchor":
            label = f"{index + 1}:{digits}".rjust(width - 1) + " "
            hints.append({"position": position, "label": label})
        else:
            position["character"] = positions.units(line)
            hints.append(
                {"position": position, "label": f"{index + 1}:{digits}", "paddingLeft": True}
            )
    return hints


@server.command("hashline.toggleHints")
async def toggle_hints(params: Json) -> Json:
    uri, wanted = str(params.get("uri") or next(iter(server.buffers), "")), params.get("enabled")
    server.hints_enabled = wanted if isinstance(wanted, bool) else not hints_are_on(uri)
    server.client.refresh("inlayHint")
    return {"enabled": server.hints_enabled}
