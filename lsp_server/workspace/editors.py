"""The editors that hold files open, as the command line, hooks and the MCP server reach them.

Each language server keeps one small file in `registry_folder()`. It has the address of the
server's socket, the files with unsaved changes, and the open files that its editor can save.
A tool talks to an editor only about those files, so a hung editor delays nothing else.
"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol, TypeVar

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.store.location import shared_root
from lsp_server.workspace.open_files import when_closed

T = TypeVar("T")
_QUESTION_TIMEOUT_S = 4.0
_EDIT_TIMEOUT_S = 8.0
# An editor gets no edit in the last seconds of the wait, which are for its reply.
_REPLY_S = 3.0


class BufferEdit(NamedTuple):
    """A change to one file, for an editor to make."""

    path: str
    """The real path afterwards."""
    name: str
    before: Text | None
    """None to create the file."""
    after: Text | None
    """None to remove the file."""
    renamed_from: str | None = None
    """The real path before."""
    encoding: str | None = None
    """The codec that the user named for the file, if any."""

    @property
    def source(self) -> str:
        return self.renamed_from or self.path

    def to_json(self) -> list[str | None]:
        return [field.raw if isinstance(field, Text) else field for field in self]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "BufferEdit":
        before, after = (None if raw is None else Text(raw) for raw in fields[2:4])
        return cls(fields[0], fields[1], before, after, *fields[4:])


class Editors(Protocol):
    def unsaved_paths(self) -> set[str]:
        """The real paths of the files that may have unsaved changes, in any workspace."""

    def unsaved_text(self, path: str, name: str) -> Text | None:
        """A file's buffer, if that has unsaved changes."""

    def holds(self, edit: BufferEdit) -> bool:
        """Whether the edit must go through an editor, and not to the disk."""

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        """Make the edits, save the buffers that were clean, and return the paths still unsaved.

        Raises `file-changed` if nothing was written and the caller should resolve them again.
        """

    def save(self, path: str) -> bool:
        """Have the editor save a file's unsaved changes. Returns whether it did."""


class _Registration(NamedTuple):
    file: str
    address: str
    unsaved: frozenset[str]
    savable: frozenset[str]
    saving_until: float
    """When its last save was logged. It is in the future while one is under way."""


def registry_folder() -> str:
    return os.path.join(shared_root(), "editors")


class RunningEditors:
    def __init__(self) -> None:
        self._silent_until: dict[str, float] = {}

    def unsaved_paths(self) -> set[str]:
        return {path for editor in _registrations() for path in editor.unsaved}

    def unsaved_text(self, path: str, name: str) -> Text | None:
        editors = (each for each in _registrations() if path in each.unsaved)
        replies = (self._ask(each, {"do": "text", "path": path}, name) for each in editors)
        texts = [Text(reply["text"]) for reply in replies if reply.get("text") is not None]
        if len({text.digest for text in texts}) > 1:
            raise HashlineError(
                "editor-conflict",
                f"Two editors hold different unsaved changes to {name}. Save or revert one.",
            )
        return texts[0] if texts else None

    def holds(self, edit: BufferEdit) -> bool:
        return bool(self._holders(edit))

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        batches: dict[str, list[BufferEdit]] = defaultdict(list)
        editors: dict[str, _Registration] = {}
        for edit in edits:
            if not (holders := self._holders(edit)):
                why = f"{edit.name} was saved, closed or reloaded during the edit."
                raise HashlineError("file-changed", why)
            for editor in holders:
                editors[editor.address] = editor
                batches[editor.address].append(edit)
        unsaved: set[str] = set()
        for index, (address, batch) in enumerate(batches.items()):
            try:
                unsaved |= _send_edits(editors[address], batch)
            except HashlineError as error:
                if not index:
                    raise
                why = "The files are open in several editors, and not all of them took the edit."
                raise HashlineError("editor-diverged", f"{why} {error.message}") from None
        return unsaved

    def save(self, path: str) -> bool:
        editors = [each for each in _registrations() if path in each.unsaved]
        request = {"do": "save", "path": path}
        try:
            self.unsaved_text(path, path)  # A save must not settle a conflict.
            return all(self._ask(each, request, path).get("saved", True) for each in editors)
        except HashlineError:
            return False

    def _holders(self, edit: BufferEdit) -> list[_Registration]:
        """Every editor with unsaved changes, or else one that can save its clean buffer."""
        states = []
        for editor in _registrations():
            if edit.source not in editor.unsaved | editor.savable:
                continue
            try:
                reply = self._ask(editor, {"do": "holds", "edit": edit.to_json()}, edit.name)
                states.append((editor, reply.get("holds")))
            except HashlineError as error:
                if edit.source in editor.unsaved or error.code != "editor-unresponsive":
                    raise
        unsaved = [editor for editor, state in states if state == "unsaved"]
        return unsaved or [editor for editor, state in states if state == "clean"][:1]

    def _ask(self, editor: _Registration, request: dict[str, Any], name: str) -> dict[str, Any]:
        """The reply is empty if the editor is dead."""
        # One wait serves a whole search, however many files the hung editor holds.
        if time.monotonic() > self._silent_until.get(editor.address, 0):
            with suppress(TimeoutError):
                return _exchange(editor, request, _QUESTION_TIMEOUT_S)
            self._silent_until[editor.address] = time.monotonic() + 1
        raise HashlineError(
            "editor-unresponsive", f"An editor with unsaved changes to {name} does not answer."
        )


