"""Completion in plans."""

from lsprotocol import types

from lsp_server.anchors.citation import Extent
from lsp_server.anchors.rows import escape_controls
from lsp_server.documents.completions import suggestions
from lsp_server.edits.document import Kind
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot

_KINDS = {
    "word": types.CompletionItemKind.Keyword,
    "path": types.CompletionItemKind.File,
    "version": types.CompletionItemKind.Constant,
    "anchor": types.CompletionItemKind.Reference,
    "symbol": types.CompletionItemKind.Function,
}


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["@"]))
async def completion(params: types.TextDocumentPositionParams) -> types.CompletionList | None:
    uri, at = params.text_document.uri, params.position

    def listed(snapshot: ServerSnapshot) -> types.CompletionList | None:
        if not (analysis := snapshot.analyze(uri)):
            return None
        text = analysis.document.text
        line, column = snapshot.positions.place(text, at)
        items = []
        for rank, each in enumerate(
            suggestions(snapshot.document(uri).workspace, analysis, line, column)
        ):
            replaced = types.Range(start=at, end=at)
            if line < len(text.lines):
                replaced = snapshot.positions.extent(text, Extent(line, each.start, column))
            item = types.CompletionItem(
                label=escape_controls(each.text),
                kind=_KINDS[each.kind],
                detail=escape_controls(each.detail),
                sort_text=f"{rank:04}",
                filter_text=f"{each.text} {each.detail}" if each.kind == "anchor" else each.text,
                text_edit=types.TextEdit(range=replaced, new_text=each.text),
            )
            if server.client.capability(
                "textDocument.completion.completionItem.labelDetailsSupport"
            ):
                item.label_details = types.CompletionItemLabelDetails(description=item.detail)
            items.append(item)
        return types.CompletionList(is_incomplete=True, items=items) if items else None

    buffer = server.buffers.get(uri)
    return await server.query(listed) if buffer and buffer.identity.kind is not Kind.OTHER else None
