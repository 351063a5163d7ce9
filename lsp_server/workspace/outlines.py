"""The outline of today's text, from the store where it has one."""

from typing import NamedTuple

from lsp_server.errors import HashlineError
from lsp_server.maps.languages import language_for
from lsp_server.maps.model import Outline
from lsp_server.maps.packing import pack
from lsp_server.maps.recipe import map_key
from lsp_server.store import maps
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace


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
    from lsp_server.maps.outline import outline_of

    outline = outline_of(language, file.text)
    if outline.is_repeatable:
        maps.save(workspace.store, key, pack(outline))
    return Mapped(outline, cached=False)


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
