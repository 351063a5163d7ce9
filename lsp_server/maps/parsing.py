"""Loading grammars and running them.

A grammar is native code that may crash or hang, so servers and commands parse files only in a
worker process. tree-sitter is imported late so that they need not load it.
"""

import importlib
import os
from functools import cache
from typing import TYPE_CHECKING

from lsp_server.maps.languages import EXTRA_PACKAGE, Language, package_folder
from lsp_server.maps.model import GRAMMAR_NOT_LOADED

if TYPE_CHECKING:
    import tree_sitter

MAX_BYTES = 8_000_000

Captures = dict[str, list["tree_sitter.Node"]]
Match = tuple[int, Captures]


class ParseFailure(Exception):
    """A text could not be parsed at all. The message says why."""


def source_of(canonical: bytes) -> bytes:
    """What the grammar sees. Several grammars take a missing final newline for an error."""
    return canonical + b"\n"


def parse(language: Language, source: bytes) -> "tree_sitter.Tree":
    from tree_sitter import Parser

    if len(source) > MAX_BYTES:
        raise ParseFailure(f"the file is larger than {MAX_BYTES // 1_000_000} MB")
    return Parser(grammar_of(language)).parse(source)


def run_query(language: Language, tree: "tree_sitter.Tree") -> list[Match]:
    from tree_sitter import QueryCursor

    return QueryCursor(query_of(language)).matches(tree.root_node)


def error_rows(root: "tree_sitter.Node") -> list[int]:
    rows = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error]
        # With no broken child, the node is missing, or lacks a token that the grammar hides.
        if node.is_error or not broken:
            rows.append(node.start_point.row)
        pending += broken
    return rows


@cache
def grammar_of(language: Language) -> "tree_sitter.Language":
    import tree_sitter

    try:
        if language.package == EXTRA_PACKAGE:
            return tree_sitter.Language(_extra_grammar(language.entry))
        module = importlib.import_module(language.package)
        return tree_sitter.Language(getattr(module, language.entry)())
    except (ImportError, OSError, AttributeError, ValueError) as error:
        raise ParseFailure(f"{GRAMMAR_NOT_LOADED}: {error}") from error


@cache
def query_of(language: Language) -> "tree_sitter.Query":
    import tree_sitter

    sources = []
    for path in language.query_paths:
        with open(path, encoding="utf-8") as file:
            sources.append(file.read())
    try:
        return tree_sitter.Query(grammar_of(language), "\n".join(sources))
    except tree_sitter.QueryError as error:
        raise ParseFailure(
            f"the {language.name} query does not fit its grammar: {error}"
        ) from error


def _extra_grammar(entry: str) -> object:
    """A grammar from the extra's shared library, whose own loader needs an older tree-sitter."""
    import ctypes

    name = "languages.dll" if os.name == "nt" else "languages.so"
    function = ctypes.CDLL(os.path.join(package_folder(EXTRA_PACKAGE) or "", name))[entry]
    function.restype = ctypes.c_void_p
    prototype = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
    )
    new_capsule = prototype(("PyCapsule_New", ctypes.pythonapi))
    return new_capsule(function(), b"tree_sitter.Language", None)
