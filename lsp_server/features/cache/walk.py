"""The files that a scope's globs match on disk.

Files that git ignores count, because a command reads them like any other.
"""

import os
from collections.abc import Iterator, Sequence

from lsp_server.errors import HashlineError
from lsp_server.features.cache.scope import MAX_DEPTH
from lsp_server.store.location import cache_root
from lsp_server.workspace.globs import Glob
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.workspace import Workspace

CACHE_TAG = "CACHEDIR.TAG"
_BYTECODE_FOLDER = "__pycache__"


def matches(
    workspace: Workspace, glob: Glob, excluded: Sequence[Glob]
) -> Iterator[tuple[str, str]]:
    """The name and the real path of each match. A folder's name ends in a slash.

    A folder that is unreadable, or that links lead to again, is given as if it were a file.
    """
    if is_covered(glob.base, excluded):
        return
    top = workspace.locate(glob.base)
    if not os.path.isdir(top):
        if glob.covers(glob.base) and os.path.lexists(top):
            yield glob.base, top
        return
    stores = real_path(cache_root())
    seen = set()
    pending = [(glob.base, top)]
    while pending:
        folder, real = pending.pop()
        visit = (real, *(each.progress(folder) for each in (glob, *excluded)))
        if visit in seen:
            yield folder, real
            continue
        if folder.count("/") > MAX_DEPTH:
            raise HashlineError("too-large", f"{folder:.80} is over {MAX_DEPTH} folders deep.")
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError:
            yield folder, real
            continue
        if _is_derived(folder, entries) and folder != glob.base and not glob.spells_out(folder):
            continue
        seen.add(visit)
        prefix = f"{folder}/" if folder else ""
        if folder and glob.covers(folder):
            yield prefix, real
        for entry in entries:
            name = prefix + entry.name
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            wanted = glob.progress(name) if is_folder else glob.covers(name)
            if not wanted or entry.name == ".git" or is_covered(name, excluded):
                continue
            path = _target(workspace, name, entry.path) if entry.is_symlink() else entry.path
            if not is_folder:
                yield name, path
            elif path != stores:
                pending.append((name, path))


def is_covered(name: str, globs: Sequence[Glob]) -> bool:
    return bool(globs) and any(glob.covers(name) for glob in globs)


def _is_derived(folder: str, entries: list[os.DirEntry[str]]) -> bool:
    """Whether a folder is some tool's cache, which merely running that tool would change."""
    is_tagged = any(entry.name == CACHE_TAG for entry in entries)
    return is_tagged or folder.rpartition("/")[2] == _BYTECODE_FOLDER


def _target(workspace: Workspace, name: str, link: str) -> str:
    try:
        return workspace.locate(link)
    except HashlineError as error:
        if error.code != "outside-workspace":
            return link  # A loop of links, which nothing can read.
        raise HashlineError(
            error.code,
            f"{name} is in scope, and links outside the workspace or into .git. "
            f"Add the scope '!{name}' to leave it out, or pass --allow-outside.",
        ) from None
