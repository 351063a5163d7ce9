"""The files that can have maps, with the stamps that say whether to read them again."""

import os
import stat
import time
from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.maps.languages import Language, language_for
from lsp_server.maps.version import map_key, mapper_version
from lsp_server.store.maps import Indexed
from lsp_server.workspace.files import File
from lsp_server.workspace.selection import FileSelection
from lsp_server.workspace.stamps import settled_stamp, stamp_of
from lsp_server.workspace.workspace import Workspace


class SourceFile(NamedTuple):
    """A file in a language that has maps."""

    name: str
    path: str
    language: Language
    stamp: str
    settled: bool

    def read(self, workspace: Workspace) -> tuple[File | None, Indexed]:
        """The text on disk, if it is text, and the index's entry for it."""
        try:
            file = workspace.load_from_disk(self.path)
        except HashlineError:
            return None, Indexed(self.name, self.stamp, self.settled, "")
        key = map_key(self.language, file.text.digest)
        return file, Indexed(self.name, self.stamp, self.settled, key)


def sources(workspace: Workspace, folder: str | None = None) -> list[SourceFile]:
    """The regular files under `folder` that git does not ignore."""
    found, now = [], time.time_ns()
    selection = FileSelection(workspace, [folder or workspace.root])
    for name, path in selection.paths.items():
        if not (language := language_for(name)):
            continue
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            encoding = selection.encoding_of(name) or ""
            stamp = f"{stamp_of(status)} {encoding} {mapper_version(language)}"
            found.append(SourceFile(name, path, language, stamp, bool(settled_stamp(status, now))))
    return found
