"""Outlines and syntax errors of files. Grammars run in workers, and outlines are cached."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.maps.languages import Language, language_for
from lsp_server.maps.model import Outline
from lsp_server.maps.packing import Parsed, unpack_outline
from lsp_server.maps.version import map_key
from lsp_server.store import maps
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

# What parsing needs is imported late, as it would slow down every read that parses nothing.
if TYPE_CHECKING:
    from lsp_server.process.workers import Workers

MAX_CPU_SECONDS = 15


class Mapped(NamedTuple):
    outline: Outline
    cached: bool
    """Whether the store had it, so that nothing was parsed."""


def outline_for(workspace: Workspace, file: File) -> Outline | None:
    """None where the file's language has no maps."""
    mapped = map_for(workspace, file)
    return mapped.outline if mapped else None


def map_for(workspace: Workspace, file: File) -> Mapped | None:
    language = language_for(file.name)
    if language is None:
        return None
    key = map_key(language, file.text.digest)
    if outline := maps.load(workspace.store, key):
        return Mapped(outline, cached=True)
    [parsed] = parse_in_worker([(language, file.text.canonical)])
    if parsed.is_repeatable:
        maps.save(workspace.store, key, parsed.packed)
    outline = unpack_outline(parsed.packed.outline)
    assert outline
    return Mapped(outline, cached=False)


def parse_in_worker(
    texts: Sequence[tuple[Language, bytes]], workers: "Workers | None" = None
) -> list[Parsed]:
    """A text on which its grammar crashes or hangs gets an empty outline that says so."""
    from lsp_server.maps.outline import parse_texts
    from lsp_server.process.workers import SHARED, WorkerError

    try:
        return (workers or SHARED).call(MAX_CPU_SECONDS, parse_texts, texts)
    except WorkerError as error:
        if len(texts) > 1:  # Try each alone, to learn which was the cause.
            return [parse_in_worker([text], workers)[0] for text in texts]
        name = texts[0][0].name
        failed = Parsed.of(Outline.failed(name, f"the {name} grammar {error}"))
        return [failed._replace(is_repeatable=error.is_repeatable)]


def syntax_errors(language: Language, text: Text) -> list[int]:
    """The 0-based line of each error, in order. Empty too where the text cannot be parsed."""
    from lsp_server.maps import syntax
    from lsp_server.process.workers import SHARED, WorkerError

    try:
        return SHARED.call(MAX_CPU_SECONDS, syntax.error_lines, language, text.canonical)
    except WorkerError:
        return []


def string_lines(language: Language, text: Text) -> set[int]:
    """The 0-based lines that start inside a string, whose value would change if they moved."""
    from lsp_server.maps import syntax
    from lsp_server.process.workers import SHARED, WorkerError

    try:
        return SHARED.call(MAX_CPU_SECONDS, syntax.string_lines, language, text.canonical)
    except WorkerError:
        return set()


def clear_maps(workspace: Workspace) -> int:
    """Empty the map cache, and say how many maps it held."""
    return maps.clear(workspace.store)


def required_outline(workspace: Workspace, file: File) -> Outline:
    if outline := outline_for(workspace, file):
        return outline
    raise unsupported(file)


def unsupported(file: File) -> HashlineError:
    return HashlineError(
        "unsupported-language", f"{file.name} has no map: no installed grammar is for such a file."
    )
