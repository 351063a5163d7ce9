"""Structural maps: the `hashline/map` request, and document and workspace symbols."""

from collections.abc import Sequence

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import Extent
from lsp_server.anchors.rows import escape_controls
from lsp_server.anchors.text import Text
from lsp_server.edits.document import Kind, parse_document
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.maps.model import Symbol

_MAX_WORKSPACE_SYMBOLS = 200
# A map's other kinds are LSP's by name.
_KINDS = {
    **dict.fromkeys(["extension", "impl", "type"], types.SymbolKind.Class),
    **dict.fromkeys(["macro", "test"], types.SymbolKind.Function),
    **dict.fromkeys(["table", "view"], types.SymbolKind.Struct),
    **dict.fromkeys(["element", "rule"], types.SymbolKind.Object),
    "heading": types.SymbolKind.String,
    "index": types.SymbolKind.Key,
    "trait": types.SymbolKind.Interface,
    "trigger": types.SymbolKind.Event,
    "variant": types.SymbolKind.EnumMember,
}


@attrs.define
class MapParams:
    text_document: types.TextDocumentIdentifier


@server.feature("hashline/map")
async def structural_map(params: MapParams) -> Json | None:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def mapped(snapshot: ServerSnapshot) -> Json | None:
        from lsp_server.workspace.outlines import map_for

        workspace, file, _ = snapshot.document(uri, home)
        if not (found := map_for(workspace, file)):
            return None
        return {
            "language": found.outline.language,
            "version": file.text.version,
            "partial": found.outline.partial,
            "cached": found.cached,
            "imports": [each.name for each in found.outline.imports],
            "symbols": _nodes(found.outline.symbols, "", file.text, snapshot.positions),
        }

    return await server.query_aside(mapped)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolOptions(label="Hashline"))
async def document_symbols(params: types.DocumentSymbolParams) -> list[Json] | None:
    uri, client = params.text_document.uri, server.client
    if not (buffer := server.buffers.get(uri)):
        return None
    mode = buffer.workspace.settings.maps.document_symbols
    if mode != "off" and buffer.identity.kind is Kind.PLAN:
        nodes = await server.query_aside(lambda s: _plan(s.buffers[uri].text, s.positions))
    elif mode == "on" or (mode == "auto" and not client.is_vs_code):  # It would list all twice.
        found = await structural_map(MapParams(params.text_document))
        nodes = _as_symbols(found["symbols"]) if found else []
    else:
        return None
    nested = client.capability("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport")
    return nodes if nested else _flattened(nodes, uri, "")


@server.feature(types.WORKSPACE_SYMBOL)
async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[Json]:
    workspaces = server.folders.open

    def found(snapshot: ServerSnapshot) -> list[Json]:
        from lsp_server.features.index.search import search_symbols

        results = []
        for home in map(snapshot.overlaid, workspaces):
            for match in search_symbols(home, params.query, _MAX_WORKSPACE_SYMBOLS):
                start = types.Position(line=match.symbol.name_line, character=0)
                buffer = snapshot.buffer_at(match.path)
                uri = buffer.uri if buffer else uri_of(match.path)
                container = match.qualified_name.removesuffix(match.symbol.name).rstrip(".")
                where = {"uri": uri, "range": types.Range(start=start, end=start)}
                named = {
                    "name": escape_controls(match.symbol.name),
                    "containerName": escape_controls(container),
                }
                results.append({**named, "kind": _kind(match.symbol.kind), "location": where})
        return results

    return await server.query_aside(found)


def _kind(kind: str) -> types.SymbolKind:
    return _KINDS.get(kind) or types.SymbolKind[kind.capitalize()]


def _nodes(symbols: Sequence[Symbol], prefix: str, text: Text, positions: Positions) -> list[Json]:
    nodes = []
    for symbol in symbols:
        span, line = Span(symbol.start, symbol.stop), text.lines[symbol.name_line]
        start = line.find(symbol.name)
        name = Extent(
            symbol.name_line, max(start, 0), start + len(symbol.name) if start >= 0 else 0
        )
        qualified = prefix + symbol.label
        node = {
            "name": symbol.label,
            "qualifiedName": qualified,
            "kind": symbol.kind,
            "signature": symbol.signature,
            "anchor": str(Range.at(text.lines, span)),
            "range": positions.lines(text, span),
            "selectionRange": positions.extent(text, name),
            "children": _nodes(symbol.children, f"{qualified}.", text, positions),
        }
        nodes.append(node)
    return nodes


def _as_symbols(nodes: list[Json]) -> list[Json]:
    return [
        {
            "name": escape_controls(node["name"]).strip() or "(unnamed)",
            "detail": escape_controls(node["signature"]),
            "kind": _kind(node["kind"]),
            "range": node["range"],
            "selectionRange": node["selectionRange"],
            "children": _as_symbols(node["children"]),
        }
        for node in nodes
    ]


def _plan(text: Text, positions: Positions) -> list[Json]:
    def node(name: str, kind: types.SymbolKind, span: Span, children: list[Json]) -> Json:
        first = positions.lines(text, Span(span.start, span.start + 1))
        ranges = {"range": positions.lines(text, span), "selectionRange": first}
        return {
            "name": escape_controls(name).strip() or "(unnamed)",
            "kind": kind,
            **ranges,
            "children": children,
        }

    plan = parse_document(text, Kind.PLAN).plan
    edits: dict[int, list[Span]] = {section.extent.line: [] for section in plan.sections}
    for edit in plan.edits:
        edits[edit.section.extent.line].append(edit.lines)
    nodes = []
    for section in plan.sections:
        line = section.extent.line
        children = [node(text.lines[s.start], types.SymbolKind.Event, s, []) for s in edits[line]]
        whole = Span(line, edits[line][-1].stop if children else line + 1)
        nodes.append(node(section.path, types.SymbolKind.File, whole, children))
    for span in (each.lines for each in plan.file_edits):
        nodes.append(node(text.lines[span.start], types.SymbolKind.Event, span, []))
    return sorted(nodes, key=lambda each: each["range"].start)


def _flattened(nodes: list[Json], uri: str, container: str) -> list[Json]:
    flat = []
    for node in nodes:
        where = {"location": {"uri": uri, "range": node["range"]}, "containerName": container}
        flat.append({"name": node["name"], "kind": node["kind"], **where})
        flat += _flattened(node["children"], uri, node["name"])
    return flat
