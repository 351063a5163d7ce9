"""The refusal for lines that are not as their author saw them."""

from collections.abc import Sequence

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import escape_controls, shown_name
from lsp_server.errors import HashlineError
from lsp_server.session.budget import Budget
from lsp_server.session.display import footer
from lsp_server.session.session import Session
from lsp_server.session.withheld import withheld
from lsp_server.workspace.files import File

_CONTEXT = 2
_LISTED = 8
_ROWS_PER_PLACE = 24
_MOVED_ROWS = 240


class Mismatch(Exception):
    """`why` completes a sentence that starts with `subject`."""

    def __init__(
        self, subject: str, placement: Placement, why: str, versions: Sequence[str] = ()
    ) -> None:
        self.subject = subject
        self.placement = placement
        self.why = why
        self.versions = versions


class ShortQuote(Mismatch):
    """A quoted anchor that fits a neighbouring line too."""


def describe_state(placement: Placement) -> str:
    """Completes a sentence whose subject is the lines."""
    of_file = f" of {shown_name(placement.path)}" if placement.path else ""
    place = f"{placement.span}{of_file}"
    places = " or ".join(f"{span}{of_file}" for span in placement.candidates)
    elsewhere = f"; the same text is at {places}" if places else ""
    if placement.reason:
        return f"has left its place. {escape_controls(placement.reason)}"
    match placement.state:
        case State.FRESH:
            return f"is still {placement.span}"
        case State.MOVED:
            return f"is now {place}"
        case State.REFORMATTED:
            return f"was reformatted, and is now {place}"
        case State.CHANGED if placement.path:
            return f"has changed, and is now {place}"
        case State.CHANGED:
            return f"has changed{elsewhere}"
        case State.GONE if placement.path:
            return f"is gone, and its file is now {shown_name(placement.path)}"
        case State.GONE:
            return f"is gone{elsewhere}"
        case State.AMBIGUOUS:
            return "cannot be followed with certainty" + (f"; it may be {places}" if places else "")
    return "matches no known version of the file"


def refusal(session: Session, file: File, mismatches: Sequence[Mismatch]) -> HashlineError:
    """What is wrong, then the current rows around each place, with `>>>` on the anchor's own."""
    if all(isinstance(each, ShortQuote) for each in mismatches):
        message = [f"{each.subject} {each.why}." for each in mismatches]
        return HashlineError("invalid-anchor", "\n".join(message), path=file.name)
    listed = mismatches[:_LISTED]
    message = [f"{each.subject} {each.why} ({each.placement.state})." for each in listed]
    if len(mismatches) > len(listed):
        message.append(f"At least {len(mismatches) - len(listed)} more cannot be followed.")
    if session.workspace.settings.agent.mismatch_table == "once":
        for path in dict.fromkeys(each.placement.path for each in listed):
            placements = [each.placement for each in listed if each.placement.path == path]
            holder = session.workspace.open(path) if path else file
            message += _table(session, holder, placements, session.budget.less(*message))
    anchors = [
        {"anchor": each.subject, "state": each.placement.state, "versions": each.versions}
        | ({"path": each.placement.path} if each.placement.path else {})
        for each in mismatches
    ]
    details = {"path": file.name, "version": file.text.version, "anchors": anchors}
    return HashlineError("hash-mismatch", "\n".join(message), **details)


def _table(
    session: Session, file: File, placements: Sequence[Placement], room: Budget
) -> list[str]:
    lines = file.text.lines
    marked = []
    for placement in placements:
        # Lines that moved to another file are shown whole, so that they can be edited there.
        limit = _MOVED_ROWS // len(placements) if placement.path else _ROWS_PER_PLACE
        # To mark only one of the places that an anchor may mean would pass for an answer.
        possible = placement.candidates if placement.state is State.AMBIGUOUS else ()
        for span in possible or [placement.span]:
            start = min(span.start, len(lines) - 1)
            stop = min(max(span.stop, start + 1), len(lines))
            marked.append(Span(start, min(stop, start + limit)))
    others = [Span(c.start, c.start + 1) for each in placements for c in each.candidates]
    around = [span.widened(_CONTEXT, len(lines)) for span in marked]
    spans = merged([*around, *(span.widened(1, len(lines)) for span in others)])
    if note := withheld(session, [(file, around)]):
        return [*note.values()]
    own = {index for span in marked for index in range(*span)}
    table: list[str] = []
    last = footer(file, "today's rows")
    for span in spans:
        gap = ["    ..."] if table else []
        rows = [f"{'>>>' if n in own else '   '} {session.row(lines, n)}" for n in range(*span)]
        # Only rows that fit the result count as seen.
        if fitting := room.less(*table, *gap, last).fitting(rows):
            session.record_view(file, [Span(span.start, span.start + len(fitting))])
            table += [*gap, *fitting]
    return [*table, last]
