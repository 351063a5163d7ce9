"""The lines of a symbol or a citation, as an input. They are followed into other files."""

import os
from contextlib import suppress
from typing import NamedTuple

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, digest_of, utf8
from lsp_server.documents.citing import resolve_citation
from lsp_server.errors import HashlineError
from lsp_server.features.cache.scope import SYMBOL_MARK, ScopeItem
from lsp_server.maps.lookup import find_symbol
from lsp_server.resolve.tracker import Tracker
from lsp_server.session.session import remember
from lsp_server.store.memos import Memo
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import required_outline
from lsp_server.workspace.workspace import Workspace

# The version in which a scope's symbol was last found, and its lines there.
_LAST_SEEN = Memo("symbol-scope", tuple[str, Span])


class ScopedLines(NamedTuple):
    file: File
    """The file that the lines are in now."""
    on_disk: str
    unsaved: str | None
    """Their digest in an editor's unsaved buffer, where that differs from the one on disk."""


def find_part(workspace: Workspace, item: ScopeItem, path: str) -> ScopedLines:
    # This refuses where an editor does not answer, rather than taking the disk's text.
    named = workspace.load_or_absent(path)
    if item.kind == "symbol":
        file, span = _find_symbol(workspace, named, item)
    else:
        file, span = resolve_citation(workspace, str(item))
    lines = span.of(file.text.lines)
    current = _digest(lines)
    if not file.unsaved and not named.unsaved:
        return ScopedLines(file, current, None)
    on_disk = "absent"
    with suppress(HashlineError):
        saved = workspace.load_from_disk(named.path if named.unsaved else file.path)
        on_disk = saved.text.digest  # Where the part cannot be told apart, the whole file counts.
        if item.kind == "symbol":
            on_disk = _digest(_symbol_span(workspace, saved, item).of(saved.text.lines))
        elif _occurrences(lines, saved) == _occurrences(lines, file):
            on_disk = current
    return ScopedLines(file, on_disk, None if on_disk == current else current)


def _find_symbol(workspace: Workspace, file: File, item: ScopeItem) -> tuple[File, Span]:
    last_seen = _LAST_SEEN.get(workspace.store, item)
    try:
        span = _symbol_span(workspace, file, item)
    except HashlineError as error:
        if error.code != "symbol-not-found":
            raise
        if moved := _follow_symbol(Tracker(workspace, file), item, last_seen):
            return moved
        if not file.unsaved and not os.path.exists(file.path):
            why = f"{file.name}: No such file or directory."
            raise HashlineError("file-not-found", why) from None
        raise
    if last_seen != (file.text.digest, span):
        remember(workspace, file.name, file.text)
        _LAST_SEEN.put(workspace.store, (file.text.digest, span), item)
    return file, span


def _follow_symbol(
    tracker: Tracker, item: ScopeItem, last_seen: tuple[str, Span] | None
) -> tuple[File, Span] | None:
    """The symbol of the same name where its lines went. None in any doubt."""
    workspace = tracker.workspace
    with suppress(HashlineError):
        placement = tracker.follow(*last_seen) if last_seen else None
        if placement and placement.path and (placement.vouched or placement.state is State.CHANGED):
            file = tracker.file_of(placement)
            # The whole symbol counts, since it may have grown past the lines that moved.
            span = _symbol_span(workspace, file, item)
            if span.start < placement.span.stop and placement.span.start < span.stop:
                return file, span
        elif not (placement and placement.reason) and (name := tracker.renamed_to()):
            file = workspace.load(workspace.locate(name), to_write=True)
            return file, _symbol_span(workspace, file, item)
    return None


def _symbol_span(workspace: Workspace, file: File, item: ScopeItem) -> Span:
    outline = required_outline(workspace, file)
    symbol = find_symbol(outline, item.part.removeprefix(SYMBOL_MARK))
    # A partial map may end a symbol too early, and a change below that would pass unseen.
    return Span(0, len(file.text.lines)) if outline.partial else Span(symbol.start, symbol.stop)


def _digest(lines: Lines) -> str:
    return digest_of(utf8("\n".join(lines)))


def _occurrences(lines: Lines, file: File) -> int:
    def fenced(some: Lines) -> str:
        return "".join(f"\n{line}\r" for line in some)

    return fenced(file.text.lines).count(fenced(lines))
