"""The editors that hold unsaved text, as the command line and the MCP server reach them.

Each language server keeps one small file in `registry_folder()`: the address of its socket and
the files that it has unsaved changes to. So a tool talks to an editor only about those files,
and a hung editor delays nothing else.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.store.location import shared_root

TEXT_TIMEOUT_S = 1.0
EDIT_TIMEOUT_S = 3.0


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


class Editors(Protocol):
    def unsaved_paths(self) -> set[str]:
        """The real paths of the files that may have unsaved changes, in any workspace."""

    def unsaved_text(self, path: str, name: str) -> Text | None:
        """A file's buffer, if that has unsaved changes."""

    def holds(self, edit: BufferEdit) -> bool:
        """Whether the edit must go through an editor, and not to the disk."""

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        """Make the edits, and return the paths that are unsaved afterwards.

        Raises `file-changed` if nothing was written and the caller should resolve them again.
        """

    def replace_text(self, path: str, name: str, before: Text, after: Text) -> None: ...

    def save(self, path: str) -> bool:
        """Have the editor save a file's unsaved changes. Returns whether it did."""


class _Registration(NamedTuple):
    file: str
    address: str
    unsaved: list[str]


def registry_folder() -> str:
    return os.path.join(shared_root(), "editors")


class RunningEditors:
    def __init__(self) -> None:
        self._silent_until: dict[str, float] = {}

    def unsaved_paths(self) -> set[str]:
        return {path for editor in _registrations() for path in editor.unsaved}

    def unsaved_text(self, path: str, name: str) -> Text | None:
        texts = [text for _, text in self._holders(path, name)]
        if len({text.digest for text in texts}) > 1:
            raise HashlineError(
                "editor-conflict",
                f"Two editors hold different unsaved changes to {name}. Save or revert one.",
            )
        return texts[0] if texts else None

    def holds(self, edit: BufferEdit) -> bool:
        return bool(self._holders(edit.renamed_from or edit.path, edit.name))

    def apply(self, edits: Sequence[BufferEdit]) -> set[str]:
        for done, edit in enumerate(edits):
            try:
                self._apply(edit)
            except HashlineError as error:
                if not done:
                    raise
                names = ", ".join(each.name for each in edits[:done])
                why = f"Only {names} changed, in the editor, where undo takes that back. "
                raise HashlineError("write-interrupted", why + error.message) from None
        return {edit.path for edit in edits}

    def replace_text(self, path: str, name: str, before: Text, after: Text) -> None:
        self.apply([BufferEdit(path, name, before, after)])

    def save(self, path: str) -> bool:
        return False

    def _apply(self, edit: BufferEdit) -> None:
        path, name, before, after = edit[:4]
        if before is None or after is None or edit.renamed_from:
            raise HashlineError("editor-refused", f"Save and close {name} in the editor first.")
        holders = self._holders(path, name)
        if not holders:
            raise HashlineError("file-changed", f"{name} was saved or closed during the edit.")
        request = {"do": "edit", "path": path, "before": before.digest, "after": after.raw}
        _send_edit(holders[0][0], request, name)
        try:
            for editor, _ in holders[1:]:
                _send_edit(editor, request, name)
        except HashlineError as error:
            why = f"{name} is unsaved in several editors, and not all took the edit."
            raise HashlineError("editor-diverged", f"{why} {error.message}") from None

    def _holders(self, path: str, name: str) -> list[tuple[_Registration, Text]]:
        holders = []
        for editor in _registrations():
            if path not in editor.unsaved:
                continue
            reply = self._ask_for_text(editor, path, name)
            if reply and reply["text"] is not None:
                holders.append((editor, Text(reply["text"])))
        return holders

    def _ask_for_text(self, editor: _Registration, path: str, name: str) -> Any:
        # One wait serves a whole search, however many files the hung editor holds.
        if time.monotonic() > self._silent_until.get(editor.address, 0):
            with suppress(TimeoutError):
                return _ask(editor, {"do": "text", "path": path}, TEXT_TIMEOUT_S)
            self._silent_until[editor.address] = time.monotonic() + TEXT_TIMEOUT_S
        raise HashlineError(
            "editor-unresponsive", f"An editor with unsaved changes to {name} does not answer."
        )


def _send_edit(editor: _Registration, request: dict[str, str], name: str) -> None:
    with suppress(TimeoutError):
        if _ask(editor, request, EDIT_TIMEOUT_S) is not None:
            return
    raise HashlineError(
        "editor-unconfirmed",
        f"The editor did not confirm the edit to {name} and may still apply it. "
        "The disk was left alone. Read the file before you edit it again.",
    )


def _registrations() -> list[_Registration]:
    folder = registry_folder()
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".json"))
    except OSError:
        return []
    found = []
    for path in (os.path.join(folder, name) for name in names):
        with suppress(OSError, ValueError, KeyError), open(path, "rb") as file:
            entry = json.load(file)
            found.append(_Registration(path, entry["address"], entry["unsaved"]))
    return found


def _ask(editor: _Registration, request: dict[str, str], timeout: float) -> Any:
    """The editor's reply, or None if it is dead. Raises TimeoutError if it hangs."""
    from lsp_server.workspace.channel import exchange

    try:
        reply = exchange(editor.address, {**request, "deadline": time.time() + timeout}, timeout)
    except (FileNotFoundError, ConnectionRefusedError):
        with suppress(OSError):
            os.remove(editor.file)
            os.remove(editor.address)
            os.rmdir(os.path.dirname(editor.address))
        return None
    except (EOFError, OSError):  # It may be alive, so its buffers still count.
        raise TimeoutError from None
    if "error" in reply:
        raise HashlineError(reply["error"]["code"], reply["error"]["message"])
    return reply
