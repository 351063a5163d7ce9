"""`hashline serve`: the language server on standard input and output."""

import asyncio
import logging
import os
import signal
import sys
from typing import Any, BinaryIO, NoReturn

from pygls.protocol import default_converter
from pygls.server import JsonRPCServer

from lsp_server.lsp.features.registry import HANDLERS
from lsp_server.lsp.rpc import Connection
from lsp_server.lsp.server import Server

_SWITCH_INTERVAL_S = 0.0002


def serve(**workspace_options: Any) -> None:
    """Ends the process when it is done."""
    # A stray print, here or in a library, must not land in the protocol's stream.
    stdout = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    logging.basicConfig(format="hashline: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It would log every refusal's stack.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)  # So that a busy worker delays no keystroke.
    asyncio.run(_run(sys.stdin.buffer, stdout, workspace_options))


async def _run(stdin: BinaryIO, stdout: BinaryIO, workspace_options: dict[str, Any]) -> None:
    connection = JsonRPCServer(Connection, default_converter).protocol
    assert isinstance(connection, Connection)
    server = Server(connection, **workspace_options)
    for method, handler in HANDLERS.items():
        connection.register(method, handler, server)
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP"):  # Windows has no SIGHUP.
            signal.signal(number, lambda *_: _leave(server))
    try:
        await connection.serve(stdin, stdout)
    finally:
        _leave(server)


def _leave(server: Server) -> NoReturn:
    """At once: a worker may be waiting for git, and whatever it writes is atomic."""
    server.bridge.close()
    os._exit(0 if server.client.connection.shutting_down else 1)
