"""Keeping the buffers as the editor has them."""

from lsprotocol import types

from lsp_server.edits.document import Kind, kind_of
from lsp_server.lsp.buffer import Buffer, Identity
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.line_buffer import LineBuffer
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server

_KINDS = {"hashline": Kind.PLAN, "markdown": Kind.MARKDOWN}


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    item, client = params.text_document, server.client
    path = path_of(item.uri)
    identity = Identity(item.uri, path, _KINDS.get(item.language_id) or kind_of(path))
    content = LineBuffer(
        client.as_buffer_text(item.text), client.positions, lf_only=client.is_lf_only
    )
    server.publisher.before_change(item.uri)
    server.publisher.forget(item.uri)
    buffer = Buffer(identity, item.version, content, server.folders.of(path))
    server.buffers[item.uri] = buffer
    server.editing.buffer_changed(buffer)
    server.bridge.announce()
    server.publisher.publish_now()


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if not (buffer := server.buffers.get(uri)):
        return
    server.publisher.before_change(uri)
    was_unsaved = buffer.maybe_unsaved
    buffer.compare_with_disk()
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            buffer.content.replace(change.range, change.text)
        else:
            buffer.content.reset(server.client.as_buffer_text(change.text))
    buffer.changed(params.text_document.version)
    buffer.compare_with_disk()
    server.editing.buffer_changed(buffer)
    if buffer.maybe_unsaved != was_unsaved:
        server.bridge.announce()
    server.publisher.after_change(uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE, types.SaveOptions(include_text=False))
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    if buffer := server.buffers.get(params.text_document.uri):
        buffer.saved()
        server.bridge.announce()
        if server.folders.refresh():
            server.client.refresh("inlayHint")
        server.publisher.publish_now()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.publisher.before_change("")
    if server.buffers.pop(uri, None):
        server.publisher.forget(uri)
        server.bridge.announce()
        server.publisher.publish_now()


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_files(params: Json) -> None:
    server.publisher.publish_now()


async def _poll_disk() -> None:
    """Neovim and Helix report no outside change. Only a few files matter, at one `stat` each."""
    if server.publisher.is_busy:
        return
    for uri, buffer in server.buffers.items():
        buffer.compare_with_disk()
        if buffer.take_disk_change() and server.client.has_extension("changedOnDisk"):
            server.client.notify("hashline/changedOnDisk", {"uri": uri})
    server.bridge.announce(check=True)
    if server.folders.refresh():
        server.settings_changed()
    elif server.buffers:
        server.publisher.publish_now()


server.every(0.5, _poll_disk)