def between_saves(look: Callable[[], T], deadline: float = float("inf")) -> T:
    """What `look` finds when no save has reached the disk without being in the history yet.

    Past `deadline`, by `time.monotonic`, it takes the disk as it is.
    """

    def last_save() -> float:
        return max((editor.saving_until for editor in _registrations()), default=0)

    deadline = min(deadline, time.monotonic() + _QUESTION_TIMEOUT_S)
    while True:
        while (before := last_save()) > time.time() and time.monotonic() < deadline:
            time.sleep(0.02)
        found = look()
        if last_save() == before or time.monotonic() > deadline:
            return found


def _send_edits(editor: _Registration, edits: list[BufferEdit]) -> set[str]:
    deadline = time.time() + _EDIT_TIMEOUT_S - _REPLY_S
    request = {"do": "apply", "edits": [edit.to_json() for edit in edits], "deadline": deadline}
    with suppress(TimeoutError):
        if reply := _exchange(editor, request, _EDIT_TIMEOUT_S):
            return set(reply["unsaved"])
    raise HashlineError(
        "editor-unconfirmed",
        f"The editor did not confirm the edit to {', '.join(edit.name for edit in edits)} and may "
        "still apply it. The disk was left alone. Read the file before you edit it again.",
    )


def _registrations() -> list[_Registration]:
    folder = registry_folder()
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".json"))
    except OSError:
        return []
    found = []
    for path in (os.path.join(folder, name) for name in names):
        with suppress(OSError, ValueError, KeyError), when_closed(open, path, "rb") as file:
            entry = json.load(file)
            unsaved, savable = frozenset(entry["unsaved"]), frozenset(entry.get("savable", ()))
            saving_until = entry.get("saving_until", 0)
            found.append(_Registration(path, entry["address"], unsaved, savable, saving_until))
    return found


def _exchange(editor: _Registration, request: dict[str, Any], timeout: float) -> dict[str, Any]:
    """The editor's reply, which is empty if it is dead. Raises TimeoutError if it hangs."""
    from lsp_server.workspace.channel import exchange  # Loads multiprocessing.

    try:
        reply: dict[str, Any] = exchange(editor.address, request, timeout)
    except (FileNotFoundError, ConnectionRefusedError):
        with suppress(OSError):
            os.remove(editor.file)
            os.remove(editor.address)
            os.rmdir(os.path.dirname(editor.address))
        return {}
    except (EOFError, OSError):  # It may be alive, so its buffers still count.
        raise TimeoutError from None
    if "error" in reply:
        raise HashlineError(reply["error"]["code"], reply["error"]["message"])
    return reply
