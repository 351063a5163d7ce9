"""Running a command once, and replaying its output afterwards."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from lsp_server.features.cache.lookup import Hit, Miss, changes_since, count, look_up
from lsp_server.features.cache.outputs import MAX_OUTPUT_BYTES, STDERR, STDOUT, Output, text_of
from lsp_server.features.cache.request import Request
from lsp_server.features.cache.shelf import Shelf
from lsp_server.features.cache.survey import State
from lsp_server.session.session import Session

if TYPE_CHECKING:
    from lsp_server.process.commands import Ending

Emit = Callable[[int, bytes], None]


class Outcome(NamedTuple):
    verdict: Hit | Miss
    output: Output
    """Up to the limit."""
    exit_status: int = 0
    stored: bool = False
    truncated: bool = False
    signalled: bool = False

    def data(self) -> dict[str, Any]:
        verdict = self.verdict
        facts = verdict.data() if isinstance(verdict, Hit) else {"reason": verdict.reason}
        return {
            "hit": False,
            **facts,
            "stdout": text_of(self.output, STDOUT),
            "stderr": text_of(self.output, STDERR),
            "exit_status": self.exit_status,
            "stored": self.stored,
            "truncated": self.truncated,
        }


class _Recorder:
    """Keeps a command's output up to the limit. It is passed on at once, or on release."""

    def __init__(self, emit: Emit, *, holding: bool) -> None:
        self.output: Output = []
        self.overflowed = False
        self._size = 0
        self._emit = emit
        self._holding = holding

    def take(self, stream: int, data: bytes) -> None:
        self._size += len(data)
        self.overflowed = self._size > MAX_OUTPUT_BYTES
        if self.overflowed:
            self.release()
        else:
            self.output.append((stream, data))
        if not self._holding:
            self._emit(stream, data)

    def release(self) -> None:
        if self._holding:
            self._holding = False
            for stream, data in self.output:
                self._emit(stream, data)


def run_cached(
    session: Session, request: Request, piped: bytes, emit: Emit, *, no_cache: bool = False
) -> Outcome:
    """`emit` is given the output piece by piece, whether it is live or replayed."""
    shelf = Shelf(session.workspace)
    state = shelf.survey().state(request) if shelf.settings.enabled else _unsurveyed(request)
    verdict = Miss("--no-cache was given") if no_cache else look_up(shelf, state)
    count(shelf, state, verdict)
    if isinstance(verdict, Hit):
        for stream, data in verdict.output:
            emit(stream, data)
        return Outcome(verdict, verdict.output)

    from lsp_server.process.commands import execute

    recorder = _Recorder(emit, holding=not shelf.settings.async_storage)
    consumers = partial(recorder.take, STDOUT), partial(recorder.take, STDERR)
    started = time.monotonic()
    ending = execute(request.command, session.cwd, *consumers, feed=piped)
    seconds = time.monotonic() - started
    stored = False
    try:
        if shelf.settings.enabled and ending.status == 0:
            obstacle = _obstacle(shelf, state, ending, recorder)
            obstacle = obstacle or shelf.keep(state, recorder.output, seconds)
            stored = not obstacle
            if obstacle:
                session.workspace.notify(f"The result was not stored: {obstacle}.")
    finally:
        recorder.release()
    return Outcome(
        verdict, recorder.output, ending.exit_status, stored, recorder.overflowed, ending.signalled
    )


def _unsurveyed(request: Request) -> State:
    return State(request, "", {}, {}, [])


def _obstacle(shelf: Shelf, state: State, ending: "Ending", recorder: _Recorder) -> str | None:
    if ending.signalled:
        return "the command was interrupted"
    if ending.left_running:
        return "the command left a process running that may have had more to say"
    if recorder.overflowed:
        return f"the output is larger than the limit of {MAX_OUTPUT_BYTES >> 20} MiB"
    if state.is_empty:
        return "its scope matches no file"
    changes = changes_since(shelf, state)
    return f"while the command ran, {changes}" if changes else None
