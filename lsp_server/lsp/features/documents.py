"""Keeping the buffers as the editor has them."""

from lsprotocol import types

from lsp_server.edits.document import Kind, kind_of
from lsp_server.lsp.buffer import Buffer, Identity
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.rope import LineBuffer
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.server import Server

_KINDS = {"hashline": Kind.PLAN, "markdown": Kind.MARKDOWN}


def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item, client = params.text_document, server.client
    path = path_of(item.uri)
    identity = Identity(item.uri, path, _KINDS.get(item.language_id) or kind_of(path))
    rope = LineBuffer(client.holding(item.text), client.positions, lf_only=client.is_lf_only)
    server.publisher.before_change(item.uri)
    server.publisher.forget(item.uri)
    buffer = Buffer(identity, item.version, rope, server.folders.of(path))
    server.buffers[item.uri] = buffer
    server.editing.saw(buffer)
    server.bridge.announce()
    server.publisher.publish_now()


def did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if not (buffer := server.buffers.get(uri)):
        return
    server.publisher.before_change(uri)
    was_touched = buffer.touched
    buffer.notice_agreement()
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            buffer.rope.replace(change.range, change.text)
        else:
            buffer.rope.reset(server.client.holding(change.text))
    buffer.changed(params.text_document.version)
    buffer.notice_agreement()
    server.editing.saw(buffer)
    if buffer.touched != was_touched:
        server.bridge.announce()
    server.publisher.after_change(uri)


def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if buffer := server.buffers.get(params.text_document.uri):
        buffer.saved()
        server.bridge.announce()
        if server.folders.refresh():
            server.client.refresh("inlayHint")
        server.publisher.publish_now()


def did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.publisher.before_change("")
    if server.buffers.pop(uri, None):
        server.publisher.forget(uri)
        server.bridge.announce()
        server.publisher.publish_now()


def did_change_files(server: Server, params: Json) -> None:
    server.publisher.publish_now()
