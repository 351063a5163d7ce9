"""Questions about a text's syntax, other than its outline. `canonical` is a `Text.canonical`."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lsp_server.maps.languages import Language
from lsp_server.maps.parsing import ParseFailure, error_rows, parse, source_of

if TYPE_CHECKING:
    from tree_sitter import Node

_STRING = re.compile(r"string|heredoc|nowdoc|text_block")
_LIST_OF_STRINGS = ("concatenated_string", "chained_string", "string_array")
# In these, the lines of a long string must move with the key or the tag that they belong to.
_INDENTED_STRINGS = ("yaml", "markdown", "html")


def error_lines(language: Language, canonical: bytes) -> list[int]:
    """The 0-based line of each error, in order. Empty too where the text can't be parsed at all."""
    try:
        root = parse(language, source_of(canonical)).root_node
    except ParseFailure:
        return []
    lines = error_rows(root)
    if language.name == "python":
        lines = _python_errors(canonical, root, lines)
    return sorted(min(line, canonical.count(b"\n")) for line in lines)


def string_lines(language: Language, canonical: bytes) -> set[int]:
    """The 0-based lines that start inside a string, other than a docstring of Python's."""
    lines: set[int] = set()
    pending = [parse(language, source_of(canonical)).root_node]
    while pending and language.name not in _INDENTED_STRINGS:
        node = pending.pop()
        if not _STRING.search(node.type) or node.type in _LIST_OF_STRINGS:
            pending += [each for each in node.children if each.end_point.row > each.start_point.row]
        elif not (language.name == "python" and _is_statement(node)):
            last_row = node.end_point.row - (node.end_point.column == 0)
            lines.update(range(node.start_point.row + 1, last_row + 1))
    return lines


def _is_statement(node: "Node") -> bool:
    return node.parent is not None and node.parent.type == "expression_statement"


def _python_errors(canonical: bytes, root: "Node", grammar_errors: list[int]) -> list[int]:
    """The lines with errors, by the grammar and by Python's own parser together.

    The grammar takes any indentation. Python stops at the first error, and rejects newer syntax.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(canonical.decode(errors="replace"))
    except SyntaxError as error:
        lines = set() if root.has_error else set(_misindented(root, canonical.split(b"\n")))
        is_stray_clause = re.match(r"\s*(elif|else|except|finally)\b", error.text or "")
        if isinstance(error, IndentationError) or is_stray_clause or "'except'" in error.msg:
            lines.add((error.lineno or 1) - 1)
        return grammar_errors + list(lines.difference(grammar_errors))
    except (RecursionError, MemoryError, ValueError):
        return grammar_errors
    return []


def _misindented(root: "Node", lines: list[bytes]) -> Iterator[int]:
    """The lines of empty blocks, and of statements that are not in line with their block."""
    pending = [root]
    while pending:
        node = pending.pop()
        children = [child for child in node.named_children if not child.is_extra]
        if node.type in ("module", "block"):
            before = [
                (each.start_point.row, lines[each.start_point.row][: each.start_point.column])
                for each in children
            ]
            indents = [(row, text.lstrip(b"\f")) for row, text in before if not text.strip()]
            expected = indents[0][1] if indents and node.type == "block" else b""
            yield from (row for row, indent in indents if indent != expected)
            if node.type == "block" and not children:
                yield node.start_point.row + 1
        if node.type != "expression_statement":
            pending += children
