"""A workspace: its root, its settings, its store, and the current text of its files."""

import copy
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.store.database import Store
from lsp_server.store.location import history_folder, old_store_path, store_folder
from lsp_server.store.memos import Memo
from lsp_server.store.schema import HISTORY
from lsp_server.store.transfer import leave_memory
from lsp_server.workspace.editors import Editors, RunningEditors
from lsp_server.workspace.files import File, decode, read_bytes
from lsp_server.workspace.globs import matcher
from lsp_server.workspace.paths import real_path
from lsp_server.workspace.settings import SETTINGS_FILE, Settings, load_settings, settings_bytes

_NESTED = Memo("nested-workspaces", list[str])


def find_root(folder: str, default: str | None = None) -> str:
    """The nearest folder upward with `hashline.toml` or `.git`, else `default` or `folder`."""
    start = candidate = real_path(folder)
    while not _is_root(candidate):
        if candidate == (parent := os.path.dirname(candidate)):
            return default or start
        candidate = parent
    return candidate


def _is_root(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in (SETTINGS_FILE, ".git"))


def expand_home(path: str) -> str:
    """No shell expands an agent's `~/`, and a folder named `~` is a trap for whoever removes it."""
    return os.path.expanduser(path) if path.startswith("~/") else path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class History(NamedTuple):
    """Where all that is remembered of a file is kept: its own workspace, and its name there."""

    workspace: "Workspace"
    name: str

    @property
    def store(self) -> Store:
        return self.workspace.store

    @property
    def log(self) -> Store:
        return self.workspace.log


