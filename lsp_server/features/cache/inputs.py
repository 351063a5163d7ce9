"""Hashing the files that a request depends on.

Every file is read every time, since a time stamp cannot prove that one is unchanged. Stamps only
reveal a file that was changed and changed back while the work went on.
"""

import os
import stat
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import xxhash

from lsp_server.anchors.text import digest_of, utf8
from lsp_server.errors import HashlineError
from lsp_server.features.cache.request import CacheRequest, fingerprint
from lsp_server.features.cache.scope import Scope, ScopeItem
from lsp_server.features.cache.scripts import scripts_of
from lsp_server.features.cache.settings import CacheSettings
from lsp_server.features.cache.walk import is_covered, matches
from lsp_server.workspace import git
from lsp_server.workspace.globs import Glob
from lsp_server.workspace.stamps import stamp_of
from lsp_server.workspace.workspace import Workspace, is_within

MAX_FILES = 100_000
MAX_BYTES = 2 * 2**30
# Separates a file's name from a part of it in the name of an input: `cart.py\0::Cart.total`.
PART = "\0"
UNSAVED = f"{PART} (unsaved in an editor)"
# Separates an input's digest from its permissions, which are empty for a part of a file.
MODE = "\0"
_CHUNK_BYTES = 2**20
_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_BINARY"))


class RequestState(NamedTuple):
    """A request, and what it depends on at one moment."""

    request: CacheRequest
    branch: str
    inputs: dict[str, str]
    """A digest and permissions by name. A folder's name ends in a slash."""
    stamps: dict[str, str]
    """Of files only. A folder's stamp changes with every temporary file in it."""
    unmatched: list[str]
    """The scope's globs that match no file."""

    @property
    def key(self) -> str:
        return fingerprint(self.request, self.branch, self.inputs)

    @property
    def is_empty(self) -> bool:
        return len(self.unmatched) == sum(item.kind != "except" for item in self.request.scope)


class Ticket(NamedTuple):
    """A `RequestState`, and when work on it began."""

    issued: float
    request: CacheRequest
    branch: str
    inputs: dict[str, str]
    stamps: dict[str, str]
    unmatched: list[str]


