"""Calling functions in child processes: to use all cores, and to survive a native library's crash.

multiprocessing does not fit. Forking a server that has threads is unsafe, and its other ways of
starting Python import modules from the current folder, which is the user's workspace.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from lsp_server.errors import HashlineError
from lsp_server.process.python import start_python

Item = TypeVar("Item")
Value = TypeVar("Value")

_MAIN = "from lsp_server.process.worker_main import main; main()"
_CRASH_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")
_WINDOWS_EXCEPTIONS = 0xC0000000
# A worker limits its own CPU time, so that a busy machine fails no call. The clock is a backstop,
# except on Windows, which has no CPU timer.
_CLOCK_FACTOR = 1 if sys.platform == "win32" else 10


class WorkerError(Exception):
    """A call got no answer. `is_repeatable` says that the same call would fail again."""

    def __init__(self, reason: str, *, is_repeatable: bool = False) -> None:
        super().__init__(reason)
        self.is_repeatable = is_repeatable


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of processes that start when they are needed. Any thread may use it."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(
        self,
        seconds: float | None,
        function: Callable[..., Value],
        *arguments: object,
        listener: Callable[..., None] | None = None,
    ) -> Value:
        """Run a module-level function in a worker, with a limit of `seconds` of CPU time.

        A `HashlineError` is raised again here. With a `listener`, the function gets a last
        argument through which it calls that listener; if the listener raises, the call ends.
        """
        process = self._take()
        timer = threading.Timer((seconds or 0) * _CLOCK_FACTOR, process.kill)
        if seconds:
            timer.start()
        try:
            kind, reply = _exchange(process, (seconds, function, arguments), listener)
        except BaseException:
            _stop(process)
            raise
        finally:
            timer.cancel()
        with self._lock:
            self._idle.append(process)
        if kind == "refusal":
            raise HashlineError(reply[0], reply[1], **reply[2])
        if kind == "exception":
            raise WorkerError(f"failed with {reply}")
        value: Value = reply
        return value

    def close(self) -> None:
        with self._lock:
            while self._idle:
                _stop(self._idle.pop())

    def _take(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            while self._idle:
                if (process := self._idle.pop()).poll() is None:
                    return process
                _stop(process)
        try:
            return start_python("-c", _MAIN, stdout=subprocess.PIPE)
        except OSError as error:
            raise WorkerError(f"could not be started: {error}") from None


SHARED = Workers()
"""Its workers stay until this process ends, so that a server starts them only once."""
atexit.register(SHARED.close)


def on_all_cores(function: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """Like `map`, for a function that waits for a worker. Only a few items are taken ahead."""
    cores = core_count()
    executor, running = ThreadPoolExecutor(cores), deque[Future[Value]]()
    try:
        for item in items:
            running.append(executor.submit(function, item))
            while running and (running[0].done() or len(running) > 4 * cores):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)


def _exchange(
    process: "subprocess.Popen[bytes]",
    request: tuple[object, ...],
    listener: Callable[..., None] | None,
) -> tuple[str, Any]:
    assert process.stdin and process.stdout
    with suppress(OSError):  # A worker that has died is noticed below.
        process.stdin.write(pickle.dumps((*request, bool(listener))))
        process.stdin.flush()
    while True:
        try:
            kind, reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _cause_of_death(_stop(process)) from None
        if kind != "message" or not listener:
            return kind, reply
        listener(*reply)


def _stop(process: "subprocess.Popen[bytes]") -> int:
    process.kill()
    with suppress(OSError), process:
        pass
    return process.wait()


def _cause_of_death(status: int) -> WorkerError:
    if -status == getattr(signal, "SIGPROF", None):
        return WorkerError("took too long", is_repeatable=True)
    crashes = [-getattr(signal, name) for name in _CRASH_SIGNALS if hasattr(signal, name)]
    if status in crashes or status >= _WINDOWS_EXCEPTIONS:
        return WorkerError("crashed", is_repeatable=True)
    return WorkerError(f"was stopped with status {status}")
