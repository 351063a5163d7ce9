"""The server with all its parts. The modules in features/ register their handlers on `server`."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable
from typing import NoReturn, TypeVar

from lsprotocol import types

from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.bridge import Bridge
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.editing import Editing
from lsp_server.lsp.merging import Merging
from lsp_server.lsp.origins import Origins
from lsp_server.lsp.publisher import Publisher
from lsp_server.lsp.references import ReferenceIndex
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.writing import WritableSnapshot
from lsp_server.write.commit import refusals

T = TypeVar("T")
_ATTEMPTS = 3
ActionProvider = Callable[[ServerSnapshot, str, types.Range], Iterable[types.CodeAction]]
HoverProvider = Callable[[ServerSnapshot, str, types.Position], Iterable[str]]
"""Gives paragraphs of the hover."""


class Server(BaseServer):
    def __init__(self) -> None:
        super().__init__()
        self.references = ReferenceIndex(self)
        self.editing = Editing(self)
        self.merging = Merging(self, self.editing)
        self.bridge = Bridge(self, self.editing, self.merging)
        self.publisher = Publisher(self, self.references)
        self.origins = Origins(self.folders)
        self.hints_enabled: bool | None = None
        """Overrides the setting, until the editor's settings change."""
        self.action_providers: list[ActionProvider] = []
        self.hover_providers: list[HoverProvider] = []
        self.periodic: list[tuple[float, Callable[[], Awaitable[None]]]] = []

    def every(self, seconds: float, step: Callable[[], Awaitable[None]]) -> None:
        """Repeat `step` once the client has initialized."""
        self.periodic.append((seconds, step))

    async def write(self, work: Callable[[WritableSnapshot], T], *, save: bool = False) -> T:
        """Run code that calls `commit`, so that it writes through this server's editor.

        With `save`, buffers that were clean are saved afterwards, if the editor can do that.
        `work` runs again, on a new snapshot, if someone changed its lines meanwhile.
        """

        async def attempt() -> T:
            return await asyncio.to_thread(work, WritableSnapshot(self, self.editing, save=save))

        try:
            with refusals():
                for _ in range(_ATTEMPTS - 1):
                    try:
                        return await attempt()
                    except HashlineError as error:
                        if error.code != "file-changed":
                            raise
                return await attempt()
        finally:
            await self.query(lambda _: self.analyses.clear())
            self.publisher.publish_now()

    def assign_workspaces(self, buffers: Iterable[Buffer]) -> None:
        """Find the workspace of each of these buffers again. Untitled ones depend on the others."""
        for buffer in buffers:
            if path := buffer.identity.path:
                buffer.workspace = self.folders.of(path)
                continue
            in_use = (each.workspace for each in self.buffers.values() if each.identity.path)
            candidates = dict.fromkeys([*map(self.folders.of, self.folders.roots), *in_use])
            self.origins.assign(buffer, list(candidates) or [self.folders.of("")])

    def settings_changed(self) -> None:
        self.client.refresh("inlayHint")
        self.publisher.publish_now()

    def exit(self) -> NoReturn:
        """Exit without waiting for threads. One may be waiting for git, and writes are atomic."""
        self.bridge.close()
        os._exit(0 if self.protocol.shutting_down else 1)


server = Server()
