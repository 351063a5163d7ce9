"""An agent's write and a person's typing in one file at once. Where they overlap, typing wins."""

from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import shown_name
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.hunks import differences
from lsp_server.edits.merge import merge
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.recording.snapshots import Snapshot
from lsp_server.session.session import EDITOR_SESSION, Session
from lsp_server.store import blobs, calls, inbox
from lsp_server.store.operations import Act
from lsp_server.store.steps import Effect, Entry
from lsp_server.workspace.workspace import History
from lsp_server.write.record import Record

_TYPED_OVER = "The user was typing there, and their text stands."


class Combined(NamedTuple):
    text: Text
    """The typed text, with all of the write that does not overlap the typing."""
    overlaps: list[Span]
    """In the written text."""
    surviving: Text
    """The written text as it would be had it left those lines alone."""


def combined(base: Text, typed: Text, written: Text) -> Combined:
    lines, conflicts = merge(base.lines, typed.lines, written.lines)
    reversals = [Splice(each.theirs, each.base.of(base.lines)) for each in conflicts]
    overlaps = [each.theirs for each in conflicts]
    return Combined(with_lines(typed, lines), overlaps, apply_splices(written, reversals).text)


def with_lines(text: Text, lines: Lines) -> Text:
    """A text with other lines. Those that stay keep their endings."""
    splices = [Splice(old, new.of(lines)) for old, new in differences(text.lines, lines)]
    return apply_splices(text, splices).text


def is_logged_as_an_agents(history: History, text: Text) -> bool:
    query = (
        "SELECT turn FROM steps JOIN operations ON operations.id = operation"
        " WHERE path = ? AND digest = ? ORDER BY steps.id DESC LIMIT 1"
    )
    return bool(history.log.value(query, history.name, text.digest))


def running_writers(history: History) -> set[str]:
    """The sessions whose running calls say that they write a file, or else may write any."""
    running = calls.running(history.log)
    sure = {each.session for each in running if _says_it_writes(each, history)}
    return sure or {each.session for each in running if Snapshot.of(each).command}


def is_being_written(history: History, since: float) -> bool:
    """Whether a call that began after a time, and says that it writes a file, is still running."""
    return any(
        _says_it_writes(each, history) for each in calls.running(history.log) if each.at > since
    )


def _says_it_writes(call: calls.Running, history: History) -> bool:
    snapshot, path = Snapshot.of(call), history.workspace.path_of(history.name)
    return snapshot.effects().writes(path) if snapshot.command else history.name in snapshot.files


def record_given_way(history: History, surviving: Text) -> None:
    """Log that part of a logged write was taken back, so that it is not listed as edited since."""
    home, key = history.workspace, blobs.key_of(surviving)
    record = Record(Session(home, EDITOR_SESSION), Act.NOTICE)
    record.add(home, Entry(history.name, None, Effect(key, key)), [surviving])
    record.append()


def tell_given_way(history: History, sessions: Iterable[str], overlaps: Iterable[Span]) -> None:
    """Tell sessions of lines that gave way before their write was logged."""
    places = [f"{shown_name(history.name)} {span}" for span in overlaps]
    for session in sessions:
        for place in places:
            notice = inbox.Notice("Undone", place, _TYPED_OVER, history.name)
            inbox.post(history.log, session, notice)
