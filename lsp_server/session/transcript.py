"""What happens around each call of a tool: its notices, its size, its views and its statistics."""

import copy
import time
from collections.abc import Callable, Sequence

from lsp_server.anchors.text import utf8
from lsp_server.errors import HashlineError
from lsp_server.session import loops, notices
from lsp_server.session.budget import Budget
from lsp_server.session.callers import has_hooks
from lsp_server.session.calls import ToolCall, bookkeeping, fingerprint
from lsp_server.session.session import DEFAULT_SESSION, Result, Session, View
from lsp_server.session.watches import Changes, look_for_changes, update_watches
from lsp_server.store import sessions
from lsp_server.store.sessions import SessionRow, Tally

Outcome = Result | HashlineError

_MISMATCH = "hash-mismatch"
_REMEMBERED_MISMATCHES = 200


def transcribe(
    session: Session,
    call: ToolCall,
    run: Callable[[Session], Result],
    pending: Sequence[str] = (),
    late: Callable[[], list[str]] | None = None,
) -> Result:
    """Run a tool. Its `data`, or its refusal's `details`, gains `meta`.

    A frontend shows `meta["notices"]` with the result; a refusal has them in its message.
    `pending` are notices from elsewhere that this result is to carry. `late` gives more once
    the tool has run, within `notices.LATE`.
    """
    # Look before the tool runs, so that the session's own edit is not taken for someone else's.
    # For `run`, look afterwards: the session should hear of what a formatter changed.
    early = None if call.tool == "run" else look_for_changes(session)
    views: list[View] = []
    in_call = copy.copy(session)
    in_call.held_views, in_call.tool = views, call.tool
    if session.limit:
        in_call.limit = session.limit.less(*pending, *notices.LONGEST, *[notices.LATE] * bool(late))
    outcome: Outcome
    try:
        outcome = run(in_call)
    except HashlineError as error:
        outcome = error
    if in_call.limit and not in_call.limit.holds(_text_of(outcome)):
        outcome, views = _cut(outcome, in_call.limit), []
    changes = early or look_for_changes(session)
    is_echo = call.classification == "mutation" and call.tool != "write"
    is_read = isinstance(outcome, Result) and not is_echo
    # Only a hook can tell later which message an edit is part of.
    is_hooked = (
        views and call.classification != "mutation" and has_hooks(session.store, session.name)
    )
    with session.store.transaction():
        for view in views:
            if is_read and is_hooked:
                session.note_reread(view.file, view.spans)
            session.save_view(view, is_read=is_read)
    pending = [*pending, *(late() if late else ())]
    with session.store.transaction():
        outcome = _conclude(session, call, outcome, views, changes, pending)
    if isinstance(outcome, HashlineError):
        raise outcome
    return outcome


def _cut(outcome: Outcome, limit: Budget) -> Outcome:
    """Tools fit their rows to the budget. This is for the rest, such as a long diff."""
    text = outcome.text if isinstance(outcome, Result) else outcome.message
    code = f" [{outcome.code}]" if isinstance(outcome, HashlineError) else outcome.message
    last = text.rpartition("\n")[2]
    ending = [notices.CUT, last] if last.startswith("[") and len(last) < 500 else [notices.CUT]
    text = "\n".join([limit.less(code, *ending).cut(text), *ending])
    if isinstance(outcome, Result):
        return outcome._replace(text=text)
    return HashlineError(outcome.code, text, **outcome.details)


def _conclude(
    session: Session,
    call: ToolCall,
    outcome: Outcome,
    views: list[View],
    changes: Changes,
    pending: Sequence[str],
) -> Outcome:
    record = _with_call(sessions.resume(session.store, session.name), call, outcome)
    if isinstance(outcome, HashlineError) and outcome.code == _MISMATCH:
        table = fingerprint(outcome.message)
        if table in record.mismatches or session.workspace.settings.agent.mismatch_table == "never":
            outcome = HashlineError(outcome.code, notices.MISMATCH, **outcome.details)
        else:
            tables = [*record.mismatches, table][-_REMEMBERED_MISMATCHES:]
            record = record._replace(mismatches=tables)
    stale, superseded = _announce(session, call, outcome, views, changes)
    looping = loops.is_looping(record.recent) and not _is_by_a_person(session, call)
    added = [*pending, *notices.about(stale, superseded, looping)]
    meta = bookkeeping(session, call, views)
    meta |= {"stale": stale, "superseded": superseded, "loop": looping, "notices": added}
    tally = record.tally.plus(_tally(call, outcome, added))
    sessions.save(session.store, record._replace(tally=tally))
    if isinstance(outcome, Result):
        return outcome._replace(data={**outcome.data, "meta": meta})
    message = "\n".join([outcome.message, *added])
    return HashlineError(outcome.code, message, **{**outcome.details, "meta": meta})


def _with_call(record: SessionRow, call: ToolCall, outcome: Outcome) -> SessionRow:
    earlier = record.recent if time.time() - record.at < loops.PAUSE_S else []
    recent = [*earlier, fingerprint(call, _text_of(outcome))]
    return record._replace(recent=recent[-loops.MEMORY :])


def _announce(
    session: Session, call: ToolCall, outcome: Outcome, views: list[View], changes: Changes
) -> tuple[list[str], list[str]]:
    """The files whose earlier results are stale, and those that this result supersedes."""
    files = {view.file.name: view.file for view in views}
    if isinstance(outcome, HashlineError) or _is_by_a_person(session, call):
        # A mismatch says that its own file changed. Other files are announced later.
        is_mismatch = isinstance(outcome, HashlineError) and outcome.code == _MISMATCH
        told = [watch for watch in changes.changed if watch.path in files and is_mismatch]
        update_watches(session, changes, told, list(files.values()))
        return [], []
    news = update_watches(session, changes, changes.changed, list(files.values()))
    stale = [path for path in news if path not in files]
    if call.tool == "write" or "since" in outcome.data:  # The caller knows of the change.
        return stale, []
    if call.classification == "mutation":  # It shows its own rows, not what someone else changed.
        return news, []
    return stale, [path for path in news if path in files]


def _is_by_a_person(session: Session, call: ToolCall) -> bool:
    """People and CI run these commands, and notices about a transcript mean nothing to them."""
    return session.name == DEFAULT_SESSION and call.tool in ("apply", "undo", "check")


def _tally(call: ToolCall, outcome: Outcome, added: list[str]) -> Tally:
    served = len(utf8("\n".join([_text_of(outcome), *added])))
    if isinstance(outcome, HashlineError):
        return Tally(1, served, edits_refused=call.edit_count)
    if call.edit_count:
        landed, moved = outcome.data.get("edits", 1), outcome.data.get("moved", 0)
        return Tally(1, served, edits_landed=landed, edits_moved=moved)
    return Tally(1, served, bytes_saved=outcome.data.get("saved_bytes", 0))


def _text_of(outcome: Outcome) -> str:
    if isinstance(outcome, HashlineError):
        return outcome.describe()
    return "\n".join(filter(None, [outcome.text, outcome.message]))
