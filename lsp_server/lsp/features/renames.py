"""Keeping plans and citations right when a file or a folder is renamed in the editor."""

import asyncio
import os
from collections import defaultdict

from lsprotocol import types

from lsp_server.documents.fix import edits_for_renames
from lsp_server.errors import HashlineError
from lsp_server.lsp.folders import entry_of, uri_of
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.rewrites import Rewrite, prepare, workspace_edit
from lsp_server.lsp.server import server
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.workspace.editors import BufferEdit
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import Workspace

_ANY_FILE = types.FileOperationRegistrationOptions(
    filters=[types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")]
)


@server.feature(types.WORKSPACE_WILL_RENAME_FILES, _ANY_FILE)
async def will_rename(params: types.RenameFilesParams) -> Json | None:
    """The editor applies these edits itself, just before it renames."""
    # A plan's own rename comes with all the edits that its author meant.
    by_home = {} if server.editing.is_renaming else _by_workspace(params)

    def rewrites(snapshot: ServerSnapshot) -> list[Rewrite]:
        found = []
        for home, renames in by_home.items():
            for file, repair in edits_for_renames(snapshot.overlaid(home), renames):
                edit = BufferEdit(file.path, file.name, file.text, repair.spliced.text)
                try:
                    found.append(prepare(snapshot, edit._replace(encoding=file.encoding)))
                except HashlineError as error:
                    server.client.warn(f"{file.name} was not updated. {error.message}")
        return [each for each in found if each.text_edits]

    found = await server.query_aside(rewrites)
    return workspace_edit(server.client, found) if found else None


@server.feature(types.WORKSPACE_DID_RENAME_FILES, _ANY_FILE)
async def did_rename(params: types.RenameFilesParams) -> None:
    """Closed documents that still cite an old path get diagnostics too, until they are mended."""
    for home, renames in _by_workspace(params).items():
        names = await asyncio.to_thread(_base_names, renames)
        for path in await server.references.documents_citing(home, names):
            server.publisher.watch(uri_of(path), home)
    server.publisher.publish_now()


def _by_workspace(params: types.RenameFilesParams) -> dict[Workspace, dict[str, str]]:
    found: dict[Workspace, dict[str, str]] = defaultdict(dict)
    for each in params.files:
        old, new = entry_of(each.old_uri), entry_of(each.new_uri)
        # Renaming a link leaves the file that it leads to, and its citations, as they are.
        if old and new and not os.path.islink(old):
            home = server.folders.of(os.path.dirname(old))
            if server.folders.is_project(home):
                found[home][old] = new
    return found


def _base_names(renames: dict[str, str]) -> set[str]:
    inside = (name for new in renames.values() if os.path.isdir(new) for name in list_files(new))
    return set(map(os.path.basename, [*renames, *inside]))
