"""The editor's end of the bridge: its buffers, served to the CLI, hooks and MCP servers.

workspace/editors.py is the other end. Only their owner can open the socket and the registry.
"""

import asyncio
import json
import os
from contextlib import suppress
from typing import Any

from pygls.exceptions import JsonRpcException

from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer
from lsp_server.lsp.editing import Editing, EditOptions
from lsp_server.lsp.merging import Merging
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.rewrites import keeps_bytes
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.lsp.sync_state import SyncState
from lsp_server.store.location import make_private
from lsp_server.workspace.channel import Endpoint
from lsp_server.workspace.editors import BufferEdit, registry_folder
from lsp_server.workspace.files import File
from lsp_server.workspace.open_files import when_closed


class Bridge:
    def __init__(self, server: BaseServer, editing: Editing, merging: Merging) -> None:
        self._server, self._editing, self._merging = server, editing, merging
        self._endpoint = Endpoint(self._talk)
        self._entry = os.path.join(registry_folder(), f"{self._endpoint.id}.json")
        self._announced: Json = {"unsaved": [], "savable": [], "saving_until": 0}
        self._warned = False

    def announce(self, *, check: bool = False) -> None:
        """Update our entry in the registry. With `check`, also restore it if it was deleted."""
        buffers = [each for each in self._server.buffers.values() if each.identity.path]
        for buffer in buffers:
            is_new = buffer.identity.path not in self._announced["unsaved"]
            if buffer.maybe_unsaved and (check or is_new):
                buffer.update_spelling()
        unsaved = sorted(
            {each.identity.path for each in buffers if each.maybe_unsaved or each.is_auto_saving}
        )
        savable = sorted(filter(self._server.client.can_save, {b.identity.path for b in buffers}))
        lost = check and (unsaved or savable) and not self._is_reachable
        entry = {"unsaved": unsaved, "savable": savable, "saving_until": self._merging.saving_until}
        if entry == self._announced and not lost:
            return
        try:
            self._endpoint.listen()
            address = self._endpoint.address
            make_private(registry_folder())
            with open(f"{self._entry}.new", "w", encoding="ascii") as file:
                json.dump({"address": address, **entry}, file)
            when_closed(os.replace, f"{self._entry}.new", self._entry)
            self._announced = entry
        except OSError as error:
            if not self._warned:
                self._server.client.warn(f"Agents cannot see this editor's unsaved text: {error}")
            self._warned = True

    def close(self) -> None:
        with suppress(OSError):
            when_closed(os.remove, self._entry)
        self._endpoint.close()

    @property
    def _is_reachable(self) -> bool:
        return self._endpoint.is_listening and os.path.exists(self._entry)

    def _talk(self, connection: Any) -> None:
        answer = self._answer(json.loads(connection.recv_bytes()))
        connection.send_bytes(json.dumps(self._server.client.wait_for(answer)).encode())

    async def _answer(self, request: Json) -> Json:
        try:
            match request["do"]:
                case "text":
                    snapshot = await self._settled(request["path"])
                    file = await asyncio.to_thread(_unsaved, snapshot, request["path"])
                    return {"text": file.text.raw if file else None}
                case "holds":
                    return {"holds": await self._holds(BufferEdit.from_json(request["edit"]))}
                case "apply":
                    edits = list(map(BufferEdit.from_json, request["edits"]))
                    return {"unsaved": await self._apply(edits, request["deadline"])}
                case "save":
                    return {"saved": await self._save(request["path"])}
            why = "The editor runs another version of Hashline. Restart it, or the agent."
            raise HashlineError("editor-refused", why)
        except HashlineError as error:
            return {"error": {"code": error.code, "message": error.message}}

    async def _settled(self, path: str) -> ServerSnapshot:
        await self._merging.catch_up(path)
        return await self._editing.settled_snapshot([path])

    async def _holds(self, edit: BufferEdit) -> str | None:
        """`unsaved`, `clean` if the editor can make the edit and save it, or None."""
        client = self._server.client
        can_save = client.can_save(edit.source) and await client.is_responsive()
        snapshot = await self._settled(edit.source)
        if await asyncio.to_thread(_unsaved, snapshot, edit.source):
            return "unsaved"
        buffer = snapshot.buffer_at(edit.source)
        if not (can_save and buffer and snapshot.sync_state(buffer) is SyncState.CLEAN):
            return None
        return "clean" if await asyncio.to_thread(keeps_bytes, client, buffer, edit) else None

    async def _apply(self, edits: list[BufferEdit], deadline: float) -> list[str]:
        try:
            outcome = await self._editing.apply(
                edits, EditOptions("An agent's edit", True, deadline)
            )
        except HashlineError as error:
            if error.code == "editor-outdated":  # The next attempt goes to the disk.
                raise HashlineError("file-changed", error.message) from None
            raise
        finally:
            self.announce()
        return sorted(outcome.unsaved)

    async def _save(self, path: str) -> bool:
        client, snapshot = self._server.client, self._server.snapshot()
        if not (buffer := snapshot.buffer_at(path)) or not snapshot.has_changes(buffer):
            return True
        with suppress(JsonRpcException):
            if client.applies_edits and await client.is_responsive():
                reply = await client.request("hashline/save", {"uri": buffer.uri})
                return isinstance(reply, dict) and bool(reply.get("saved"))
        return False


def _unsaved(snapshot: ServerSnapshot, path: str) -> File | None:
    buffer = snapshot.buffer_at(path)
    if not buffer or not snapshot.has_changes(buffer):
        return None
    file = snapshot.document(buffer.uri).file
    if snapshot.sync_state(buffer) is SyncState.CONFLICTING:
        why = f"{file.name} has unsaved changes in an editor, and has changed on disk since."
        raise HashlineError("editor-conflict", f"{why} Save or reload it there.")
    twins = (each for each in snapshot.buffers.values() if each.path == path)
    if any(snapshot.has_changes(each) and each.text.digest != file.text.digest for each in twins):
        why = f"{file.name} is open under two names, with different unsaved changes."
        raise HashlineError("editor-conflict", f"{why} Save or revert one.")
    return file
