"""How a buffer stands to its file, and what a save of it wrote."""

from enum import Enum
from typing import NamedTuple

from lsp_server.anchors.text import Text, digest_of
from lsp_server.edits.merge import merge
from lsp_server.workspace.files import File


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


class Save(NamedTuple):
    """What an editor wrote to a file, and the text on disk that it replaced, if that is known."""

    replaced: Text | None
    text: Text


class PendingSave(NamedTuple):
    """A save that an editor has announced. It writes one of the texts that the buffer has since."""

    replaced: Text | None
    texts: list[Text]

    def text_in(self, written: Text) -> Text:
        """The last text whose typing is all in the file, which someone has rewritten since."""
        first = self.texts[0]
        for text in reversed(self.texts[1:]):
            lines, conflicts = merge(first.lines, written.lines, text.lines)
            if not conflicts and lines == list(written.lines):
                return text
        return first


class DiskText(NamedTuple):
    """A file's text, with what it takes to compare a buffer with it quickly."""

    digest: str
    line_count: int
    ascii_digest: str | None
    """Set for a file that is not UTF-8, whose other bytes the editor decodes differently."""
    is_one_blank_line: bool
    text: Text

    @classmethod
    def of(cls, file: File | None) -> "DiskText | None":
        if not file:
            return None
        text, ascii_digest = file.text, _ascii_digest(file.text) if file.is_misdecoded else None
        is_blank = not (text.canonical or text.is_empty)
        return cls(text.digest, text.canonical.count(b"\n") + 1, ascii_digest, is_blank, text)

    def agrees_with(self, text: Text) -> bool:
        return text.digest == self.digest or bool(
            self.ascii_digest and _ascii_digest(text) == self.ascii_digest
        )


class DiskState(NamedTuple):
    """What a buffer knew of its file at one moment."""

    baseline: Baseline
    digest: str | None
    is_auto_saving: bool

    def sync_state(self, text: Text) -> SyncState:
        if self.is_auto_saving:
            return SyncState.UNSAVED
        if text.digest == self.digest:
            return SyncState.CLEAN
        is_same_file = self.digest == self.baseline.disk
        if text.digest == self.baseline.buffer:
            return SyncState.CLEAN if is_same_file else SyncState.OUTDATED
        return SyncState.UNSAVED if is_same_file or not self.digest else SyncState.CONFLICTING


def _ascii_digest(text: Text) -> str:
    """A digest that is the same whichever single-byte codec decoded the text."""
    return digest_of(text.with_lf.encode("ascii", "replace"))
