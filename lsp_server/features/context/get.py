"""One document, on request."""

from lsp_server.errors import HashlineError
from lsp_server.features.context import delivery
from lsp_server.features.context.delivery import Deliver, Excerpt, Format
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.features.context.policy import NEVER, Policy
from lsp_server.features.context.resolved import ContextDocument, ResolvedPolicy
from lsp_server.features.context.roles import active_service
from lsp_server.features.context.verdicts import LOAD, REUSE, LoadDecision, decide
from lsp_server.session.display import size_of
from lsp_server.session.session import Result, Session
from lsp_server.store import context as stored

# For the footer and the notes above it, apart from the document's name.
_FOOTER_BYTES = 300


def get(
    session: Session,
    policy: Policy,
    name: str | None,
    path: str,
    offset: int | None,
    force: bool,
    form: Format,
    deliver: Deliver,
) -> Result:
    """Deliver one document. Without a track nothing is reused, and nothing counts as loaded."""
    finder = PolicyFiles(session.workspace)
    track = stored.track(session.store, name) if name else None
    service = track.service if track else None if force else active_service(finder, policy)
    resolved = ResolvedPolicy(finder, policy, service)
    document = resolved.document(session.open(path))
    if not force:
        resolved.check(f"The tier of {document.name} is not known, so only force loads it")
        if document.tier == NEVER:
            raise HashlineError(
                "context-never", f"{document.name} is in the `never` tier. Only force loads it."
            )
    recorded_in = track.name if track and document.tier != NEVER else None
    verdict = _decide_and_mark(session, recorded_in, document, force, offset)
    if recorded_in and verdict.action == REUSE and offset is None:
        data = {**verdict.data(), **delivery.reuse_data(recorded_in, [verdict])}
        result = Result(f"{verdict}\n{delivery.reset_advice(recorded_in)}", data)
        deliver(result)
        return result

    excerpt = _excerpt(session, verdict, offset, form)
    *lines, footer = excerpt.lines()
    received = delivery.lines_received(document, verdict.held)
    if verdict.action == REUSE:  # A look at a part of what the track holds.
        recorded_in = None
    elif recorded_in and excerpt.span.start > received:
        lines.append(
            f"[You lack earlier lines of this version: get it from offset {received + 1}.]"
        )
    elif name and not track:
        lines.append("[This is not remembered: no phase has been entered in that track.]")
    data = {**verdict.data(), **excerpt.data(), "next_offset": excerpt.next_offset}
    result = Result("\n".join([*lines, footer]), data)
    deliver(result)
    delivery.record_delivery(session, recorded_in, [excerpt], form.plain)
    return result


def _decide_and_mark(
    session: Session, name: str | None, document: ContextDocument, force: bool, offset: int | None
) -> LoadDecision:
    """Decide whether to load the document, and note that in the track before it is sent."""
    with session.store.transaction():
        track = stored.track(session.store, name) if name else None
        verdict = decide(document, track.held if track else {}, track.service if track else None)
        if force:  # The caller may have lost the text: no diff or later page may build on it.
            held = verdict.held._replace(digest="", paging=verdict.held.paging if offset else "")
            verdict = LoadDecision(document, LOAD, "forced", held)
        if track:
            track.held[document.name] = delivery.before_delivery(verdict, track.phase)
            stored.save(session.store, track)
    return verdict


def _excerpt(session: Session, verdict: LoadDecision, offset: int | None, form: Format) -> Excerpt:
    name, lines = verdict.document.name, verdict.document.file.text.lines
    room = form.budget - _FOOTER_BYTES - 2 * size_of(name)
    if form.changes and offset is None:
        excerpt = delivery.changes(session, verdict)
        if (
            excerpt
            and size_of(*excerpt.rows) <= room
            and delivery.has_room_for(session, len(excerpt.rows))
        ):
            return excerpt
    start = (offset or 1) - 1
    if start >= len(lines):
        raise HashlineError(
            "offset-past-end", f"offset {offset} is past the end: {name} ends at line {len(lines)}."
        )
    excerpt = delivery.page(session, verdict, start, room, form.plain)
    if not excerpt.rows:
        raise HashlineError(
            "too-large",
            f"Line {start + 1} of {name} takes {size_of(lines[start]):,} bytes, which a budget of "
            f"{form.budget:,} has no room for. Raise the budget"
            + (" on the command line." if session.limit else "."),
        )
    return excerpt
