"""The files that documents point at."""

import math
import os
from collections import Counter
from functools import cached_property

from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.citation import Citation
from lsp_server.anchors.placement import Placement, State
from lsp_server.errors import HashlineError
from lsp_server.resolve.symbols import SymbolTracker, saw_bounds, span_of
from lsp_server.resolve.tracker import Tracker
from lsp_server.resolve.views import FileViews
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

_MAX_LOADED = 256


class Target(Tracker):
    """A tracker for whatever a document can name: anchors, plain line numbers or a symbol."""

    def __init__(self, workspace: Workspace, file: File) -> None:
        super().__init__(workspace, file)
        self.seen = FileViews(self)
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
        return span_of(symbol) if symbol else None

    def shown_at(
        self, lines: Range | Span | str, since: float = 0, until: float = math.inf
    ) -> list[str]:
        """The versions at which any session was shown these lines, oldest first."""
        if isinstance(lines, Span) or not self.seen.views:
            return []
        if isinstance(lines, Range):
            return self.seen.showing(lines, since, until)
        return [
            view.digest
            for view in self.seen.views
            if since < view.at < until
            and (span := self.span_in(view.digest, lines))
            and view.span.start < span.stop
            and span.start < view.span.stop
        ]

    def showed_bounds(self, digest: str, query: str) -> bool:
        """Whether the views of a version tell where a symbol starts and ends."""
        symbol = self.symbols.find(digest, query)
        return symbol is not None and saw_bounds(self.seen.shown[digest], symbol)

    def place(self, digests: tuple[str, ...], lines: Range | Span | str) -> Placement:
        if not isinstance(lines, str):
            return self.agree(digests, lines.span if isinstance(lines, Range) else lines)
        found = ((digest, self.symbols.find(digest, lines)) for digest in digests)
        placements = [self.symbols.follow(digest, symbol) for digest, symbol in found if symbol]
        if not placements or len(placements) < len(digests):
            return Placement(State.UNKNOWN, span_of(self.symbols.current_symbol(lines)))
        if len({(each.intact, each.span) for each in placements}) > 1:
            return Placement(State.AMBIGUOUS, placements[-1].span)
        # A name holds no line number, so it does not go stale by moving.
        return Placement(State.FRESH, placements[0].span) if placements[0].intact else placements[0]

    @cached_property
    def symbols(self) -> SymbolTracker:
        return SymbolTracker(self)


class Targets:
    """Reads each file once. With `to_write`, it is an error if an editor does not answer."""

    def __init__(self, workspace: Workspace, *, to_write: bool = False) -> None:
        self.workspace = workspace
        self.consulted: set[str] = set()
        """Every path that was looked at, including those that do not exist."""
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
        """The cited file, and which of `citation.paths` names it. Raises the likeliest error."""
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
        """Call between documents, so that a large repository is not all kept in memory."""
        if len(self._loaded) > _MAX_LOADED:
            self._loaded.clear()
