"""Matching in a child process, where a native library's hang or crash ends nothing else."""

import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from lsp_server.process.children import Child, receive, send


class GaveUpError(Exception):
    """The child ran out of time, or died."""


class Worker:
    """Starts its process on first use, and again after a failure."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def call(self, seconds: float, function: Callable[..., Any], *arguments: object) -> Any:
        """`function` is defined at the top of a module, and never returns None."""
        child = self._child = self._child or Child("lsp_server.process.worker")
        timer = threading.Timer(seconds, child.kill)
        timer.start()
        try:
            child.send((seconds, function, arguments))
            reply = child.receive()
        finally:
            timer.cancel()
        if reply is None:
            self._stop()
            raise GaveUpError
        return reply

    def _stop(self) -> None:
        if self._child:
            self._child.kill()
            self._child.close()
        self._child = None


def main() -> None:
    while request := receive(sys.stdin.buffer):
        seconds, function, arguments = request
        if sys.platform != "win32":  # Ends this process even if its parent was killed.
            signal.setitimer(signal.ITIMER_PROF, max(seconds, 0) + 1)
        send(sys.stdout.buffer, function(*arguments))


if __name__ == "__main__":
    main()
