"""Git's current commit. Every write needs it, so git is asked only once its own files change."""

import os

from lsp_server.store.memos import Memo
from lsp_server.workspace import git
from lsp_server.workspace.git_folders import git_folder
from lsp_server.workspace.stamps import stamp_of
from lsp_server.workspace.workspace import Workspace

_HEAD = Memo("head", tuple[list[str], str])


def current_head(home: Workspace) -> str | None:
    """None outside a repository, before its first commit, and where git cannot answer."""
    if not git.top_of(home.root):
        return None
    folder = git_folder(home.root)
    stamps, head = _HEAD.get(home.store) or (None, None)
    if stamps and stamps == _stamps(folder):
        return head
    stamps, head = _stamps(folder), git.head(home.root)
    if stamps and head:
        _HEAD.put(home.store, (stamps, head))
    return head


def _stamps(folder: str) -> list[str] | None:
    """Stamps that differ after each commit and switch of branch. None while git makes one."""
    if os.path.exists(os.path.join(folder, "HEAD.lock")):
        return None
    stamps = []
    for name in ("HEAD", "logs/HEAD"):
        try:
            stamps.append(stamp_of(os.stat(os.path.join(folder, name))))
        except OSError:  # With no log that grows, there is nothing to go by.
            return None
    return stamps
