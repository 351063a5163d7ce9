"""A text with some of its changes taken back."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import BOM, Text, line_endings
from lsp_server.attribution.neighbours import lines_of
from lsp_server.edits.hunks import newline_of, whole
from lsp_server.edits.splices import Splice, Spliced, apply_splices
from lsp_server.store.review import Record


def restoring_splice(record: Record, span: Span, newline: str) -> Splice:
    """The old lines get their old endings, unless the whole file was converted to `newline`."""
    lines = lines_of(record.before)
    converted = record.newline and newline and newline != record.newline
    endings = [newline] * len(lines) if converted else line_endings(record.before)
    return Splice(span, lines, f"Change {record.id}", endings=endings)


def reverted(text: Text, changes: Sequence[tuple[Record, Span]]) -> Spliced:
    """`changes` are in the order of the text, each with its lines there, and do not overlap."""
    newline = newline_of(text)
    # An empty file has no last line to say whether it ends in a newline, so lend it one.
    base = Text(text.bom + "\n") if text.is_empty else text
    splices = [restoring_splice(record, span, newline) for record, span in changes]
    if text.is_empty:
        splices.append(Splice(Span(0, 1), ()))
    spliced = apply_splices(base, splices)
    raw = spliced.text.raw
    for record, span in changes:
        if record.had_bom is not None:
            raw = (BOM if record.had_bom else "") + raw.removeprefix(BOM)
        if record.had_final_newline is not None and span.stop == whole(text).stop:
            raw = _with_final_newline(Text(raw), record)
    return Spliced(Text(raw), spliced.kept, spliced.placed[: len(splices)])


def _with_final_newline(text: Text, record: Record) -> str:
    if not text.lines[-1]:
        return text.raw
    usual = [*text.endings[-2:-1], *line_endings(record.before)[-1:]] or ["\n"]
    ending = text.endings[-1] or usual[-1]
    return text.raw.removesuffix(ending) + (ending if record.had_final_newline else "")
