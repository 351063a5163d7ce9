"""Running one of this package's modules as a child process, and exchanging values with it."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any


class Child:
    """Not multiprocessing: forking a server with threads is unsafe, and its other ways of starting
    Python import modules from the current folder, which is the user's workspace.
    """

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )

    def send(self, value: object) -> None:
        """A child that has died is noticed by `receive`."""
        assert self._process.stdin
        with suppress(OSError):
            send(self._process.stdin, value)

    def receive(self) -> Any:
        assert self._process.stdout
        return receive(self._process.stdout)

    def kill(self) -> None:
        """Safe to call from any thread."""
        self._process.kill()

    def close(self) -> int:
        """Wait for the child, which ends when its pipes close, and return its exit status."""
        with suppress(OSError), self._process:
            pass
        return self._process.wait()


def send(stream: IO[bytes], value: object) -> None:
    stream.write(pickle.dumps(value))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next value, or None once the other side has gone."""
    try:
        return pickle.load(stream)
    except (EOFError, OSError, pickle.UnpicklingError):
        return None
