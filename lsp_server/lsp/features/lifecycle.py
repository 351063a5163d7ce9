"""Starting and stopping, settings and workspace folders."""

import asyncio
from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_server.lsp.base import repeat
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.indexing import index_folder
from lsp_server.lsp.positions import Positions
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.server import server
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.workspace.paths import real_path
from lsp_server.write.recovery import recover_interrupted_writes


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    client = server.client
    client.positions = Positions(server.workspace.position_encoding or "utf-16")
    folders = client.stated("workspaceFolders")
    if not (folders and isinstance(folders, list)):
        folders = [{"uri": client.stated("rootUri")}]
    for folder in folders:
        if isinstance(folder, dict) and isinstance(folder.get("uri"), str):
            server.folders.add(folder["uri"])
    server.folders.configure(client.stated("initializationOptions"))


@server.feature(types.INITIALIZED)
def initialized(params: types.InitializedParams) -> None:
    server.protocol.prepare_for_typing()
    server.spawn(_ask_for_settings(at_start=True))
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
    if server.folders.configure(params.get("settings")):
        _use_new_settings()
    else:  # Such a notification only says that it is time to ask.
        server.spawn(_ask_for_settings(at_start=False))


async def _ask_for_settings(*, at_start: bool) -> None:
    if not server.client.capability("workspace.configuration"):
        return
    with suppress(JsonRpcException):
        request = {"items": [{"section": "hashline"}]}
        match await server.client.request(types.WORKSPACE_CONFIGURATION, request):
            # An editor that has no such section must not erase its initialization options.
            case [dict() as settings] if settings or not at_start:
                server.folders.configure({"hashline": settings})
                _use_new_settings()


def _use_new_settings() -> None:
    overridden, server.hints_enabled = server.hints_enabled is not None, None
    if server.folders.refresh() or overridden:
        server.settings_changed()


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {path_of(folder.uri) for folder in params.event.removed}
    server.folders.roots = [root for root in server.folders.roots if root not in removed]
    for folder in params.event.added:
        if root := server.folders.add(folder.uri):
            _open_folder(root)
    server.assign_workspaces(server.buffers.values())
    server.settings_changed()


def _open_folder(root: str) -> None:
    workspace = server.folders.of(root)
    # On the worker, so that no document is analyzed before its history is there.
    server.query(lambda _: workspace.take_over_old_store(real_path(root)))
    server.spawn(asyncio.to_thread(recover_interrupted_writes, workspace))
    server.spawn(index_folder(server, root))


async def _trim_stores() -> None:
    for home in {*server.folders.open, *(each.workspace for each in server.buffers.values())}:
        await asyncio.to_thread(Session(home, EDITOR_SESSION).tidy)


server.every(5, _trim_stores)
