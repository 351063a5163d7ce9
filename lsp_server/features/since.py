"""A read that gives only what changed since a version that the caller holds."""

from lsp_server.align.chain import heaviest
from lsp_server.anchors.anchor import Span, parse_version
from lsp_server.anchors.rows import counted, rows
from lsp_server.anchors.runs import Run, carried
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import between
from lsp_server.resolve.tracker import Tracker
from lsp_server.resolve.views import FileViews
from lsp_server.session.display import Page, file_data, footer, rows_within
from lsp_server.session.session import Result, Session
from lsp_server.workspace.files import File


def read_since(
    session: Session, file: File, window: Span, since: str, plain: bool, notes: list[str]
) -> Result | None:
    """Returns None, and adds to `notes`, if the version is not remembered."""
    version = parse_version(since)
    tracker = Tracker(session.workspace, file)
    digests = tracker.digests_of(version)
    then = tracker.text_at(digests[0]) if len(digests) == 1 else None
    if then is None:
        notes.append(f"[Version {version} is not remembered, so nothing was left out.]")
        return None
    runs = tracker.surviving_runs(then.digest)
    known = carried(FileViews(tracker, session.name).shown_of(then.digest), runs)
    page = Page(session, session.budget_beside(*notes), plain)
    shown, stop = _add_changes(page, file, window, _changes(runs, then, file.text))
    body = page.lines
    session.record_known(file, known)

    if then.digest == file.text.digest:
        place = "unchanged"
    else:
        place = f"{counted(sum(span.size for span in shown), 'new row')} of {len(file.text.lines)}"
        if not plain:
            notes.append(f"[The other rows stand: edit them by their anchors and {version}.]")
    if window.size < len(file.text.lines):
        place += f", looking at {window}"
    next_offset = stop + 1 if stop < window.stop else None
    text = "\n".join([*body, *notes, footer(file, place, next_offset)])
    in_full = rows_within(
        session.budget, file.text.lines, window, "plain" if plain else session.rows
    )
    saved = max(len("\n".join(in_full).encode()) - len(text.encode()), 0)
    data = {"since": version, "next_offset": next_offset, "saved_bytes": saved}
    return Result(text, {**file_data(file), **data, "rows": body, "notes": notes})


def _changes(runs: list[Run], then: Text, current: Text) -> list[tuple[Span, Span]]:
    """Pairs of removed lines and the lines that replaced them, from top to bottom.

    Lines that an edit moved count as removed and added: the caller must learn of their new order.
    """
    pairs = [(Span(i, i + size), Span(j, j + size)) for i, j, size in runs]
    kept = heaviest(pairs, (old.size for old, _ in pairs))
    in_order = [(old.start, new.start, old.size) for old, new in kept]
    return [*between(in_order, len(then.lines), len(current.lines))]


def _add_changes(
    page: Page, file: File, window: Span, changes: list[tuple[Span, Span]]
) -> tuple[list[Span], int]:
    """Adds as many as fit. Returns the lines that were shown, and where it stopped."""
    shown: list[Span] = []
    for removed, added in changes:
        span = Span(max(added.start, window.start), min(added.stop, window.stop))
        if span.size < 0 or (added.size and not span.size):
            continue
        if removed.size:
            heading = f"[old {removed} {'replaced' if added.size else 'removed'}]"
        else:
            heading = f"[after old line {removed.start}]" if removed.start else "[at the top]"
        first_row = rows(file.text.lines, Span(span.start, span.start + min(span.size, 1)))
        if not page.room.holds(heading, *first_row):
            return shown, span.start
        page.add(heading)
        shown += page.add_rows(file, [span])
        if page.is_full:
            return shown, shown[-1].stop
    return shown, window.stop
