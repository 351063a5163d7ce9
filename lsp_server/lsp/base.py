"""A pygls server with our own buffers, and a worker thread to query them on.

The event loop keeps the buffers and answers requests for hints. Everything else runs on other
threads against a snapshot of the buffers, so typing never waits for git or for a diff.
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, get_type_hints

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcParseError
from pygls.lsp.server import LanguageServer

from lsp_server import __version__
from lsp_server.errors import HashlineError
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.client import Client
from lsp_server.lsp.folders import Folders, path_of
from lsp_server.lsp.protocol import Protocol
from lsp_server.lsp.snapshot import CachedAnalysis, ServerSnapshot
from lsp_server.resolve.kept import KeptVersions
from lsp_server.workspace.workspace import Workspace

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., Any])
log = logging.getLogger("hashline")


class BaseServer(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("hashline", __version__, protocol_cls=Protocol)
        self.client = Client(self.protocol)
        self.folders = Folders(self.client.warn)
        self.buffers: dict[str, Buffer] = {}
        self.analyses: dict[str, CachedAnalysis] = {}
        """By URI. Only the worker thread uses it."""
        self._kept = KeptVersions()
        self._worker = ThreadPoolExecutor(1, "worker")
        self._tasks: set[asyncio.Task[Any]] = set()

    def feature(self, feature_name: str, options: Any = None) -> Callable[[Handler], Handler]:
        """Register a handler. A `HashlineError` from an async one becomes an error reply."""
        register = super().feature(feature_name, options)

        def decorate(handler: Handler) -> Handler:
            async def guarded(params: Any) -> object:
                return await _with_lsp_errors(handler(params))

            self.protocol.param_types.setdefault(feature_name, get_type_hints(handler)["params"])
            register(guarded if inspect.iscoroutinefunction(handler) else handler)
            return handler

        return decorate

    def command(self, command_name: str) -> Callable[[Handler], Handler]:
        """Register a command's async handler of one object, which the client may leave out."""
        register = super().command(command_name)

        def decorate(handler: Handler) -> Handler:
            async def guarded(*arguments: Any) -> object:
                param_type = get_type_hints(handler)["params"]
                params = self.protocol.structured(next(iter(arguments), None), param_type)
                return await _with_lsp_errors(handler(params))

            register(guarded)
            return handler

        return decorate

    def report_server_error(self, error: Exception, source: object) -> None:
        if isinstance(error, JsonRpcInternalError):
            log.error("Traceback:\n%s%s", "".join((error.data or {}).get("traceback", ())), error)
        elif source is JsonRpcException:  # From the message loop.
            self.protocol.refuse(None, JsonRpcParseError(f"Parse error: {error}"))

    def workspace_of(self, uri: str) -> Workspace:
        buffer = self.buffers.get(uri)
        return buffer.workspace if buffer else self.folders.of(path_of(uri))

    def snapshot(self) -> ServerSnapshot:
        return ServerSnapshot(self.buffers, self.folders, self.client, self.analyses, self._kept)

    def query(self, work: Callable[[ServerSnapshot], T]) -> asyncio.Future[T]:
        """Run `work` on the worker thread, after the queries before it."""
        return asyncio.wrap_future(self._worker.submit(work, self.snapshot()))

    async def query_aside(self, work: Callable[[ServerSnapshot], T]) -> T:
        """Run `work` at once, on another thread. It must not use the cached analyses."""
        return await asyncio.to_thread(work, self.snapshot())

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)


async def _with_lsp_errors(handling: Awaitable[T]) -> T:
    try:
        return await handling
    except HashlineError as error:
        code = types.LSPErrorCodes.RequestFailed
        raise JsonRpcException(error.message, code, {"code": error.code}) from None


async def repeat(interval_s: float, step: Callable[[], Awaitable[None]]) -> None:
    """Run `step` for ever. A failure is logged, unless it is the same as the last one."""
    last_failure = ""
    while True:
        await asyncio.sleep(interval_s)
        try:
            await step()
        except Exception as error:
            if repr(error) != last_failure:
                log.exception("A background task failed")
            last_failure = repr(error)
