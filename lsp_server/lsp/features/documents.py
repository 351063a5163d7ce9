"""Keeping the buffers as the editor has them."""

import time

import attrs
from lsprotocol import types

from lsp_server.edits.document import Kind, kind_of
from lsp_server.lsp.buffer import Buffer, Identity
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.line_buffer import LineBuffer
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.recording.others import record_save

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
    buffer = Buffer(
        identity, item.version, content, server.folders.of(path), is_neovim=client.is_neovim
    )
    server.buffers[item.uri] = buffer
    _assign_untitled()
    server.merging.opened(buffer)
    server.editing.buffer_changed(buffer)
    server.bridge.announce()
    server.publisher.publish_now()


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if not (buffer := server.buffers.get(uri)):
        return
    server.publisher.before_change(uri)
    buffer.compare_with_disk()
    was_unsaved = buffer.maybe_unsaved
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            buffer.content.replace(change.range, change.text)
        else:
            buffer.content.reset(server.client.as_buffer_text(change.text))
    buffer.changed(params.text_document.version)
    server.merging.changed(buffer)
    buffer.compare_with_disk()
    if not buffer.identity.path:
        server.assign_workspaces([buffer])
    server.editing.buffer_changed(buffer)
    if buffer.maybe_unsaved != was_unsaved:
        server.bridge.announce()
    server.publisher.after_change(uri)


@server.feature(types.TEXT_DOCUMENT_WILL_SAVE_WAIT_UNTIL)
async def will_save(params: types.WillSaveTextDocumentParams) -> None:
    if buffer := server.buffers.get(params.text_document.uri):
        await server.merging.before_save(buffer)
        server.bridge.announce()


@server.feature(types.TEXT_DOCUMENT_DID_SAVE, types.SaveOptions(include_text=False))
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    if buffer := server.buffers.get(params.text_document.uri):
        save = server.merging.saved(buffer)
        if (path := buffer.identity.path) and buffer.workspace.contains(path):
            # So that hooks do not credit an agent's shell command with the person's save.
            record_save(buffer.workspace.history_of(path), save.replaced, save.text)
        is_our_save = server.editing.is_editing(buffer) and not buffer.is_auto_saving
        if server.client.applies_edits and not is_our_save:
            buffer.save_times.append(time.monotonic())
        server.editing.buffer_changed(buffer)
        server.bridge.announce()
        if server.folders.refresh():
            server.client.refresh("inlayHint")
        if not server.publisher.is_busy:  # An auto-save must not cut the pause after typing short.
            server.publisher.publish_now()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.publisher.before_change("")
    if buffer := server.buffers.pop(uri, None):
        server.editing.buffer_changed(buffer)
        server.origins.forget(uri)
        server.publisher.forget(uri)
        server.bridge.announce()
        server.publisher.publish_now()


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_files(params: Json) -> None:
    server.publisher.publish_now()


@attrs.define
class Writable:
    uris: list[str]


@attrs.define
class PlanOrigin:
    uri: str
    origin: str


@server.feature("hashline/writable")
def set_writable(params: Writable) -> None:
    server.client.writable = set(map(path_of, params.uris))
    server.bridge.announce()


@server.feature("hashline/planOrigin")
def set_plan_origin(params: PlanOrigin) -> None:
    server.origins.set(params.uri, server.workspace_of(params.origin))
    _assign_untitled()
    server.publisher.publish_now()


def _assign_untitled() -> None:
    server.assign_workspaces(each for each in server.buffers.values() if not each.identity.path)


async def _poll_disk() -> None:
    """Neovim and Helix report no outside change. Only a few files matter, at one `stat` each."""
    if server.publisher.is_busy:
        return
    for uri, buffer in server.buffers.items():
        buffer.compare_with_disk()
        server.merging.poll(buffer)
        if buffer.take_disk_change() and server.client.has_extension("changedOnDisk"):
            server.client.notify("hashline/changedOnDisk", {"uri": uri})
    server.bridge.announce(check=True)
    if server.folders.refresh():
        server.settings_changed()
    elif server.publisher.has_documents:
        server.publisher.publish_now()


server.every(0.5, _poll_disk)
