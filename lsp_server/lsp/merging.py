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
from lsp_server.lsp.buffer import Buffer
from lsp_server.lsp.editing import Editing, EditOptions
from lsp_server.lsp.sync_state import PendingSave, Save
from lsp_server.recording import overlaps
from lsp_server.workspace.editors import BufferEdit

# A file that has not changed for this long is taken to be completely written.
_QUIET_S = 0.1
# A save that was announced and has not been reported after this long has failed.
_SAVE_S = 3
# A call that is younger than this is about to write, and not waiting for a person's approval.
_CALL_S = 0.6
_PATIENCE_S = 3


@attrs.define
class _Progress:
    lock: asyncio.Lock = attrs.Factory(asyncio.Lock)
    saving_until: float = 0
    """By `time.time()`. Until then, a change on disk may be half of the editor's own save."""
    announced: PendingSave | None = None
    """The save that is under way, unless a merge has come after it."""
    is_save_owed: bool = False
    """Whether a save was announced and has not been reported."""
    last_tried: object = None

    def is_untried(self, attempt: object) -> bool:
        """Notes the attempt too."""
        former, self.last_tried = self.last_tried, attempt
        return former != attempt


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
        """Start a merge, or make a save that failed for want of one. Neither is tried twice."""
        progress = self._of(buffer)
        if not self.is_on or progress.lock.locked():
            return
        if written := buffer.outside_write:
            if progress.is_untried((buffer.version, written.digest)):
                self._server.spawn(self._catch_up(buffer))
        elif self._is_held_up(buffer) and progress.is_untried(buffer.base):
            self._server.spawn(self._save(buffer))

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
            await self._wait_for_calls(buffer)
            await self._catch_up(buffer, is_saving=True)
        progress.announced = PendingSave(buffer.base, [buffer.snapshot().text])
        progress.saving_until, progress.is_save_owed = time.time() + _SAVE_S, True
        if (mtime := buffer.mtime_before_merge) is not None:
            with suppress(OSError):  # The editor then reports a conflict, and nothing is lost.
                os.utime(buffer.identity.path, ns=(time.time_ns(), mtime))

    def changed(self, buffer: Buffer) -> None:
        progress = self._of(buffer)
        if progress.announced and time.time() < progress.saving_until:
            progress.announced.texts.append(buffer.snapshot().text)

    def saved(self, buffer: Buffer) -> Save:
        """Note that a save has ended, and return what it wrote."""
        progress = self._of(buffer)
        announced, progress.announced = progress.announced, None
        progress.saving_until, progress.is_save_owed = time.time(), False
        return buffer.saved(announced)

    def _of(self, buffer: Buffer) -> _Progress:
        return self._progress.setdefault(buffer, _Progress())

    def _is_held_up(self, buffer: Buffer) -> bool:
        """Whether a save has stopped at a write which is merged by now.

        VS Code does not wait long for a merge, and stops auto-saving at a conflict. Neovim asks
        before it writes, so there it was the person's choice.
        """
        progress = self._of(buffer)
        has_failed = progress.is_save_owed and time.time() > progress.saving_until
        is_merged = has_failed and buffer.mtime_before_merge is not None
        return is_merged and not self._server.client.is_neovim

    async def _save(self, buffer: Buffer) -> None:
        with suppress(JsonRpcException):
            await self._server.client.request("hashline/save", {"uri": buffer.identity.uri})

    async def _catch_up(self, buffer: Buffer, *, is_saving: bool = False) -> None:
        async with self._of(buffer).lock:
            buffer.compare_with_disk()
            if not buffer.outside_write:
                return
            if (is_modified := await self._is_modified(buffer)) is False:
                buffer.save_times.clear()  # No auto-save is under way: it is only out of date.
                if is_saving and self._server.client.has_extension("changedOnDisk"):
                    await self._reload(buffer)
            elif is_modified and await self._wait_for_writer(buffer):
                await self._merge(buffer, is_saving)

    async def _reload(self, buffer: Buffer) -> None:
        """Have an unmodified buffer reloaded, so that its save does not put the old text back."""
        if await self._wait_for_writer(buffer):
            self._server.client.notify("hashline/changedOnDisk", {"uri": buffer.identity.uri})

    async def _wait_for_calls(self, buffer: Buffer) -> None:
        """Let an agent's write go first. One in the instant of the save would be overwritten."""
        path, deadline = buffer.identity.path, time.time() + _CALL_S
        if path and buffer.workspace.contains(path):
            history = buffer.workspace.history_of(path)
            while (now := time.time()) < deadline and overlaps.is_being_written(
                history, now - _CALL_S
            ):
                await asyncio.sleep(_QUIET_S / 4)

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
            self._of(buffer).announced = None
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
