"""What was shown of a file: the one record that every edit is checked against."""

import math
from bisect import bisect_right
from functools import cached_property

from lsp_server.anchors.anchor import Range, Span, merged
from lsp_server.resolve.tracker import Tracker
from lsp_server.store import views


class FileViews:
    """The views that one session had of a tracker's file, or, with no session, that anyone had."""

    def __init__(self, tracker: Tracker, session_name: str | None = None) -> None:
        self.tracker = tracker
        self._key = (tracker.history.store, session_name, tracker.history.name)

    @cached_property
    def views(self) -> list[views.View]:
        """Oldest first."""
        return views.of_file(*self._key)

    @cached_property
    def shown(self) -> dict[str, list[Span]]:
        """The lines shown of each version. The version that was looked at last comes last."""
        spans: dict[str, list[Span]] = {}
        for view in self.views:
            spans[view.digest] = spans.pop(view.digest, [])
            spans[view.digest].append(view.span)
        return {digest: merged(some) for digest, some in spans.items()}

    def saw(self, digest: str, span: Span) -> bool:
        spans = self.shown.get(digest, [])
        after = bisect_right(spans, span.start, key=lambda seen: seen.start)
        return after > 0 and span.stop <= spans[after - 1].stop

    def showing(self, anchors: Range, since: float = 0, until: float = math.inf) -> list[str]:
        """The versions at which both anchors were shown, between two times. Oldest first."""
        first, last = (views.showing(*self._key, anchor, since, until) for anchor in anchors)
        return [digest for digest in first if digest in last]
