"""Entering a phase: what must be loaded, with its text, and what can be reused."""

from lsp_server.anchors.rows import counted
from lsp_server.errors import HashlineError
from lsp_server.features.context import delivery
from lsp_server.features.context.delivery import Deliver, Excerpt, Format
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import Policy
from lsp_server.features.context.resolved import ContextDocument, ResolvedPolicy
from lsp_server.features.context.roles import role_digests, service_for
from lsp_server.features.context.verdicts import (
    BRIEF,
    LOAD,
    REUSE,
    LoadDecision,
    decide,
    phase_documents,
)
from lsp_server.session.display import size_of
from lsp_server.session.session import Result, Session
from lsp_server.store import context as stored
from lsp_server.store.context import Held, Track


def enter(
    session: Session,
    policy: Policy,
    name: str,
    phase: str,
    service: str | None,
    brief: str | None,
    form: Format,
    deliver: Deliver,
) -> Result:
    store, finder = session.store, PolicyFiles(session.workspace)
    before = stored.track(store, name)
    is_named = service is not None or bool(before and before.service_named)
    service = service or service_for(finder, policy, before)
    resolved = ResolvedPolicy(finder, policy, service)
    documents = phase_documents(resolved, before.held if before else {})
    resolved.check("The phase was not entered")
    if brief is not None:
        documents = _with_brief(session, resolved, documents, brief)

    at_entry = role_digests(finder, policy, service)
    # Entering an open phase again, as after a reset, does not restart it.
    if before and before.phase == phase and not before.completed:
        at_entry = {path: before.at_entry.get(path, digest) for path, digest in at_entry.items()}
    with store.transaction():
        held = delivery.held_by(store, name)  # Afresh: a reset may have come in the meantime.
        verdicts = [decide(document, held, service) for document in documents]
        marked = {
            verdict.document.name: delivery.before_delivery(verdict, phase) for verdict in verdicts
        }
        track = Track(name, phase, False, service, is_named, at_entry, marked)
        stored.save(store, track)

    dropped = _dropped(finder, held, track)
    reused = [verdict for verdict in verdicts if verdict.action == REUSE]
    loads = [verdict for verdict in verdicts if verdict.action == LOAD]
    listing = [
        _heading(track, len(loads), len(reused)),
        *map(str, verdicts),
        *(f"drop  {path} ({reason})" for path, reason in dropped.items()),
        *(f"[{warning}]" for warning in resolved.warnings),
        *([delivery.reset_advice(name)] if reused else []),
    ]
    excerpts = _packed(session, loads, form, [*listing, *_ending(name, loads)])
    pending = [verdict for verdict in loads if verdict.document.name not in excerpts]
    texts = [_framed(excerpts[v.document.name]) for v in loads if v.document.name in excerpts]
    data = {
        "track": name,
        "phase": phase,
        "service": service,
        "documents": [_data(verdict, excerpts.get(verdict.document.name)) for verdict in verdicts],
        "dropped": [{"path": path, "reason": reason} for path, reason in dropped.items()],
        "warnings": resolved.warnings,
        **delivery.reuse_data(name, reused),
    }
    lines = [*listing, *(line for text in texts for line in text), *_ending(name, pending)]
    result = Result("\n".join(lines), data)
    deliver(result)
    delivery.record_delivery(session, name, list(excerpts.values()), form.plain)
    return result


def _with_brief(
    session: Session, resolved: ResolvedPolicy, documents: list[ContextDocument], path: str
) -> list[ContextDocument]:
    """The documents and the brief, which comes last unless the policy has a place for it."""
    brief = resolved.document(session.open(path))._replace(tier=BRIEF)
    return list(({each.name: each for each in documents} | {brief.name: brief}).values())


def _dropped(finder: PolicyFiles, held: dict[str, Held], track: Track) -> dict[str, str]:
    """What the caller holds and must stop relying on, since nothing will watch it any more."""
    return {
        name: _why_dropped(finder, name, each, track.service)
        for name, each in held.items()
        if name not in track.held and each.loaded_at and each.tier != BRIEF
    }


def _why_dropped(finder: PolicyFiles, name: str, held: Held, service: str | None) -> str:
    if held.service not in (None, service):
        return f"belongs to {held.service}"
    try:
        finder.file(name)
    except HashlineError as error:
        return "deleted" if error.code == "file-not-found" else error.code
    return "no longer in the policy"


def _packed(
    session: Session, loads: list[LoadDecision], form: Format, rest: list[str]
) -> dict[str, Excerpt]:
    """The documents that fit whole. The brief is fitted first. `rest` is the other text."""
    room, line_count = form.budget - size_of(*rest), len(rest)
    excerpts = {}
    for verdict in sorted(loads, key=lambda verdict: verdict.document.tier != BRIEF):
        excerpt = delivery.changes(session, verdict) if form.changes else None
        excerpt = excerpt or delivery.page(session, verdict, 0, room, form.plain)
        lines = _framed(excerpt)
        fits = size_of(*lines) <= room and delivery.has_room_for(session, line_count + len(lines))
        if excerpt.next_offset is None and fits:
            excerpts[verdict.document.name] = excerpt
            room -= size_of(*lines)
            line_count += len(lines)
    return excerpts


def _heading(track: Track, loads: int, reused: int) -> str:
    service = f", service {track.service}" if track.service else ""
    counts = f"load {counted(loads, 'document')}, reuse {reused}"
    return f"Phase {track.phase} of track {track.name}{service}: {counts}."


def _framed(excerpt: Excerpt) -> list[str]:
    return ["", f"==> {excerpt.verdict.document.name} <==", *excerpt.lines()]


def _ending(track: str, pending: list[LoadDecision]) -> list[str]:
    if not pending:
        return []
    get = delivery.command("get", track, "PATH")
    names = (verdict.document.name for verdict in pending)
    return ["", f"[No room for these. Load each with `{get}`:]", *names]


def _data(verdict: LoadDecision, excerpt: Excerpt | None) -> dict[str, object]:
    if verdict.action == REUSE:
        return verdict.data()
    return verdict.data() | (excerpt.data() if excerpt else {"delivered": False})
