"""An outline as lines of text, cut to fit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.maps.model import CODE_KINDS, Outline, Symbol
from lsp_server.session.display import size_of
from lsp_server.session.session import Session
from lsp_server.workspace.files import File


class MapEntry(NamedTuple):
    """One symbol's line in a map."""

    name: str
    symbol: Symbol
    depth: int
    range: str
    """Its anchors. Empty in a plain map."""

    def __str__(self) -> str:
        place = f"{self.range} " if self.range else ""
        return f"{'  ' * self.depth}{place}{self.symbol.signature}"

    def data(self) -> dict[str, object]:
        symbol = self.symbol
        data = {"name": self.name, "kind": symbol.kind, "signature": symbol.signature}
        place = {"start": symbol.start + 1, "end": symbol.stop, "range": self.range}
        return {**data, "depth": self.depth, **(place if self.range else {})}


def entries_of(session: Session, file: File, outline: Outline, plain: bool) -> list[MapEntry]:
    """A map's entries. Plain ones hold nothing that an edit to a function's body could change."""
    lines = file.text.lines

    def entries(symbols: Sequence[Symbol], prefix: str, depth: int) -> Iterator[MapEntry]:
        for symbol in symbols:
            name = prefix + symbol.label
            ends = () if plain else _ends(symbol)
            place = "..".join(session.anchor(lines, index) for index in ends)
            yield MapEntry(name, symbol, depth, place)
            if not (plain and symbol.kind in CODE_KINDS):
                yield from entries(symbol.children, f"{name}.", depth + 1)

    return list(entries(outline.symbols, "", 0))


def outermost(entries: list[MapEntry], room: int) -> list[MapEntry]:
    """As many entries as fit, chosen from the least nested on, in their own order."""
    chosen = []
    for index in sorted(range(len(entries)), key=lambda index: entries[index].depth):
        room -= size_of(str(entries[index]))
        if room < 0:
            break
        chosen.append(index)
    return [entries[index] for index in sorted(chosen)]


def name_list(names: Sequence[str], room: int) -> str:
    """The first of `names` that fit, and a count of the rest."""
    names = list(dict.fromkeys(names))
    shown: list[str] = []
    for name in names:
        room -= size_of(name) + 1
        if room < 0:
            return ", ".join([*shown, f"… {len(names) - len(shown)} more"])
        shown.append(name)
    return ", ".join(shown)


def record_anchors(session: Session, file: File, entries: list[MapEntry]) -> None:
    """Let the session edit with the anchors it was shown. The lines between were not shown."""
    ends = [index for entry in entries if entry.range for index in _ends(entry.symbol)]
    if ends:
        session.record_view(file, [Span(index, index + 1) for index in ends])


def _ends(symbol: Symbol) -> list[int]:
    return sorted({symbol.start, symbol.stop - 1})
