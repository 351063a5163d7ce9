"""Which file a path led to when a session read it.

Views are kept under a file's real name. If the path that was read has since become a link, or its
link was pointed elsewhere, an edit of that path would be checked against another file's views.
"""

import os

from lsp_server.errors import HashlineError
from lsp_server.store import views
from lsp_server.store.memos import Memo
from lsp_server.workspace.workspace import Workspace

_LED_TO = Memo("link", str)


def note_path_read(workspace: Workspace, session: str, path: str, real: str) -> None:
    """`path` is absolute, with its links not followed."""
    if (path := os.path.normpath(path)) != real:
        _LED_TO.put(workspace.store, real, session, path)


def refuse_redirected(workspace: Workspace, session: str, path: str, real: str) -> None:
    if (path := os.path.normpath(path)) == real:
        return
    read = _LED_TO.get(workspace.store, session, path)
    if read is None:
        history = workspace.history_of(path)
        read = path if views.exist(history.store, session, history.name) else real
    if read != real:
        name, now = workspace.name_of(path), workspace.name_of(real)
        why = f"{name} now leads to {now}, which is not the file that you read. Read it again."
        raise HashlineError("hash-mismatch", why, path=now)
