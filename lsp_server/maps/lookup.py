"""Finding symbols in an outline, by name or by line."""

from collections.abc import Iterator, Sequence

from lsp_server.errors import HashlineError
from lsp_server.maps.model import Outline, Symbol

Named = tuple[str, Symbol]

MAX_CANDIDATES = 20
# These blocks bear the name of a type that is defined elsewhere.
_REOPENING_KINDS = ("impl", "extension")


def walk(outline: Outline) -> Iterator[Named]:
    """Every symbol with its qualified name, in the order of the text."""
    return _walk(outline.symbols, "")


def _walk(symbols: Sequence[Symbol], prefix: str) -> Iterator[Named]:
    for symbol in symbols:
        name = prefix + symbol.label
        yield name, symbol
        if symbol.children:
            yield from _walk(symbol.children, name + ".")


def enclosing(outline: Outline, line: int) -> Named | None:
    """The innermost symbol that holds the 0-based `line`."""
    names: list[str] = []
    innermost = None
    level = outline.symbols
    while symbol := next((each for each in level if each.start <= line < each.stop), None):
        names.append(symbol.label)
        innermost, level = symbol, symbol.children
    return (".".join(names), innermost) if innermost else None


def find_symbol(outline: Outline, query: str) -> Symbol:
    """The one symbol that `total`, `Cart.total` or `total@12` (a 1-based line in it) names."""
    query = query.strip()
    everything = list(walk(outline))
    found = _closest_fit(_called(everything, query), query)
    name, at, line = query.rpartition("@")
    if not found and at and line.isdecimal() and len(line) < 12:
        same_name = _called(everything, name)
        found = _closest_fit(_on_line(same_name, int(line) - 1), name)
        if same_name and not found:
            raise _refusal("symbol-not-found", f"No symbol {name!r} is on line {line}.", same_name)
    if len(found) > 1:
        raise _refusal("ambiguous-symbol", f"{len(found)} symbols are named {query!r}.", found)
    if not found:
        caveat = f" (the map is partial: {outline.problem})" if outline.partial else ""
        message = f"No symbol is named {query!r}{caveat}."
        raise _refusal("symbol-not-found", message, _most_alike(everything, query))
    return found[0][1]


def _spellings(query: str) -> set[str]:
    return {query, query.replace("::", ".")}


def _called(symbols: list[Named], query: str) -> list[Named]:
    """The symbols whose qualified name ends with `query`. A symbol's own name is matched whole."""
    return [
        (name, symbol)
        for spelling in _spellings(query)
        for name, symbol in symbols
        if len(spelling) >= len(symbol.name) and f".{name}".endswith(f".{spelling}")
    ]


def _closest_fit(found: list[Named], query: str) -> list[Named]:
    """The best matches: a full name before the end of one, and a type before its `impl` blocks."""
    found = [each for each in found if each[0] in _spellings(query)] or found
    return [each for each in found if each[1].kind not in _REOPENING_KINDS] or found


def _on_line(found: list[Named], line: int) -> list[Named]:
    named_there = [each for each in found if each[1].name_line == line]
    return named_there or [each for each in found if each[1].start <= line < each[1].stop]


def _most_alike(symbols: list[Named], query: str) -> list[Named]:
    from rapidfuzz.fuzz import ratio

    wanted = query.lower()

    def likeness(named: Named) -> float:
        return max(ratio(wanted, named[0].lower()), ratio(wanted, named[1].name.lower()))

    return sorted(symbols, key=likeness, reverse=True)[: MAX_CANDIDATES // 2]


def _refusal(code: str, message: str, candidates: list[Named]) -> HashlineError:
    shown = candidates[:MAX_CANDIDATES]
    queries = [f"{name}@{symbol.name_line + 1}" for name, symbol in shown]
    rows = [f"  {query}  {each[1].signature}" for query, each in zip(queries, shown, strict=True)]
    if len(candidates) > len(shown):
        rows.append(f"  and {len(candidates) - len(shown)} more")
    if rows:
        message = "\n".join([f"{message} Candidates:", *rows])
    return HashlineError(code, message, candidates=queries)
