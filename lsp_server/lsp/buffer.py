"""An open document, and whether it is saved. LSP never says that, so we compare with the disk."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote

from lsp_server.anchors.text import Text
from lsp_server.edits.document import Kind
from lsp_server.errors import HashlineError
from lsp_server.lsp.line_buffer import LineBuffer
from lsp_server.lsp.sync_state import Baseline, DiskState, DiskText, PendingSave, Save
from lsp_server.workspace import stamps
from lsp_server.workspace.files import File
from lsp_server.workspace.paths import folded, real_path
from lsp_server.workspace.workspace import Workspace

_SERIALS = count(1)
_AUTO_SAVE_S = 2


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
        self.numbers_differ = buffer.content.numbers_differ
        text = buffer.content.text()
        is_blank = len(buffer.content.lines) == 2 and text.raw in ("\n", "\r\n")
        self.text = Text("") if is_blank and buffer.blank_is_empty else text

    @property
    def untitled_name(self) -> str:
        """The name of a document that is no file, as its editor shows it."""
        return "" if self.path else unquote(self.uri.removeprefix("untitled:"))


class Buffer:
    """An open document. Only the event loop's thread may use it."""

    def __init__(
        self,
        identity: Identity,
        version: int,
        content: LineBuffer,
        workspace: Workspace,
        *,
        is_neovim: bool,
    ) -> None:
        self.identity = identity
        self.version = version
        self.content = content
        self.workspace = workspace
        self.ambiguous_roots: list[str] = []
        """The workspaces that an untitled plan fits equally well, if there are several."""
        self.maybe_unsaved = True
        self.save_times: deque[float] = deque(maxlen=2)
        self.base: Text | None = None
        """The last text on disk that the buffer is known to build on."""
        self._base_mtime = 0  # When the editor last read or wrote the file.
        self._has_merged = False
        self._former_base: Text | None = None
        self._opened: tuple[str | None, Text | None] = None, None
        """The disk's digest and the buffer's text at the start, if they differed."""
        self._is_neovim = is_neovim
        self._snapshot: BufferSnapshot | None = None
        self._stamp = self._stamp_at_change = stamp_of(identity.path)
        self._loaded_mtime = self.disk_mtime
        self._disk = DiskText.of(self._load())
        # An editor may attach to a buffer that is modified already.
        disk = self._reported = self._disk.digest if self._disk else None
        self._baseline = Baseline(disk, disk)
        text = self.snapshot().text
        if self._disk.agrees_with(text) if self._disk else not text.canonical:
            self._mark_clean(disk)
        else:
            self._opened = disk, text

    @property
    def blank_is_empty(self) -> bool:
        """Whether one blank line means an empty buffer, which Neovim sends so. The file tells."""
        return self._is_neovim and not (self._disk and self._disk.is_one_blank_line)

    @property
    def disk_state(self) -> DiskState:
        digest = self._disk.digest if self._disk else None
        return DiskState(self._baseline, digest, self.is_auto_saving)

    @property
    def is_auto_saving(self) -> bool:
        """Whether it is saved so often that its file may be half written, or ahead of our copy."""
        return len(self.save_times) == 2 and time.monotonic() - self.save_times[0] < _AUTO_SAVE_S

    @property
    def outside_write(self) -> Text | None:
        """What someone else has written to the file since `base`, if that can be merged."""
        disk = self._disk
        if not (disk and self.base) or disk.digest == self.base.digest:
            return None
        # A file is empty while a command's output is on its way into it.
        return None if disk.ascii_digest or disk.text.is_empty else disk.text

    @property
    def disk_mtime(self) -> int:
        try:
            return os.stat(self.identity.path).st_mtime_ns
        except OSError:
            return 0

    @property
    def mtime_before_merge(self) -> int | None:
        """The file's time as the editor knows it, if all that was written since has been merged."""
        self.compare_with_disk()
        is_merged = self.base and self._disk and self._disk.digest == self.base.digest
        return self._base_mtime if self._has_merged and is_merged else None

    @contextmanager
    def taking_in(self, written: Text) -> Iterator[None]:
        """Make `written` the base, unless the block that merges it into the buffer fails."""
        former = self.base, self._baseline
        self.base, self._baseline = written, Baseline(written.digest, written.digest)
        self.content.forget_recent()  # If one of those texts is written now, it is no auto-save.
        try:
            yield
        except BaseException:
            if self.base is written:
                self.base, self._baseline = former
            raise
        self._has_merged, self._reported = self.base is written, written.digest

    def mark_outdated(self) -> None:
        """The editor says that nothing was typed, although the buffer differs from its file."""
        self._reported, self.maybe_unsaved = self.snapshot().text.digest, False
        is_codec = self._disk and self._disk.ascii_digest
        self._baseline = Baseline(self._reported, self._baseline.disk if is_codec else None)

    def snapshot(self) -> BufferSnapshot:
        self._snapshot = self._snapshot or BufferSnapshot(self)
        return self._snapshot

    def update_spelling(self) -> None:
        """Follow a rename that changes only case, through which an editor keeps a buffer open."""
        old, new = self.identity.path, real_path(self.identity.path)
        if new != old and folded(new) == folded(old):
            self.identity, self._snapshot = self.identity._replace(path=new), None

    def changed(self, version: int) -> None:
        self.version, self.maybe_unsaved, self._snapshot = version, True, None
        self._stamp_at_change = self._stamp

    def saved(self, announced: PendingSave | None) -> Save:
        """Note a save. By the time it is reported, the buffer and the file may have moved on."""
        base = self.base
        is_noticed = self._base_mtime == self.disk_mtime
        is_noticed |= bool(announced and announced.replaced is not base)
        replaced = self._former_base if is_noticed else base
        self._stamp = ()
        self.compare_with_disk()
        text, disk = self.snapshot().text, self._disk
        # Neovim reports a save for a copy under another name too, which leaves this file alone.
        was_written = announced or self._stamp[:1] != self._stamp_at_change[:1]
        if disk and disk.agrees_with(text):
            self._mark_clean(disk.digest)
        elif self.base and (is_noticed or self.base is not base):
            text = self.base
        elif disk and disk.digest != self._baseline.disk and was_written:
            # A formatter or an agent has rewritten the file before we saw what was saved.
            typed, text = text, announced.text_in(disk.text) if announced else text
            self.maybe_unsaved = typed.digest != text.digest
            self._baseline = Baseline(text.digest, (disk if disk.ascii_digest else text).digest)
            self.base, self._has_merged = None if disk.ascii_digest else text, False
        elif announced:
            text = announced.texts[0]
        # A file may be typed in and saved before the news of its opening is read.
        (digest, opened), self._opened = self._opened, (None, None)
        return Save(replaced or (opened if disk and disk.digest == digest else None), text)

    def compare_with_disk(self) -> None:
        """Notice a reload or a save, reported or not. Usually this costs one `stat`."""
        if not self.identity.path:
            return
        file = None
        if (stamp := stamp_of(self.identity.path)) != self._stamp:
            self._stamp, self._loaded_mtime, file = stamp, self.disk_mtime, self._load()
            self._disk = DiskText.of(file)
        disk = self._disk
        if not disk or disk.digest == self._baseline.disk:
            return
        may_agree = abs(len(self.content.lines) - disk.line_count) <= 1
        if may_agree and disk.agrees_with(self.snapshot().text):
            self._mark_clean(disk.digest)
        elif file and self.content.recently_held(file.text.lines):
            self._baseline, self._reported = Baseline(disk.digest, disk.digest), disk.digest
            self.maybe_unsaved = True
            self._set_base()

    def take_disk_change(self) -> bool:
        """True once for each text that is found on disk and not in the buffer."""
        known, self._reported = self._reported, self._disk.digest if self._disk else None
        return self._reported not in (None, known)

    def _mark_clean(self, disk: str | None) -> None:
        self._baseline = Baseline(self.snapshot().text.digest, disk)
        self.maybe_unsaved, self._reported = False, disk
        self.content.forget_recent()
        self._set_base()

    def _set_base(self) -> None:
        disk = self._disk
        self._former_base = self.base
        self.base = disk.text if disk and not disk.ascii_digest else None
        self._base_mtime, self._has_merged = self._loaded_mtime, False

    def _load(self) -> File | None:
        try:
            return self.workspace.load_from_disk(self.identity.path) if self.identity.path else None
        except HashlineError:
            return None


def stamp_of(path: str) -> tuple[object, ...]:
    """A value that differs when a file changes, and again when it settles, in case of a miss."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return stamps.stamp_of(status), stamps.is_settled(status, time.time_ns())
