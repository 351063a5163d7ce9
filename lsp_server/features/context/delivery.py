"""Sending a document's text, and recording that it was sent.

A document is first marked as not delivered, then the caller gets the text, and only then does it
count as loaded. If anything fails in between, the document loads again.
"""

import shlex
import time
from collections.abc import Callable
from difflib import unified_diff
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import encodable, row_labels
from lsp_server.features.context.resolved import ContextDocument
from lsp_server.features.context.verdicts import CHANGED, LOAD, LoadDecision
from lsp_server.session.display import file_notes, footer, size_of
from lsp_server.session.session import Result, Session, remember
from lsp_server.store import context as stored
from lsp_server.store import texts
from lsp_server.store.context import Held
from lsp_server.store.database import Store

Deliver = Callable[[Result], None]

# The standard library's diff is quadratic at worst.
_MAX_DIFF_LINES = 10_000


class Format(NamedTuple):
    """The caller's options for the text: its size, anchors or none, and diffs or whole files."""

    budget: float
    plain: bool
    changes: bool


class Excerpt(NamedTuple):
    """Some of a document's lines, or else its changes since the version that the track holds."""

    verdict: LoadDecision
    rows: list[str]
    span: Span
    since: str | None = None

    @property
    def next_offset(self) -> int | None:
        lines = self.verdict.document.file.text.lines
        return self.span.stop + 1 if self.span.stop < len(lines) else None

    def lines(self) -> list[str]:
        file = self.verdict.document.file
        place = f"lines {self.span.start + 1}-{self.span.stop} of {len(file.text.lines)}"
        if self.since:
            place = f"changes since {self.since}"
        return [*self.rows, *file_notes(file), footer(file, place, self.next_offset)]

    def data(self) -> dict[str, object]:
        return {"delivered": self.next_offset is None, "rows": self.rows, "since": self.since}


def page(session: Session, verdict: LoadDecision, start: int, room: float, plain: bool) -> Excerpt:
    """As many lines as fit. Unlike a read, this clips no line: all of the text must arrive."""
    lines = verdict.document.file.text.lines
    rows: list[str] = []
    for index in range(start, len(lines)):
        [label] = row_labels([lines[index]], index, "plain" if plain else session.rows)
        row = label + encodable(lines[index])
        room -= size_of(row)
        if room < 0 or not has_room_for(session, len(rows) + 1):
            break
        rows.append(row)
    return Excerpt(verdict, rows, Span(start, start + len(rows)))


def has_room_for(session: Session, line_count: int) -> bool:
    """Whether the caller's client passes on a result of so many lines."""
    return not session.limit or line_count <= session.budget.lines


def changes(session: Session, verdict: LoadDecision) -> Excerpt | None:
    """A unified diff, where the track holds a text to apply it to and the diff is the shorter."""
    document, held = verdict.document, verdict.held
    current = document.file.text
    if verdict.reason != CHANGED or held.basis != document.basis:
        return None
    then = texts.load(session.store, held.digest)
    if then is None or max(len(then.lines), len(current.lines)) > _MAX_DIFF_LINES:
        return None
    _, _, *hunks = map(encodable, unified_diff(then.lines, current.lines, n=2, lineterm=""))
    if size_of(*hunks) >= len(current.canonical):
        return None
    return Excerpt(verdict, hunks, Span(0, len(current.lines)), then.version)


def held_by(store: Store, name: str) -> dict[str, Held]:
    track = stored.track(store, name)
    return track.held if track else {}


def before_delivery(verdict: LoadDecision, phase: str) -> Held:
    """What to store before the caller is answered."""
    if verdict.action == LOAD:
        return verdict.held._replace(stale=verdict.held.stale or "not delivered yet")
    return verdict.held._replace(verified_phase=phase)


def record_delivery(
    session: Session, name: str | None, excerpts: list[Excerpt], plain: bool
) -> None:
    """Record the views, and mark the documents as loaded in the track `name`."""
    with session.store.transaction():
        track = stored.track(session.store, name) if name else None
        for excerpt in excerpts:
            file = excerpt.verdict.document.file
            if excerpt.since:
                remember(session.workspace, file.name, file.text)
            else:
                session.record_view(file, [excerpt.span], anchored=not plain)
            # A document that a reset has dropped in the meantime stays dropped.
            if track and file.name in track.held:
                track.held[file.name] = _received(excerpt, track.held[file.name], track.phase)
        if track:
            stored.save(session.store, track)


def lines_received(document: ContextDocument, held: Held) -> int:
    """How many leading lines of this version the track has received in pages."""
    return held.paged_lines if held.paging == document.fingerprint else 0


def command(action: str, track: str, *arguments: str) -> str:
    return shlex.join(["context", action, *arguments, "--track", track])


def reset_advice(track: str) -> str:
    return f"[If you no longer hold what is marked reuse, run `{command('reset', track)}`.]"


def reuse_data(track: str, reused: list[LoadDecision]) -> dict[str, object]:
    saved = sum(len(verdict.document.file.text.canonical) for verdict in reused)
    return {"reset": command("reset", track), "saved_bytes": saved}


def _received(excerpt: Excerpt, held: Held, phase: str) -> Held:
    document = excerpt.verdict.document
    received = lines_received(document, held)
    if excerpt.span.start > received:
        return held
    if excerpt.next_offset:
        paged_lines = max(received, excerpt.span.stop)
        return held._replace(paging=document.fingerprint, paged_lines=paged_lines)
    digest = document.file.text.digest
    return Held(held.tier, held.service, digest, time.time(), phase, document.basis)
