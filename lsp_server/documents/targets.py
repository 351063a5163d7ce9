"""The files that documents point at, each read once."""

import os
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import Citation
from lsp_server.anchors.placement import Placement, State
from lsp_server.errors import HashlineError
from lsp_server.resolve.tracker import Tracker
from lsp_server.store.views import View, of_file
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.resolve.symbols import SymbolTracker

_FILES_AT_HAND = 256


class Target(Tracker):
    """A tracker that takes anchors, plain lines and symbols alike."""

    def __init__(self, workspace: Workspace, file: File) -> None:
        super().__init__(workspace, file)
        self._line_counts: dict[str, Counter[str]] = {}

    def is_unique(self, digest: str, index: int) -> bool:
        """Whether a line of a version has no twin there."""
        if not (text := self.text_at(digest)):
            return False
        if digest not in self._line_counts:
            self._line_counts = {digest: Counter(text.lines)}
        return self._line_counts[digest][text.lines[index]] == 1

    def span_in(self, digest: str, lines: Range | Span | str) -> Span | None:
        """The lines that a mention names in a version, if it fits that version."""
        text = self.text_at(digest)
        if not text:
            return None
        if isinstance(lines, Range):
            return lines.span if lines.matches(text.lines) else None
        if isinstance(lines, Span):
            return lines if lines.stop <= len(text.lines) else None
        symbol = self.symbols.find(digest, lines)
        return Span(symbol.start, symbol.stop) if symbol else None

    def showed_bounds(self, digest: str, query: str) -> bool:
        """Whether the views of a version tell where a symbol starts and ends."""
        from lsp_server.resolve.symbols import saw_bounds

        symbol = self.symbols.find(digest, query)
        shown = [view.span for view in self.views if view.digest == digest]
        return symbol is not None and saw_bounds(shown, symbol)

    def place(self, digests: tuple[str, ...], lines: Range | Span | str) -> Placement:
        if not isinstance(lines, str):
            return self.agree(digests, lines.span if isinstance(lines, Range) else lines)
        found = ((digest, self.symbols.find(digest, lines)) for digest in digests)
        placements = [self.symbols.follow(digest, symbol) for digest, symbol in found if symbol]
        if not placements or len(placements) < len(digests):
            symbol = self.symbols.current_symbol(lines)
            return Placement(State.UNKNOWN, Span(symbol.start, symbol.stop))
        if len({(each.intact, each.span) for each in placements}) > 1:
            return Placement(State.AMBIGUOUS, placements[-1].span)
        # A name holds no line number, so it does not go stale by moving.
        return Placement(State.FRESH, placements[0].span) if placements[0].intact else placements[0]

    @cached_property
    def views(self) -> list[View]:
        """Those of every session."""
        return of_file(self.workspace.store, None, self.file.name)

    @cached_property
    def symbols(self) -> "SymbolTracker":
        from lsp_server.resolve.symbols import SymbolTracker

        return SymbolTracker(self)


class Targets:
    """Valid for one moment. `to_write` makes an editor that does not answer an error."""

    def __init__(self, workspace: Workspace, *, to_write: bool = False) -> None:
        self.workspace = workspace
        self.consulted: set[str] = set()
        """The paths that answers depend on, those that are missing too."""
        self._to_write = to_write
        self._located: dict[tuple[str, str], str] = {}
        self._loaded: dict[str, Target | HashlineError] = {}

    def named(self, path: str, base: str = "") -> Target:
        """`path` is relative to `base`, or else to the workspace."""
        if (path, base) not in self._located:
            self.consulted.add(os.path.join(base or self.workspace.root, path))
            self._located[path, base] = self.workspace.locate(path, base)
        real = self._located[path, base]
        if real not in self._loaded:
            self.consulted.add(real)
            try:
                file = self.workspace.load(real, to_write=self._to_write)
                self._loaded[real] = Target(self.workspace, file)
            except HashlineError as error:
                self._loaded[real] = error
        if isinstance(found := self._loaded[real], HashlineError):
            raise found.with_traceback(None)
        return found

    def cited(self, citation: Citation, document: File) -> tuple[Target, str]:
        """The file, and the reading of the path that names it. Else raises the likeliest cause."""
        errors = []
        for path in citation.paths:
            for spelling in citation.spellings(path):
                places = [(spelling, os.path.dirname(document.path)), (spelling, "")]
                if not citation.anchors:  # As a URL, it may start at the repository's root.
                    places.append((spelling.lstrip("/"), ""))
                for place in dict.fromkeys(places):
                    try:
                        return self.named(*place), path
                    except HashlineError as error:
                        errors.append(error)
        absent = ("file-not-found", "outside-workspace", "not-a-file", "io-error")
        raise next((error for error in errors if error.code not in absent), errors[0])

    def trim(self) -> None:
        """Between documents, so that checking a large repository holds few of its files."""
        if len(self._loaded) > _FILES_AT_HAND:
            self._loaded.clear()
