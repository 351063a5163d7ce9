"""One name means one thing, throughout the source."""

import ast
import re
from collections import defaultdict
from pathlib import Path

SOURCES = {
    path: path.read_text("utf-8") for path in Path(__file__).parents[2].glob("lsp_server/**/*.py")
}


def repeated(names_and_places):
    places = defaultdict(set)
    for name, place in names_and_places:
        places[name].add(place)
    assert places
    return {name: sorted(map(str, found)) for name, found in places.items() if len(found) > 1}


def test_no_class_name_is_used_for_two_things():
    """A module may define a class twice, once for each platform."""
    assert not repeated(
        (node.name.lstrip("_"), path)
        for path, text in SOURCES.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ClassDef)
    )


def test_no_two_memos_share_their_keys():
    assert not repeated(
        (kind, path)
        for path, text in SOURCES.items()
        for kind in re.findall(r'= Memo\(\s*"([^"]+)"', text)
    )
