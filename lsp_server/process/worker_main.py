"""The child's side of `workers`. It imports little, so that it starts quickly."""

import gc
import pickle
import signal
import sys

from lsp_server.errors import HashlineError


def main() -> None:
    """Answer calls until the parent closes the pipe or ends."""
    # Parsing makes many objects and no cycles, so frequent collections would only cost time.
    gc.set_threshold(100_000)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            seconds, function, arguments, has_listener = pickle.load(sys.stdin.buffer)
            if sys.platform != "win32":  # The signal ends the process, even in native code.
                signal.setitimer(signal.ITIMER_PROF, seconds or 0)
            listener = [lambda *message: _send("message", message)] if has_listener else []
            _send("result", function(*arguments, *listener))
        except HashlineError as error:
            _send("refusal", (error.code, error.message, error.details))
        except Exception as error:
            _send("exception", repr(error))


def _send(kind: str, value: object) -> None:
    sys.stdout.buffer.write(pickle.dumps((kind, value)))
    sys.stdout.buffer.flush()