class Workspace:
    """`notify` is given what the user should hear about but that is no part of a result."""

    def __init__(
        self,
        root: str,
        notify: Callable[[str], None],
        *,
        editors: Editors | None = None,
        encoding: str | None = None,
        allow_outside: bool = False,
    ) -> None:
        self.root = real_path(root)
        self.notify = notify
        self.store = Store(store_folder(self.root), notify, self.root)
        """The cache, which may be deleted."""
        self.log = Store(history_folder(self.root), notify, self.root, HISTORY)
        """The history, which is the user's data."""
        self.editors = editors or RunningEditors()
        self.settings = Settings()
        self._encoding = encoding
        self._allow_outside = allow_outside
        self._roots: dict[str, str] = {}
        # Without itself: in a cycle, its editors' texts would be freed only by a collection.
        self._homes: dict[str, Workspace] = {}
        self._settings_source: tuple[bytes, Mapping[str, Any]] = (b"", {})

    def refresh(self, overrides: Mapping[str, Any] | None = None) -> None:
        """Call before each tool. Settings with an error raise, and the earlier ones stay."""
        if not os.path.isdir(self.root):
            why = f"The workspace {self.root} is gone. If it was renamed, start Hashline there."
            raise HashlineError("file-not-found", why)
        self._roots.clear()
        self.store.reopen_if_replaced()
        self.log.reopen_if_replaced()
        leave_memory(self.store, self.log)
        source = (settings_bytes(self.root), overrides or {})
        if source != self._settings_source:
            self.settings = load_settings(*source)
            self._settings_source = source
        self.take_over_old_store(self.root)

    def take_over_old_store(self, folder: str) -> None:
        """For the root, or an editor's folder below it, which 0.1.0 took for a workspace."""
        if os.path.exists(old_store_path(store_folder(folder))):
            from lsp_server.upgrade.takeover import take_over

            take_over(self, folder)

    def close(self) -> None:
        for home in self.homes:
            home.store.close()
            home.log.close()

    def with_editors(self, editors: Editors) -> "Workspace":
        """This workspace as some other editors see it. The store and the settings are shared."""
        homes = {home.root: copy.copy(home) for home in self.homes}
        for home in homes.values():
            home.editors, home._roots, home._homes = editors, {}, {}
        own = homes.pop(self.root)
        own._homes = homes
        return own

    def home_of(self, real: str) -> "Workspace":
        """The workspace of a file. That is another one for a nested repository or worktree."""
        if (folder := os.path.dirname(real)) not in self._roots:
            # A search meets thousands of folders, and most have the same root as their parent.
            root = self._roots.get(os.path.dirname(folder))
            if not root or _is_root(folder) or os.path.islink(folder):
                root = find_root(folder, self.root)
            self._roots[folder] = root
            if root != self.root and root not in self._homes:
                self._homes[root] = Workspace(
                    root, self.notify, editors=self.editors, encoding=self._encoding
                )
            if root != self.root:
                self._homes[root].refresh()
        return self._homes.get(self._roots[folder], self)

    @property
    def homes(self) -> list["Workspace"]:
        """This workspace, and the others that `home_of` has given."""
        return [self, *self._homes.values()]

    def note_write_in(self, home: "Workspace") -> None:
        """So that later processes find what was written to another workspace from this one."""
        if home.root != self.root:
            names = {*(_NESTED.get(self.store) or ()), self.name_of(home.root)}
            _NESTED.put(self.store, sorted(names))

    def other_homes(self) -> list["Workspace"]:
        """The other workspaces that were written to from this one, and still exist."""
        homes = []
        for folder in map(self.path_of, _NESTED.get(self.store) or ()):
            # Its broken settings must not stop calls that are about other files.
            with suppress(HashlineError):
                if find_root(folder) == folder and os.path.isdir(folder):
                    homes.append(self.home_of(os.path.join(folder, "")))
        return homes

    def path_of(self, name: str) -> str:
        """The reverse of `name_of`. Nothing is checked, and no link is followed."""
        return os.path.normpath(os.path.join(self.root, name))

    def history(self, file: File) -> History:
        return self.history_of(file.path)

    def history_of(self, name: str) -> History:
        """For a file's name in this workspace, or its real path."""
        home = self.home_of(real := self.path_of(name))
        return History(home, home.name_of(real))

    def locate(self, path: str, base: str | None = None) -> str:
        """The real path of `path`, which is relative to `base` or else to the root."""
        try:
            real = real_path(given := os.path.join(base or self.root, path))
        except ValueError:
            raise HashlineError("file-not-found", f"{path!r} cannot be a file's name.") from None
        if self._allow_outside:
            return real
        # At a loop of links, `realpath` stops resolving: `loop/../link` would pass for inside.
        if real != given and os.path.realpath(real) != real:
            raise HashlineError("file-not-found", f"{path} leads through a loop of links.")
        if self.contains(real):
            return real
        place = "into .git" if is_within(real, self.root) else "outside the workspace"
        raise HashlineError(
            "outside-workspace", f"{path} leads {place}. Only --allow-outside permits that."
        )

    def contains(self, real: str) -> bool:
        """Whether a real path is in the workspace, and not in a `.git` folder."""
        parts = (part.rstrip(". ").lower() for part in self.name_of(real).split("/"))
        return is_within(real, self.root) and ".git" not in parts

    def locate_entry(self, path: str, base: str | None = None) -> str:
        """Like `locate`, for a file to create, remove or rename: the last name stays as spelled."""
        folder, name = os.path.split(expand_home(path))
        if name in ("", ".", ".."):
            raise HashlineError("not-a-file", f"{path!r} names a directory, not a file.")
        entry = os.path.join(self.locate(folder, base), name)
        if not os.path.islink(entry):
            self.locate(entry)
        return entry

    def refuse_link(self, entry: str) -> None:
        """A read of a link shows another file, so its author never saw the link itself."""
        if os.path.islink(entry):
            why = f"{self.name_of(entry)} is a link. Hashline removes and renames only files."
            raise HashlineError("not-a-file", why)

    def name_of(self, real: str) -> str:
        if real == self.root:
            return "."
        inside = is_within(real, self.root)
        return (real[len(self.root) :].lstrip(os.sep) if inside else real).replace(os.sep, "/")

    def open(self, path: str, base: str | None = None) -> File:
        return self.load(self.locate(path, base))

    def load(self, real: str, *, to_write: bool = False, encoding: str | None = None) -> File:
        """The current text: an editor's buffer where that has unsaved changes, else the disk."""
        name = self.name_of(real)
        try:
            text = self.editors.unsaved_text(real, name)
        except HashlineError as error:
            if to_write or error.code != "editor-unresponsive":
                raise
            self.notify(f"{error.message} This is the text on disk.")
            text = None
        if text is None:
            return self.load_from_disk(real, encoding)
        return File(real, name, text, encoding or self.encoding_of(name), unsaved=True)

    def load_or_absent(self, real: str, encoding: str | None = None) -> File:
        """A file to write, which need not exist yet."""
        try:
            return self.load(real, to_write=True, encoding=encoding)
        except HashlineError as error:
            if error.code != "file-not-found" or os.path.lexists(real):
                raise
        return self.absent(real, encoding)

    def load_to_rename(self, real: str, encoding: str | None = None) -> File:
        """A file that is not text can be renamed too. It then counts as empty."""
        try:
            return self.load(real, to_write=True, encoding=encoding)
        except HashlineError as error:
            if error.code not in ("binary-file", "too-large", "invalid-encoding"):
                raise
        return File(real, self.name_of(real), Text(""), data=b"")

    def absent(self, real: str, encoding: str | None = None) -> File:
        """The state of a file before it is created."""
        folder = os.path.dirname(real)
        while not os.path.lexists(folder) and folder != self.root:
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder):
            raise HashlineError("file-not-found", f"{self.name_of(folder)} is not a directory.")
        name = self.name_of(real)
        return File(real, name, Text(""), encoding or self.encoding_of(name))

    def load_from_disk(self, real: str, encoding: str | None = None) -> File:
        name = self.name_of(real)
        data, encoding = read_bytes(real, name), encoding or self.encoding_of(name)
        return File(real, name, decode(data, name, encoding), encoding, data)

    def encoding_of(self, name: str) -> str | None:
        """The codec that the user named for a file. Of several globs that match, the last wins."""
        if not self._encoding and (history := self.history_of(name)).workspace is not self:
            return history.workspace.encoding_of(history.name)
        if self._encoding or not self.settings.encoding:
            return self._encoding
        codecs = reversed(self.settings.encoding.items())
        try:
            return next((codec for glob, codec in codecs if matcher((glob,))(name)), None)
        except HashlineError as error:
            raise error.prefixed(f"{SETTINGS_FILE}: encoding: ") from None
