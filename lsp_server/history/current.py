"""A file's weave, brought up to date with the file as it is now."""

import os
import time
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.history import checkpoints
from lsp_server.history.checkpoints import Checkpoint
from lsp_server.history.layers import Layers
from lsp_server.history.outside import catch_up
from lsp_server.history.weave import Delta, Weave
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace


class Tracked:
    """One file with its history. What has changed since the log's last word is not stored."""

    def __init__(self, home: Workspace, weave: Weave, checkpoint: Checkpoint | None = None) -> None:
        self.home, self.weave, self.checkpoint = home, weave, checkpoint
        name = weave.form.name
        self.file = File(home.path_of(name), name, Text(""), weave.encoding)
        self.problem: HashlineError | None = None
        """Why the file could not be read. The weave is then as it was last known."""
        was_off = set(weave.off)
        try:
            if weave.form.exists or not self._has_successor():
                self.file = self._load()
                catch_up(weave, self.text, time.time())
        except HashlineError as error:
            self.problem = error
        self.newly_off = weave.off - was_off
        """The deltas that a person or git has taken back since the checkpoint."""

    @classmethod
    def load(cls, home: Workspace, checkpoint: Checkpoint) -> "Tracked | None":
        weave = checkpoints.load(home.log, checkpoint.file)
        return cls(home, weave, checkpoint) if weave else None

    @property
    def text(self) -> Text | None:
        return self.file.text if self.file.exists else None

    @cached_property
    def layers(self) -> Layers:
        return Layers(self.weave)

    @property
    def mode(self) -> int | None:
        """The permissions that the file has on disk."""
        return os.stat(self.file.path).st_mode if os.path.exists(self.file.path) else None

    def deltas(self, numbers: Iterable[int] | None = None) -> list[Delta]:
        """Those with these ids, or all. Oldest first."""
        if numbers is None:
            return list(self.weave.deltas.values())
        return [self.weave.deltas[n] for n in sorted(numbers, key=self.layers.rank.__getitem__)]

    def switched(self, off: Collection[int], on: Collection[int] = ()) -> Weave:
        """The weave as it would be with some deltas switched."""
        weave = self.weave.copy()
        weave.switch(off, on, time.time())
        return weave

    def lacks_name(self, other: Weave) -> bool:
        """Whether another file has a name that this one, or its folder, needs to be `other`."""
        if not other.form.exists or (self.file.exists and other.form.name == self.file.name):
            return False
        path = self.home.path_of(other.form.name)
        is_under_a_file = any(map(os.path.isfile, Path(path).parents))
        return is_under_a_file or (os.path.lexists(path) and not self._is_at(path))

    def _is_at(self, path: str) -> bool:
        """Whether a path is only another spelling of the file's, on a disk that ignores case."""
        folder, name = os.path.split(path)
        return self.file.exists and name not in os.listdir(folder)

    def _has_successor(self) -> bool:
        """Whether this file was removed, and its name has passed to another one."""
        named = checkpoints.select(self.home.log, "path = ?", self.file.name)
        return bool(self.checkpoint and named and named[-1].file != self.weave.file)

    def _load(self) -> File:
        home, name, encoding = self.home, self.file.name, self.weave.encoding
        path = self.file.path if os.path.isabs(name) else home.locate(name)
        if home.name_of(path) != name and os.path.lexists(path):
            if home.name_of(path).casefold() == name.casefold():
                return self.file  # It was renamed to another spelling.
            raise HashlineError("not-a-file", f"{name} has become a link to another file.")
        try:
            # An editor that does not answer may hold the change, so the disk is no stand-in.
            if not self.weave.segments and any(
                "name" in d.form for d in self.weave.deltas.values()
            ):
                return home.load_to_rename(path, encoding)
            return home.load(path, to_write=True, encoding=encoding)
        except HashlineError as error:
            if error.code != "file-not-found" and not os.path.isdir(path):
                raise
        return self.file


def tracked_files(home: Workspace, condition: str, *values: object) -> list[Tracked]:
    """The files whose checkpoints meet an SQL condition. Call `update_checkpoints` first."""
    stored = checkpoints.select(home.log, condition, *values)
    return list(filter(None, (Tracked.load(home, each) for each in stored)))
