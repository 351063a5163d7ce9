"""Telling whether a plan's edit has been applied already, here or on another machine."""

from collections import Counter
from collections.abc import Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.placement import State
from lsp_server.anchors.text import Lines
from lsp_server.documents.resolved import Resolved, ResolvedEdit
from lsp_server.edits.indentation import reindented
from lsp_server.edits.operations import LineEdit, SymbolEdit, Verb

_INSERTS = (Verb.INSERT_AFTER, Verb.INSERT_BEFORE)
_MAX_REPEATS = 100


def with_applied_marked(edits: Sequence[ResolvedEdit]) -> list[ResolvedEdit]:
    inserted: Counter[object] = Counter()
    for each in edits:
        inserted[_gap(each)] += len(each.source.edit.body)
    passed: Counter[object] = Counter()
    marked = []
    for each in edits:
        gap, size = _gap(each), len(each.source.edit.body)
        # Inserts at one anchor stand one below the other.
        above, below = (passed[gap], inserted[gap] - passed[gap] - size) if gap else (0, 0)
        passed[gap] += size
        marked.append(_judged(each, above, below))
    # A deletion leaves no new lines to recognise, so it counts if the rest of the plan does.
    if any(e.applied for e in marked) and all(e.applied or _is_deleted(e) for e in marked):
        return [each._replace(applied=True) for each in marked]
    return marked


def _gap(each: ResolvedEdit) -> object:
    edit = each.source.edit
    if isinstance(edit, LineEdit) and edit.verb in _INSERTS:
        return each.target, edit.verb, edit.target
    return ()


def _judged(each: ResolvedEdit, above: int, below: int) -> ResolvedEdit:
    """An edit is applied if a write recorded it, or if its new lines have appeared."""
    edit, anchor, target = each.source.edit, each.anchors[-1], each.target
    if each.keys and all(map(target.was_applied, each.keys)):
        return each._replace(applied=True)
    # With no version stated, the same wording may be the applied edit or a new one.
    again = not anchor.mention.version and target.was_applied(each.wording_key)
    doubtful = again
    if isinstance(edit, SymbolEdit):
        applied = (again or anchor.placement.state is State.CHANGED) and _is_defined(edit, anchor)
    elif edit.verb is Verb.REPLACE:
        applied = _is_replaced(edit, anchor)
    else:
        body = each.anchors[0].then if edit.destination else edit.body
        then, now = _repeats(edit, body, anchor, above, below)
        applied = now > (0 if again else then)
        # The anchor was first resolved with the new lines in place: they may be the edit's own.
        guessed = not (anchor.mention.version or target.shown_at(anchor.mention.lines))
        doubtful |= bool(now) and any(map(str.strip, body)) and guessed
    if doubtful and not applied:
        return each._replace(anchors=[one._replace(verified=False) for one in each.anchors])
    return each._replace(applied=applied)


def _is_deleted(each: ResolvedEdit) -> bool:
    edit = each.source.edit
    is_deletion = isinstance(edit, LineEdit) and edit.verb is Verb.DELETE
    return is_deletion and each.anchors[0].placement.state is State.GONE


def _is_defined(edit: SymbolEdit, symbol: Resolved) -> bool:
    now = symbol.placement.span.of(symbol.target.current_text.lines)
    return bool(now) and now == reindented(edit.body, now)


def _is_replaced(edit: LineEdit, anchor: Resolved) -> bool:
    """The new lines are between the old ones' neighbours, and none of the old ones is left."""
    old, placement = anchor.then, anchor.placement
    if not old or old == edit.body or (placement.intact and not set(old) <= set(edit.body)):
        return False
    start, stop = edit.target.span
    above, below = _neighbour(anchor, start - 1), _neighbour(anchor, stop)
    if not (anchor.is_placed or above or below):
        return False
    start = above.stop if above else placement.span.start
    stop = below.start if below else max(placement.span.stop, start + len(edit.body))
    between, size = anchor.target.current_text.lines[start:stop], len(edit.body)
    # Another edit may have put lines on one side of them.
    splits = ((between[:size], between[size:]), (between[-size:], between[:-size]))
    return any(new == edit.body and set(old).isdisjoint(rest) for new, rest in splits)


def _neighbour(anchor: Resolved, index: int) -> Span | None:
    seen = anchor.target.text_at(anchor.digests[-1])
    if not seen or not 0 <= index < len(seen.lines):
        return None
    placement = anchor.target.agree(anchor.digests, Span(index, index + 1))
    return placement.span if placement.intact else None


def _repeats(
    edit: LineEdit, body: Lines, anchor: Resolved, above: int, below: int
) -> tuple[int, int]:
    """How often the new lines stand where they are to go: in the author's version, and now."""
    seen = anchor.placement.intact and anchor.target.text_at(anchor.digests[-1])
    if not body or not seen:
        return 0, 0

    def count(lines: Lines, span: Span) -> int:
        upward = edit.verb is Verb.INSERT_BEFORE
        start = span.start - below - len(body) if upward else span.stop + above
        found = 0
        while found < _MAX_REPEATS and start >= 0 and lines[start : start + len(body)] == body:
            start += -len(body) if upward else len(body)
            found += 1
        return found

    current = anchor.target.current_text.lines
    return count(seen.lines, edit.ranges[-1].span), count(current, anchor.placement.span)
