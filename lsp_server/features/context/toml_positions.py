"""Where each value of a TOML text stands."""

import tomllib
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from lsp_server.anchors.text import Text, utf8
from lsp_server.maps.languages import language_for
from lsp_server.maps.parsing import ParseFailure, parse, source_of
from lsp_server.validation import Place
from lsp_server.workspace.settings import SETTINGS_FILE


class TomlPositions:
    """`toml` must be valid."""

    def __init__(self, toml: Text) -> None:
        self._lines = toml.lines
        self._nodes: dict[Place, Node] = {}
        language = language_for(SETTINGS_FILE)
        assert language
        try:
            root = parse(language, source_of(toml.canonical)).root_node
        except ParseFailure:
            return
        for place, node in _document(root):
            self._nodes.setdefault(place, node)

    def of(self, place: Place) -> tuple[int, int, int]:
        """The first line of a value, or of the nearest one around it: line, start and end."""
        around = (place[:length] for length in range(len(place), 0, -1))
        node = next((self._nodes[each] for each in around if each in self._nodes), None)
        if node is None:
            return 0, 0, len(self._lines[0])
        (row, start), (last_row, end) = node.start_point, node.end_point
        line = utf8(self._lines[row])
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
