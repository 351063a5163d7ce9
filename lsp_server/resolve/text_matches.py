"""Finding the lines that a `replace` means, if they are the ones that its author saw."""

from collections.abc import Iterable

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.edits.operations import TextEdit
from lsp_server.edits.replacements import text_splices
from lsp_server.edits.splices import Splice
from lsp_server.errors import HashlineError
from lsp_server.resolve.mismatch import Mismatch
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.unseen import refuse_unseen

_LISTED_LINES = 10


def resolve_text(
    views: SessionViews, edit: TextEdit, label: str
) -> tuple[list[Splice], list[Span]]:
    """The splices, and those of their lines that were never shown."""
    splices, matches = text_splices(edit, views.file.text, label)
    if not matches:
        raise HashlineError(
            "text-not-found", f"{label}: {edit.old_text[:60]!r} is not in {views.file.name}."
        )
    if matches > 1 and not edit.everywhere:
        lines = ", ".join(str(splice.span.start + 1) for splice in splices[:_LISTED_LINES])
        raise HashlineError(
            "ambiguous-match",
            f"{label}: old_text occurs {matches} times, on line {lines}"
            f"{' and more' if len(splices) > _LISTED_LINES else ''}. "
            "Use an anchor, add context, or say `all`.",
        )
    spans = {splice.span for splice in splices}
    strays = _not_meant(views, edit, spans, views.stated) if views.version else set()
    if not strays and not views.stated_from_elsewhere:
        strays = _not_meant(views, edit, spans, views.likely_versions)
    if strays:
        why = f"matches {min(strays)}, which has changed or appeared since the file was read"
        raise Mismatch("old_text", Placement(State.CHANGED, min(strays)), why)
    unseen = [] if views.stated_from_elsewhere else views.unseen(list(spans), views.stated)
    if edit.old_text == edit.new_text:  # The refusal of an edit that changes nothing has its rows.
        refuse_unseen(views.session, [(views.file, unseen)])
    return splices, unseen


def _not_meant(
    views: SessionViews, edit: TextEdit, matches: set[Span], digests: Iterable[str]
) -> set[Span]:
    """Those of the current matches that one who read these versions cannot have meant."""
    tracker = views.tracker
    unshown, unread = set(matches), set(matches)
    saw_a_match = False
    for digest in digests:
        text = tracker.text_at(digest)
        for splice in text_splices(edit, text, "")[0] if text else ():
            placement = tracker.follow(digest, splice.span)
            shown = views.stated_from_elsewhere or views.saw(digest, splice.span)
            saw_a_match |= shown
            if placement.intact:
                unread.discard(placement.span)
                unshown -= {placement.span} if shown else set()
        if not unshown:
            break
    # An author who was shown the text means it where it was shown. One who knows it from
    # elsewhere, or says `all`, means it wherever it stood in a version that they read.
    return unshown if saw_a_match and not edit.everywhere else unread
