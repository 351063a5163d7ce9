"""An open document, and whether it is saved. LSP never says that, so we compare with the disk."""

import os
import time
from enum import Enum
from functools import cached_property
from itertools import count
from typing import NamedTuple

from lsp_server.anchors.text import Text, digest_of
from lsp_server.edits.document import Kind
from lsp_server.errors import HashlineError
from lsp_server.lsp.line_buffer import LineBuffer
from lsp_server.workspace import stamps
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_SERIALS = count(1)


class SyncState(Enum):
    CLEAN = "clean"
    OUTDATED = "outdated"
    """The file changed on disk, and the buffer did not."""
    UNSAVED = "unsaved"
    CONFLICTING = "conflicting"
    """Both the buffer and the file on disk changed."""


class Baseline(NamedTuple):
    """The digests when the buffer was last clean. They differ if the editor uses another codec."""

    buffer: str | None = None
    disk: str | None = None


class _Disk(NamedTuple):
    digest: str
    line_count: int
    ascii_digest: str | None
    """Set for a file that is not UTF-8, whose other bytes the editor decodes differently."""

    def agrees_with(self, text: Text) -> bool:
        return text.digest == self.digest or bool(
            self.ascii_digest and _ascii_digest(text) == self.ascii_digest
        )


class Identity(NamedTuple):
    uri: str
    path: str
    """Real and absolute; empty for a document that is no file."""
    kind: Kind


class BufferSnapshot:
    """A buffer at one moment, safe to hand to another thread."""

    def __init__(self, buffer: "Buffer") -> None:
        self.uri, self.path, self.kind = buffer.identity
        self.serial = next(_SERIALS)
        self.version = buffer.version
        self.baseline = buffer.baseline
        self.numbers_differ = buffer.content.numbers_differ
        self._lines = buffer.content.lines.copy()

    @cached_property
    def text(self) -> Text:
        return Text("".join(self._lines))

    def sync_state(self, workspace: Workspace) -> SyncState:
        disk = _on_disk(workspace, self.path)
        ours, theirs = self.text.digest, disk.text.digest if disk else None
        if ours == theirs:
            return SyncState.CLEAN
        if ours == self.baseline.buffer:
            return SyncState.CLEAN if theirs == self.baseline.disk else SyncState.OUTDATED
        return SyncState.UNSAVED if theirs in (self.baseline.disk, None) else SyncState.CONFLICTING


class Buffer:
    """Only the event loop's thread may use it."""

    def __init__(
        self, identity: Identity, version: int, content: LineBuffer, workspace: Workspace
    ) -> None:
        self.identity = identity
        self.version = version
        self.content = content
        self.workspace = workspace
        self.baseline = Baseline()
        self.maybe_unsaved = True
        self._snapshot: BufferSnapshot | None = None
        self._stamp: tuple[object, ...] = ()
        self._disk: _Disk | None = None
        self._reported: str | None = None
        self._read_disk()
        self._stamp_at_change: tuple[object, ...] = self._stamp
        # An editor may attach to a buffer that is modified already.
        text, disk = self.snapshot().text, self._disk
        if disk and disk.agrees_with(text):
            self._mark_clean(disk.digest)
        elif disk:
            self.baseline, self._snapshot = Baseline(disk.digest, disk.digest), None
        elif not text.canonical:
            self._mark_clean(None)

    def snapshot(self) -> BufferSnapshot:
        self._snapshot = self._snapshot or BufferSnapshot(self)
        return self._snapshot

    def changed(self, version: int) -> None:
        self.version, self.maybe_unsaved, self._snapshot = version, True, None
        self._stamp_at_change = self._stamp

    def saved(self) -> None:
        self._read_disk()
        text, disk = self.snapshot().text, self._disk
        if disk and disk.agrees_with(text):
            self._mark_clean(disk.digest)
        # Neovim reports a save for a copy under another name too, which leaves this file alone.
        elif self._stamp[:-1] != self._stamp_at_change[:-1]:
            # Assume that this text was saved, and that a formatter then rewrote the file.
            self._mark_clean(disk.digest if disk and disk.ascii_digest else text.digest)

    def compare_with_disk(self) -> None:
        """Notice a reload, or a save that was not reported. Usually this costs one `stat`."""
        if not self.identity.path:
            return
        if stamp_of(self.identity.path) != self._stamp:
            self._read_disk()
        disk = self._disk
        if not disk or disk.digest == self.baseline.disk:
            return
        may_agree = abs(len(self.content.lines) - disk.line_count) <= 1
        if may_agree and disk.agrees_with(self.snapshot().text):
            self._mark_clean(disk.digest)

    def take_disk_change(self) -> bool:
        """True once for each text that is found on disk and not in the buffer."""
        known, self._reported = self._reported, self._disk.digest if self._disk else None
        return self._reported not in (None, known)

    def _mark_clean(self, disk: str | None) -> None:
        self.baseline = Baseline(self.snapshot().text.digest, disk)
        self.maybe_unsaved, self._snapshot, self._reported = False, None, disk

    def _read_disk(self) -> None:
        self._stamp, self._disk = stamp_of(self.identity.path), None
        if file := _on_disk(self.workspace, self.identity.path):
            text = file.text
            ascii_digest = _ascii_digest(text) if file.is_misdecoded else None
            self._disk = _Disk(text.digest, text.canonical.count(b"\n") + 1, ascii_digest)


def _ascii_digest(text: Text) -> str:
    """A digest that is the same whichever single-byte codec decoded the text."""
    return digest_of(text.with_lf.encode("ascii", "replace"))


def stamp_of(path: str) -> tuple[object, ...]:
    """Differs when a file changes, and again when it settles, in case a change was missed."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return stamps.stamp_of(status), stamps.is_settled(status, time.time_ns())


def _on_disk(workspace: Workspace, path: str) -> File | None:
    try:
        return workspace.load_from_disk(path) if path else None
    except HashlineError:
        return None
