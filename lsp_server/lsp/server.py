"""The server's state.

The event loop keeps the buffers and answers for hints. All else runs on one worker thread, in
the order asked, on a snapshot of the buffers; so typing never waits for git or for a diff.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from lsp_server.lsp.bridge import Bridge
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.citers import ReferenceIndex
from lsp_server.lsp.client import Client
from lsp_server.lsp.editing import Editing
from lsp_server.lsp.folders import Folders, path_of
from lsp_server.lsp.publisher import Publisher
from lsp_server.lsp.rpc import Connection, log
from lsp_server.lsp.scene import CachedAnalysis, ServerSnapshot
from lsp_server.workspace.workspace import Workspace

T = TypeVar("T")


class Server:
    def __init__(self, connection: Connection, **workspace_options: Any) -> None:
        self.client = Client(connection)
        self.folders = Folders(self.client.warn, workspace_options)
        self.buffers: dict[str, Buffer] = {}
        self.hints_toggled = False
        self.cancelled_progress: set[object] = set()
        self.publisher = Publisher(self)
        self.editing = Editing(self)
        self.bridge = Bridge(self)
        self.citers = ReferenceIndex(self)
        self.analyses: dict[str, CachedAnalysis] = {}
        """Touched by the worker alone."""
        self._worker = ThreadPoolExecutor(1, "worker")
        self._tasks: set[asyncio.Task[Any]] = set()

    def workspace_of(self, uri: str) -> Workspace:
        buffer = self.buffers.get(uri)
        return buffer.workspace if buffer else self.folders.of(path_of(uri))

    def scene(self) -> ServerSnapshot:
        snapshots = {uri: (each.snapshot(), each.workspace) for uri, each in self.buffers.items()}
        return ServerSnapshot(snapshots, self.client, self.analyses)

    def query(self, work: Callable[[ServerSnapshot], T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(self._worker.submit(work, self.scene()))

    async def query_aside(self, work: Callable[[ServerSnapshot], T]) -> T:
        """For work that reviews nothing, and should neither wait for the worker nor hold it up."""
        return await asyncio.to_thread(work, self.scene())

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def settings_changed(self) -> None:
        self.client.refresh("inlayHint")
        self.publisher.publish_now()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)


async def repeat(step: Callable[[], Awaitable[None]], interval_s: float) -> None:
    """For good, whatever a step raises."""
    last_failure = ""
    while True:
        await asyncio.sleep(interval_s)
        try:
            await step()
        except Exception as error:
            if repr(error) != last_failure:
                log.exception("A background task failed")
            last_failure = repr(error)
