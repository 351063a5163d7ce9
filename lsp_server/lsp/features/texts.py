"""Requests for text that a client copies or shows: a citation, rows, a new plan, a preview."""

from collections.abc import Callable

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.documents import citing
from lsp_server.documents.planned import plan_changes
from lsp_server.errors import HashlineError
from lsp_server.lsp.features.applying import fresh_analysis
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.scene import Document, ServerSnapshot
from lsp_server.lsp.server import Server


@attrs.define
class Selection:
    text_document: types.TextDocumentIdentifier
    range: types.Range


@attrs.define
class Preview:
    text_document: types.TextDocumentIdentifier
    line: int | None = None


async def citation(server: Server, params: Selection) -> Json:
    return await _text(
        server, params, lambda d, span: citing.citation_of(d.workspace, d.file, span)
    )


async def rows(server: Server, params: Selection) -> Json:
    return await _text(server, params, lambda d, span: citing.rows_of(d.session, d.file, span))


async def new_plan(server: Server, params: Selection) -> Json:
    return await _text(server, params, lambda d, span: citing.plan_for(d.workspace, d.file, span))


async def preview(server: Server, params: Preview) -> Json:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def compared(scene: ServerSnapshot) -> Json:
        planned = plan_changes(
            fresh_analysis(scene, uri, home), params.line, trust=True, literal=True
        )
        files = [
            {
                "uri": scene.uri_of(change.file),
                "name": change.file.name,
                "before": change.file.text.raw,
                "after": change.after.raw,
            }
            for change in planned.changes
        ]
        return {"edits": len(planned.edits), "unverified": planned.unverified, "files": files}

    return await server.query(compared)


async def _text(server: Server, params: Selection, spell: Callable[[Document, Span], str]) -> Json:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def spelled(scene: ServerSnapshot) -> Json:
        document = scene.document(uri, home)
        if not document.file.path:
            raise HashlineError("file-not-found", "Save this document first: it has no path yet.")
        return {"text": spell(document, selected_lines(document.file.text, params.range))}

    return await server.query(spelled)
