"""Writing new anchors, line numbers, paths and versions into a document's text."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from urllib.parse import quote

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Citation, Extent, needs_quotes
from lsp_server.documents.resolved import Resolved
from lsp_server.edits.plan import Section, file_line
from lsp_server.edits.splices import Splice
from lsp_server.workspace.files import File

# In a link's label, numbers are taken for lines only after one of these, as in `lines 3-5`.
_BEFORE_NUMBERS = r"(?:[:#]|\bL|\b[Ll]ines? |^`?(?=[\d\u2013-]+`?$))"


class Rewriter:
    """Collects the replacements for one document. `folder` is where the document will be."""

    def __init__(self, document: File, folder: str | None = None) -> None:
        self._lines = document.text.lines
        self._old_folder = os.path.dirname(document.path)
        self._folder = folder or self._old_folder
        self._replaced: dict[int, dict[Extent, str]] = defaultdict(dict)
        self._inserted: dict[int, str] = {}

    def replace(self, extent: Extent, text: str) -> None:
        self._replaced[extent.line][extent] = text

    def insert_above(self, index: int, text: str) -> None:
        line = self._lines[index]
        self._inserted[index] = line[: len(line) - len(line.lstrip())] + text

    def set_section(self, section: Section, path: str, version: str | None) -> None:
        """Replace a path of a plan, and the version that follows it."""
        line, _, stop = section.extent
        if path != section.path:
            self.replace(section.extent, file_line(path, None).partition(" ")[2])
        if version != section.version:
            self.replace(Extent(line, stop, section.stop), f" @{version}" if version else "")

    def renumber(self, link: Citation, span: Span) -> None:
        """Give a link new line numbers, and its label too if it has the same. Columns stay."""
        self._substitute(link.extent, r"(?<![C\d])\d+", iter((span.start + 1, span.stop)))
        if link.label:
            last = rf"[-\u2013.]+L?{link.span.stop}" if link.span.size > 1 else ""
            numbers = rf"{_BEFORE_NUMBERS}({link.span.start + 1}(?:C\d+)?{last})(?![\d-])"
            line, start, _ = link.label
            if found := re.search(numbers, self._text(link.label)):
                extent = Extent(line, start + found.start(1), start + found.end(1))
                self._substitute(extent, r"(?<![C\d])\d+", iter((span.start + 1, span.stop)))

    def set_path(self, anchor: Resolved, citation: Citation, real: str) -> None:
        """Name another file, in the manner in which the path was written."""
        line, start, _ = anchor.whole
        extent = Extent(line, start, citation.path_stop)
        old, before = self._text(extent), self._lines[line][start - 1 : start]
        new = self._path_like(old, anchor, real)
        if (citation.label and before != "<") or (not citation.anchors and "%" in old):
            new = re.sub(r"[\s()%#?<>]", lambda char: quote(char[0]), new)
        elif needs_quotes(new) and before not in ("`", '"', "<"):
            self.replace(Extent(line, citation.list_stop, citation.list_stop), "`")
            new = f"`{new}"
        self.replace(extent, new)
        if citation.label:
            self._rename_in_label(citation.label, anchor.target.file.name, anchor, real)

    def splices(self) -> Iterator[Splice]:
        for index, text in self._inserted.items():
            yield Splice(Span(index, index), [text], "The repair", anchored_below=True)
        for index, replacements in self._replaced.items():
            old, pieces, done = self._lines[index], [], 0
            for extent, text in sorted(replacements.items()):
                pieces += [old[done : extent.start], text]
                done = extent.stop
            if (line := "".join(pieces) + old[done:]) != old:
                yield Splice(Span(index, index + 1), [line], "The repair")

    def new_starts(self, extents: Iterable[Extent]) -> Iterator[tuple[Extent, tuple[int, int]]]:
        """Each extent, with the line and the column where it starts once the splices are made."""
        inserted = sorted(self._inserted)
        for line, on_line in groupby(sorted(extents), lambda extent: extent.line):
            replaced = sorted(self._replaced.get(line, {}).items())
            growth = [0, *accumulate(len(text) - (old.stop - old.start) for old, text in replaced)]
            for extent in on_line:
                before = bisect_right(replaced, extent.start, key=lambda each: each[0].stop)
                yield extent, (line + bisect_right(inserted, line), extent.start + growth[before])

    def _path_like(self, old: str, anchor: Resolved, real: str) -> str:
        workspace, base = anchor.target.workspace, anchor.base
        name = workspace.name_of(real)
        if os.path.isabs(old):
            return real if old.startswith(workspace.root) else f"/{name}"
        # A path is looked up beside its document first, so a file there must not hide this one.
        is_hidden = os.path.exists(os.path.join(self._folder, name))
        if base == self._old_folder or is_hidden:
            base = self._folder
        new = os.path.relpath(real, base or workspace.root).replace(os.sep, "/")
        new = f"./{new}" if old.startswith("./") and not new.startswith("../") else new
        return new.replace("/", "\\") if re.search(r"\\[^_]", old) else new

    def _rename_in_label(self, label: Extent, old: str, anchor: Resolved, real: str) -> None:
        """Replace the file's name in a label, which may hold all of it or only its base name."""
        new = anchor.target.workspace.name_of(real)
        for was, now in ((old, new), (os.path.basename(old), os.path.basename(new))):
            if found := re.search(rf"(?<![\w./-]){re.escape(was)}(?![\w/-])", self._text(label)):
                start, stop = (label.start + each for each in found.span())
                self.replace(Extent(label.line, start, stop), now)
                return

    def _substitute(self, extent: Extent, pattern: str, values: Iterator[int]) -> None:
        self.replace(extent, re.sub(pattern, lambda _: str(next(values)), self._text(extent)))

    def _text(self, extent: Extent) -> str:
        return self._lines[extent.line][extent.start : extent.stop]
