"""The files whose lines are not shown unasked, as in a denial, a refusal or an edit's reply.

An ignored file may hold keys, and a `never` document is kept from agents.
"""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.session.session import Session
from lsp_server.workspace.files import File
from lsp_server.workspace.listing import ignored_among

_LISTED_PLACES = 5


def withheld(session: Session, places: Sequence[tuple[File, Sequence[Span]]]) -> dict[str, str]:
    """By the name of each such file, the note that stands in for its rows at these places."""
    histories = {file.name: session.workspace.history(file) for file, _ in places}
    ignored = {
        (home, name)
        for home in {history.workspace for history in histories.values()}
        for name in ignored_among(home.root, [n for h, n in histories.values() if h is home])
    }
    notes = {}
    for file, spans in places:
        name = shown_name(file.name)
        lines = some_of(merged([*spans]), _LISTED_PLACES) or "it"
        if session.is_never and session.is_never(file.name):
            notes[file.name] = (
                f"[{name} is a `never` document, so no rows are shown. If you do need {lines}, "
                "use Hashline's `read` with `force`.]"
            )
        elif histories[file.name] in ignored:
            notes[file.name] = f"[{name} is ignored by git, so no rows are shown. Read {lines}.]"
    return notes
