"""The files that some paths and globs stand for, as a search, `replace` or the index takes them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from lsp_server.errors import HashlineError
from lsp_server.workspace.files import File
from lsp_server.workspace.git_folders import is_other_worktree
from lsp_server.workspace.globs import expand_braces, matcher
from lsp_server.workspace.listing import is_ignored, list_files
from lsp_server.workspace.workspace import Workspace, is_within

NO_FILE_FITS = "No file fits the globs. Write them as *.py, *.{ts,tsx}, src/**/*.py or !tests."
_MAX_CONFLICTS = 2


def skip_reason(code: str) -> str:
    """Why a listed file was not read. Empty for a deleted file, which git may still list."""
    if code in ("too-large", "link", "editor-conflict"):
        return code
    return {"file-not-found": "", "binary-file": "binary"}.get(code, "unreadable")


class FileSelection:
    """`tops` are real paths. A file among them is always taken; a folder gives the files in it
    that fit the globs and that git does not ignore, and new files that an editor has not saved.
    """

    def __init__(
        self, workspace: Workspace, tops: Sequence[str], globs: str | Sequence[str] | None = None
    ) -> None:
        self.workspace = workspace
        self.unsaved = workspace.editors.unsaved_paths()
        self.skipped: dict[str, set[str]] = {}
        """For each reason, the names of the files that were left out."""
        self._homes: dict[str, Workspace] = {}
        self._encodings: dict[Workspace, str | None] = {}
        globs = list(filter(None, [globs] if isinstance(globs, str) else globs or []))
        paths, self.named = dict[str, str](), set[str]()
        for top in tops:
            if os.path.isdir(top):
                fits = _glob_test(globs, workspace.root, workspace.name_of(top))
                paths.update(self._under(top, fits))
            else:
                paths[workspace.name_of(top)] = top
                self.named.add(workspace.name_of(top))
        self.paths = dict(sorted(paths.items()))
        """The path of each file, by name."""
        self.notes = [NO_FILE_FITS] if globs and not paths else []

    def files(self) -> Iterator[File]:
        """Each file's current text, in order of name."""
        return filter(None, map(self.load, self.paths))

    def load(self, name: str) -> File | None:
        """None for a file that is skipped. One that was named outright raises instead."""
        try:
            if os.path.islink(self.paths[name]):
                raise HashlineError("link", f"{name} is a link.")
            return self.workspace.load(self.paths[name])
        except HashlineError as error:
            if name in self.named:
                raise
            self.skip(name, skip_reason(error.code))
            if error.code == "editor-conflict" and len(self.skipped[error.code]) <= _MAX_CONFLICTS:
                self.notes.append(error.message)  # Only the editor knows what the conflict is.
            return None

    def encoding_of(self, name: str) -> str | None:
        """`Workspace.encoding_of`, asked only once for files whose settings name no codecs."""
        if (folder := name.rpartition("/")[0]) not in self._homes:
            self._homes[folder] = self.workspace.home_of(self.paths[name])
        home = self._homes[folder]
        if home.settings.encoding or home not in self._encodings:
            self._encodings[home] = self.workspace.encoding_of(name)
        return self._encodings[home]

    def skip(self, name: str, reason: str) -> None:
        if reason:
            self.skipped.setdefault(reason, set()).add(name)

    def _under(self, top: str, fits: Callable[[str], bool] | None) -> Iterator[tuple[str, str]]:
        workspace = self.workspace

        @cache
        def prefixes(parent: str) -> tuple[str, str] | None:
            """How the names and the paths in a folder start. None if it has become a link."""
            folder = os.path.normpath(os.path.join(workspace.root, parent))
            is_below = folder != top and is_within(folder, top)
            if is_below and (not prefixes(parent.rpartition("/")[0]) or os.path.islink(folder)):
                return None
            name = "" if folder == workspace.root else workspace.name_of(folder).rstrip("/") + "/"
            return name, os.path.join(folder, "")

        listed = list_files(workspace.root, top, lambda name: self.skip(name, "unreadable"))
        for name in filter(fits, listed):
            parent, _, base = name.rpartition("/")
            if found := prefixes(parent):
                yield found[0] + base, found[1] + base
            else:
                self.skip(name, "link")
        for path in self.unsaved:
            name, is_new = workspace.name_of(path), not os.path.lexists(path)
            is_wanted = is_new and is_within(path, top) and (not fits or fits(name))
            if is_wanted and not (is_ignored(workspace.root, name) or is_other_worktree(path, top)):
                yield name, path


def _glob_test(globs: Sequence[str], root: str, folder: str) -> Callable[[str], bool] | None:
    """People start a glob at the workspace as often as at the `folder`, so either counts."""
    if not globs:
        return None
    start = re.compile(rf"^(!?)(?:\.|{re.escape(root.replace(os.sep, '/'))})/")
    lines = [start.sub(r"\1/", line) for glob in globs for line in expand_braces(glob)]
    chosen = [line for line in lines if not line.startswith("!")]
    excluded = [line[1:] for line in lines if line.startswith("!")]
    is_chosen, is_excluded = (matcher(tuple(each)) if each else None for each in (chosen, excluded))

    def fits(name: str) -> bool:
        spellings = {name, name.removeprefix(f"{folder}/")}
        if is_chosen and not any(map(is_chosen, spellings)):
            return False
        return not (is_excluded and any(map(is_excluded, spellings)))

    return fits
