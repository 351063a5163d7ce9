"""Bringing comments to agents: once each, with the lines as they are now."""

import copy
from collections.abc import Iterator

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import counted, escape_controls, shown_name
from lsp_server.resolve.tracker import Tracker
from lsp_server.review.comments import Thread, located
from lsp_server.session.budget import Budget
from lsp_server.session.display import Page
from lsp_server.session.session import Session, View
from lsp_server.session.withheld import withheld
from lsp_server.store import comments, inbox, views
from lsp_server.store.comments import PERSON, Unheard
from lsp_server.store.operations import conversation_of
from lsp_server.workspace.workspace import Workspace

_MAX_ROWS = 20
_HOW = "[Act on it, then reply and resolve with Hashline's `comment` tool or command.]"


def deliver(
    session: Session, due: list[tuple[Workspace, Unheard, bool]], budget: Budget
) -> list[str]:
    """The lines that tell a session of as many comments as fit. The rest wait for its next call.

    Each comes with whether it is due in any case. The others are due if their lines were shown.
    """
    shown: list[View] = []
    reader = copy.copy(session)
    reader.held_views = shown
    page = Page(reader, budget.less(_HOW))
    is_subagent = session.name != conversation_of(session.name)
    for home in dict.fromkeys(home for home, *_ in due):
        own = {each.comment: (each, is_due) for other, each, is_due in due if other is home}
        found = comments.select(home.log, "id IN (SELECT value FROM json_each(?))", str([*own]))
        for thread in located(home, found):
            unheard, is_due = own[thread.comment.id]
            # A conversation hears it once, and a subagent may only be there to search.
            if is_subagent and not _has_written(session, home, thread):
                continue
            if not (is_due or _was_shown(session, home, thread)):
                continue
            said = dict(_lines(session, thread, unheard.last_heard))
            lines = page.room.fitting([*said.values()])
            if said and not lines and not page.lines:  # It would never fit.
                lines = [page.room.cut(next(iter(said.values())))]
            last = [0, *said][len(lines)]
            if lines and comments.note_heard(home.log, thread.comment.id, session.name, last):
                page.add(*lines)
                _add_rows(page, reader, thread)
    for view in shown:
        session.save_view(view, is_read=False)
    return [*page.lines, _HOW] if page.lines else []


def _has_written(session: Session, home: Workspace, thread: Thread) -> bool:
    return any(each.path == thread.file.name for each in inbox.authored(home.log, session.name))


def _lines(session: Session, thread: Thread, last_heard: int) -> Iterator[tuple[int, str]]:
    """Each unheard remark's id and line. One line, so that no text can pass for a notice or row."""
    number, span = thread.comment.id, thread.span
    place = f"{shown_name(session.workspace.name_of(thread.file.path))} {span}"
    if thread.is_changed:
        place += ", changed since" if span.size else ", whose lines are gone"
    own = conversation_of(session.name)
    for index, remark in enumerate(thread.comment.remarks):
        if remark.id > last_heard and conversation_of(remark.author) != own:
            by = "" if remark.author == PERSON else f" by the agent {shown_name(remark.author)}"
            what = f"Reply{by} to comment {number}" if index else f"Comment {number}{by}"
            text = escape_controls(" ".join(remark.text.splitlines()))
            yield remark.id, f"[{what} on {place}: {text}]"


def _add_rows(page: Page, session: Session, thread: Thread) -> None:
    span = Span(thread.span.start, min(thread.span.stop, thread.span.start + _MAX_ROWS))
    name = session.workspace.name_of(thread.file.path)
    file = thread.file._replace(name=name)
    if not span.size or withheld(session, [(file, [span])]):
        return
    page.is_full = False
    if rest := thread.span.size - sum(each.size for each in page.add_rows(file, [span])):
        page.add(f"[And {counted(rest, 'more line')}.]")


def _was_shown(session: Session, home: Workspace, thread: Thread) -> bool:
    """Whether the session has been shown some of a comment's lines since it was made."""
    made, span = thread.comment.remarks[0].at, thread.span
    seen = [v for v in views.of_file(home.store, session.name, thread.file.name) if v.at > made]
    tracker = Tracker(home, thread.file)
    return any(
        old + max(span.start - new, 0) < view.span.stop
        and view.span.start < old + min(span.stop - new, size)
        for view in seen[-_MAX_ROWS:]
        for old, new, size in tracker.surviving_runs(view.digest)
        if new < span.stop and span.start < new + size
    )
