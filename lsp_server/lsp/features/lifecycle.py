"""Starting and stopping, settings and workspace folders."""

import asyncio

from lsprotocol import types

from lsp_server.lsp.base import repeat
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.indexing import index_folder
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import EDITOR_SESSION
from lsp_server.session.session import Session
from lsp_server.write.recovery import recover_interrupted_writes


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    client = server.client
    client.positions = Positions(server.workspace.position_encoding or "utf-16")
    folders = client.stated("workspaceFolders")
    if not (folders and isinstance(folders, list)):
        folders = [{"uri": client.stated("rootUri")}]
    uris = [each.get("uri") for each in folders if isinstance(each, dict)]
    server.folders.roots = [root for uri in uris if isinstance(uri, str) and (root := path_of(uri))]
    server.folders.configure(client.stated("initializationOptions"))


@server.feature(types.INITIALIZED)
def initialized(params: types.InitializedParams) -> None:
    for seconds, step in server.periodic:
        server.spawn(repeat(seconds, step))
    for root in server.folders.roots:
        _open_folder(root)


@server.feature(types.SHUTDOWN)
def shutdown(params: Json) -> None:
    server.protocol.shutting_down = True
    server.buffers.clear()  # The client sends no more changes, so they would go out of date.
    server.bridge.close()


@server.feature(types.EXIT)
def exit_now(params: Json) -> None:
    server.exit()


@server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def change_configuration(params: Json) -> None:
    server.folders.configure(params.get("settings"))
    if server.folders.refresh():
        server.settings_changed()


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {path_of(folder.uri) for folder in params.event.removed}
    added = [root for folder in params.event.added if (root := path_of(folder.uri))]
    server.folders.roots = [root for root in server.folders.roots if root not in removed] + added
    for buffer in server.buffers.values():
        buffer.workspace = server.folders.of(buffer.identity.path)
    for root in added:
        _open_folder(root)
    server.settings_changed()


def _open_folder(root: str) -> None:
    workspace = server.folders.of(root)
    server.spawn(asyncio.to_thread(recover_interrupted_writes, workspace))
    server.spawn(index_folder(server, root))


async def _trim_stores() -> None:
    for home in {*server.folders.open, *(each.workspace for each in server.buffers.values())}:
        await asyncio.to_thread(Session(home, EDITOR_SESSION).tidy)


server.every(5, _trim_stores)
