"""Which repository a folder belongs to, told from its `.git` entry without running git."""

import os
from contextlib import suppress

from lsp_server.workspace.git import top_of
from lsp_server.workspace.paths import real_path


def git_folder(root: str) -> str:
    """The folder that has a checkout's HEAD and index."""
    entry = os.path.join(top_of(root) or root, ".git")
    return _followed(entry) if os.path.isfile(entry) else entry


def common_folder(root: str) -> str:
    """The git folder that all worktrees of a repository share."""
    folder = root
    with suppress(OSError):  # Only a linked worktree has this pointer.
        folder = git_folder(root)
        folder = _followed(os.path.join(folder, "commondir"))
    return real_path(folder)


def is_other_worktree(folder: str, own: str) -> bool:
    """Whether two folders are in different worktrees of one repository."""
    return top_of(folder) != top_of(own) and common_folder(folder) == common_folder(own)


def _followed(pointer: str) -> str:
    """The folder that a file names, relative to its own place."""
    with open(pointer, "rb") as file:
        named = os.fsdecode(file.readline().removeprefix(b"gitdir:").strip())
    return os.path.normpath(os.path.join(os.path.dirname(pointer), named))
