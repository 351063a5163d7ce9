"""Splices shown as a unified diff. They say what changed, so no texts are compared."""

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.edits.splices import Spliced

CONTEXT = 3


def unified_diff(
    old_name: str | None,
    new_name: str | None,
    before: Text,
    spliced: Spliced,
    context: int = CONTEXT,
) -> str:
    """A created file has no old name, and a removed one no new name."""
    old = () if before.is_empty else before.lines
    hunks: list[list[tuple[Span, Span]]] = []
    for splice, place in spliced.placed:
        span = Span(min(splice.span.start, len(old)), min(splice.span.stop, len(old)))
        if not hunks or span.start - hunks[-1][-1][0].stop > 2 * context:
            hunks.append([])
        hunks[-1].append((span, place))
    lines = [f"--- a/{old_name}" if old_name else "--- /dev/null"]
    lines.append(f"+++ b/{new_name}" if new_name else "+++ /dev/null")
    for hunk in hunks:
        whole = Span(hunk[0][0].start, hunk[-1][0].stop).widened(context, len(old))
        body, done = [], whole.start
        for span, place in hunk:
            body += [f" {line}" for line in old[done : span.start]]
            body += [f"-{line}" for line in span.of(old)]
            body += [f"+{line}" for line in place.of(spliced.text.lines)]
            done = span.stop
        body += [f" {line}" for line in old[done : whole.stop]]
        start = whole.start + hunk[0][1].start - hunk[0][0].start
        size = whole.size + sum(place.size - span.size for span, place in hunk)
        lines += [f"@@ -{_hunk_range(whole)} +{_hunk_range(Span(start, start + size))} @@", *body]
    return "\n".join(lines)


def _hunk_range(span: Span) -> str:
    return f"{span.start + bool(span.size)},{span.size}"
