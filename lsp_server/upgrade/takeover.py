"""Moving an old store into the cache and the history.

Whatever is there already is passed over, and the old file goes last. So a kill at any point
loses nothing and doubles nothing.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress

from lsp_server.errors import HashlineError
from lsp_server.store.database import is_damage
from lsp_server.store.database_files import set_aside
from lsp_server.store.location import old_store_path, store_folder
from lsp_server.upgrade import copying, reviews
from lsp_server.upgrade.old_store import OldStore
from lsp_server.workspace.workspace import History, Workspace, find_root
from lsp_server.write import journal
from lsp_server.write.locks import holding
from lsp_server.write.recovery import recover_interrupted_writes

_under_way: set[str] = set()


def take_over(
    workspace: Workspace, root: str = "", *, folder: str = "", erases: bool = False
) -> bool:
    """Move in the store of `root`, which is the workspace's own unless it is an editor's folder.

    What an old server writes afterwards waits until it has stopped. With `erases` nothing waits,
    and no text stays behind. `folder` is where the store is, if not in the usual place.
    Returns False if it failed, which the user is told.
    """
    root = root or workspace.root
    path = old_store_path(folder := folder or store_folder(root))
    try:
        with holding(["upgrade"]):
            if os.path.exists(path) and path not in _under_way:  # Recovery opens workspaces.
                _under_way.add(path)
                with ExitStack() as stack:
                    stack.callback(_under_way.remove, path)
                    _move(stack.enter_context(closing(OldStore(folder))), workspace, root, erases)
    except (sqlite3.Error, OSError, UnicodeDecodeError, HashlineError) as error:
        if is_damage(error):
            workspace.notify(_damage_note(set_aside(path)))
        else:
            workspace.notify(f"{path}, from an earlier release, was not taken over: {error}")
            return False
    return True


def paths_in(folder: str) -> set[str]:
    """The names of the files that an old store knows. Empty if it cannot be read."""
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(OldStore(folder)) as old:
        old.begin()
        return copying.names_in(old)
    return set()


def _move(old: OldStore, workspace: Workspace, root: str, erases: bool) -> None:
    old.begin()
    if old.is_in_use and old.taken_at and not erases:
        return
    if root != workspace.root and any(old.rows("review", "1")):
        return  # It was a workspace to 0.2.0 too, and may be one again.
    with closing(_Homes(workspace, root)) as homes:
        homes.raise_if_in_memory()
        if root == workspace.root:
            copying.copy_own_tables(old, workspace.store)
        for home, names in homes.of(copying.names_in(old)):
            copying.copy_files(old, home, names)
        copying.copy_writes(old, homes.history_of)
        # This retracts a write that was cut short, and leaves the files as the reviews expect.
        journals = journal.journal_folder(old.folder)
        recover_interrupted_writes(workspace, journals)
        if old.is_in_use and os.path.isdir(journals) and os.listdir(journals) and not erases:
            return  # Its server is in the middle of a write.
        reviews.copy_reviews(old, workspace)
        homes.raise_if_in_memory()
    if aside := old.retire(keeps_views=not erases):
        workspace.notify(_damage_note(aside))
    elif erases and old.is_in_use and not old.scrub():
        raise HashlineError("store-unavailable", "another process is still reading it")


def _damage_note(aside: str) -> str:
    return f"An earlier release's store was damaged, so not all of it was kept. It is now {aside}."


class _Homes:
    """The workspaces of an old store's files. 0.1.0 kept a nested repository's in the outer one."""

    def __init__(self, workspace: Workspace, root: str) -> None:
        self._workspace, self._root = workspace, root
        self._roots: dict[str, str] = {}
        self._opened = {workspace.root: workspace}

    def history_of(self, name: str) -> History:
        path = os.path.normpath(os.path.join(self._root, name))
        if (folder := os.path.dirname(path)) not in self._roots:
            self._roots[folder] = find_root(folder, self._workspace.root)
        if (root := self._roots[folder]) not in self._opened:
            self._opened[root] = Workspace(root, self._workspace.notify)
            self._workspace.note_write_in(self._opened[root])
        return History(self._opened[root], self._opened[root].name_of(path))

    def of(self, names: set[str]) -> Iterator[tuple[Workspace, dict[str, str]]]:
        """Each workspace, with the new name for each old one."""
        found: dict[Workspace, dict[str, str]] = defaultdict(dict)
        for name in names:
            history = self.history_of(name)
            found[history.workspace][name] = history.name
        yield from found.items()

    def raise_if_in_memory(self) -> None:
        for home in self._opened.values():
            if problem := home.log.problem or home.store.problem:
                raise HashlineError("store-unavailable", problem)

    def close(self) -> None:
        for home in self._opened.values():
            if home is not self._workspace:
                home.close()
