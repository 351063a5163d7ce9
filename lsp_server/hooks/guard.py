"""Whether a built-in edit will land on the lines that its author saw.

Only an edit that is shown to be wrong is denied. An agent may know text from a search or a diff,
of which there is no view, so lines that were never shown are not held against it.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import Hunk, differences, overlap
from lsp_server.hooks import denials
from lsp_server.hooks.call import Call
from lsp_server.hooks.display import new_page, show_hunks, show_places
from lsp_server.hooks.events import FileEdit, Patch, Replace, Write
from lsp_server.hooks.matching import Match, find
from lsp_server.resolve.mismatch import Mismatch
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.tracker import Transition
from lsp_server.session.display import Page
from lsp_server.workspace.files import File

_LISTED_PLACES = 5


def check(call: Call, edits: Sequence[tuple[FileEdit, File]]) -> str:
    """The reason to deny the call, or an empty string."""
    page, outdated_views = new_page(call.session), []
    for edit, file in edits:
        guard = _Guard(call, file, page)
        outdated_views += [view.id for view in guard.views.views if view.digest != file.text.digest]
        if guard.seen and isinstance(edit, Write):
            guard.check_write(edit)
        elif guard.seen and isinstance(edit, Replace | Patch):
            guard.check_edit(edit)
    if not page.lines:
        return ""
    advice = "Work from these rows, and send the call again. Do not copy their line numbers."
    denial = "\n".join(["Hashline: nothing was written.", *page.lines, advice])
    return denials.limited(call, denial, denials.FOR_CHANGED_LINES, outdated_views)


class _Guard:
    def __init__(self, call: Call, file: File, page: Page) -> None:
        self.file = file
        self.name = shown_name(file.name)
        self.page = page
        self.session_name = call.session.name
        self.views = SessionViews(call.session, file, None)
        self.tracker = self.views.tracker
        self.seen = list(self._versions_seen())

    def _versions_seen(self) -> Iterator[Text]:
        """Latest first. A version that was seen whole replaces all that was seen before it."""
        for digest in self.views.likely_versions:
            if text := self.tracker.text_at(digest):
                yield text
                if self.views.saw(digest, Span(0, len(text.lines))):
                    return

    def check_edit(self, edit: Replace | Patch) -> None:
        now = find(edit, self.file.text)
        loosely = not all(match.is_exact for match in now)
        then = [find(edit, text, loosely=loosely) for text in self.seen]
        everywhere = isinstance(edit, Replace) and edit.everywhere
        places: list[Span] = []
        for index, match in enumerate(now):
            if match.candidates and not match.chosen:
                continue  # The client refuses text that occurs twice.
            # Text that is there exactly was not copied from lines that are only like it.
            earlier = [
                (text, matches[index].candidates)
                for text, matches in zip(self.seen, then, strict=True)
                if matches[index].is_exact or not match.is_exact
            ]
            check = self._new_matches if everywhere and match.is_exact else self._wrong_match
            places += check(match, earlier)
        if places:
            show_places(self.page, self.file, places)

    def _wrong_match(self, match: Match, earlier: list[tuple[Text, list[Span]]]) -> list[Span]:
        """The places to show, if the client would not change the lines where the text was seen."""
        kept: set[Span] = set()
        changed: list[Placement] = []
        for text, spans in earlier:
            for span in spans:
                if not self.views.saw(text.digest, span):
                    continue
                if (placement := self.tracker.follow(text.digest, span)).intact:
                    kept.add(placement.span)
                elif not self._knows_of_change(text, span):
                    changed.append(placement)
        strays = [span for span in match.chosen if span not in kept]
        if changed:
            here = [each.span for each in changed if not each.path]
            if changed[0].path:
                what = f"are now in {shown_name(changed[0].path)}"
            else:
                what = f"have changed since you read them, at {_listed(here)}"
            others = [span for span in match.chosen if not any(overlap(span, s) for s in here)]
            twin = f" The edit would go to {_listed(others)} instead." if others else ""
            self.page.add(f"In {self.name}, the lines that hold the old text {what}.{twin}")
            return [*here, *others] or [Span(0, 1)]
        if kept and strays:
            self.page.add(
                f"In {self.name}, you saw the old text at what is now {_listed(kept)}, but the "
                f"edit would go to {_listed(strays)}. Add lines of context to tell them apart."
            )
            return [*kept, *strays]
        return []

    def _new_matches(self, match: Match, earlier: list[tuple[Text, list[Span]]]) -> list[Span]:
        """Replacing everywhere means wherever the text stood in a version that was read."""
        spans = [(text.digest, span) for text, some in earlier for span in some]
        if not any(self.views.saw(*each) for each in spans):
            return []
        placements = (self.tracker.follow(*each) for each in spans)
        old = {placement.span for placement in placements if placement.intact}
        new = [span for span in match.chosen if span not in old]
        if not new or self.views.changed_only_by_itself(self.seen[-1].digest):
            return []
        self.page.add(
            f"In {self.name}, the edit would also change {_listed(new)}, new since your read."
        )
        return new

    def _knows_of_change(self, text: Text, span: Span) -> bool:
        """Whether the session changed these lines itself, or has since seen what replaced them."""
        place = span
        for transition in self.tracker.transitions(text.digest):
            placement = self.tracker.cross(transition, place)
            if not placement.intact:
                if self._is_own(transition):
                    return True
                break
            place = placement.span
        for later in self.seen[: self.seen.index(text)]:
            placement = self.tracker.cross(Transition(text.digest, later.digest), span)
            around = placement.span.widened(1, len(later.lines))
            if not placement.intact and self.views.saw(later.digest, around):
                return True
        return False

    def check_write(self, write: Write) -> None:
        with suppress(Mismatch):
            self.views.require_whole()
            return
        then = self.seen[-1]
        hunks = differences(then.lines, self.file.text.lines)
        content = f"\n{Text(write.content or '').with_lf}"
        if unknown := [hunk for hunk in hunks if not self._knows_of_hunk(hunk, content)]:
            loss = "Removing it" if write.content is None else "Writing it whole"
            self.page.add(f"{self.name} has changed since you read it. {loss} would undo this:")
            show_hunks(self.page, then, self.file, unknown)

    def _knows_of_hunk(self, hunk: Hunk, content: str) -> bool:
        text = self.file.text
        around = hunk.new.widened(1, len(text.lines))
        if around.size > 1 and "\n".join(["", *around.of(text.lines), ""]) in content:
            return True  # The new content keeps the change.
        if hunk.new.size:
            return not self.views.unseen([hunk.new])
        return self.views.saw(text.digest, around)

    def _is_own(self, transition: Transition) -> bool:
        return bool(transition.write and transition.write.session == self.session_name)


def _listed(spans: Iterable[Span]) -> str:
    return some_of(sorted(set(spans)), _LISTED_PLACES)
