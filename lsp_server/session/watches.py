"""Which of the files that a session was shown have changed since.

A file whose stamp is the same costs one `stat`. Any other is read and compared by its lines, so
a touch or a change of line endings does not count.
"""

import os
import time
from typing import NamedTuple

from lsp_server.anchors.rows import encodable
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.store import sessions
from lsp_server.store.sessions import Watch
from lsp_server.workspace.files import File, decode, read_bytes
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.workspace import Workspace, is_within


class Changes(NamedTuple):
    started_ns: int
    changed: list[Watch]
    restamped: list[Watch]
    unreachable: list[Watch]
    """Held by an editor that does not answer. Asking again would delay every call."""


def look_for_changes(session: Session) -> Changes:
    workspace = session.workspace
    found = Changes(time.time_ns(), [], [], [])
    watches = sessions.watches(session.store, session.name)
    unsaved = set(map(workspace.name_of, workspace.editors.unsaved_paths())) if watches else ()
    prefix = os.path.join(workspace.root, "")
    for watch in watches:
        in_editor = watch.path in unsaved
        stamp = None if in_editor else _settled_stamp(prefix + watch.path, found.started_ns)
        if stamp and stamp == watch.stamp:
            continue
        try:
            digest = _current_digest(workspace, watch, in_editor)
        except HashlineError as error:
            is_silent = error.code == "editor-unresponsive"
            (found.unreachable if is_silent else found.changed).append(watch)
            continue
        if digest != watch.digest:
            found.changed.append(watch)
        elif stamp:
            found.restamped.append(watch._replace(stamp=stamp))
    return found


def update_watches(
    session: Session, changes: Changes, told: list[Watch], shown: list[File]
) -> list[str]:
    """Stop watching what the session is `told` about now, and watch what it is `shown`.

    Returns the paths to announce. Of several parallel calls, only one announces each change.
    """
    store, name = session.store, session.name
    news = [watch.path for watch in told if sessions.unwatch(store, name, watch)]
    for watch in changes.unreachable:
        sessions.unwatch(store, name, watch)
    for watch in changes.restamped:
        sessions.restamp(store, name, watch)
    untold = {watch.path for watch in changes.changed} - {watch.path for watch in told}
    new = [
        Watch(
            file.name,
            file.text.digest,
            file.encoding,
            None if file.unsaved else _settled_stamp(file.path, changes.started_ns),
        )
        for file in shown[: sessions.MAX_WATCHES]
        if file.name not in untold and _can_be_watched(session.workspace, file)
    ]
    if new:
        sessions.watch(store, name, new)
    return sorted(news)


def follow_own_write(session: Session, before: File, after: File | None) -> None:
    """Move a session's watch along with its own write, which is then not announced to it.

    `after` is None for a file that it removed.
    """
    old = Watch(before.name, before.text.digest, before.encoding, None)
    if sessions.unwatch(session.store, session.name, old) and after:
        new = Watch(after.name, after.text.digest, after.encoding, None)
        sessions.watch(session.store, session.name, [new])


def _can_be_watched(workspace: Workspace, file: File) -> bool:
    """The store cannot hold a name that is not UTF-8, so such a file is not watched."""
    return is_within(file.path, workspace.root) and encodable(file.name) == file.name


def _current_digest(workspace: Workspace, watch: Watch, in_editor: bool) -> str:
    path = os.path.normpath(os.path.join(workspace.root, watch.path))
    text = workspace.editors.unsaved_text(path, watch.path) if in_editor else None
    return (text or decode(read_bytes(path, watch.path), watch.path, watch.encoding)).digest


def _settled_stamp(path: str, started_ns: int) -> str | None:
    """None unless the file has been as it is since well before `started_ns`."""
    try:
        return settled_stamp(os.stat(path), started_ns)
    except OSError:
        return None
