"""Where each value of a TOML text stands."""

import tomllib
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from lsp_server.anchors.text import Text, utf8
from lsp_server.maps.languages import language_for
from lsp_server.maps.parsing import parse, source_of
from lsp_server.process.workers import SHARED, WorkerError
from lsp_server.validation import Place
from lsp_server.workspace.settings import SETTINGS_FILE

_CPU_SECONDS = 5
Position = tuple[int, int, int]
"""A line, and a start and an end on it."""


def positions_of(toml: Text, places: list[Place]) -> list[Position]:
    """The first line of each value, or of the nearest one around it. `toml` must be valid."""
    try:
        return SHARED.call(_CPU_SECONDS, _positions, toml.raw, places)
    except WorkerError:
        return [(0, 0, len(toml.lines[0]))] * len(places)


def _positions(raw: str, places: list[Place]) -> list[Position]:
    toml, language = Text(raw), language_for(SETTINGS_FILE)
    assert language
    nodes: dict[Place, Node] = {}
    for place, node in _document(parse(language, source_of(toml.canonical)).root_node):
        nodes.setdefault(place, node)
    return [_position(toml, nodes, place) for place in places]


def _position(toml: Text, nodes: dict[Place, Node], place: Place) -> Position:
    around = (place[:length] for length in range(len(place), 0, -1))
    node = next((nodes[each] for each in around if each in nodes), None)
    if node is None:
        return 0, 0, len(toml.lines[0])
    (row, start), (last_row, end) = node.start_point, node.end_point
    line = utf8(toml.lines[row])
    before, through = line[:start], line[:end] if last_row == row else line.rstrip()
    return row, _length(before), _length(through)


def _length(data: bytes) -> int:
    return len(data.decode("utf-8", "surrogateescape"))


def _document(root: Node) -> Iterator[tuple[Place, Node]]:
    lengths: Counter[Place] = Counter()
    yield from _pairs(root, ())
    for table in root.named_children:
        if table.type not in ("table", "table_array_element"):
            continue
        place: Place = ()
        for key in _keys(table.named_children[0]):
            # A header goes on from the last item of each list of tables on its way.
            place = (*place, lengths[place] - 1, key) if lengths[place] else (*place, key)
            yield place, table
        if table.type == "table_array_element":
            lengths[place] += 1
            place = (*place, lengths[place] - 1)
            yield place, table
        yield from _pairs(table, place)


def _pairs(table: Node, place: Place) -> Iterator[tuple[Place, Node]]:
    for pair in table.named_children:
        if pair.type == "pair":
            key, value, *_ = pair.named_children
            keys = _keys(key)
            for length in range(len(keys)):
                yield (*place, *keys[: length + 1]), pair
            yield from _inside(value, (*place, *keys))


def _inside(value: Node, place: Place) -> Iterator[tuple[Place, Node]]:
    if value.type == "inline_table":
        yield from _pairs(value, place)
    elif value.type == "array":
        items = (item for item in value.named_children if item.type != "comment")
        for number, item in enumerate(items):
            yield (*place, number), item
            yield from _inside(item, (*place, number))


def _keys(key: Node) -> list[str]:
    """The parts of a key, however they are quoted."""
    nested = tomllib.loads(f"{(key.text or b'').decode(errors='replace')} = {{}}")
    keys = []
    while nested:
        ((name, nested),) = nested.items()
        keys.append(name)
    return keys
