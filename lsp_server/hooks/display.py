"""The rows in a denial or a note. They count as seen."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Span, merged
from lsp_server.anchors.rows import counted, shown, shown_name
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import Hunk
from lsp_server.session.budget import Budget
from lsp_server.session.display import Page
from lsp_server.session.session import Session
from lsp_server.workspace.files import File

# Codex cuts a hook's text at about 10,000 characters.
_BUDGET = Budget(8_000, 200)
_CONTEXT = 2
_REMOVED_LINES = 10


def new_page(session: Session) -> Page:
    return Page(session, _BUDGET)


def show_places(page: Page, file: File, places: Sequence[Span]) -> None:
    count = len(file.text.lines)
    for index, span in enumerate(merged([each.widened(_CONTEXT, count) for each in places])):
        if index and not page.is_full:
            page.add("...")
        page.add_rows(file, [span])
    _close(page, file)


def show_hunks(page: Page, then: Text, file: File, hunks: Sequence[Hunk]) -> None:
    """The current rows of each hunk, with a `-` before each line that stood there in `then`."""
    count = len(file.text.lines)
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
    _close(page, file)


def _close(page: Page, file: File) -> None:
    if page.is_full:
        page.add(f"[There is more. Read {shown_name(file.name)} to see it.]")
