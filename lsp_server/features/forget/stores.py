"""Finding the stores that may hold a file, and the file's other names in them."""

import glob
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.features.forget.excerpts import telling_lines
from lsp_server.history import erasure as history_erasure
from lsp_server.store import blobs, erasure, steps, texts
from lsp_server.store.database import Store
from lsp_server.store.database_files import root_of
from lsp_server.store.location import cache_root, shared_root, state_root, store_folder
from lsp_server.store.schema import HISTORY
from lsp_server.workspace import git
from lsp_server.workspace.workspace import Workspace, is_within
from lsp_server.workspace.worktrees import other_histories

EMPTY_DIGEST = Text("").digest
_STORE_NAME = "[0-9a-f]" * 16


class Paths:
    """Real paths of files and folders, which need not exist."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all: set[str] = set()
        self.add(paths)

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:  # The store spells a name that is not UTF-8 with escapes.
            self.all |= {path, path.encode(errors="backslashreplace").decode()}

    def covers(self, path: str) -> bool:
        while path not in self.all:
            if path == (path := os.path.dirname(path)):
                return False
        return True


class Place(NamedTuple):
    """One workspace's databases. Without its root, only absolute names can be recognized."""

    store: Store
    log: Store
    root: str | None

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root or "", name))

    def versions(self) -> dict[str, set[str]]:
        """The digests of each file's versions, by its path."""
        found: dict[str, set[str]] = {}
        for name, digests in erasure.versions_by_file(self.store).items():
            found.setdefault(self.path_of(name), set()).update(digests - {EMPTY_DIGEST})
        for name, digest in history_erasure.versions(self.log):
            found.setdefault(self.path_of(name), set()).update(
                {digest or EMPTY_DIGEST} - {EMPTY_DIGEST}
            )
        return found

    def text_of(self, digest: str) -> Text | None:
        return texts.load(self.store, digest) or blobs.with_lines(self.log, digest)

    def has_map_of(self, digests: set[str]) -> bool:
        """A map is kept by the workspace that asked for it, which may not be the file's own."""
        keys = self.store.rows("SELECT key FROM maps")
        return any(key.rpartition(":")[2] in digests for (key,) in keys)

    def overlaps(self, paths: Paths) -> bool:
        root = self.root
        return bool(root and (paths.covers(root) or any(is_within(p, root) for p in paths.all)))


def all_places(workspace: Workspace, paths: Paths) -> list[Place]:
    """Every store of this user. Outer and nested workspaces, and `--allow-outside`, use others."""
    # A store from version 0.1.0 does not say whose it is, but its name is made from its root.
    folders = {str(parent) for path in paths.all for parent in PurePath(path, "_").parents}
    folders.update(folder for path in paths.all for folder, _, _ in os.walk(path))
    roots = {os.path.basename(store_folder(folder)): folder for folder in folders}
    caches = {os.path.realpath(cache_root()), os.path.realpath(shared_root())}
    places = []
    for top in {*caches, os.path.realpath(state_root())}:
        for folder in sorted(glob.glob(os.path.join(glob.escape(top), _STORE_NAME))):
            name = os.path.basename(folder)
            cache = folder if top in caches else os.path.join(cache_root(), name)
            if top in caches or not os.path.isdir(cache):
                log = Store(os.path.join(state_root(), name), workspace.notify, schema=HISTORY)
                places.append(
                    Place(Store(cache, lambda _: None), log, roots.get(name) or root_of(folder))
                )
    return places


def in_removed_worktrees(workspace: Workspace, paths: Paths) -> list[str]:
    """The same files in checkouts that are gone, whose histories `blame` still reads."""
    roots = (root_of(log.folder) for log in other_histories(workspace))
    names = [workspace.name_of(path) for path in paths.all if is_within(path, workspace.root)]
    gone = (root for root in roots if root and not os.path.isdir(root))
    return [os.path.normpath(os.path.join(root, name)) for root in gone for name in names]


def add_other_names(workspace: Workspace, paths: Paths, places: list[Place]) -> None:
    """Add the names that these files had before a rename, or have had since."""
    pairs = {pair for place in places for pair in _renames(place)}
    pairs |= _committed_renames(workspace, paths)
    while new := {
        b
        for pair in pairs
        for a, b in (pair, pair[::-1])
        if paths.covers(a) and not paths.covers(b)
    }:
        paths.add(new)


def missing_lookalikes(place: Place, paths: Paths, lines: set[str]) -> list[str]:
    """Files that are gone and were mostly made of these lines, as after a plain `mv`."""
    found = []
    for path, digests in place.versions().items():
        if os.path.isabs(path) and not paths.covers(path) and not os.path.lexists(path):
            versions = filter(None, map(place.text_of, digests))
            if any(
                own and 2 * len(own & lines) >= len(own) for own in map(telling_lines, versions)
            ):
                found.append(path)
    return found


def _renames(place: Place) -> set[tuple[str, str]]:
    departed = "SELECT DISTINCT path FROM steps WHERE instr(trail, 'is_rename')"
    noticed = steps.effects(place.log, "instr(effect, 'renamed_to')")
    return {
        (place.path_of(name), place.path_of(e.renamed_to or name)) for _, name, e in noticed
    } | {
        (place.path_of(name), place.path_of(departure.path))
        for (name,) in place.log.rows(departed)
        for step in steps.timeline(place.log, name)
        for departure in step.departures
        if departure.is_rename
    }


def _committed_renames(workspace: Workspace, paths: Paths) -> set[tuple[str, str]]:
    """Only old names that are free now: one that was used again is another file's."""
    pairs = set()
    for path in filter(os.path.isfile, paths.all):
        with suppress(HashlineError):
            home, name = workspace.history_of(path)
            log = ("log", "--follow", "--relative", "--name-only", "--format=", "-z", "--", name)
            names = git.fields(git.run(home.root, *log) or b"")
            pairs |= {(home.path_of(each), path) for each in names if each}
    return {(old, new) for old, new in pairs if not os.path.lexists(old)}
