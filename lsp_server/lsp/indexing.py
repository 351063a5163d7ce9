"""Filling the map cache in the background, with progress where the editor shows it."""

import asyncio
import os
from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer

# Indexing waits, so that it does not slow the first hints.
_DELAY_S = 1.0


async def index_folder(server: BaseServer, root: str) -> None:
    await asyncio.sleep(_DELAY_S)
    workspace = server.folders.of(root)
    if not workspace.settings.maps.background_index:
        return
    token, bar = f"hashline-index-{os.urandom(4).hex()}", server.work_done_progress
    if server.client.capability("window.workDoneProgress"):
        with suppress(JsonRpcException):
            await bar.create_async(token)
    shown = bar.tokens.get(token)

    def progress(done: int, total: int) -> None:
        percentage = 100 * done // max(total, 1)
        value = types.WorkDoneProgressReport(message=f"{done}/{total} files", percentage=percentage)
        if shown:
            server.client.loop.call_soon_threadsafe(bar.report, token, value)

    def cancelled() -> bool:
        return bool(shown and shown.cancelled()) or root not in server.folders.roots

    def run() -> str:
        from lsp_server.features.index.background import index_in_background

        done = index_in_background(workspace, progress, cancelled)
        return f"{done.files} files, {done.parsed} parsed" if done else "Cancelled"

    if shown:
        title = "Mapping symbols"
        bar.begin(token, types.WorkDoneProgressBegin(title=title, percentage=0, cancellable=True))
    outcome = "Failed"
    try:
        outcome = await asyncio.to_thread(run)
    except HashlineError as error:
        server.client.warn(error.message)
    finally:
        if shown:
            bar.end(token, types.WorkDoneProgressEnd(message=outcome))
