"""Merging what was written to a file into the buffer in which someone is typing.

An agent's own tools write to the disk. Left alone, the editor's next save would overwrite their
write or stop at a conflict. This is for clients that say whether a buffer is modified.
"""

import asyncio
import os
import time
from contextlib import suppress
from weakref import WeakKeyDictionary

import attrs
from pygls.exceptions import JsonRpcException

from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.buffer import Buffer, Save
from lsp_server.lsp.editing import Editing, EditOptions
from lsp_server.recording import overlaps
from lsp_server.workspace.editors import BufferEdit

# A file that has not changed for this long is taken to be completely written.
_QUIET_S = 0.1
# A save that was announced and has not been reported after this long has failed.
_SAVE_S = 3
_PATIENCE_S = 3


@attrs.define
class _Progress:
    lock: asyncio.Lock = attrs.Factory(asyncio.Lock)
    saving_until: float = 0
    """By `time.time()`. Until then, a change on disk may be half of the editor's own save."""
    announced: Save | None = None
    last_tried: object = None


class Merging:
    def __init__(self, server: BaseServer, editing: Editing) -> None:
        self._server, self._editing = server, editing
        self._progress: WeakKeyDictionary[Buffer, _Progress] = WeakKeyDictionary()

    @property
    def is_on(self) -> bool:
        return self._server.client.has_extension("merge")

    @property
    def saving_until(self) -> float:
        """When the last save ended. While one is under way, when it will count as failed."""
        return max((each.saving_until for each in self._progress.values()), default=0)

    def opened(self, buffer: Buffer) -> None:
        """Find out whether a buffer that differs from its file is unsaved, or only out of date."""
        version = buffer.version

        async def ask() -> None:
            async with self._of(buffer).lock:
                if await self._is_modified(buffer) is False and buffer.version == version:
                    buffer.mark_outdated()

        if self.is_on and buffer.identity.path and buffer.maybe_unsaved:
            self._server.spawn(ask())

    def poll(self, buffer: Buffer) -> None:
        """Start a merge, unless these two texts have been tried."""
        if self.is_on and (written := buffer.outside_write):
            progress, texts = self._of(buffer), (buffer.version, written.digest)
            if texts != progress.last_tried and not progress.lock.locked():
                progress.last_tried = texts
                self._server.spawn(self._catch_up(buffer))

    async def catch_up(self, path: str) -> None:
        """Return once the buffers of a file have what was written to it, as far as they can."""
        for buffer in list(self._server.buffers.values()) if self.is_on else ():
            if buffer.identity.path == path:
                await self._catch_up(buffer)

    async def before_save(self, buffer: Buffer) -> None:
        """Merge, and give the file back the time that the editor knows, so that it just saves."""
        progress = self._of(buffer)
        progress.saving_until = time.time()
        if self.is_on:
            await self._catch_up(buffer, is_saving=True)
        progress.announced = Save(buffer.base, buffer.snapshot().text)
        progress.saving_until = time.time() + _SAVE_S
        if (mtime := buffer.mtime_before_merge) is not None:
            with suppress(OSError):  # The editor then reports a conflict, and nothing is lost.
                os.utime(buffer.identity.path, ns=(time.time_ns(), mtime))

    def saved(self, buffer: Buffer) -> Save:
        """Note that a save has ended, and return what it wrote."""
        progress, now = self._of(buffer), time.time()
        announced = progress.announced if now < progress.saving_until else None
        progress.announced, progress.saving_until = None, now
        return buffer.saved(announced)

    def _of(self, buffer: Buffer) -> _Progress:
        return self._progress.setdefault(buffer, _Progress())

    async def _catch_up(self, buffer: Buffer, *, is_saving: bool = False) -> None:
        async with self._of(buffer).lock:
            buffer.compare_with_disk()
            is_needed = buffer.outside_write and await self._is_modified(buffer)
            if is_needed and await self._wait_for_writer(buffer):
                await self._merge(buffer, is_saving)

    async def _wait_for_writer(self, buffer: Buffer) -> bool:
        """Whether the file has come to rest."""
        deadline = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline:
            buffer.compare_with_disk()
            is_saving = time.time() < self._of(buffer).saving_until
            age = abs(time.time_ns() - buffer.disk_mtime) / 1e9
            if not buffer.outside_write or (age > _QUIET_S and not is_saving):
                return True
            await asyncio.sleep(_QUIET_S / 4)
        return False

    async def _merge(self, buffer: Buffer, is_saving: bool) -> None:
        base, written, typed = buffer.base, buffer.outside_write, buffer.snapshot()
        if not base or not written:
            return
        history = buffer.workspace.history_of(typed.path)
        both = await asyncio.to_thread(overlaps.combined, base, typed.text, written)
        writers: set[str] = set()
        if both.overlaps and not overlaps.is_logged_as_an_agents(history, written):
            # Only a save cannot wait for a running call to be logged. And lines give way only if
            # their writer can be told: otherwise the editor asks the person.
            writers = overlaps.running_writers(history) if is_saving else writers
            if not writers:
                return
        if buffer.base is not base:  # It was saved or reloaded meanwhile.
            return
        edit = BufferEdit(typed.path, buffer.workspace.name_of(typed.path), typed.text, both.text)
        options = EditOptions("Merge a change on disk", False, time.time() + _PATIENCE_S)
        with suppress(HashlineError):
            with buffer.taking_in(written):
                if both.text.digest != typed.text.digest:
                    await self._editing.apply([edit], options)
            self._server.client.notify("hashline/merged", {"uri": typed.uri})
            if writers:
                overlaps.tell_given_way(history, writers, both.overlaps)
            elif both.overlaps:
                overlaps.record_given_way(history, both.surviving)

    async def _is_modified(self, buffer: Buffer) -> bool | None:
        """None if the editor does not say."""
        client = self._server.client
        with suppress(JsonRpcException):
            if await client.is_responsive():
                reply = await client.request("hashline/isModified", {"uri": buffer.identity.uri})
                return reply.get("modified") if isinstance(reply, dict) else None
        return None
