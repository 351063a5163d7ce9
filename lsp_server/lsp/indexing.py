"""Filling the map cache in the background, with progress where the editor shows it."""

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_server.errors import HashlineError
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.lsp.server import Server

# The first hints come first.
_DELAY_S = 1.0


async def index_folder(server: "Server", root: str) -> None:
    await asyncio.sleep(_DELAY_S)
    workspace = server.folders.of(root)
    if workspace.settings.maps.background_index:
        await _index(server, workspace)


async def _index(server: "Server", workspace: Workspace) -> None:
    client, loop = server.client, asyncio.get_running_loop()
    token = f"hashline-index-{os.urandom(4).hex()}"
    shown = False
    if client.capability("window.workDoneProgress"):
        with suppress(JsonRpcException):
            await client.request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, {"token": token})
            shown = True

    def report(**value: object) -> None:
        if shown:
            client.notify(types.PROGRESS, {"token": token, "value": value})

    def progress(done: int, total: int) -> None:
        value = {"message": f"{done}/{total} files", "percentage": 100 * done // max(total, 1)}
        loop.call_soon_threadsafe(lambda: report(kind="report", **value))

    def cancelled() -> bool:
        return token in server.cancelled_progress or workspace.root not in server.folders.roots

    def run() -> str:
        from lsp_server.features.index.background import index_in_background

        done = index_in_background(workspace, progress, cancelled)
        return f"{done.files} files, {done.parsed} parsed" if done else "Cancelled"

    report(kind="begin", title="Mapping symbols", percentage=0, cancellable=True)
    outcome = "Failed"
    try:
        outcome = await asyncio.to_thread(run)
    except HashlineError as error:
        client.warn(error.message)
    finally:
        report(kind="end", message=outcome)
