"""The lines that an agent was shown lately, and that have changed behind its back."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.runs import Run, approximate_span, composed
from lsp_server.resolve.tracker import Tracker
from lsp_server.store import views
from lsp_server.store.views import View
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

RECENT_S = 30 * 60
_MAX_VERSIONS = 8


def recent_views(workspace: Workspace, name: str, except_session: str) -> list[View]:
    since = time.time() - RECENT_S
    found = views.of_file(workspace.store, None, name)
    return [view for view in found if view.at > since and view.session != except_session]


def stale_views(workspace: Workspace, file: File, shown: Sequence[View]) -> list[Span]:
    """In today's text. What a session has been shown again since does not count."""
    tracker = Tracker(workspace, file)
    newest = list(dict.fromkeys(view.digest for view in reversed(shown)))[:_MAX_VERSIONS]
    surviving = {
        digest: tracker.surviving_runs(digest) for digest in newest if tracker.text_at(digest)
    }
    count = len(file.text.lines)
    known: dict[str, list[Span]] = defaultdict(list)
    stale: list[Span] = []
    for view in (view for view in reversed(shown) if view.digest in surviving):
        runs = surviving[view.digest]
        kept: list[Run] = composed([(view.span.start, view.span.start, view.span.size)], runs)
        places = []
        for lost in _without(view.span, [Span(old, old + size) for old, _, size in kept]):
            start, stop = approximate_span(runs, lost, count)
            start = min(start, count - 1)
            places.append(Span(start, max(stop, start + 1)))
        stale += [part for place in places for part in _without(place, known[view.session])]
        intact = [Span(new, new + size) for _, new, size in kept]
        known[view.session] = merged([*known[view.session], *intact, *places])
    return merged(stale)


def _without(span: Span, holes: Sequence[Span]) -> Iterator[Span]:
    """`holes` are sorted."""
    start = span.start
    for hole in [*holes, Span(span.stop, span.stop)]:
        if (stop := min(hole.start, span.stop)) > start:
            yield Span(start, stop)
        start = max(start, hole.stop)
