"""A local socket, or a named pipe on Windows, that only its owner can use."""

import json
import logging
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Client, Listener
from queue import Empty, SimpleQueue
from typing import Any

_RETRY_S = 0.1


class Endpoint:
    """The listening end. `talk` is given each connection, on a thread of its own."""

    def __init__(self, talk: Callable[[Any], None]) -> None:
        self.id = f"{os.getpid()}-{os.urandom(4).hex()}"
        self.address = ""
        self._talk = talk
        self._folder = ""
        self._listener: Listener | None = None

    @property
    def is_listening(self) -> bool:
        """A cleaner of temporary files may have removed the socket."""
        return bool(self.address) and (not self._folder or os.path.exists(self.address))

    def listen(self) -> None:
        if self.is_listening:
            return
        if sys.platform == "win32":
            address = rf"\\.\pipe\hashline-{self.id}"
        else:  # Not in the cache folder, whose path may be too long for a socket's.
            self._folder = tempfile.mkdtemp(prefix="hashline-")
            address = os.path.join(self._folder, "socket")
        listener = self._listener = Listener(address, backlog=64)
        self.address = address
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def close(self) -> None:
        if self._folder and self._listener:
            with suppress(OSError):
                self._listener.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _accept(self, listener: Listener) -> None:
        while True:
            try:
                threading.Thread(target=self._serve, args=[listener.accept()], daemon=True).start()
            except (OSError, RuntimeError):  # Out of descriptors or threads, for now.
                time.sleep(_RETRY_S)

    def _serve(self, connection: Any) -> None:
        try:
            with connection, suppress(OSError, EOFError):
                self._talk(connection)
        except Exception:
            logging.getLogger(__name__).exception("A request from another process failed")


def exchange(address: str, request: Mapping[str, object], timeout: float) -> Any:
    """The reply to one JSON request. Raises TimeoutError, or whatever the connection raised."""
    outcome: SimpleQueue[bytes | Exception] = SimpleQueue()

    # Connecting and sending can block as well as receiving, and take no time-out.
    def talk() -> None:
        try:
            with Client(address) as connection:
                connection.send_bytes(json.dumps(request).encode())
                outcome.put(connection.recv_bytes() if connection.poll(timeout) else TimeoutError())
        except (OSError, EOFError) as error:
            outcome.put(error)

    threading.Thread(target=talk, daemon=True).start()
    try:
        reply = outcome.get(timeout=timeout)
    except Empty:
        raise TimeoutError from None
    if isinstance(reply, Exception):
        raise reply
    return json.loads(reply)
