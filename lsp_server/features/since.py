"""A read that gives only what changed since a version that the caller holds."""

from bisect import bisect_left
from itertools import pairwise

from lsp_server.anchors.anchor import Span, merged, parse_version
from lsp_server.anchors.rows import counted
from lsp_server.anchors.runs import Run, composed
from lsp_server.anchors.text import Text
from lsp_server.limits import MAX_READ_BYTES, MAX_READ_LINES
from lsp_server.resolve.tracker import Tracker
from lsp_server.session.display import file_data, fitting_rows, footer
from lsp_server.session.session import Result, Session
from lsp_server.store import views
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
    body, shown, stop = _fitted(file, window, _changes(runs, then, file.text), plain)
    session.record_view(file, shown, anchored=not plain)
    session.record_view(file, _still_known(session, file, then, runs), anchored=False)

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
    in_full = fitting_rows(file.text.lines, window, plain)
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


def _fitted(
    file: File, window: Span, changes: list[tuple[Span, Span]], plain: bool
) -> tuple[list[str], list[Span], int]:
    """As much as fits: the text to print, the lines that it shows, and where it stops."""
    body: list[str] = []
    shown: list[Span] = []
    room = MAX_READ_BYTES
    for removed, added in changes:
        span = Span(max(added.start, window.start), min(added.stop, window.stop))
        if span.size < 0 or (added.size and not span.size):
            continue
        if removed.size:
            heading = f"[old {removed} {'replaced' if added.size else 'removed'}]"
        else:
            heading = f"[after old line {removed.start}]" if removed.start else "[at the top]"
        room -= len(heading) + 1
        rows = fitting_rows(file.text.lines, span, plain, room)[: MAX_READ_LINES - len(body)]
        if room < 0 or len(body) >= MAX_READ_LINES or (span.size and not rows):
            return body, shown, span.start
        body += [heading, *rows]
        shown.append(Span(span.start, span.start + len(rows)))
        room -= sum(len(row.encode()) + 1 for row in rows)
        if len(rows) < span.size:
            return body, shown, shown[-1].stop
    return body, shown, window.stop


def _still_known(session: Session, file: File, then: Text, runs: list[Run]) -> list[Span]:
    """The current places of the lines that the session saw in the old version."""
    seen = views.of_file(session.store, session.name, file.name)
    spans = merged([view.span for view in seen if view.digest == then.digest])
    kept = composed([(span.start, span.start, span.size) for span in spans], runs)
    return [Span(at, at + size) for _, at, size in kept]
