"""The server's end of `relay`: `hashline mcp` answers hooks on the side."""

import marshal
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lsp_server.hooks import relay
from lsp_server.store.location import make_private
from lsp_server.workspace.channel import Endpoint
from lsp_server.workspace.workspace import Workspace

_BEAT_S = relay.SILENCE_S / 5


@contextmanager
def answering_hooks(root: str) -> Iterator[None]:
    """Answer the hooks that run under `root`. If that cannot be set up, they do their own work."""

    def announce() -> None:
        if not os.path.exists(entry):
            make_private(relay.servers_folder())
            with open(entry, "wb") as file:
                marshal.dump((relay.traits(), root, endpoint.address), file)

    def talk(connection: Any) -> None:
        try:
            _answer(connection)
        finally:
            announce()  # A hook that waited in vain has removed the file.
        _hold_open(idle)

    idle = Workspace(root, lambda _: None)
    endpoint = Endpoint(talk)
    entry = os.path.join(relay.servers_folder(), endpoint.id)
    with suppress(OSError):
        relay.forget_the_dead()
        endpoint.listen()
        announce()
    try:
        yield
    finally:
        endpoint.close()
        relay.forget(entry)
        idle.close()


def _answer(connection: Any) -> None:
    connection.send_bytes(b"")
    client, data, cwd, seconds, path = marshal.loads(connection.recv_bytes())
    if not shutil.which("git") and shutil.which("git", path=path):  # Only the hook can ask git.
        return

    def is_awaited() -> bool:
        with suppress(OSError):  # The hook sends no more, so only its leaving can be read.
            return not connection.poll()
        return False

    with _beating(connection):
        from lsp_server.hooks.answering import answer  # Not every client has hooks.

        outcome = answer(client, data, cwd, seconds, is_awaited)
    connection.send_bytes(marshal.dumps((outcome.reply, outcome.problem)))


def _hold_open(workspace: Workspace) -> None:
    """Stay connected to the stores. Closing the last connection makes SQLite wait for the disk."""
    for store in (workspace.store, workspace.log):
        store.reopen_if_replaced()
        if not store.is_open and os.path.exists(store.path):
            store.rows("PRAGMA user_version")


@contextmanager
def _beating(connection: Any) -> Iterator[None]:
    """Keep telling the hook that this process is alive."""

    def beat() -> None:
        with suppress(OSError):
            while not is_done.wait(_BEAT_S):
                connection.send_bytes(b"")

    is_done = threading.Event()
    (thread := threading.Thread(target=beat, daemon=True)).start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()
