"""Removing the folders that setup made for its files, and no other.

A folder that was there and empty looks like one that setup made, so it gets a mark in the state
folder. No clone needs that mark, since git keeps no empty folder.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from lsp_server.anchors.text import digest_of
from lsp_server.features.setup.clients import TABLE
from lsp_server.features.setup.files import SettingsFile
from lsp_server.store.location import make_private, state_root
from lsp_server.workspace.paths import real_path
from lsp_server.write.staging import remove_if_empty


@contextmanager
def tending_folders(root: str, changed: Sequence[SettingsFile]) -> Iterator[None]:
    """To be put around the writing of these files. `root` is the workspace's."""
    chosen = [root, "~", *(os.environ.get(row.variable) for row in TABLE.values())]
    tops = {real_path(os.path.expanduser(each)) for each in chosen if each}
    above = [f for file in changed if file.before is None for f in _above(file, tops)]
    missing = [folder for folder in above if not os.path.lexists(folder)]
    empty = [folder for folder in above if os.path.isdir(folder) and not os.listdir(folder)]
    yield
    removed = {f for file in changed if file.after is None for f in _above(file, tops)}
    with suppress(OSError):  # At worst, an empty folder goes or stays.
        for folder in sorted(removed, reverse=True):
            if not _mark(folder).exists():
                remove_if_empty([folder])
            elif not os.listdir(folder):
                _mark(folder).unlink()
        for folder in missing:
            _mark(folder).unlink(missing_ok=True)
        for folder in empty:
            make_private(str(_mark(folder).parent))
            _mark(folder).touch()


def _above(file: SettingsFile, tops: set[str]) -> Iterator[str]:
    """The folders above a file, up to one that a person chose."""
    for folder in map(str, Path(file.path).parents):
        if real_path(folder) in tops:
            return
        yield folder


def _mark(folder: str) -> Path:
    return Path(state_root(), "found-empty", digest_of(os.fsencode(real_path(folder))))
