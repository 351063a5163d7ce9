"""The cache for an agent that does the work itself: `get` a result or a ticket, then `put`."""

import time
from typing import Any

from lsp_server.anchors.text import utf8
from lsp_server.errors import HashlineError
from lsp_server.features.cache.entries import FreshnessCheck
from lsp_server.features.cache.inputs import RequestState, Ticket
from lsp_server.features.cache.lookup import DISABLED, Hit, changes_since, count, count_hit, look_up
from lsp_server.features.cache.outputs import STDOUT, text_of
from lsp_server.features.cache.request import fingerprint, make_request, topic_of_run
from lsp_server.features.cache.store import ID_DIGITS, ResultStore
from lsp_server.session.session import Result, Session
from lsp_server.store import results

MAX_RESULT_BYTES = 16 * 2**20


def cache_get(session: Session, **arguments: Any) -> Result:
    """A stored result, or a ticket. It takes what `make_request` does, or a `run` to resume."""
    if set(arguments) == {"run"}:
        return resume(session, arguments["run"])
    request = make_request(session, **arguments)
    cache = ResultStore(session.workspace)
    state = cache.current_state(request)
    if state.is_empty:
        raise HashlineError("empty-scope", f"No file matches {', '.join(state.unmatched)}.")
    verdict = look_up(cache, state)
    count(cache, state, verdict)
    if isinstance(verdict, Hit):
        return _answer(verdict, "[Cached result.]")
    # The same inputs give the same ticket, which keeps a transcript stable.
    ticket = fingerprint(state.key, state.stamps)[:ID_DIGITS]
    results.save_ticket(session.store, ticket, Ticket(time.time(), *state))
    text = f"[Miss: {verdict.reason}. Do the work, then cache_put it with ticket {ticket}.]"
    return Result(text, {"hit": False, "reason": verdict.reason, "ticket": ticket}, 1)


def cache_put(session: Session, ticket: str, result: str) -> Result:
    data = utf8(result)
    if not result.strip():
        raise _refusal("empty-result", "the result is empty")
    if len(data) > MAX_RESULT_BYTES:
        raise _refusal("too-large", f"the result is over the limit of {MAX_RESULT_BYTES >> 20} MiB")
    cache = ResultStore(session.workspace)
    if not cache.settings.enabled:
        return Result(f"[Not stored: {DISABLED}.]", {"stored": False, "reason": DISABLED})
    issued, state = _ticket_state(cache, ticket.strip())
    if changes := changes_since(cache, state):
        raise _refusal("inputs-changed", f"since the ticket was issued, {changes}")
    if problem := cache.save(state, [(STDOUT, data)], max(time.time() - issued, 0)):
        raise _refusal("not-stored", problem)
    return Result("[Stored.]", {"stored": True, "id": state.key[:ID_DIGITS]})


def resume(session: Session, run: str) -> Result:
    """The highest step of a run whose checkpoint is still valid."""
    cache = ResultStore(session.workspace)
    freshness = FreshnessCheck(cache)
    entries = cache.entries(topic_of_run(run)) if cache.settings.enabled else []
    invalid: dict[int | None, str] = {}
    for entry in sorted(
        entries, key=lambda each: (each.request.step, each.receipt.created), reverse=True
    ):
        verdict, step = freshness.verdict(entry), entry.request.step
        if isinstance(verdict, Hit):
            count_hit(cache, verdict)
            invalid.pop(step, None)
            note = f"Step {step} is the last valid checkpoint of {run}.{_last_of(invalid)}"
            answer = _answer(verdict, f"[{note}]")
            return answer._replace(data={**answer.data, "step": step, "reason": note})
        invalid.setdefault(step, verdict.reason)
    note = f"{run} has no valid checkpoint.{_last_of(invalid)}"
    return Result(f"[{note}]", {"hit": False, "step": None, "reason": note}, 1)


def _last_of(invalid: dict[int | None, str]) -> str:
    return "".join(f" Step {step} is not valid: {why}." for step, why in list(invalid.items())[-1:])


def _answer(hit: Hit, note: str) -> Result:
    result = text_of(hit.output)
    return Result("\n".join([result.removesuffix("\n"), note]), {**hit.data(), "result": result})


def _ticket_state(cache: ResultStore, ticket: str) -> tuple[float, RequestState]:
    found = results.ticket(cache.store, Ticket, ticket)
    if found and time.time() - found.issued < cache.settings.lifetimes[found.request.kind]:
        return found.issued, RequestState(*found[1:])
    raise _refusal("unknown-ticket", f"the ticket {ticket!r:.40} is unknown or has expired")


def _refusal(code: str, why: str) -> HashlineError:
    return HashlineError(code, f"Nothing was stored: {why}.")
