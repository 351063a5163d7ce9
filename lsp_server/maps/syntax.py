"""Where a grammar finds a text malformed."""

from lsp_server.maps.languages import Language
from lsp_server.maps.parsing import ParseFailure, parse, source_of


def error_lines(language: Language, canonical: bytes) -> list[int]:
    """The 0-based line of each error, in order. Empty too where the text can't be parsed at all."""
    try:
        tree = parse(language, source_of(canonical))
    except ParseFailure:
        return []
    last_line = canonical.count(b"\n")
    lines = []
    pending = [tree.root_node] if tree.root_node.has_error else []
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error]
        # With no broken child, the node is missing, or lacks a token that the grammar hides.
        if node.is_error or not broken:
            lines.append(min(node.start_point.row, last_line))
        pending += broken
    return sorted(lines)
