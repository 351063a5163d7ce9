"""An outline as bytes, and its names in a form that can be searched without unpacking it."""

import json
import zlib
from typing import Any, NamedTuple

from lsp_server.maps.lookup import walk
from lsp_server.maps.model import Import, Outline, Symbol

# A lock file or a page has thousands of these, and they would bury the code in a search.
UNSEARCHED_KINDS = ("key", "element")

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Packed(NamedTuple):
    outline: bytes
    names: bytes


class Parsed(NamedTuple):
    """What a worker sends back: an outline that is ready to be stored."""

    packed: Packed
    failure: str
    """Why the outline is empty, if something went wrong."""
    is_repeatable: bool

    @classmethod
    def of(cls, outline: Outline) -> "Parsed":
        return cls(pack(outline), "" if outline.symbols else outline.problem, outline.is_repeatable)


def pack(outline: Outline) -> Packed:
    names = [name for name, symbol in walk(outline) if symbol.kind not in UNSEARCHED_KINDS]
    return Packed(_compress(_to_json(outline)), _compress(searchable(names)))


def _compress(text: str) -> bytes:
    # Most maps are small, and setting up zlib's default tables would take longer than using them.
    compressor = zlib.compressobj(level=1, wbits=12, memLevel=5)
    return compressor.compress(text.encode()) + compressor.flush()


def searchable(qualified_names: list[str]) -> str:
    """Each name in lower case, between a dot and a newline."""
    return "".join([f".{name}\n" for name in qualified_names]).lower()


def unpack_outline(packed: bytes) -> Outline | None:
    """The outline; None where the bytes are damaged, which zlib's checksum tells."""
    try:
        language, symbols, imports, *rest, errors = json.loads(zlib.decompress(packed))
        outline = Outline(language, _symbols(symbols), tuple(map(Import._make, imports)), *rest)
        return outline._replace(error_lines=tuple(errors))
    except (zlib.error, ValueError, TypeError):
        return None


def unpack_names(packed: bytes) -> str | None:
    try:
        return zlib.decompress(packed).decode()
    except (zlib.error, ValueError, TypeError):
        return None


def _symbols(rows: list[Any]) -> tuple[Symbol, ...]:
    return tuple(
        Symbol(name, kind, signature, start, stop, line, _symbols(children), owns_lines, owner)
        for name, kind, signature, start, stop, line, children, owns_lines, owner in rows
    )
