"""Telling a session, once, of comments, and that work of its own was rejected or undone."""

import os
import time
from collections.abc import Callable

from lsp_server.anchors.rows import counted, escape_controls, shown_name
from lsp_server.errors import HashlineError
from lsp_server.session.budget import Budget
from lsp_server.session.notices import LATE
from lsp_server.session.session import DEFAULT_SESSION, Session
from lsp_server.store import comments, inbox, sessions
from lsp_server.store.blobs import key_of
from lsp_server.store.inbox import Authored
from lsp_server.store.operations import conversation_of
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.workspace import Workspace

_PLACES = Budget(1_000, 8)
_NOTICES = Budget(7_500, 8)


def take_notices(session: Session) -> list[str]:
    """The `[Rejected: ...]` and `[Undone: ...]` lines that the session has not had yet."""
    workspace = session.workspace
    groups: dict[tuple[str, str], list[str]] = {}
    for home in dict.fromkeys([*workspace.homes, *workspace.other_homes()]):
        if due := _due(home, session.name):
            # Most calls find none, and should not pay for loading the weaves.
            from lsp_server.review.telling import post_undone

            post_undone(home, due)
        for word, place, reason, path in inbox.take(home.log, session.name):
            if path:
                place = place.replace(
                    shown_name(path), shown_name(workspace.name_of(home.path_of(path)))
                )
            groups.setdefault((word, reason), []).append(place)
    lines = []
    for (word, reason), places in groups.items():
        named = _PLACES.fitting(places)
        rest = counted(len(places) - len(named), "more change")
        where = ", ".join(named if named == places else [*named, rest])
        lines.append(f"[{word}: {where}. {escape_controls(reason)}".rstrip() + "]")
    told = _NOTICES.fitting(lines)
    more = sum(map(len, list(groups.values())[len(told) :]))
    return [*told, f"[Also taken back: {counted(more, 'more change')}.]"] if more else told


def comments_for(session: Session, moment: str = "result") -> Callable[[], list[str]] | None:
    """A function that takes the comments which a session is to hear. None if there can be none.

    The `moment` is that of a tool's `result`, a `start`, a `prompt` or a `stop`.
    """
    workspace = session.workspace
    homes = dict.fromkeys([*workspace.homes, *workspace.other_homes()])
    unheard = [(home, each) for home in homes for each in comments.unheard(home.log, session.name)]
    if session.name == DEFAULT_SESSION:  # It is mostly the person, who wrote them.
        unheard = [(home, each) for home, each in unheard if each.is_addressed and session.limit]
    if not unheard:
        return None
    records = sessions.records(session.store, conversation_of(session.name))
    starts = moment == "start" or not any(each.tally.calls for each in records)
    due = [
        (home, each, bool(each.is_addressed or (not each.was_heard and is_free)))
        for home, each in unheard
        for is_free in [
            (starts and moment != "stop") or (moment == "prompt" and not each.has_recipient)
        ]
    ]

    def take() -> list[str]:
        from lsp_server.review.delivery import deliver  # Most calls need no resolver.

        return deliver(session, due, Budget(len(LATE), LATE.count("\n")))

    return take


def last_words(session: Session) -> list[str]:
    """What an agent must hear before it stops: comments, and why its work was rejected."""
    workspace = session.workspace
    homes = (*workspace.homes, *workspace.other_homes())
    waiting = (each for home in homes for each in inbox.waiting(home.log, session.name))
    told = take() if (take := comments_for(session, "stop")) else []
    if told or any(each.word == "Rejected" and each.reason for each in waiting):
        return [*take_notices(session), *told]
    return []


def _due(home: Workspace, session: str) -> list[tuple[Authored, Authored]]:
    """The session's files that have changed unlogged, each as it was and as it is.

    One that has not changed costs one `stat`.
    """
    files = inbox.authored(home.log, session)
    now, unsaved = time.time_ns(), home.editors.unsaved_paths() if files else set()
    due = []
    for old in files:
        path = home.path_of(old.path)
        stamp = None if path in unsaved else _stamp(path, now)
        if stamp and stamp == old.stamp:
            continue
        try:
            file = home.load_or_absent(path)
        except HashlineError:
            continue
        new = old._replace(blob=key_of(file.text) if file.exists else None, stamp=stamp)
        if new.blob != old.blob:
            due.append((old, new))
        elif stamp:
            inbox.update(home.log, old, new)
    return due


def _stamp(path: str, now_ns: int) -> str | None:
    try:
        return settled_stamp(os.stat(path), now_ns)
    except OSError:
        return "missing"
