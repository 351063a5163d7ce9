"""What happens around each call of a tool: its notices, its bookkeeping and its statistics."""

import time
from collections.abc import Callable, Iterable

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import utf8
from lsp_server.errors import HashlineError
from lsp_server.session import loops, notices
from lsp_server.session.calls import Call, Shown, bookkeeping, fingerprint
from lsp_server.session.session import Result, Session
from lsp_server.session.watches import Changes, look_for_changes, update_watches
from lsp_server.store import sessions
from lsp_server.store.sessions import Record, Tally
from lsp_server.workspace.files import File

Outcome = Result | HashlineError

_MISMATCH = "hash-mismatch"
_REMEMBERED_MISMATCHES = 200


class _RecordingSession(Session):
    """A session that notes what one call shows it."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.workspace, session.name, session.cwd)
        self.shown: dict[str, Shown] = {}

    def record_view(self, file: File, spans: Iterable[Span], *, anchored: bool = True) -> None:
        spans = list(spans)
        super().record_view(file, spans, anchored=anchored)
        earlier = self.shown.get(file.name)
        same = earlier.spans if earlier and earlier.file.text is file.text else []
        self.shown[file.name] = Shown(file, [*same, *spans])


def transcribe(session: Session, call: Call, run: Callable[[Session], Result]) -> Result:
    """Run a tool. Its `data`, or its refusal's `details`, gains `meta`.

    A frontend shows `meta["notices"]` with the result; a refusal has them in its message.
    """
    # Look before the tool runs, so that the session's own edit is not taken for someone else's.
    # For `run`, look afterwards: the session should hear of what a formatter changed.
    early = None if call.tool == "run" else look_for_changes(session)
    recording = _RecordingSession(session)
    outcome: Outcome
    try:
        outcome = run(recording)
    except HashlineError as error:
        outcome = error
    changes = early or look_for_changes(session)
    with session.store.transaction():
        outcome = _conclude(session, call, outcome, list(recording.shown.values()), changes)
    if isinstance(outcome, HashlineError):
        raise outcome
    return outcome


def _conclude(
    session: Session, call: Call, outcome: Outcome, shown: list[Shown], changes: Changes
) -> Outcome:
    record = _with_call(sessions.resume(session.store, session.name), call, outcome)
    if isinstance(outcome, HashlineError) and outcome.code == _MISMATCH:
        table = fingerprint(outcome.message)
        if table in record.mismatches or session.workspace.settings.agent.mismatch_table == "never":
            outcome = HashlineError(outcome.code, notices.MISMATCH, **outcome.details)
        else:
            tables = [*record.mismatches, table][-_REMEMBERED_MISMATCHES:]
            record = record._replace(mismatches=tables)
    stale, superseded = _announce(session, call, outcome, shown, changes)
    looping = loops.is_looping(record.recent)
    added = notices.about(stale, superseded, looping)
    meta = bookkeeping(session, call, shown)
    meta |= {"stale": stale, "superseded": superseded, "loop": looping, "notices": added}
    tally = record.tally.plus(_tally(call, outcome, added))
    sessions.save(session.store, record._replace(tally=tally))
    if isinstance(outcome, Result):
        return outcome._replace(data={**outcome.data, "meta": meta})
    message = "\n".join([outcome.message, *added])
    return HashlineError(outcome.code, message, **{**outcome.details, "meta": meta})


def _with_call(record: Record, call: Call, outcome: Outcome) -> Record:
    earlier = record.recent if time.time() - record.at < loops.PAUSE_S else []
    recent = [*earlier, fingerprint(call, _text_of(outcome))]
    return record._replace(recent=recent[-loops.MEMORY :])


def _announce(
    session: Session, call: Call, outcome: Outcome, shown: list[Shown], changes: Changes
) -> tuple[list[str], list[str]]:
    """The files whose earlier results are stale, and those that this result supersedes."""
    files = [each.file for each in shown]
    names = {file.name for file in files}
    if isinstance(outcome, HashlineError):
        # A mismatch says that its own file changed. Other files are announced later.
        told = [w for w in changes.changed if w.path in names and outcome.code == _MISMATCH]
        update_watches(session, changes, told, files)
        return [], []
    news = update_watches(session, changes, changes.changed, files)
    if call.tool == "edit":  # It shows only its own rows, not what someone else changed.
        return news, []
    stale = [path for path in news if path not in names]
    if call.tool == "write" or "since" in outcome.data:  # The caller knows of the change.
        return stale, []
    return stale, [path for path in news if path in names]


def _tally(call: Call, outcome: Outcome, added: list[str]) -> Tally:
    served = len(utf8("\n".join([_text_of(outcome), *added])))
    if isinstance(outcome, HashlineError):
        return Tally(1, served, edits_refused=call.edit_count)
    if call.classification == "mutation":
        landed, moved = outcome.data.get("edits", 1), outcome.data.get("moved", 0)
        return Tally(1, served, edits_landed=landed, edits_moved=moved)
    return Tally(1, served, bytes_saved=outcome.data.get("saved_bytes", 0))


def _text_of(outcome: Outcome) -> str:
    return outcome.text if isinstance(outcome, Result) else outcome.describe()
