"""Which files a workspace has, as git would see them."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from lsp_server.anchors.rows import encodable
from lsp_server.errors import HashlineError
from lsp_server.workspace import git
from lsp_server.workspace.git_folders import is_other_worktree
from lsp_server.workspace.globs import ignore_spec

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def list_files(
    root: str, folder: str | None = None, unreadable: Callable[[str], None] | None = None
) -> list[str]:
    """The sorted names, relative to `root`, of the files under `folder` that are not ignored.

    A name may be a symbolic link, or a file that git tracks but the disk no longer has.
    Other worktrees of the repository are not entered.
    `unreadable` is given the name of each folder that could not be listed.
    """
    folder = folder or root
    prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
    names = git.files(folder)
    if not names:  # No repository, or a folder that it ignores but the user asked for.
        ignores = _ignores_above(root, prefix)
        inherited = [] if _is_ignored(prefix, ignores) else ignores
        return sorted(_walk(root, folder, prefix, inherited, unreadable))
    nested = {name for name in names if name.endswith("/")}
    found = [prefix + name for name in names - nested]
    for name in nested:
        inner = os.path.normpath(os.path.join(folder, name))
        if _is_checked_out(inner, folder) and not is_other_worktree(inner, folder):
            found += list_files(root, inner, unreadable)
    return sorted(found)


def is_ignored(root: str, name: str) -> bool:
    """Whether a file would be left out of the list. It need not exist."""
    return ".git" in name.split("/") or _is_ignored(name, _ignores_above(root, name + "/"))


def ignored_among(root: str, names: Sequence[str], *, by_rules_alone: bool = False) -> set[str]:
    """Those of some files and folders that git ignores. Without git, `.gitignore` files decide.

    `by_rules_alone` leaves out the index, and only so does git answer for a submodule's files.
    """
    request = b"".join(os.fsencode(f"./{name}\0") for name in names)
    command = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    try:
        listed = git.output(
            root, *command, *["--no-index"] * by_rules_alone, stdin=request, ok=(0, 1)
        )
    except git.GitError:
        return {name for name in names if is_ignored(root, name)}
    return {name.removeprefix("./") for name in git.fields(listed)}


def _is_checked_out(inner: str, folder: str) -> bool:
    """Whether a repository that git lists is really there, below `folder` and behind no link."""
    is_below = os.path.realpath(inner).startswith(os.path.join(os.path.realpath(folder), ""))
    return is_below and not os.path.islink(inner) and os.path.exists(os.path.join(inner, ".git"))


_Ignores = list[tuple[str, "GitIgnoreSpec"]]


def _ignores_in(folder: str, prefix: str) -> _Ignores:
    files = (os.path.join(folder, name) for name in (".git/info/exclude", ".gitignore"))
    return [ignore for path in files for ignore in _ignore_file(path, prefix)]


def _ignore_file(path: str, prefix: str) -> _Ignores:
    if not os.path.isfile(path):
        return []
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            lines = [line for line in file.read().split("\n") if line and line[0] != "#"]
    except OSError:
        return []
    return [(prefix, ignore_spec(filter(_is_glob, lines)))] if lines else []


def _is_glob(line: str) -> bool:
    """Git passes over a pattern that it cannot read."""
    try:
        ignore_spec([line])
    except HashlineError:
        return False
    return True


def _ignores_above(root: str, prefix: str) -> _Ignores:
    parts = prefix.split("/")[:-1]
    ignores: _Ignores = []
    for depth in range(len(parts)):
        above = "".join(f"{part}/" for part in parts[:depth])
        ignores += _ignores_in(os.path.join(root, above), above)
    return ignores


def _is_ignored(name: str, ignores: _Ignores) -> bool:
    verdicts = (
        spec.check_file(encodable(name[len(base) :])).include for base, spec in reversed(ignores)
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _walk(
    root: str,
    top: str,
    top_prefix: str,
    inherited: _Ignores,
    unreadable: Callable[[str], None] | None,
) -> Iterator[str]:
    pending = [(top, top_prefix, inherited)]
    while pending:
        folder, prefix, ignores = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            if unreadable:
                unreadable(prefix or "./")
            continue
        if any(entry.name in (".git", ".gitignore") for entry in entries):
            if folder != top and is_other_worktree(folder, root):
                continue
            ignores = ignores + _ignores_in(folder, prefix)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            name = f"{prefix}{entry.name}/" if is_folder else prefix + entry.name
            if entry.name == ".git" or (ignores and _is_ignored(name, ignores)):
                continue
            if is_folder:
                pending.append((entry.path, name, ignores))
            else:
                yield name
