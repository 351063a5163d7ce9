"""What a language server keeps between requests about the old versions of its open files."""

from lsp_server.align.kept import Aligner
from lsp_server.anchors.text import Text

_MAX_LINES = 300_000
_OVERHEAD_LINES = 500


class KeptVersions:
    """The versions that were last asked about, each with its aligner. For one thread only."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], tuple[Text, Aligner]] = {}
        self._size = 0

    def text(self, path: str, digest: str) -> Text | None:
        kept = self._kept.get((path, digest))
        return kept[0] if kept else None

    def keep(self, path: str, text: Text) -> Aligner:
        """The aligner from this version of a file to its later texts."""
        if not (kept := self._kept.pop((path, text.digest), None)):
            kept = text, Aligner(text.lines)
            self._size += len(text.lines) + _OVERHEAD_LINES
        while self._kept and self._size > _MAX_LINES:
            oldest, _ = self._kept.pop(next(iter(self._kept)))
            self._size -= len(oldest.lines) + _OVERHEAD_LINES
        self._kept[path, text.digest] = kept
        return kept[1]
