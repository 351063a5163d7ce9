"""The other worktrees and the nested repositories in which a command is watched too."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.shell.effects import Effects
from lsp_server.workspace import git
from lsp_server.workspace.git_folders import common_folder, git_folder, is_other_worktree
from lsp_server.workspace.workspace import Workspace, find_root, is_within
from lsp_server.workspace.worktrees import worktree_roots


def sessions_in(session: Session, roots: Iterable[str]) -> Iterator[Session]:
    """The same caller in other workspaces. One that is gone or has broken settings is left out."""
    for root in filter(os.path.isdir, roots):
        try:
            home = session.workspace.home_of(os.path.join(root, ""))
        except HashlineError as error:
            session.workspace.notify(f"A command's changes may be missed. {error.message}")
        else:
            yield Session(home, session.name)


def other_roots(home: Workspace, effects: Effects) -> list[str]:
    """The other worktrees, and the nested repositories, that a command enters or names."""
    roots = {find_root(each, home.root) for each in effects.places}
    # A workspace inside this checkout is covered by this one's snapshot.
    roots = {r for r in roots - {home.root} if git.top_of(r) not in (None, git.top_of(home.root))}
    outside = {root for root in roots if not is_within(root, home.root)}
    with suppress(git.GitError):
        outside -= {*worktree_roots(home.root)} if outside else set()
    return sorted(roots - outside)


def worktree_names(root: str) -> list[str]:
    """Git's names for a repository's linked worktrees, which stay when one is moved."""
    folder = os.path.join(common_folder(root), "worktrees")
    return os.listdir(folder) if os.path.isdir(folder) else []


def new_worktrees(home: Workspace, effects: Effects, old_names: Sequence[str]) -> dict[str, str]:
    """By the root of each worktree that a command made and went on in, the commit it began at."""
    found = {}
    for root in other_roots(home, effects) if "worktree" in effects.git_verbs else ():
        folder = git_folder(root)
        is_new = os.path.basename(folder) in {*worktree_names(root)} - {*old_names}
        is_checked_out = os.path.exists(os.path.join(folder, "index"))
        if is_new and is_checked_out and is_other_worktree(root, home.root):
            moves = git.run(root, "log", "--walk-reflogs", "--format=%H", "HEAD", "--") or b""
            found[root] = "".join(moves.decode().split()[-1:]) or git.head(root)
    return {root: commit for root, commit in found.items() if commit}
