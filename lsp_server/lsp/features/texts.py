"""Requests for text that a client copies or shows: a citation, rows, a new plan, a preview."""

import os
from collections.abc import Callable
from itertools import chain, count

import attrs
from lsprotocol import types

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import needs_quotes
from lsp_server.documents import citing
from lsp_server.documents.planned import plan_changes
from lsp_server.errors import HashlineError
from lsp_server.lsp.folders import path_of, uri_of
from lsp_server.lsp.origins import intended_path
from lsp_server.lsp.positions import selected_lines
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import Document, ServerSnapshot
from lsp_server.lsp.writing import check_applicable
from lsp_server.write.changes import Change
from lsp_server.write.overwrite import write


@attrs.define
class SelectedText:
    text_document: types.TextDocumentIdentifier
    range: types.Range


@attrs.define
class PastedCitation:
    text_document: types.TextDocumentIdentifier
    text: str
    source: str
    """The URI of the cited file."""


@attrs.define
class StartPlan:
    uri: str
    range: types.Range


@attrs.define
class Preview:
    text_document: types.TextDocumentIdentifier
    line: int | None = None


@server.feature("hashline/citation")
async def citation(params: SelectedText) -> Json:
    return await _text(params, lambda d, span: citing.citation_of(d.workspace, d.file, span))


@server.feature("hashline/pastedCitation")
async def pasted_citation(params: PastedCitation) -> Json:
    """A copied citation as it must be written in this document, to name the same file."""
    source, uri = path_of(params.source), params.text_document.uri
    home, here = server.workspace_of(params.source), server.workspace_of(uri)
    if home is here:
        return {"text": params.text}
    folder = os.path.dirname(path_of(uri)) or here.root
    name = os.path.relpath(source, folder).replace(os.sep, "/")
    place = params.text.strip("`").removeprefix(home.name_of(source))
    return {"text": f"`{name}{place}`" if needs_quotes(name) else name + place}


@server.feature("hashline/rows")
async def rows(params: SelectedText) -> Json:
    return await _text(params, lambda d, span: citing.rows_of(d.session, d.file, span))


@server.feature("hashline/newPlan")
async def new_plan(params: SelectedText) -> Json:
    uri, home = params.text_document.uri, server.workspace_of(params.text_document.uri)
    plan = await _text(params, lambda d, span: citing.plan_for(d.workspace, d.file, span))
    server.origins.plan_started(plan["text"], home)
    path = await server.query(lambda snapshot: _plan_path(snapshot, snapshot.document(uri, home)))
    return {**plan, "uri": uri_of(path)}


def _plan_path(snapshot: ServerSnapshot, document: Document) -> str:
    """A free path in the workspace's root, named after the document."""
    stem = os.path.splitext(os.path.basename(document.file.path))[0]
    names = chain([f"{stem}.hashline"], (f"{stem}-{n}.hashline" for n in count(2)))
    paths = (os.path.join(document.workspace.root, name) for name in names)
    taken = {each.path or intended_path(uri) for uri, each in snapshot.buffers.items()}
    return next(path for path in paths if not os.path.lexists(path) and path not in taken)


@server.command("hashline.startPlan")
async def start_plan(params: StartPlan) -> Json:
    home = server.workspace_of(params.uri)

    def create(snapshot: ServerSnapshot) -> str:
        document = snapshot.document(params.uri, home)
        workspace, file, _ = document
        path = _plan_path(snapshot, document)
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
        analysis = snapshot.fresh_analysis(uri, home)
        planned = plan_changes(analysis, params.line, trust=True, literal=True)
        warnings = planned.warnings
        try:
            check_applicable(snapshot, plan_changes(analysis, params.line, trust=True).changes)
        except HashlineError as error:
            warnings.insert(0, f"Apply would refuse this plan. {error.message}")
        return {
            "edits": len(planned.edits),
            "unverified": planned.unverified,
            "folder": os.path.basename(home.root),
            "warnings": warnings,
            "files": [_previewed(snapshot, change) for change in planned.changes],
        }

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


async def _text(params: SelectedText, render: Callable[[Document, Span], str]) -> Json:
    uri = params.text_document.uri
    home = server.workspace_of(uri)

    def rendered(snapshot: ServerSnapshot) -> Json:
        document = snapshot.document(uri, home)
        if not document.file.path:
            raise HashlineError("file-not-found", "Save this document first: it has no path yet.")
        return {"text": render(document, selected_lines(document.file.text, params.range))}

    return await server.query(rendered)
