"""Requests for text that a client copies or shows: a citation, rows, a new plan, a preview."""

import os
from collections.abc import Callable
from itertools import chain, count

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.documents import citing
from lsp_server.documents.planned import plan_changes
from lsp_server.errors import HashlineError
from lsp_server.lsp.folders import uri_of
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import Document, ServerSnapshot
from lsp_server.write.changes import Change
from lsp_server.write.overwrite import write


@attrs.define
class Selection:
    text_document: types.TextDocumentIdentifier
    range: types.Range


@attrs.define
class StartPlan:
    uri: str
    range: types.Range


@attrs.define
class Preview:
    text_document: types.TextDocumentIdentifier
    line: int | None = None


@server.feature("hashline/citation")
async def citation(params: Selection) -> Json:
    return await _text(params, lambda d, span: citing.citation_of(d.workspace, d.file, span))


@server.feature("hashline/rows")
async def rows(params: Selection) -> Json:
    return await _text(params, lambda d, span: citing.rows_of(d.session, d.file, span))


@server.feature("hashline/newPlan")
async def new_plan(params: Selection) -> Json:
    plan = await _text(params, lambda d, span: citing.plan_for(d.workspace, d.file, span))
    server.origins.plan_started(plan["text"], server.workspace_of(params.text_document.uri))
    return plan


@server.command("hashline.startPlan")
async def start_plan(params: StartPlan) -> Json:
    home = server.workspace_of(params.uri)

    def create(snapshot: ServerSnapshot) -> str:
        document = snapshot.document(params.uri, home)
        workspace, file, _ = document
        stem = os.path.join(workspace.root, os.path.splitext(os.path.basename(file.path))[0])
        paths = chain([f"{stem}.hashline"], (f"{stem}-{n}.hashline" for n in count(2)))
        path = next(p for p in paths if not os.path.lexists(p) and not snapshot.buffer_at(p))
        plan = citing.plan_for(workspace, file, selected_lines(file.text, params.range))
        write(document.session, path, plan)
        return path

    path = await server.query(create)
    if not server.client.show_document(uri_of(path)):
        server.client.tell(f"The plan is in {home.name_of(path)}.")
    return {"uri": uri_of(path)}


@server.feature("hashline/preview")
async def preview(params: Preview) -> Json:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def compared(snapshot: ServerSnapshot) -> Json:
        planned = plan_changes(
            snapshot.fresh_analysis(uri, home), params.line, trust=True, literal=True
        )
        files = [_previewed(snapshot, change) for change in planned.changes]
        return {"edits": len(planned.edits), "unverified": planned.unverified, "files": files}

    return await server.query(compared)


def _previewed(snapshot: ServerSnapshot, change: Change) -> Json:
    file, result = change.file, change.result
    shown: Json = {"uri": snapshot.uri_of(file), "name": file.name}
    shown |= {"before": file.text.raw, "after": change.after.raw}
    if not file.exists:
        shown["created"] = True
    if change.deletes:
        shown |= {"removed": True, "after": ""}
    if change.renamed_to:
        shown |= {"renamedTo": snapshot.uri_of(result), "newName": result.name}
    return shown


async def _text(params: Selection, render: Callable[[Document, Span], str]) -> Json:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def rendered(snapshot: ServerSnapshot) -> Json:
        document = snapshot.document(uri, home)
        if not document.file.path:
            raise HashlineError("file-not-found", "Save this document first: it has no path yet.")
        return {"text": render(document, selected_lines(document.file.text, params.range))}

    return await server.query(rendered)
