"""The other checkouts of a workspace's repository."""

import os
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from lsp_server.errors import HashlineError
from lsp_server.store.database import Store
from lsp_server.store.location import checkouts_folder, make_private, state_root
from lsp_server.store.schema import HISTORY
from lsp_server.workspace import git
from lsp_server.workspace.git_folders import common_folder, git_folder
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.workspace import Workspace, is_within


def worktree_roots(root: str) -> list[str]:
    """The folder that stands for a workspace in each checkout that exists, its own among them."""
    if not (top := git.top_of(root)):
        return []
    own = git_folder(root)
    is_linked = os.path.exists(os.path.join(own, "commondir"))
    if not is_linked and not glob(os.path.join(escape(own), "worktrees", "*")):
        return [root]
    listed = git.output(root, "worktree", "list", "--porcelain")
    lines = os.fsdecode(listed).splitlines()
    tops = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    roots = (real_path(os.path.join(each, os.path.relpath(root, top))) for each in tops)
    return [each for each in roots if os.path.isdir(each) and git.top_of(each)]


def other_worktrees(workspace: Workspace) -> list[Workspace]:
    """Those that have a history. One whose settings are broken is left out."""
    homes = []
    try:
        roots = worktree_roots(workspace.root)
    except git.GitError as error:
        workspace.notify(f"Other worktrees could not be listed. {error.message}")
        return []
    for root in roots:
        with suppress(HashlineError):
            if root != workspace.root and os.path.exists((home := _open(workspace, root)).log.path):
                homes.append(home)
    return homes


def worktree_at(workspace: Workspace, path: str) -> Workspace:
    """The checkout that a folder is in. Raises unless it is one of this repository's."""
    real = real_path(path)
    roots = [r for r in worktree_roots(workspace.root) if is_within(real, git.top_of(r) or r)]
    if not roots or not os.path.isdir(real):
        why = f"{path} is no worktree of this repository. See `git worktree list`."
        raise HashlineError("file-not-found", why)
    return _open(workspace, max(roots, key=len))


def _open(workspace: Workspace, root: str) -> Workspace:
    return workspace.home_of(os.path.join(root, ""))


def note_checkout(home: Workspace) -> None:
    """So that the repository's other checkouts find this history, even once this one is removed."""
    if folder := _checkouts(home):
        path = os.path.join(folder, os.path.basename(home.log.folder))
        if not os.path.exists(path):
            with suppress(OSError):  # The history has said that its folder cannot be written to.
                make_private(folder)
                Path(path).touch(0o600)


def other_histories(home: Workspace) -> list[Store]:
    """Those of the same workspace in each other checkout that has had one. Close them."""
    folder = _checkouts(home)
    names = sorted(os.listdir(folder)) if folder and os.path.isdir(folder) else ()
    logs = (Store(os.path.join(state_root(), name), home.notify, schema=HISTORY) for name in names)
    return [log for log in logs if log.path != home.log.path and os.path.exists(log.path)]


def _checkouts(home: Workspace) -> str | None:
    if not (top := git.top_of(home.root)):
        return None
    return checkouts_folder(os.path.join(common_folder(top), os.path.relpath(home.root, top)))
