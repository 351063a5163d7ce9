"""What a tool prints about the changes that it made."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from lsp_server.anchors.anchor import Span, merged, without
from lsp_server.anchors.rows import counted, shown_name
from lsp_server.resolve.tracker import Tracker
from lsp_server.resolve.views import FileViews
from lsp_server.session.budget import Budget
from lsp_server.session.display import Page, footer, rows_within
from lsp_server.session.session import Session
from lsp_server.session.withheld import withheld
from lsp_server.workspace.files import File
from lsp_server.write.changes import Change

NOT_ON_DISK = "[Changed in the editor, which has unsaved changes. It is not on disk yet.]"
_MAX_ECHOED_LINES = 40
_MAX_ROWS_ABOVE = 3
_FILE_LIST = Budget(20_000, 500)


def report(
    session: Session, changes: Sequence[Change], *, sent: bool = True
) -> tuple[list[str], list[dict[str, Any]]]:
    """Lines of text that fit one result, and data for each file.

    `sent` says that the caller has just sent the new text, which then counts as seen.
    """
    endings = ["\n".join(_ending(change)) for change in changes]
    listed = _FILE_LIST.fitting(endings) if session.limit else endings
    # Room for each file's version and warnings comes before any rows.
    page = Page(session, session.budget_beside(*listed))
    text: list[str] = []
    data = []
    for number, change in enumerate(changes):
        page.is_full |= number >= len(listed)
        start = len(page.lines)
        if change.edits_text and not change.deletes:
            _add_change(session, page, change, sent)
        lines = page.lines[start:]
        text += [*lines, *listed[number : number + 1]]
        data.append(_data(change, [line for line in lines if not line.startswith("[")]))
    if unlisted := len(changes) - len(listed):
        text.append(f"[And {counted(unlisted, 'more file')}.]")
    return text, data


def report_write(session: Session, change: Change) -> tuple[list[str], dict[str, Any]]:
    """For a whole file that the caller has just sent. Only a short one is shown, for its hashes."""
    lines = change.after.lines
    whole = Span(0, len(lines))
    session.record_view(change.result, [whole])
    if session.rows != "hashed":
        return _ending(change), _data(change, [])
    rows = rows_within(session.budget, lines, whole, session.rows)
    echo = rows if len(rows) == len(lines) <= _MAX_ECHOED_LINES else []
    return [*echo, *_ending(change)], _data(change, rows)


def _add_change(session: Session, page: Page, change: Change, sent: bool) -> None:
    file, hashed = change.result, session.rows == "hashed"
    # The other lines were moved, copied, indented or restored.
    placed = change.spliced.placed if sent else []
    known = [place for splice, place in placed if splice.endings is None and not splice.source]
    # The one row of an empty file holds nothing that could be missed.
    session.record_view(file, [Span(0, 1)] if file.text.is_empty else known, anchored=not hashed)
    if not hashed:
        count = len(file.text.lines)
        around = [place.widened(_MAX_ROWS_ABOVE, count) for _, place in change.spliced.placed]
        _add_places(
            page,
            change,
            set(known),
            hidden_among(session, file, without(merged(around), merged(known))),
        )
        return
    spans = change.new_spans
    is_long_new_file = not change.file.exists and len(file.text.lines) > _MAX_ECHOED_LINES
    hidden = hidden_among(session, file, without(spans, merged(known)))
    shown = [] if is_long_new_file else page.add_rows(file, without(spans, hidden))
    left_out = sum(span.size for span in spans) - sum(span.size for span in shown)
    if left_out and (shown or not page.is_full):
        page.add(f"[{counted(left_out, 'more new row')} not shown.]")


def hidden_among(session: Session, file: File, spans: list[Span]) -> list[Span]:
    """Those of these lines that the session has not seen, if the file's rows are withheld."""
    unseen = spans and FileViews(Tracker(session.workspace, file), session.name).unseen(spans)
    return unseen if unseen and withheld(session, [(file, unseen)]) else []


def _add_places(page: Page, change: Change, known: set[Span], hidden: list[Span]) -> None:
    """Where each edit landed: the row above it, then its line numbers instead of its text.

    The row above lets the caller see that a quoted anchor was off by a line. A blank one
    would not, so the rows then start further up.
    """
    file = change.result
    lines = () if file.text.is_empty else file.text.lines
    removed = Counter[Span]()
    for splice, place in change.spliced.placed:
        removed[place] += splice.span.size
    written = {place.start for place in removed if place.size}
    done = 0

    def add_rows(start: int, stop: int) -> None:
        nonlocal done
        span = Span(max(start, done), min(stop, len(lines)))
        if span.size > 0:
            page.add_rows(file, without([span], hidden))
            done = span.stop

    def add_note(note: str) -> None:
        page.is_full |= not page.room.holds(note)
        if not page.is_full:
            page.add(note)

    for place in sorted(removed):
        above = range(place.start - 1, max(place.start - _MAX_ROWS_ABOVE, 0), -1)
        top = next((index for index in above if lines[index].strip()), above.stop)
        add_rows(top, place.start)
        if removed[place] and not place.size:
            add_note(f"[{counted(removed[place], 'line')} removed]")
            if place.start not in written:
                add_rows(place.start, place.start + 1)
        elif place.size and place in known:
            add_note(f"[new {place}]")
        elif place.size > 3:  # Its first and last row can serve as anchors.
            add_rows(place.start, place.start + 1)
            add_note(f"[{Span(place.start + 1, place.stop - 1)}]")
            add_rows(place.stop - 1, place.stop)
        else:
            add_rows(*place)
        done = max(done, place.stop)


def _ending(change: Change) -> list[str]:
    file, old_name = change.result, shown_name(change.file.name)
    if change.deletes:
        return [f"[{old_name} deleted]"]
    lines = [f"[{old_name} renamed to {shown_name(file.name)}]"] if change.renamed_to else []
    if change.edits_text:
        lines += [f"[Warning: {warning}]" for warning in change.warnings]
        lines += [NOT_ON_DISK] if file.unsaved else []
        lines.append(footer(file, counted(len(file.text.lines), "line")))
    return lines


def _data(change: Change, rows: list[str]) -> dict[str, Any]:
    file = change.result
    data: dict[str, Any] = {"path": file.name}
    if change.deletes:
        return data | {"deleted": True}
    if change.renamed_to:
        data["renamed_from"] = change.file.name
    if not change.edits_text:
        return data
    return data | {
        "version": file.text.version,
        "rows": rows,
        "created": not change.file.exists,
        "unsaved": file.unsaved,
        "warnings": list(change.warnings),
    }
