"""A read that gives only what changed since a version that the caller holds."""

from bisect import bisect_left
from itertools import pairwise

from lsp_server.anchors.anchor import Span, parse_version
from lsp_server.anchors.rows import counted, rows
from lsp_server.anchors.runs import Run, carried
from lsp_server.anchors.text import Text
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
    changes = []
    old = new = 0
    for start, at, size in [*_in_order(runs), (len(then.lines), len(current.lines), 0)]:
        if start > old or at > new:
            changes.append((Span(old, start), Span(new, at)))
        old, new = start + size, at + size
    return changes


def _in_order(runs: list[Run]) -> list[Run]:
    """Runs that kept their order. The longest are taken first, so that the least is shown."""
    if all(upper[1] < lower[1] for upper, lower in pairwise(runs)):
        return runs
    kept: list[Run] = []
    for run in sorted(runs, key=lambda run: -run[2]):
        index = bisect_left(kept, run)
        above, below = kept[max(index - 1, 0) : index], kept[index : index + 1]
        if all(upper[1] < lower[1] for upper, lower in pairwise([*above, run, *below])):
            kept.insert(index, run)
    return kept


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
