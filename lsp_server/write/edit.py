"""The `edit` tool: a batch of edits to one file, all or nothing."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from lsp_server.anchors.placement import Placement, State
from lsp_server.anchors.text import split_lines
from lsp_server.edits.json_edits import parse_edits
from lsp_server.edits.literal import refuse_clipped, refuse_pasted_rows
from lsp_server.edits.operations import Edit, LineEdit, SymbolEdit
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.resolve.mismatch import Mismatch, refusal
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.symbols import SymbolTracker, note_refusal, resolve_symbol
from lsp_server.resolve.text_matches import resolve_text
from lsp_server.session.session import Result, Session
from lsp_server.write.changes import checked_change
from lsp_server.write.commit import commit, refusals, with_lock_and_retry
from lsp_server.write.report import report

_MAX_REFUSED = 100


def edit(
    session: Session, path: str, edits: object, *, version: str | None = None, literal: bool = False
) -> Result:
    def attempt() -> Result:
        file = session.workspace.load(real, to_write=True)
        batch = _Batch(SessionViews(session, file, version), literal)
        spliced = apply_splices(file.text, batch.resolve(parsed))
        change = checked_change(session.workspace, file, spliced)
        commit(session, [change])
        lines, data = report(session, change)
        counts = {"edits": len(parsed), "moved": batch.moved}
        return Result("\n".join(["Edited.", *lines]), {**data, **counts})

    with refusals():
        parsed = parse_edits(edits)
        real = session.locate(path)
        return with_lock_and_retry(session, [real], attempt)


class _Batch:
    """Turns edits into splices. Every anchor means the text before the batch."""

    def __init__(self, views: SessionViews, literal: bool) -> None:
        self.moved = 0
        self._views = views
        self._literal = literal

    def resolve(self, edits: Sequence[Edit]) -> Iterator[Splice]:
        refused: list[tuple[Edit, Mismatch]] = []
        for number, one in enumerate(edits, 1):
            try:
                yield from self._splices(one, f"Edit {number}")
            except Mismatch as mismatch:
                refused.append((one, mismatch))
                if len(refused) == _MAX_REFUSED:
                    break
        if not refused:
            return
        error = refusal(self._views.session, self._views.file, [why for _, why in refused])
        for one, _ in refused:
            if isinstance(one, SymbolEdit):
                note_refusal(self._views, one.symbol)
        raise error

    def _splices(self, edit: Edit, label: str) -> list[Splice]:
        views = self._views
        placements: list[Placement] = []
        if isinstance(edit, LineEdit):
            placements = [views.resolve(anchors) for anchors in edit.ranges]
            splices = edit.splices([p.span for p in placements], views.file.text, label)
            new_lines, overwrites = edit.body, edit.overwrites
        elif isinstance(edit, SymbolEdit):
            placements = [resolve_symbol(views, self._symbols, edit.symbol)]
            splices = [self._symbols.splice(edit, placements[0].span, label)]
            new_lines, overwrites = edit.body, True
        else:
            splices = resolve_text(views, edit, label)
            new_lines, overwrites = split_lines(edit.new_text), False
        if not self._literal:
            refuse_pasted_rows(new_lines, views.was_shown, label)
            if overwrites:
                refuse_clipped(views.file.text.lines, splices[0].span, label)
        self.moved += any(placement.state is State.MOVED for placement in placements)
        return splices

    @cached_property
    def _symbols(self) -> SymbolTracker:
        return SymbolTracker(self._views.tracker, self._views.session.name)
