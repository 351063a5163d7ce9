"""The rows in a denial or a note."""

import copy
from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import counted, shown, shown_name
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import Hunk
from lsp_server.session.budget import Budget
from lsp_server.session.display import Page
from lsp_server.session.session import Session, View
from lsp_server.session.withheld import withheld
from lsp_server.workspace.files import File

# Codex cuts a hook's text at about 10,000 characters.
_BUDGET = Budget(7_000, 200)
_CONTEXT = 2
_REMOVED_LINES = 10


class Rows:
    """A page whose rows count as seen once `record` is called.

    Each `show_` method returns whether it could show all that it was asked to.
    """

    def __init__(self, session: Session) -> None:
        self._session = copy.copy(session)
        self._views: list[View] = []
        self._session.held_views = self._views
        self.page = Page(self._session, _BUDGET)

    def record(self, *, is_read: bool) -> None:
        for view in self._views:
            self._session.save_view(view, is_read=is_read)

    def show_places(self, file: File, places: Sequence[Span]) -> bool:
        page, count = self.page, len(file.text.lines)
        spans = merged([each.widened(_CONTEXT, count) for each in places])
        if self._withhold(file, spans):
            return False
        for index, span in enumerate(spans):
            if index and not page.is_full:
                page.add("...")
            page.add_rows(file, [span])
        return self._close(file)

    def show_hunks(self, then: Text, file: File, hunks: Sequence[Hunk]) -> bool:
        """The current rows of each hunk, with a `-` before each line that stood there in `then`."""
        page, count = self.page, len(file.text.lines)
        if self._withhold(file, [hunk.new.widened(1, count) for hunk in hunks]):
            return False
        for index, (old, new) in enumerate(hunks):
            removed = [f"-\t{shown(line)}" for line in old.of(then.lines)[:_REMOVED_LINES]]
            if old.size > _REMOVED_LINES:
                removed.append(f"-\t[and {counted(old.size - _REMOVED_LINES, 'more line')}]")
            if page.is_full:
                break
            if index:
                page.add("...")
            page.add_rows(file, [Span(max(new.start - 1, 0), new.start)])
            page.add(*page.room.fitting(removed))
            page.add_rows(file, [Span(new.start, min(new.stop + 1, count))])
        return self._close(file)

    def _withhold(self, file: File, spans: Sequence[Span]) -> bool:
        notes = withheld(self._session, [(file, spans)])
        self.page.add(*notes.values())
        return bool(notes)

    def _close(self, file: File) -> bool:
        if self.page.is_full:
            self.page.add(f"[There is more. Read {shown_name(file.name)} to see it.]")
        return not self.page.is_full
