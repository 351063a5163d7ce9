"""Telling when lines that a session moved are back where they came from.

A move is recorded as a deletion and an insertion. After an undo or a stash, the inserted lines
can still be followed, to their old place. There they are the originals, and no change to reject.
"""

from collections.abc import Iterable

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines
from lsp_server.attribution.neighbours import lines_of
from lsp_server.store.review import Record

_CONTEXT = 8


def restored_by(
    record: Record, span: Span, others: Iterable[Record], then: Lines, now: Lines
) -> tuple[Record, Span] | None:
    """The change whose old lines are back because `record`'s are at `span`, and where they are.

    `then` is the version that `record` names, and `now` the current text.
    """
    at_own_place = _shared_context(then, record.span, now, span)
    if at_own_place == 2 * _CONTEXT:
        return None
    # A diff may have counted the blank lines around a block to either side of it.
    filled = [index for index in range(*span) if now[index].strip()] or range(*span)
    core = list(now[filled[0] : filled[-1] + 1])
    for other in others:
        if other.digest != record.digest or other.id == record.id or core[0] not in other.before:
            continue
        before = list(lines_of(other.before))
        for offset in (n for n, line in enumerate(before) if line == core[0] and n <= filled[0]):
            place = Span(0, len(before)).moved_to(filled[0] - offset)
            is_back = before[offset : offset + len(core)] == core and before == [*place.of(now)]
            if is_back and _shared_context(then, other.span, now, place) > at_own_place:
                return other, place
    return None


def _shared_context(then: Lines, old: Span, now: Lines, new: Span) -> int:
    """How many lines above and below two places are the same, up to the first that differs."""

    def line(lines: Lines, index: int) -> str | None:
        return lines[index] if 0 <= index < len(lines) else None

    def same(old_line: int, new_line: int, step: int) -> int:
        differing = (
            n
            for n in range(_CONTEXT)
            if line(then, old_line + n * step) != line(now, new_line + n * step)
        )
        return next(differing, _CONTEXT)

    return same(old.start - 1, new.start - 1, -1) + same(old.stop, new.stop, 1)
