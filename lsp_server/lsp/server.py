"""The server with all its parts. The modules in features/ register their handlers on `server`."""

import os
from collections.abc import Awaitable, Callable, Iterable
from typing import NoReturn, TypeVar

from lsprotocol import types

from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.bridge import Bridge
from lsp_server.lsp.editing import Editing, WritableSnapshot
from lsp_server.lsp.publisher import Publisher
from lsp_server.lsp.references import ReferenceIndex
from lsp_server.lsp.snapshot import ServerSnapshot

T = TypeVar("T")
ActionProvider = Callable[[ServerSnapshot, str, types.Range], Iterable[types.CodeAction]]
HoverProvider = Callable[[ServerSnapshot, str, types.Position], types.Hover | None]


class Server(BaseServer):
    def __init__(self) -> None:
        super().__init__()
        self.references = ReferenceIndex(self)
        self.editing = Editing(self)
        self.bridge = Bridge(self, self.editing)
        self.publisher = Publisher(self, self.references)
        self.hints_toggled = False
        self.action_providers: list[ActionProvider] = []
        self.hover_providers: list[HoverProvider] = []
        self.periodic: list[tuple[float, Callable[[], Awaitable[None]]]] = []

    def every(self, seconds: float, step: Callable[[], Awaitable[None]]) -> None:
        """Repeat `step` once the client has initialized."""
        self.periodic.append((seconds, step))

    async def write(self, work: Callable[[WritableSnapshot], T], *, save: bool = False) -> T:
        """Run code that calls `commit`, so that it writes through this server's editor.

        With `save`, buffers that were clean are saved afterwards, if the editor can do that.
        """
        try:
            return await self.editing.run(work, save=save)
        finally:
            await self.query(lambda _: self.analyses.clear())
            self.publisher.publish_now()

    def settings_changed(self) -> None:
        self.client.refresh("inlayHint")
        self.publisher.publish_now()

    def exit(self) -> NoReturn:
        """Exit without waiting for threads. One may be waiting for git, and writes are atomic."""
        self.bridge.close()
        os._exit(0 if self.protocol.shutting_down else 1)


server = Server()
