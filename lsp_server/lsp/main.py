"""`hashline serve`: the language server on standard input and output."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from typing import Any

from pygls.io_ import StdoutWriter, run_async

import lsp_server.lsp.features  # noqa: F401  Registers the handlers.
from lsp_server.lsp.protocol import Input
from lsp_server.lsp.server import server

_SWITCH_INTERVAL_S = 0.0002
_OBJECTS_PER_COLLECTION = 20_000


def serve(**workspace_options: Any) -> None:
    """Run the language server, and end the process when it is done."""
    # A stray print, here or in a library, must not land in the protocol's stream.
    server.protocol.set_writer(StdoutWriter(os.fdopen(os.dup(sys.stdout.fileno()), "wb")))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    logging.basicConfig(format="hashline: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It would log every refusal's stack.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)  # So that a busy worker delays no keystroke.
    # A collection stops all threads, and visits each line of each text. So it waits for real
    # garbage: an analysis has no cycles, and frees itself.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP"):  # Windows has no SIGHUP.
            signal.signal(number, lambda *_: server.exit())
    server.folders.options = workspace_options
    asyncio.run(_run())


async def _run() -> None:
    """The message loop. pygls's `start_io` would change threads three times for each message."""
    loop = server.client.loop = asyncio.get_running_loop()
    stream = Input(limit=sys.maxsize)

    def read() -> None:
        while data := os.read(sys.stdin.fileno(), 1 << 16):
            loop.call_soon_threadsafe(stream.feed_data, data)
        loop.call_soon_threadsafe(stream.feed_eof)

    threading.Thread(target=read, daemon=True).start()
    try:
        on_error = server.report_server_error
        await run_async(threading.Event(), stream, server.protocol, error_handler=on_error)
    finally:
        server.exit()