class InputHasher:
    """Works out the state of requests, for one call. Each file is read only once."""

    def __init__(self, workspace: Workspace, settings: CacheSettings) -> None:
        self.workspace = workspace
        self.settings = settings
        self._unsaved = workspace.editors.unsaved_paths()
        self._files: dict[str, tuple[str, str, int]] = {}
        self._matches: dict[tuple[str, Scope], list[tuple[str, str]]] = {}

    @cached_property
    def branch(self) -> str:
        """The current branch, or else the commit; empty outside a repository."""
        ref = git.run(self.workspace.root, "symbolic-ref", "--quiet", "HEAD")
        if ref is None:
            return git.head(self.workspace.root) or ""
        return os.fsdecode(ref).strip().removeprefix("refs/heads/")

    def state(self, request: CacheRequest) -> RequestState:
        state = RequestState(request, self.branch, {}, {}, [])
        files: dict[str, str] = {}
        for scope in (request.scope, *request.earlier_scopes):
            for item in scope:
                if item.kind == "glob":
                    found = self._matched(item.path, scope)
                    files.update(found)
                    if scope is request.scope and all(name.endswith("/") for name, _ in found):
                        state.unmatched.append(item.path)
                elif item.kind != "except":
                    self._add_part(state, item, required=scope is request.scope)
        if self.settings.invalidation.track_dependencies:
            files.update(self._dependencies(request))
        self._add_files(state, files)
        return state

    def _matched(self, pattern: str, scope: Scope) -> list[tuple[str, str]]:
        exceptions = tuple(item for item in scope if item.kind == "except")
        if (pattern, exceptions) not in self._matches:
            self._matches[pattern, exceptions] = self._walked(pattern, exceptions)
        return self._matches[pattern, exceptions]

    def _walked(self, pattern: str, exceptions: Scope) -> list[tuple[str, str]]:
        glob, excluded = Glob(pattern), [Glob(item.path) for item in exceptions]
        found, file_count = [], 0
        for name, path in matches(self.workspace, glob, excluded):
            found.append((name, path))
            file_count += not name.endswith("/")
            if file_count > MAX_FILES:
                raise _too_large(f"{MAX_FILES:,} files", name)
        for path in self._unsaved:
            name = self.workspace.name_of(path)
            is_new = not os.path.isabs(name) and not os.path.lexists(path)
            if is_new and glob.covers(name) and not is_covered(name, excluded):
                found.append((name, path))
        return found

    def _dependencies(self, request: CacheRequest) -> Iterator[tuple[str, str]]:
        """The agent's template and the command's scripts, unless the scope narrows them."""
        named = scripts_of(request.command, self.workspace.path_of(request.folder))
        if request.agent:
            named += [request.agent, f".claude/agents/{request.agent}.md"]
        narrowed = [Glob(item.path) for item in request.scope if item.kind != "glob"]
        for spelling in named:
            if not os.path.isfile(os.path.join(self.workspace.root, spelling)):
                continue
            try:
                path = self.workspace.locate(spelling)
            except HashlineError:
                continue
            name = self.workspace.name_of(path)
            if not os.path.isabs(name) and not is_covered(name, narrowed):
                yield name, path

    def _add_files(self, state: RequestState, files: dict[str, str]) -> None:
        budget = MAX_BYTES
        outputs = self.workspace.path_of(self.settings.storage.path)
        for name in [name for name in files if name.endswith("/")]:
            # Storing a result may create the folders that lead to `storage.path`.
            if not is_within(outputs, folder := files.pop(name)):
                state.inputs[name] = f"folder{MODE}{_permissions(folder)}"
        for count, (name, path) in enumerate(files.items(), 1):
            if count > MAX_FILES:
                raise _too_large(f"{MAX_FILES:,} files", name)
            if path not in self._files:
                self._files[path] = _read(path, name, budget)
            state.inputs[name], state.stamps[name], size = self._files[path]
            budget -= size
            if path in self._unsaved and (buffer := self._buffer_digest(path, name)):
                state.inputs[name + UNSAVED] = buffer

    def _buffer_digest(self, path: str, name: str) -> str | None:
        try:
            text = self.workspace.editors.unsaved_text(path, name)
        except HashlineError as error:
            self.workspace.notify(error.message)
            return os.urandom(16).hex()  # The text is unknown, so it must match no entry.
        return None if text is None else digest_of(utf8(text.raw))

    def _add_part(self, state: RequestState, item: ScopeItem, *, required: bool) -> None:
        # Only a scope with a symbol or a citation needs the parsers that this loads.
        from lsp_server.features.cache.parts import find_part

        name = item.path + PART + item.part
        try:
            path = self.workspace.locate(item.path)
            state.stamps[item.path] = _stamp(path)
            file, on_disk, unsaved = find_part(self.workspace, item, path)
            if file.path != path:
                state.stamps[file.name] = _stamp(file.path)
        except HashlineError as error:
            if required:
                raise
            # A later step may well have rewritten what an earlier one looked at.
            self._add_files(state, dict(self._matched(item.path, ())))
            on_disk, unsaved = error.code, None
        state.inputs[name] = on_disk + MODE
        if unsaved:
            state.inputs[name + UNSAVED] = unsaved


def file_of(name: str) -> str:
    """The file or folder that an input's name refers to."""
    return name.partition(PART)[0].removesuffix("/")


def _stamp(path: str) -> str:
    return stamp_of(os.stat(path)) if os.path.exists(path) else ""


def _permissions(folder: str) -> str:
    return f"{stat.S_IMODE(os.stat(folder).st_mode):o}" if os.path.exists(folder) else ""


def _read(path: str, name: str, budget: int) -> tuple[str, str, int]:
    """A file's digest with its permissions, its stamp and its size.

    For a file that cannot be read, the reason takes the place of the digest.
    """
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return f"no file: {path}{MODE}", "", 0
        if status.st_size > budget:
            raise _too_large(f"{MAX_BYTES >> 30} GiB", name)
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            digest, count = xxhash.xxh3_128(), min(status.st_size + 1, _CHUNK_BYTES)
            while chunk := os.read(descriptor, count):
                digest.update(chunk)
                if len(chunk) == status.st_size < count:  # It ended where it was to end.
                    break
        finally:
            os.close(descriptor)
    except OSError as error:
        return f"unreadable: {error.errno}{MODE}", "", 0
    mode = stat.S_IMODE(status.st_mode)
    return f"{digest.hexdigest()}{MODE}{mode:o}", stamp_of(status), status.st_size


def _too_large(limit: str, name: str) -> HashlineError:
    return HashlineError(
        "too-large",
        f"The scope passes the limit of {limit} at {name}. Narrow it, or leave a folder out "
        "with a scope such as '!**/node_modules'.",
    )
