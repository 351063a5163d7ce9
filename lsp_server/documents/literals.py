"""Telling which citations stand in a string literal of code, where they may be a test's data."""

import re
from collections.abc import Sequence

from lsp_server.anchors.citation import Citation
from lsp_server.anchors.text import utf8
from lsp_server.edits.document import Kind, kind_of
from lsp_server.maps.languages import Language, language_for
from lsp_server.maps.parsing import ParseFailure, parse, source_of
from lsp_server.process.workers import SHARED, WorkerError
from lsp_server.workspace.files import File

_CPU_SECONDS = 10
_PROSE = (".txt", ".rst", ".adoc", ".org", ".tex")
# The grammars' names for a string and its parts.
_STRING_NODE = re.compile(r"string|heredoc|nowdoc|_scalar|regex|quoted_content|^literal$")
_QUOTED = re.compile(r"""(?<!\w)'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\"""")


def in_literals(document: File, citations: Sequence[Citation]) -> set[Citation]:
    """The citations that are in string literals, except anchors in a Python docstring."""
    name, lines = document.name, document.text.lines
    if not citations or kind_of(name) is not Kind.OTHER or name.lower().endswith(_PROSE):
        return set()
    places = [each.extent[:2] for each in citations]
    if not (language := language_for(name)):
        return {
            each
            for each, (line, column) in zip(citations, places, strict=True)
            if any(q.start() < column < q.end() for q in _QUOTED.finditer(lines[line]))
        }
    points = [(line, len(utf8(lines[line][:column]))) for line, column in places]
    try:
        kinds = SHARED.call(_CPU_SECONDS, _kinds_at, language, document.text.canonical, points)
    except WorkerError:
        kinds = None
    return {
        each
        for each, kind in zip(citations, kinds or ["string"] * len(points), strict=True)
        if kind == "string" or (kind == "docstring" and not each.anchors)
    }


def _kinds_at(
    language: Language, canonical: bytes, points: Sequence[tuple[int, int]]
) -> list[str] | None:
    """For each point, "string", "docstring" or "". Runs in a worker process."""
    try:
        root = parse(language, source_of(canonical)).root_node
    except ParseFailure:
        return None
    kinds = []
    for line, column in points:
        node, kind = root.descendant_for_point_range((line, column), (line, column + 1)), ""
        while node and _STRING_NODE.search(node.type):
            node, kind = node.parent, "string"
        is_statement = node and node.type in ("expression_statement", "block", "module")
        kinds.append("docstring" if kind and is_statement and language.name == "python" else kind)
    return kinds
