"""Listed changes as text for a person, and as data for a program."""

from collections.abc import Iterator, Sequence
from typing import Any

from lsp_server.anchors.rows import counted, escape_controls, shown, shown_name
from lsp_server.anchors.text import Lines, Text
from lsp_server.attribution.neighbours import lines_of
from lsp_server.attribution.states import Status
from lsp_server.edits.hunks import real_lines
from lsp_server.features.review.listing import Listed
from lsp_server.store.review import Kind

_CONTEXT = 2
_SUMMARY_CHARS = 100
_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "31", "32", "33"

StyledLine = tuple[str, str]
"""A terminal's code for a style, and the text."""


def before_lines(change: Listed) -> Lines:
    record = change.record
    if record.kind is Kind.REMOVE:
        return real_lines(Text(record.before))
    return () if record.kind is Kind.RENAME else lines_of(record.before)


def after_lines(change: Listed) -> Lines:
    """As the session wrote them."""
    if change.record.kind in (Kind.REMOVE, Kind.RENAME):
        return ()
    is_touched = change.status is Status.TOUCHED
    return lines_of(change.record.after) if is_touched else current_lines(change)


def current_lines(change: Listed) -> Lines:
    return change.span.of(real_lines(change.file.text))


def summary(change: Listed) -> str:
    """What happened to the file, or else the first line that the change wrote or deleted."""
    match change.record.kind:
        case Kind.CREATE:
            return "created"
        case Kind.REMOVE:
            return "removed"
        case Kind.RENAME:
            return f"renamed from {shown_name(change.record.before)}"
    lines = (line.strip() for line in after_lines(change) or before_lines(change))
    return escape_controls(next(filter(None, lines), "blank line")[:_SUMMARY_CHARS])


def place(change: Listed) -> str:
    name = shown_name(change.file.name)
    return f"{name} {change.span if change.record.kind is Kind.EDIT else summary(change)}"


def as_text(lines: Lines) -> str:
    return "\n".join(lines) + "\n" if lines else ""


def as_data(change: Listed) -> dict[str, Any]:
    record = change.record
    return {
        "id": record.id,
        "session": record.session,
        "kind": record.kind.value,
        "path": change.file.name,
        "renamed_from": record.before if record.kind is Kind.RENAME else None,
        "line": change.span.start + 1,
        "end_line": change.span.stop,
        "before": as_text(before_lines(change)),
        "after": as_text(after_lines(change)),
        "current": as_text(current_lines(change)),
        "state": change.status.value,
        "time": int(record.at),
    }


def diff_lines(change: Listed, limit: int | None = None) -> list[str]:
    """The old lines and the new ones, marked as in a diff. At most `limit` of each."""
    before, after = before_lines(change), after_lines(change)
    lines = []
    for sign, side in (("-", before), ("+", after)):
        lines += [sign + line for line in side[:limit]]
        if limit and len(side) > limit:
            lines.append(f"\\ {counted(len(side) - limit, 'more line')}")
    if change.record.kind is Kind.EDIT and list(before) == list(after):
        lines.append("\\ Only line endings, the final newline or the BOM differ.")
    return lines


def listing(changes: Sequence[Listed], notes: Sequence[str], *, colour: bool) -> str:
    lines = [line for change in changes for line in _entry(change)]
    lines += [(_YELLOW, f"[{note}]") for note in notes]
    lines.append(("", _totals(changes)))
    # Escaped even for a pipe, since a pager passes control characters on to the terminal.
    texts = ((style, escape_controls(shown(text))) for style, text in lines)
    return "\n".join(
        f"\x1b[{code}m{text}\x1b[0m" if colour and code else text for code, text in texts
    )


def _entry(change: Listed) -> Iterator[StyledLine]:
    record, span, lines = change.record, change.span, real_lines(change.file.text)
    is_touched = change.status is Status.TOUCHED
    title = f"{record.id}  {shown_name(record.session)}  {place(change)}"
    yield _BOLD, f"{title}  (touched)" if is_touched else title
    around = span.widened(_CONTEXT if record.kind is Kind.EDIT else 0, len(lines))
    yield from ((_DIM, f" {line}") for line in lines[around.start : span.start])
    styles = {"-": _RED, "+": _GREEN}
    yield from ((styles.get(line[0], _DIM), line) for line in diff_lines(change))
    if is_touched and record.kind in (Kind.EDIT, Kind.CREATE):
        yield _DIM, "\\ Changed since, to:" if span.size else "\\ Changed since, and now gone."
        yield from ((_YELLOW, f"!{line}") for line in current_lines(change))
    yield from ((_DIM, f" {line}") for line in lines[span.stop : around.stop])
    yield "", ""


def _totals(changes: Sequence[Listed]) -> str:
    if not changes:
        return "No changes are listed."
    files = counted(len({change.file.name for change in changes}), "file")
    sessions = counted(len({change.record.session for change in changes}), "session")
    touched = sum(change.status is Status.TOUCHED for change in changes)
    total = f"{counted(len(changes), 'change')} in {files}, by {sessions}"
    return f"{total}; {touched} touched." if touched else f"{total}."
