"""The refusal for lines that are not as their author saw them."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.placement import Placement, State
from lsp_server.errors import HashlineError
from lsp_server.session.display import footer
from lsp_server.session.session import Session
from lsp_server.workspace.files import File

_CONTEXT = 2
_LISTED = 8
_ROWS_PER_PLACE = 24


class Mismatch(Exception):
    """`why` completes a sentence that starts with `subject`."""

    def __init__(
        self, subject: str, placement: Placement, why: str, versions: Sequence[str] = ()
    ) -> None:
        self.subject = subject
        self.placement = placement
        self.why = why
        self.versions = versions


def describe_state(placement: Placement) -> str:
    """Completes a sentence whose subject is the lines."""
    place = f"{placement.span} of {placement.path}" if placement.path else str(placement.span)
    places = " or ".join(map(str, placement.candidates))
    elsewhere = f"; the same text is at {places}" if places else ""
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
        case State.GONE:
            return f"is gone{elsewhere}"
        case State.AMBIGUOUS:
            return "cannot be followed with certainty" + (f"; it may be {places}" if places else "")
    return "matches no known version of the file"


def refusal(session: Session, file: File, mismatches: Sequence[Mismatch]) -> HashlineError:
    """What is wrong, then the current rows around each place, with `>>>` on the anchor's own."""
    listed = mismatches[:_LISTED]
    message = [f"{each.subject} {each.why} ({each.placement.state})." for each in listed]
    if len(mismatches) > len(listed):
        message.append(f"At least {len(mismatches) - len(listed)} more cannot be followed.")
    if session.workspace.settings.agent.mismatch_table == "once":
        message += _table(session, file, [each.placement for each in listed])
    anchors = [
        {"anchor": each.subject, "state": each.placement.state, "versions": each.versions}
        for each in mismatches
    ]
    details = {"path": file.name, "version": file.text.version, "anchors": anchors}
    return HashlineError("hash-mismatch", "\n".join(message), **details)


def _table(session: Session, file: File, placements: Sequence[Placement]) -> list[str]:
    lines = file.text.lines
    marked = []
    for placement in placements:
        start = min(placement.span.start, len(lines) - 1)
        marked.append(Span(start, start + min(max(placement.span.size, 1), _ROWS_PER_PLACE)))
    others = [Span(c.start, c.start + 1) for each in placements for c in each.candidates]
    around = [span.widened(_CONTEXT, len(lines)) for span in marked]
    spans = merged([*around, *(span.widened(1, len(lines)) for span in others)])
    session.record_view(file, spans)
    own = {index for span in marked for index in range(*span)}
    blocks = [
        "\n".join(f"{'>>>' if n in own else '   '} {session.row(lines, n)}" for n in range(*span))
        for span in spans
    ]
    return ["\n    ...\n".join(blocks), footer(file, "today's rows")]
