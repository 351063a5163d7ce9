"""Which repository a folder belongs to, told from its `.git` entry without running git."""

import os
from contextlib import suppress

from lsp_server.workspace.paths import real_path


def worktree_of(folder: str) -> str | None:
    """The top folder of the checkout that a folder is in."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def common_folder(folder: str) -> str | None:
    """The git folder that all worktrees of a folder's repository share."""
    if not (top := worktree_of(folder)):
        return None
    found = os.path.join(top, ".git")
    with suppress(OSError):  # The main worktree has neither pointer, and a submodule only one.
        found = os.path.join(top, _pointer(found).removeprefix("gitdir: "))
        found = os.path.join(found, _pointer(os.path.join(found, "commondir")))
    return real_path(found)


def is_other_worktree(folder: str, own: str) -> bool:
    """Whether two folders are in different worktrees of one repository."""
    if worktree_of(folder) == worktree_of(own):
        return False
    return common_folder(folder) == common_folder(own)


def _pointer(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096).rstrip(b"\r\n"))
