"""Telling a session, once, that a change of its own was rejected or undone."""

import os
import time
from collections.abc import Iterator

from lsp_server.anchors.rows import counted, escape_controls, shown_name
from lsp_server.errors import HashlineError
from lsp_server.session.budget import Budget
from lsp_server.session.session import Session
from lsp_server.store import review
from lsp_server.store.review import Checked, Kind, Notice, Record
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.workspace import Workspace

_PLACES = Budget(1_000, 8)
_NOTICES = Budget(7_500, 8)
_UNDONE = "Your edit is no longer in the file."


def take_notices(session: Session) -> list[str]:
    """The `[Rejected: ...]` and `[Undone: ...]` lines that the session has not had yet."""
    groups: dict[tuple[bool, str], list[str]] = {}
    for home in dict.fromkeys([*session.workspace.homes, *session.workspace.nested_homes()]):
        for name, record, notice in _untold(home, session.name):
            place = _place(session.workspace.name_of(home.path_of(name)), record, notice)
            groups.setdefault((notice.rejected, notice.reason), []).append(place)
    lines = []
    for (rejected, reason), places in groups.items():
        named = _PLACES.fitting(places)
        rest = counted(len(places) - len(named), "more change")
        where = ", ".join(named if named == places else [*named, rest])
        word, why = ("Rejected", escape_controls(reason)) if rejected else ("Undone", _UNDONE)
        lines.append(f"[{word}: {where}. {why}".rstrip() + "]")
    told = _NOTICES.fitting(lines)
    more = sum(map(len, list(groups.values())[len(told) :]))
    return [*told, f"[Also taken back: {counted(more, 'more change')}.]"] if more else told


def _untold(home: Workspace, session: str) -> Iterator[tuple[str, Record, Notice]]:
    if not (due := _due(home, session)):
        return
    # Most calls end above, and should not pay for importing the resolver.
    from lsp_server.features.review.listing import examine, save_if_unchanged

    for name, examined in examine(home, due).items():
        records, changes = examined.records, examined.changes
        own = [r for r in records if r.session == session and r.notice]
        told = [r._replace(notice=None) if r.session == session else r for r in records]
        if save_if_unchanged(changes, told) if own else examined.is_saved:
            yield from ((name, record, record.notice) for record in own if record.notice)
            digest = changes.file.text.digest if changes.file.exists else None
            checked = Checked(due.get(name), digest, None, changes.ledger.revision)
            review.mark_checked(home.store, session, name, checked)


def _due(home: Workspace, session: str) -> dict[str, str | None]:
    """The files to examine, with their stamps. One that has not changed costs one `stat`."""
    files = review.files_of(home.store, session)
    now, unsaved = time.time_ns(), home.editors.unsaved_paths() if files else set()
    due = {}
    for name, checked in files.items():
        path = home.path_of(name)
        stamp = None if path in unsaved else _stamp(path, now)
        if stamp and stamp == checked.stamp:
            continue
        if not _is_as_checked(home, name, checked):
            due[name] = stamp
        elif stamp:
            review.mark_checked(home.store, session, name, checked._replace(stamp=stamp))
    return due


def _is_as_checked(home: Workspace, name: str, checked: Checked) -> bool:
    try:
        file = home.load(home.locate(name), to_write=True, encoding=checked.encoding)
    except HashlineError:
        return False
    return file.text.digest == checked.digest


def _stamp(path: str, now_ns: int) -> str | None:
    try:
        return settled_stamp(os.stat(path), now_ns)
    except OSError:
        return "missing"


def _place(name: str, record: Record, notice: Notice) -> str:
    match record.kind:
        case Kind.EDIT:
            return f"{shown_name(name)} {notice.span}"
        case Kind.CREATE:
            return f"the creation of {shown_name(name)}"
        case Kind.REMOVE:
            return f"the removal of {shown_name(name)}"
    return f"the rename of {shown_name(record.before)} to {shown_name(record.after)}"
