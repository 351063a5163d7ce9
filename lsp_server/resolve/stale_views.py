"""The lines that an agent was shown lately, and that have changed behind its back."""

import time
from collections import defaultdict
from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged, without
from lsp_server.anchors.runs import Run, approximate_span, composed
from lsp_server.resolve.kept import KeptVersions
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.resolve.tracker import Tracker
from lsp_server.store import views
from lsp_server.store.views import StoredView
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

RECENT_S = 30 * 60
_MAX_VERSIONS = 8


def recent_views(workspace: Workspace, name: str, except_session: str) -> list[StoredView]:
    since = time.time() - RECENT_S
    history = workspace.history_of(name)
    found = views.of_file(history.store, None, history.name)
    return [view for view in found if view.at > since and view.session != except_session]


def stale_views(
    workspace: Workspace, file: File, shown: Sequence[StoredView], kept: KeptVersions | None
) -> list[Span]:
    """Where the newest of these views no longer hold, in the current text."""
    newest = list(dict.fromkeys(view.digest for view in reversed(shown)))[:_MAX_VERSIONS]
    tracker = Tracker(workspace, file, Surroundings(workspace, kept))
    return changed_since_shown(tracker, shown, newest)


def changed_since_shown(
    tracker: Tracker, shown: Sequence[StoredView], digests: Sequence[str]
) -> list[Span]:
    """Where the views of these versions no longer hold, in the current text.

    A place that a session has been shown again since does not count.
    """
    surviving = {each: tracker.surviving_runs(each) for each in digests if tracker.text_at(each)}
    count = len(tracker.current_text.lines)
    known: dict[str, list[Span]] = defaultdict(list)
    stale: list[Span] = []
    for view in (view for view in reversed(shown) if view.digest in surviving):
        runs = surviving[view.digest]
        kept: list[Run] = composed([(view.span.start, view.span.start, view.span.size)], runs)
        places = []
        for lost in without([view.span], [Span(old, old + size) for old, _, size in kept]):
            start, stop = approximate_span(runs, lost, count)
            start = min(start, count - 1)
            places.append(Span(start, max(stop, start + 1)))
        stale += without(places, known[view.session])
        intact = [Span(new, new + size) for _, new, size in kept]
        known[view.session] = merged([*known[view.session], *intact, *places])
    return merged(stale)
