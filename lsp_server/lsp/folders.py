"""The workspace that each document belongs to, and its live settings."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from pygls import uris

from lsp_server.errors import HashlineError
from lsp_server.lsp.buffer import stamp_of
from lsp_server.workspace.paths import real_entry, real_path
from lsp_server.workspace.settings import SETTINGS_FILE, Settings
from lsp_server.workspace.workspace import Workspace, find_root, is_within


def path_of(uri: str) -> str:
    """The real path, or nothing for a document that is no file."""
    return _spelled_path(uri) and real_path(_spelled_path(uri))


def entry_of(uri: str) -> str:
    """Like `path_of`, but a link as the last part is not followed."""
    path = _spelled_path(uri).rstrip(os.sep)
    return path and real_entry(path)


def _spelled_path(uri: str) -> str:
    try:
        parts = urlsplit(uri)
        if parts.scheme != "file":
            return ""
        # pygls would mangle a name that is not UTF-8.
        path = uris.to_fs_path(uri) if os.name == "nt" else unquote_to_bytes(parts.path)
        return os.fsdecode(path) if path and "\0" not in os.fsdecode(path) else ""
    except ValueError:
        return ""


def uri_of(path: str) -> str:
    return Path(path).as_uri()


class Folders:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.roots: list[str] = []
        """The editor's workspace folders."""
        self.links: dict[str, str] = {}
        """The editor's paths of the folders that it opened through a link, by real path."""
        self._warn = warn
        self.options: dict[str, Any] = {}
        """For each new `Workspace`."""
        self._overrides: dict[str, Any] = {}
        self._workspaces: dict[str, Workspace] = {}
        self._sources: dict[str, object] = {}
        self._error_messages: dict[str, str] = {}

    @property
    def open(self) -> list[Workspace]:
        """The workspaces of the editor's folders or, if it has none, of its documents."""
        return list(dict.fromkeys(map(self.of, self.roots))) or list(self._workspaces.values())

    def add(self, uri: str) -> str:
        """Add one of the editor's folders, and return its real path."""
        if root := path_of(uri):
            self.roots.append(root)
            if (spelled := os.path.normpath(_spelled_path(uri))) != root:
                self.links[root] = spelled
        return root

    def of(self, path: str) -> Workspace:
        """A path's workspace: the nearest folder that marks one, or else the editor's folder."""
        path = path or next(iter(self.roots), os.getcwd())
        around = max((root for root in self.roots if is_within(path, root)), key=len, default=None)
        return self._at(find_root(path if os.path.isdir(path) else os.path.dirname(path), around))

    def is_project(self, workspace: Workspace) -> bool:
        """Whether a workspace may be searched. The folder of a lone file may be too big."""
        markers = (os.path.join(workspace.root, name) for name in (".git", SETTINGS_FILE))
        return workspace.root in self.roots or any(map(os.path.exists, markers))

    def configure(self, settings: object) -> bool:
        """Take the editor's settings, bare or under `hashline`. False if there are none."""
        if isinstance(settings, dict) and "hashline" in settings:
            settings = settings["hashline"] or {}
        elif not (isinstance(settings, dict) and settings.keys() & Settings._fields):
            return False  # Null, or the settings of other servers.
        if isinstance(settings, dict):
            self._overrides = settings
        else:
            self._warn("editor settings: hashline: expected a table")
        return True

    def refresh(self) -> bool:
        """Catch up with `hashline.toml` and the editor, and say whether a setting changed."""
        before = [workspace.settings for workspace in self._workspaces.values()]
        for workspace in self._workspaces.values():
            self._refresh(workspace)
        return before != [workspace.settings for workspace in self._workspaces.values()]

    def _at(self, root: str) -> Workspace:
        if root not in self._workspaces:
            self._workspaces[root] = Workspace(root, self._warn, **self.options)
            self._refresh(self._workspaces[root])
        return self._workspaces[root]

    def _refresh(self, workspace: Workspace) -> None:
        root = workspace.root
        source = (stamp_of(os.path.join(root, SETTINGS_FILE)), self._overrides)
        if self._sources.get(root) == source:
            return
        self._sources[root] = source
        error_message = ""
        # If the editor's settings are invalid, those of the file still apply.
        for overrides in (self._overrides, {}):
            try:
                workspace.refresh(overrides)
                break
            except HashlineError as error:
                error_message = error_message or error.message
        if error_message and error_message != self._error_messages.get(root):
            self._warn(error_message)
        self._error_messages[root] = error_message
