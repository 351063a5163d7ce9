"""Starting and stopping, settings and workspace folders."""

import asyncio

from lsprotocol import types

from lsp_server import __version__
from lsp_server.lsp.features.commands import COMMANDS
from lsp_server.lsp.folders import path_of
from lsp_server.lsp.indexing import index_folder
from lsp_server.lsp.rpc import Json
from lsp_server.lsp.scene import EDITOR_SESSION
from lsp_server.lsp.server import Server, repeat
from lsp_server.session.session import Session
from lsp_server.write.recovery import recover_interrupted_writes

_POLL_S, _UPKEEP_S = 0.5, 5
_CAPABILITIES = {
    "textDocumentSync": {
        "openClose": True,
        "change": types.TextDocumentSyncKind.Incremental,
        "save": {"includeText": False},
    },
    "inlayHintProvider": True,
    "codeActionProvider": {"codeActionKinds": ["quickfix", "refactor", "source.fixAll.hashline"]},
    "executeCommandProvider": {"commands": list(COMMANDS)},
    "definitionProvider": True,
    "hoverProvider": True,
    "documentLinkProvider": {},
    "referencesProvider": True,
    "codeLensProvider": {},
    "completionProvider": {"triggerCharacters": ["@"]},
    "documentSymbolProvider": {"label": "Hashline"},
    "workspaceSymbolProvider": True,
    "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
}


def initialize(server: Server, params: Json) -> Json:
    """The params stay plain JSON: their types take longer to compile than the rest of the start."""
    client = server.client
    client.greet(params)
    folders = params.get("workspaceFolders")
    if not (folders and isinstance(folders, list)):
        folders = [{"uri": params.get("rootUri")}]
    uris = [each.get("uri") for each in folders if isinstance(each, dict)]
    server.folders.roots = [root for uri in uris if isinstance(uri, str) and (root := path_of(uri))]
    server.folders.configure(params.get("initializationOptions"))
    client.connection.initialized = True
    return {
        "capabilities": {"positionEncoding": client.positions.encoding, **_CAPABILITIES},
        "serverInfo": {"name": "hashline", "version": __version__},
    }


def initialized(server: Server, params: Json) -> None:
    server.spawn(repeat(server.publisher.poll, _POLL_S))
    server.spawn(repeat(lambda: _trim_stores(server), _UPKEEP_S))
    for root in server.folders.roots:
        _open_folder(server, root)


def shutdown(server: Server, params: Json) -> None:
    server.client.connection.shutting_down = True
    server.buffers.clear()  # No more changes will be heard of.
    server.bridge.close()


def change_configuration(server: Server, params: Json) -> None:
    server.folders.configure(params.get("settings"))
    if server.folders.refresh():
        server.settings_changed()


def change_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {path_of(folder.uri) for folder in params.event.removed}
    added = [root for folder in params.event.added if (root := path_of(folder.uri))]
    server.folders.roots = [root for root in server.folders.roots if root not in removed] + added
    for buffer in server.buffers.values():
        buffer.workspace = server.folders.of(buffer.identity.path)
    for root in added:
        _open_folder(server, root)
    server.settings_changed()


def cancel_progress(server: Server, params: types.WorkDoneProgressCancelParams) -> None:
    server.cancelled_progress.add(params.token)


async def _trim_stores(server: Server) -> None:
    for home in {*server.folders.open, *(each.workspace for each in server.buffers.values())}:
        await asyncio.to_thread(Session(home, EDITOR_SESSION).tidy)


def _open_folder(server: Server, root: str) -> None:
    workspace = server.folders.of(root)
    server.spawn(server.query_aside(lambda _: recover_interrupted_writes(workspace)))
    server.spawn(index_folder(server, root))
