"""What was shown of a file: the one record that every edit is checked against."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from lsp_server.anchors.anchor import Anchor, QuotedAnchor, Range, Span, merged, without
from lsp_server.anchors.runs import carried
from lsp_server.resolve.tracker import Tracker
from lsp_server.store import views

_SEARCHED_VIEWS = 32


class FileViews:
    """The views that one session had of a tracker's file, or, with no session, that anyone had."""

    def __init__(self, tracker: Tracker, session_name: str | None = None) -> None:
        self.tracker = tracker
        self._key = (tracker.history.store, session_name, tracker.history.name)
        self._shown_of: dict[str, list[Span]] = {}

    @cached_property
    def views(self) -> list[views.StoredView]:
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

    @cached_property
    def likely_versions(self) -> list[str]:
        """The versions to search for a line that was shown, latest first.

        They are a bounded number, so that a call costs the same late in a long session.
        A line that was shown only in other versions counts as not shown, and is shown again.
        """
        return views.likely_versions(*self._key, _SEARCHED_VIEWS)

    @property
    def any_view(self) -> bool:
        return views.exist(*self._key)

    def shown_of(self, digest: str) -> list[Span]:
        if digest not in self._shown_of:
            self._shown_of[digest] = merged(views.of_version(*self._key, digest))
        return self._shown_of[digest]

    def saw(self, digest: str, span: Span) -> bool:
        spans = self.shown_of(digest)
        after = bisect_right(spans, span.start, key=lambda seen: seen.start)
        return after > 0 and span.stop <= spans[after - 1].stop

    def showing(self, anchors: Range, since: float = 0, until: float = math.inf) -> list[str]:
        """The versions at which both anchors were shown, between two times. Oldest first."""
        first, *last = (self._showing(anchor, since, until) for anchor in dict.fromkeys(anchors))
        return [digest for digest in first if not last or digest in last[0]]

    def unseen(self, spans: Sequence[Span], digests: Sequence[str] = ()) -> list[Span]:
        """Those lines of the current text that were never shown. `digests` are searched first."""
        left = merged(list(spans))
        for digest in dict.fromkeys([*reversed(digests), *self.likely_versions]):
            if not left:
                break
            if shown := self.shown_of(digest):
                left = without(left, carried(shown, self.tracker.surviving_runs(digest)))
        return left

    def renumbered(self, spans: Sequence[Span]) -> list[Span]:
        """Those lines of the current text that were never shown under their current numbers."""
        left = merged(list(spans))
        for digest in self.likely_versions:
            if not left:
                break
            shown = merged(views.of_version(*self._key, digest, only_numbered=True))
            in_place = [run for run in self.tracker.surviving_runs(digest) if run[0] == run[1]]
            left = without(left, carried(shown, in_place))
        return left

    def _showing(
        self, anchor: Anchor | QuotedAnchor, since: float, until: float
    ) -> dict[str, None]:
        digests = views.showing(*self._key, anchor, since, until)
        if isinstance(anchor, QuotedAnchor):
            # A version whose text was evicted may be the one that is meant, so it stays.
            texts = ((digest, self.tracker.text_at(digest)) for digest in digests)
            digests = [digest for digest, text in texts if not text or anchor.matches(text.lines)]
        return dict.fromkeys(digests)
