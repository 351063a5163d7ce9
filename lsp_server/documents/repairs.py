"""Choosing which of a document's anchors are repaired, and which lines they may then name."""

import os
from collections.abc import Sequence

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.citation import Citation
from lsp_server.documents.analysis import DocumentAnalysis
from lsp_server.documents.literals import in_literals
from lsp_server.documents.repairer import Places, Renames, Repair, Repairer, renamed
from lsp_server.documents.resolved import Resolved


def moved_anchors(analysis: DocumentAnalysis) -> list[Resolved]:
    """The anchors that can follow their lines. An applied edit keeps its own, to be recognised."""
    return [each for each in analysis.pending_anchors if each.is_outdated]


def update_moved(analysis: DocumentAnalysis, line: int | None = None) -> Repair | None:
    """Rewrite the moved anchors outside string literals, or all those on one line."""
    moved = moved_anchors(analysis)
    chosen = _outside_literals(analysis, moved) if line is None else moved
    chosen = [each for each in chosen if line in (None, each.whole.line)]
    return Repairer(analysis, _places_of(chosen)).repair()


def update_for_commit(analysis: DocumentAnalysis) -> Repair | None:
    """The repair of moved anchors, and of stated versions that another clone could not find."""
    stale = (each for each in analysis.pending_anchors if each.is_outdated or each.has_lost_version)
    return Repairer(analysis, _places_of(_outside_literals(analysis, list(stale)))).repair()


def follow_renames(analysis: DocumentAnalysis, renames: Renames) -> Repair | None:
    """The repair that keeps a document right when files, or the document itself, are renamed.

    Stale anchors keep their paths. A new path would make them look newly written.
    """
    moves = os.path.dirname(renamed(analysis.document.path, renames)) != os.path.dirname(
        analysis.document.path
    )
    affected = [
        each
        for each in analysis.pending_anchors
        if (each.is_outdated or (each.placement.state is State.FRESH and not each.git_error))
        and (moves or renamed(each.file.path, renames) != each.file.path)
    ]
    places = _places_of(_outside_literals(analysis, affected))
    return Repairer(analysis, places, renames=renames).repair()


def choices(anchor: Resolved) -> list[Span]:
    """The lines of `anchor.file` that a person may accept as an anchor's new meaning."""
    placement, lines = anchor.placement, anchor.mention.lines
    if placement.state is State.UNKNOWN:
        in_place = anchor.target.span_in(anchor.target.current_text.digest, lines)
        return [in_place] if in_place and not isinstance(lines, Span) else []
    if placement.state in (State.FRESH, State.MOVED):
        return [] if anchor.verified or isinstance(lines, Span) else [placement.span]
    if anchor.is_outdated:
        return []
    became = [placement.span] if anchor.is_placed and placement.span.size else []
    spans = dict.fromkeys([*became, *placement.candidates])
    # A link has no hash, so it cannot say that it means the new text of the same lines.
    return [span for span in spans if span != lines or placement.path]


def accept(analysis: DocumentAnalysis, anchor: Resolved, span: Span) -> Repair | None:
    return accept_all(analysis, [(anchor, span)])


def accept_all(
    analysis: DocumentAnalysis, accepted: Sequence[tuple[Resolved, Span]]
) -> Repair | None:
    places = {anchor.mention.extent: span for anchor, span in accepted}
    return Repairer(analysis, places, accepts=True).repair()


def _places_of(anchors: Sequence[Resolved]) -> Places:
    return {each.mention.extent: each.placement.span for each in anchors}


def _outside_literals(analysis: DocumentAnalysis, anchors: Sequence[Resolved]) -> list[Resolved]:
    sources = (each.mention.source for each in anchors)
    quoted = in_literals(analysis.document, [s for s in sources if isinstance(s, Citation)])
    extents = {each.extent for each in quoted}
    return [each for each in anchors if each.mention.extent not in extents]
