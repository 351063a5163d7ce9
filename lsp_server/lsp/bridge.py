"""The editor's end of the bridge: unsaved buffers, served to the CLI and to MCP servers.

workspace/editors.py is the other end. Only their owner can open the socket and the registry.
"""

import json
import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Listener
from typing import Any

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.lsp.base import BaseServer, log
from lsp_server.lsp.buffer import SyncState
from lsp_server.lsp.editing import Editing, Rewrite, prepare
from lsp_server.lsp.protocol import Json
from lsp_server.lsp.snapshot import ServerSnapshot
from lsp_server.store.location import make_private
from lsp_server.workspace.editors import BufferEdit, registry_folder
from lsp_server.workspace.files import File

_RETRY_S = 0.1


class Bridge:
    def __init__(self, server: BaseServer, editing: Editing) -> None:
        self._server, self._editing = server, editing
        self._id = f"{os.getpid()}-{os.urandom(4).hex()}"
        self._entry = os.path.join(registry_folder(), f"{self._id}.json")
        self._folder = ""
        self._address = ""
        self._announced: set[str] = set()
        self._warned = False

    def announce(self, *, check: bool = False) -> None:
        """Update our entry in the registry. With `check`, also restore it if it was deleted."""
        buffers = self._server.buffers.values()
        unsaved = {each.identity.path for each in buffers if each.maybe_unsaved} - {""}
        lost = check and unsaved and not all(map(os.path.exists, self._files))
        if unsaved == self._announced and not lost:
            return
        self._announced = unsaved
        try:
            if not self._address or lost:
                self._listen()
            make_private(registry_folder())
            with open(f"{self._entry}.new", "w", encoding="ascii") as file:
                json.dump({"address": self._address, "unsaved": sorted(unsaved)}, file)
            os.replace(f"{self._entry}.new", self._entry)
        except OSError as error:
            if not self._warned:
                self._server.client.warn(f"Agents cannot see this editor's unsaved text: {error}")
            self._warned = True

    def close(self) -> None:
        with suppress(OSError):
            os.remove(self._entry)
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _files(self) -> list[str]:
        return [self._entry, self._address] if self._folder else [self._entry]

    def _listen(self) -> None:
        if self._address and (not self._folder or os.path.exists(self._address)):
            return
        if sys.platform == "win32":
            address = rf"\\.\pipe\hashline-{self._id}"
        else:  # Not in the cache folder, whose path may be too long for a socket's.
            self._folder = tempfile.mkdtemp(prefix="hashline-")
            address = os.path.join(self._folder, "editor")
        listener = Listener(address, backlog=64)
        self._address = address
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def _accept(self, listener: Listener) -> None:
        while True:
            try:
                threading.Thread(target=self._talk, args=[listener.accept()], daemon=True).start()
            except (OSError, RuntimeError):  # Out of descriptors or threads, for now.
                time.sleep(_RETRY_S)

    def _talk(self, connection: Any) -> None:
        try:
            with connection, suppress(OSError, EOFError):
                answer = self._answer(json.loads(connection.recv_bytes()))
                reply = self._server.client.wait_for(answer)
                connection.send_bytes(json.dumps(reply).encode())
        except Exception:
            log.exception("A request over the bridge failed")

    async def _answer(self, request: Json) -> Json:
        server, path = self._server, request["path"]
        try:
            if request["do"] == "text":
                file = await server.query_aside(lambda snapshot: _unsaved(snapshot, path))
                return {"text": file.text.raw if file else None}
            rewrite = await server.query_aside(lambda snapshot: _rewrite(snapshot, request))
            # By now the caller may have given up, and be about to try again.
            if time.time() > request["deadline"]:
                raise HashlineError("editor-unresponsive", "The editor was too slow.")
            await self._editing.apply("An agent's edit", [rewrite])
        except HashlineError as error:
            return {"error": {"code": error.code, "message": error.message}}
        return {}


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


def _rewrite(snapshot: ServerSnapshot, request: Json) -> Rewrite:
    file = _unsaved(snapshot, request["path"])
    if not file or file.text.digest != request["before"]:
        raise HashlineError("file-changed", "The file changed in the editor during the edit.")
    return prepare(snapshot, BufferEdit(file.path, file.name, file.text, Text(request["after"])))
