"""From a policy's paths, globs and keys to the workspace's files."""

import os
import posixpath
import re
from functools import cache
from typing import TYPE_CHECKING

from lsp_server.errors import HashlineError
from lsp_server.features.context.policy import SERVICE, PathSource
from lsp_server.workspace.files import File
from lsp_server.workspace.globs import escape, has_wildcard, matcher
from lsp_server.workspace.listing import list_files
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.features.context.lookup import KeyedFile

UNRESOLVED = "context-unresolved"


class PolicyFiles:
    """Finds and reads files for one call, each only once, so that all its answers agree."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._files: dict[str, File | HashlineError] = {}
        self._keyed: dict[str, KeyedFile | HashlineError] = {}
        self._listings: dict[str, list[str]] = {}
        self.locate = cache(self._locate)
        self.matches = cache(self._matches)
        self._split = cache(self._split_glob)

    def _locate(self, path: str) -> str:
        """The real path of a policy's path.

        A repository wrote it, so --allow-outside is ignored.
        """
        real = self.workspace.locate(path)
        if not self.workspace.contains(real):
            raise HashlineError(
                "outside-workspace", f"{path} leads outside the workspace or into .git."
            )
        return real

    def name_of(self, path: str) -> str:
        return self.workspace.name_of(self.locate(path))

    def file(self, path: str) -> File:
        if path not in self._files:
            try:
                self._files[path] = self.workspace.load(self.locate(path))
            except HashlineError as error:
                self._files[path] = error
        if isinstance(found := self._files[path], HashlineError):
            raise found
        return found

    def keyed(self, path: str) -> "KeyedFile":
        # A policy without keys does not need the YAML parser that this loads.
        from lsp_server.features.context.lookup import KeyedFile

        if path not in self._keyed:
            try:
                self._keyed[path] = KeyedFile(self.file(path))
            except HashlineError as error:
                self._keyed[path] = error
        if isinstance(found := self._keyed[path], HashlineError):
            raise found
        return found

    def values(self, source: PathSource, service: str | None) -> list[str]:
        """What a source says for a service: paths and globs, as a rule."""
        if source.path:
            return [source.path.replace(SERVICE, service or "")]
        steps = [step.replace(SERVICE, service or "") for step in source.key.split(".")]
        keyed = self.keyed(source.file.replace(SERVICE, service or ""))
        if values := keyed.strings(steps):
            return values
        raise HashlineError(UNRESOLVED, keyed.absence(steps))

    def is_single(self, pattern: str) -> bool:
        """Whether a pattern names one file. A file such as `[id].md` that exists is no glob."""
        real = self.locate(pattern)
        if os.path.isdir(real):
            return False
        return os.path.exists(real) or not (has_wildcard(pattern) or pattern.endswith("/"))

    def exists(self, path: str) -> bool:
        real = self.locate(path)
        return os.path.isfile(real) or real in self.workspace.editors.unsaved_paths()

    def _matches(self, pattern: str) -> list[str]:
        """The files that a glob or a folder covers, `9.md` before `10.md`. Some may be links."""
        root, (folder, _) = self.workspace.root, self._split(pattern)
        if folder not in self._listings:
            real = self.locate(folder)
            self._listings[folder] = list_files(root, real) if os.path.isdir(real) else []
        names = (name for name in self._listings[folder] if self.covers(pattern, name))
        present = (name for name in names if os.path.isfile(os.path.join(root, name)))
        return sorted(present, key=natural_order)

    def covers(self, pattern: str, name: str) -> bool:
        """Whether a glob or a folder takes in a file, told without listing anything."""
        _, glob = self._split(pattern)
        return matcher((glob,))(name)

    def depth(self, pattern: str) -> int:
        """How many folders deep a glob starts."""
        folder, _ = self._split(pattern)
        return 0 if folder == "." else folder.count("/") + 1

    def _split_glob(self, pattern: str) -> tuple[str, str]:
        """The real name of the folder that a glob starts in, and the glob as a .gitignore line."""
        parts = posixpath.normpath(pattern).split("/")
        fixed = 0
        while fixed < len(parts) and not self._is_wild(parts[: fixed + 1]):
            fixed += 1
        folder, rest = self.name_of("/".join(parts[:fixed]) or "."), "/".join(parts[fixed:]) or "**"
        return folder, f"/{rest}" if folder == "." else f"/{escape(folder)}/{rest}"

    def _is_wild(self, parts: list[str]) -> bool:
        return has_wildcard(parts[-1]) and not os.path.isdir(self.locate("/".join(parts)))


def natural_order(name: str) -> list[tuple[str, int]]:
    """A sort key that puts `9.md` before `10.md`, and `day.md` before `day-2.md`."""
    stem, extension = posixpath.splitext(name)
    runs = re.findall(r"([^0-9]*)([0-9]*)", stem)
    return [*((text, int(digits or -1)) for text, digits in runs), (extension, 0), (name, 0)]
