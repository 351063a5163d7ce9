"""Running the user's command, with its signals and its exit status passed through."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.process.batch_files import command_line, is_batch_file
from lsp_server.process.programs import (
    path_folders,
    programs_in,
)

# What a shell exits with in the same case.
EXIT_STATUS = {"command-not-found": 127, "command-not-runnable": 126}

_CHUNK_BYTES = 2**16
_QUEUED_CHUNKS = 8
_POLL_S = 0.1
_LINGER_S = 1.0
# More than the pipe and the queue can have held when the command exited.
_LINGER_BYTES = 2**21
_FROM_KEYBOARD = ("SIGINT", "SIGQUIT")
_FORWARDED = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")

Consumer = Callable[[bytes], None]
_Chunks = queue.Queue[tuple[Consumer, bytes]]


class Ending(NamedTuple):
    status: int
    """Negative for the signal that ended the command."""
    left_running: bool
    """Whether something that the command started still held its output open."""
    signalled: bool = False
    """Whether a signal came for the command, which may have exited with 0 even so."""

    @property
    def exit_status(self) -> int:
        """The status as a shell reports it."""
        return self.status if self.status >= 0 else 128 - self.status


def execute(
    command: Sequence[str],
    cwd: str,
    consume: Consumer,
    consume_errors: Consumer | None = None,
    feed: bytes | None = None,
    *,
    inherit: bool = True,
) -> Ending:
    """Run a command. Without `consume_errors`, both outputs share a pipe, and keep their order.

    Without `feed`, the command reads this process's standard input. With `inherit`, it also gets
    the other descriptors that this process was given, such as those of a shell's `<(...)`.
    """
    with _forwarded_signals() as (forward_to, received):
        stdin = None if feed is None else subprocess.PIPE if feed else subprocess.DEVNULL
        stderr = subprocess.PIPE if consume_errors else subprocess.STDOUT
        process = _start(command, cwd, stdin, stderr, inherit)
        forward_to(process)
        outputs = ((process.stdout, consume), (process.stderr, consume_errors))
        pipes = {pipe: consumer for pipe, consumer in outputs if pipe}
        chunks: _Chunks = queue.Queue(_QUEUED_CHUNKS)
        # Threads, because Windows cannot wait on a pipe with a time limit.
        for pipe, consumer in pipes.items():
            pumped = (pipe.fileno(), consumer, chunks)
            threading.Thread(target=_pump, args=pumped, daemon=True).start()
        if feed:
            threading.Thread(target=_feed, args=(process.stdin, feed), daemon=True).start()
        ended = _drain(process, chunks, len(pipes))
        status = process.wait()
    if ended:
        for pipe in pipes:
            pipe.close()
    return Ending(status, left_running=not ended, signalled=bool(received))


def _start(
    command: Sequence[str], cwd: str, stdin: int | None, stderr: int, inherit: bool
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            _for_windows(command, cwd) if os.name == "nt" else command,
            cwd=cwd,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            # Python opens its own descriptors so that no child inherits them.
            close_fds=not (inherit and os.name == "posix"),
        )
    except FileNotFoundError:
        shell = 'cmd /c "..."' if os.name == "nt" else "sh -c '...'"
        hint = f" For a shell's syntax, use: -- {shell}" if " " in command[0] else ""
        message = f"{command[0]}: command not found.{hint}"
        raise HashlineError("command-not-found", message) from None
    except OSError as error:
        raise HashlineError("command-not-runnable", f"{command[0]}: {error.strerror}.") from None


def _for_windows(command: Sequence[str], cwd: str) -> Sequence[str]:
    """The command with its program's full path. Windows itself would find only an `.exe`."""
    name, *arguments = command
    folders = [""] if os.path.dirname(name) else [*path_folders(), ""]
    found = next(programs_in((os.path.join(cwd, folder) for folder in folders), name), None)
    if not found:
        raise FileNotFoundError
    path = os.path.normpath(found)
    return command_line(path, arguments) if is_batch_file(path) else [path, *arguments]


def _pump(descriptor: int, consume: Consumer, chunks: _Chunks) -> None:
    with suppress(OSError):
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            chunks.put((consume, chunk))
    chunks.put((consume, b""))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError), pipe:  # The command need not read it all.
        while rest:
            rest = rest[pipe.write(rest) :]


def _drain(process: "subprocess.Popen[bytes]", chunks: _Chunks, open_pipes: int) -> bool:
    """Pass the output on, and say whether it ended. After the exit, it is not awaited for long."""
    give_up_at = None
    late_bytes = 0
    while open_pipes:
        if give_up_at is None and process.poll() is not None:
            give_up_at = time.monotonic() + _LINGER_S
        is_late = give_up_at is not None and time.monotonic() > give_up_at
        try:
            consume, chunk = chunks.get(timeout=_POLL_S)
        except queue.Empty:
            if is_late:
                return False
            continue
        if not chunk:
            open_pipes -= 1
            continue
        consume(chunk)
        # A short chunk counts in full, or a steady trickle would be followed for ever.
        late_bytes += _CHUNK_BYTES if is_late else 0
        if late_bytes > _LINGER_BYTES:
            return False
    return True


@contextmanager
def _forwarded_signals() -> Iterator[tuple[Callable[["subprocess.Popen[bytes]"], None], list[int]]]:
    processes: list[subprocess.Popen[bytes]] = []
    early: list[int] = []
    received: list[int] = []

    def forward(number: int, _: object) -> None:
        received.append(number)
        if not processes:
            early.append(number)
        elif not (signal.Signals(number).name in _FROM_KEYBOARD and _shares_the_keyboard()):
            processes[0].send_signal(number)

    def forward_to(process: "subprocess.Popen[bytes]") -> None:
        processes.append(process)
        for number in early:
            process.send_signal(number)

    numbers = [getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)]
    # An ignored signal, as under nohup, must stay ignored for the command too.
    before = {
        n: signal.signal(n, forward) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
    }
    try:
        yield forward_to, received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _shares_the_keyboard() -> bool:
    """Whether a terminal has sent its Ctrl-C to the command already."""
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
