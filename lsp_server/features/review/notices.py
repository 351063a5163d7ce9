"""Telling a session, once, that a change of its own was rejected or undone."""

import os
import time
from collections.abc import Iterator

from lsp_server.anchors.rows import counted, escape_controls, shown_name
from lsp_server.session.budget import Budget
from lsp_server.session.session import Session
from lsp_server.store import review
from lsp_server.store.review import Kind, Notice, Record
from lsp_server.workspace.stamps import settled_stamp

_PLACES = Budget(1_000, 8)
_NOTICES = Budget(7_500, 8)
_UNDONE = "Your edit is no longer in the file."


def take_notices(session: Session) -> list[str]:
    """The `[Rejected: ...]` and `[Undone: ...]` lines that the session has not had yet."""
    groups: dict[tuple[bool, str], list[str]] = {}
    for name, record, notice in _untold(session):
        groups.setdefault((notice.rejected, notice.reason), []).append(_place(name, record, notice))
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


def _untold(session: Session) -> Iterator[tuple[str, Record, Notice]]:
    """A file that has not changed since the last call costs one `stat`."""
    workspace, store = session.workspace, session.store
    if not (files := review.files_of(store, session.name)):
        return
    now, unsaved = time.time_ns(), workspace.editors.unsaved_paths()
    paths = {name: workspace.path_of(name) for name in files}
    stamps = {name: None if path in unsaved else _stamp(path, now) for name, path in paths.items()}
    if not (due := [name for name, stamp in stamps.items() if not stamp or stamp != files[name]]):
        return
    # Most calls end above, and should not pay for importing the resolver.
    from lsp_server.features.review.listing import examine, save_if_unchanged

    for name, examined in examine(workspace, due).items():
        records = examined.records
        own = [r for r in records if r.session == session.name and r.notice]
        told = [r._replace(notice=None) if r.session == session.name else r for r in records]
        if save_if_unchanged(examined.changes, told) if own else examined.is_saved:
            yield from ((name, record, record.notice) for record in own if record.notice)
            if stamp := stamps.get(name):
                review.mark_checked(store, session.name, examined.changes.ledger, stamp)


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
