"""Running a command once, and replaying its output afterwards."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from lsp_server.features.cache.inputs import RequestState
from lsp_server.features.cache.lookup import Hit, Miss, changes_since, count, look_up
from lsp_server.features.cache.outputs import MAX_OUTPUT_BYTES, STDERR, STDOUT, Output, text_of
from lsp_server.features.cache.request import CacheRequest
from lsp_server.features.cache.store import ResultStore
from lsp_server.process.commands import Ending, execute
from lsp_server.session.session import Session
from lsp_server.session.unsaved import unsaved_edits_warning

Emit = Callable[[int, bytes], None]

# As in `diff <(a) <(b)`. What a descriptor holds cannot be hashed without using it up.
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(?![012]\b)[0-9]|[<>]&\s*(?![012]\b)[0-9]")
_USES_DESCRIPTOR = "the command uses a file descriptor of its caller"


class CachedRun(NamedTuple):
    verdict: Hit | Miss
    output: Output
    """At most MAX_OUTPUT_BYTES of it."""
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
    session: Session, request: CacheRequest, piped: bytes, emit: Emit, *, no_cache: bool = False
) -> CachedRun:
    """Run or replay a command. `emit` is given its output piece by piece in either case."""
    cache = ResultStore(session.workspace)
    state = (
        cache.current_state(request)
        if cache.settings.enabled
        else RequestState(request, "", {}, {}, [])
    )
    uses_descriptor = any(map(_DESCRIPTOR.search, request.command))
    bypass = _USES_DESCRIPTOR if uses_descriptor else "--no-cache was given" if no_cache else ""
    verdict = Miss(bypass) if bypass else look_up(cache, state)
    count(cache, state, verdict)
    if warning := unsaved_edits_warning(session.workspace):
        session.workspace.notify(warning)
    if isinstance(verdict, Hit):
        for stream, data in verdict.output:
            emit(stream, data)
        return CachedRun(verdict, verdict.output)

    recorder = _Recorder(emit, holding=not cache.settings.performance.async_storage)
    consumers = partial(recorder.take, STDOUT), partial(recorder.take, STDERR)
    started = time.monotonic()
    ending = execute(request.command, session.cwd, *consumers, piped, inherit=uses_descriptor)
    seconds = time.monotonic() - started
    stored = False
    try:
        if cache.settings.enabled and ending.status == 0:
            reason = bypass if uses_descriptor else _why_not_stored(cache, state, ending, recorder)
            reason = reason or cache.save(state, recorder.output, seconds)
            stored = not reason
            if reason:
                session.workspace.notify(f"The result was not stored: {reason}.")
    finally:
        recorder.release()
    return CachedRun(
        verdict, recorder.output, ending.exit_status, stored, recorder.overflowed, ending.signalled
    )


def _why_not_stored(
    cache: ResultStore, state: RequestState, ending: Ending, recorder: _Recorder
) -> str | None:
    if ending.signalled:
        return "the command was interrupted"
    if ending.left_running:
        return "the command left a process running that may still write output"
    if recorder.overflowed:
        return f"the output is larger than the limit of {MAX_OUTPUT_BYTES >> 20} MiB"
    if state.is_empty:
        return "its scope matches no file"
    changes = changes_since(cache, state)
    return f"while the command ran, {changes}" if changes else None
