"""Which files have maps to make, told from their status alone.

Only the choice of files to read rests on this. A map is always looked up by a file's text.
"""

import os
import stat
import time
from functools import cache
from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.maps.languages import Language, language_for
from lsp_server.maps.recipe import map_key, recipe_of
from lsp_server.store.maps import Indexed
from lsp_server.workspace.files import File
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import Workspace

# A second change within one tick of the file system's clock would leave the same stamp.
_COARSEST_TICK_NS = 2_000_000_000


class Source(NamedTuple):
    """A file in a language that has maps."""

    name: str
    path: str
    language: Language
    stamp: str
    settled: bool

    def read(self, workspace: Workspace) -> tuple[File | None, Indexed]:
        """The text on disk, if it is text, and what to remember of it."""
        try:
            file = workspace.load_from_disk(self.path)
        except HashlineError:
            return None, Indexed(self.name, self.stamp, self.settled, "")
        key = map_key(self.language, file.text.digest)
        return file, Indexed(self.name, self.stamp, self.settled, key)


def sources(workspace: Workspace, folder: str | None = None) -> list[Source]:
    """The files under `folder` that git does not ignore, links aside."""
    found = []
    # Git still lists a file whose folder has since become a link that leads outside.
    real_folder = cache(lambda parent: os.path.join(workspace.locate(parent), ""))
    # No program can set a file's ctime back, as it can the mtime. Windows has no such time.
    settled_before = 0 if os.name == "nt" else time.time_ns() - _COARSEST_TICK_NS
    for name in list_files(workspace.root, folder):
        if not (language := language_for(name)):
            continue
        parent, _, base = name.rpartition("/")
        try:
            path = real_folder(parent) + base
            status = os.lstat(path)
        except (OSError, HashlineError):
            continue
        if stat.S_ISREG(status.st_mode):
            stamp = (
                f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} "
                f"{workspace.encoding_of(name) or ''} {recipe_of(language)}"
            )
            found.append(Source(name, path, language, stamp, status.st_ctime_ns < settled_before))
    return found
