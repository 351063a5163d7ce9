"""Inlay hints. They come from the live buffer, at a cost that only the viewport decides."""

from collections.abc import Iterable

from lsprotocol import types

from lsp_server.anchors.text import BOM, line_hash
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.citers import Reference
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.scene import ServerSnapshot
from lsp_server.lsp.server import Server

# A hint at column 0 that is no multiple of the tab size would distort tab-indented code.
_TAB_STOP = 8


async def inlay_hints(server: Server, params: types.InlayHintParams) -> list[Json]:
    uri = params.text_document.uri
    buffer = server.buffers.get(uri)
    if not buffer or not hints_are_on(server, uri) or buffer.rope.miscounts:
        return []
    start, end = params.range.start.line, params.range.end.line
    lines: Iterable[int] = range(start, min(end + 1, len(buffer.rope.lines)))
    if buffer.workspace.settings.hints.lines == "cited":

        def cited(scene: ServerSnapshot, citers: list[Reference]) -> set[int]:
            spans = (citer.anchor.span for citer in citers)
            return {
                n for span in spans for n in range(max(span.start, start), min(span.stop, end + 1))
            }

        lines = sorted(await server.citers.query(uri, cited))
    return _hints(buffer, lines, server.client.positions)


def hints_are_on(server: Server, uri: str) -> bool:
    return server.workspace_of(uri).settings.hints.enabled != server.hints_toggled


def _hints(buffer: Buffer, indexes: Iterable[int], positions: Positions) -> list[Json]:
    lines, style = buffer.rope.lines, buffer.workspace.settings.hints.style
    count = len(lines) - (len(lines) > 1 and not lines[-1])
    width = -(-len(f"{count}:fff ") // _TAB_STOP) * _TAB_STOP
    hints = []
    for index in indexes:
        if index >= count:
            break
        line = lines[index].rstrip("\r\n")
        digits = line_hash(line if index else line.removeprefix(BOM))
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
