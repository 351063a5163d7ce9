"""The files whose lines are not shown unasked, as in a denial, a refusal or an edit's reply.

An ignored file may hold keys, and a `never` document is kept from agents. Repositories and
workspaces may be nested, and any of those around a file can make it one.
"""

import os
from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.session.session import Session
from lsp_server.workspace.files import File
from lsp_server.workspace.git import top_of
from lsp_server.workspace.git_folders import is_other_worktree
from lsp_server.workspace.listing import ignored_among
from lsp_server.workspace.workspace import Workspace, find_root, is_within

_LISTED_PLACES = 5


def withheld(session: Session, places: Sequence[tuple[File, Sequence[Span]]]) -> dict[str, str]:
    """By the name of each such file, the note that stands in for its rows at these places."""
    ignored = _ignored(session.workspace, [file.path for file, _ in places])
    notes = {}
    for file, spans in places:
        name = shown_name(file.name)
        lines = some_of(merged([*spans]), _LISTED_PLACES) or "it"
        if session.is_never and session.is_never(file.name):
            notes[file.name] = (
                f"[{name} is a `never` document, so no rows are shown. If you do need {lines}, "
                "use Hashline's `read` with `force`.]"
            )
        elif file.path in ignored:
            notes[file.name] = f"[{name} is ignored by git, so no rows are shown. Read {lines}.]"
    return notes


def roots_around(workspace: Workspace, folder: str) -> list[str]:
    """The roots of the workspaces that a folder is in, innermost first.

    A checkout has no say in another worktree of its repository, which it often holds and ignores.
    """
    roots: list[str] = []
    while is_within(folder, root := find_root(folder, workspace.root)):
        if not any(is_other_worktree(root, inner) for inner in roots):
            roots.append(root)
        if (folder := os.path.dirname(root)) == root:
            break
    return roots


def name_in(root: str, path: str) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")


def _ignored(workspace: Workspace, paths: Sequence[str]) -> set[str]:
    by_home: dict[str, list[str]] = {}
    for path in paths:
        by_home.setdefault(workspace.home_of(path).root, []).append(path)
    return {
        path
        for home, some in by_home.items()
        for root in roots_around(workspace, home)
        for path in _ignored_by(root, some, workspace.root, top_of(root) == top_of(home))
    }


def _ignored_by(root: str, paths: list[str], own_root: str, is_theirs: bool) -> list[str]:
    """`is_theirs` says whether the files are of this root's repository, and not of a nested one."""
    names = {name_in(root, path): path for path in paths if is_within(path, root)}
    # One that ignores the caller's whole workspace, as one of dotfiles does, says nothing of keys.
    is_above = not is_theirs and root != own_root and is_within(own_root, root)
    whole = {name_in(root, own_root) + "/"} if is_above else set()
    found = ignored_among(root, [*names, *whole], by_rules_alone=not is_theirs)
    return [] if whole & found else [names[name] for name in found]
