"""The lines of a symbol or a citation, as an input."""

from lsp_server.anchors.text import Lines, digest_of, utf8
from lsp_server.documents.citing import resolve_citation
from lsp_server.errors import HashlineError
from lsp_server.features.cache.scope import SYMBOL_MARK, Item
from lsp_server.maps.lookup import find_symbol
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import required_outline
from lsp_server.workspace.workspace import Workspace


def digests_of_part(workspace: Workspace, item: Item, path: str) -> tuple[str, str | None]:
    """Its digest on disk, and that in an editor's unsaved buffer where the two differ."""
    # Loading to write refuses where an editor does not answer, rather than taking the disk's text.
    file = workspace.load(path, to_write=True)
    if item.kind == "symbol":
        lines = _symbol_lines(workspace, file, item)
    else:
        file, span = resolve_citation(workspace, str(item))
        lines = span.of(file.text.lines)
    current = _digest(lines)
    if not file.unsaved:
        return current, None
    on_disk = "absent"
    try:
        saved = workspace.load_from_disk(path)
        on_disk = saved.text.digest  # Where the part cannot be told apart, the whole file counts.
        if item.kind == "symbol":
            on_disk = _digest(_symbol_lines(workspace, saved, item))
        elif _occurrences(lines, saved) == _occurrences(lines, file):
            on_disk = current
    except HashlineError:
        pass
    return on_disk, None if on_disk == current else current


def _symbol_lines(workspace: Workspace, file: File, item: Item) -> Lines:
    outline = required_outline(workspace, file)
    symbol = find_symbol(outline, item.part.removeprefix(SYMBOL_MARK))
    # A partial map may end a symbol too early, and a change below that would pass unseen.
    return file.text.lines if outline.partial else file.text.lines[symbol.start : symbol.stop]


def _digest(lines: Lines) -> str:
    return digest_of(utf8("\n".join(lines)))


def _occurrences(lines: Lines, file: File) -> int:
    def fenced(some: Lines) -> str:
        return "".join(f"\n{line}\r" for line in some)

    return fenced(file.text.lines).count(fenced(lines))
