"""Whether a built-in edit will land on the lines that its author saw.

Only an edit that is shown to be wrong is denied. An agent may know text from a search or a diff,
of which there is no view, so lines that were never shown are not held against it. The verdict
depends on the call, the file and the session's reads, so sending a call again does not change it.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lsp_server.align.placement import Placement
from lsp_server.anchors.anchor import Span, without
from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.anchors.runs import carried
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import Hunk, differences, overlap
from lsp_server.guard.call import OPAQUE, Call
from lsp_server.guard.display import Rows
from lsp_server.guard.events import FileEdit, Patch, Replace, Write
from lsp_server.guard.matching import OldTextMatch, fenced, find, most_like
from lsp_server.resolve.missing import has_removed, new_name
from lsp_server.resolve.session_views import SessionViews
from lsp_server.resolve.tracker import Transition
from lsp_server.session.looks import Look, looks_at
from lsp_server.workspace.files import File

_LISTED_PLACES = 5
_ADD_CONTEXT = "Take the old text from these rows, with enough context to fit only one place"
_READ_AGAIN = "Read those lines again first"
_KEEP_CHANGE = "Keep that change in the new content, or read the file again first"


class Verdict(NamedTuple):
    denial: str
    has_moved: bool
    """Whether an edit goes to other line numbers than those at which its text was seen."""


def check(call: Call, edits: Sequence[tuple[FileEdit, File]]) -> Verdict:
    rows = Rows(call.session)
    guards = [_Guard(call, file, rows) for _, file in edits]
    ways = [guard.check(edit) for guard, (edit, _) in zip(guards, edits, strict=True)]
    if not any(ways):
        return Verdict("", any(guard.has_moved for guard in guards))
    if call.is_awaited:
        rows.record(is_read=False)
    advice = " ".join(f"{way}." for way in dict.fromkeys(ways) if way)
    ending = f"{advice} The same call will be denied again."
    return Verdict("\n".join(["Hashline: nothing was written.", *rows.page.lines, ending]), False)


class _Guard:
    """Checks one edit. A check adds what is wrong to `rows`, and returns the way forward."""

    def __init__(self, call: Call, file: File, rows: Rows) -> None:
        self.file = file
        self.name = shown_name(file.name)
        self.rows = rows
        self.views = SessionViews(call.session, file, None)
        self.tracker = self.views.tracker
        self.seen = list(self._standing())
        self.has_moved = False

    def _standing(self) -> Iterator[tuple[Look, Text]]:
        """Latest first. A whole read retires all that was seen before it."""
        for look in looks_at(self.tracker.history, self.views.session.name):
            is_searched = look.digest in self.views.likely_versions
            if is_searched and (text := self.tracker.text_at(look.digest)):
                yield look, text
                if look.read == [Span(0, len(text.lines))]:
                    return

    def check(self, edit: FileEdit) -> str:
        if not self.file.exists:
            return self._check_creation()
        if self.file.text.raw.startswith(OPAQUE):
            self.rows.page.add(f"{self.name} has changed, and is binary, too large or unreadable.")
            return "Read it again first, or write it with a shell command"
        if not self.seen:
            if self.views.likely_versions == [Text("").digest] and not isinstance(edit, Write):
                return ""  # It was missing, so the old text is known from elsewhere.
            self.rows.page.add(f"{self.name} has changed since you read it.")
            return "Read it again first"
        if isinstance(edit, Write):
            return self._check_write(edit)
        return self._check_edit(edit) if isinstance(edit, Replace | Patch) else ""

    def _check_edit(self, edit: Replace | Patch) -> str:
        now = find(edit, self.file.text)
        loosely = not all(match.is_exact for match in now)
        then = [find(edit, text, loosely=loosely) for _, text in self.seen]
        everywhere = isinstance(edit, Replace) and edit.everywhere
        places: list[Span] = []
        for index, match in enumerate(now):
            if match.candidates and not match.chosen:
                continue  # The client refuses text that occurs twice.
            # Text that is there exactly was not copied from lines that are only like it.
            earlier = [
                each[index].candidates if each[index].is_exact or not match.is_exact else []
                for each in then
            ]
            check = self._new_matches if everywhere and match.is_exact else self._wrong_match
            places += check(match, earlier)
        if not places:
            return ""
        if self.rows.show_places(self.file, places) and not everywhere:
            return f"{_ADD_CONTEXT}, or {_READ_AGAIN.lower()}"
        return _READ_AGAIN

    def _wrong_match(self, match: OldTextMatch, earlier: list[list[Span]]) -> list[Span]:
        """The places to show, if the client would not change the lines where the text was seen."""
        read: set[Span] = set()
        glimpsed: set[Span] = set()
        changed: list[Placement] = []
        for index, ((look, _), spans) in enumerate(zip(self.seen, earlier, strict=True)):
            for span in (span for span in spans if _covers(look.shown, span)):
                if (placement := self.tracker.follow(look.digest, span)).intact:
                    (read if _covers(look.read, span) else glimpsed).add(placement.span)
                    self.has_moved |= placement.span != span
                elif not self._knows_of_change(index, span):
                    changed.append(placement)
        kept = read or glimpsed
        strays = [span for span in match.chosen if span not in kept]
        if changed:
            here = [each.span for each in changed if not each.path]
            if changed[0].path:
                what = f"are now in {shown_name(changed[0].path)}"
            else:
                what = f"have changed since you read them, at {_listed(here)}"
            others = [span for span in match.chosen if not any(overlap(span, s) for s in here)]
            twin = f" The edit would go to {_listed(others)} instead." if others else ""
            self.rows.page.add(f"In {self.name}, the lines that hold the old text {what}.{twin}")
            return [*here, *others] or [Span(0, 1)]
        if kept and strays:
            self.rows.page.add(
                f"In {self.name}, you saw the old text at what is now {_listed(kept)}, but the "
                f"edit would go to {_listed(strays)}."
            )
            return [*kept, *strays]
        return []

    def _new_matches(self, match: OldTextMatch, earlier: list[list[Span]]) -> list[Span]:
        """Replacing everywhere means where the text stood at first, and where it was read since."""
        looks = [look for look, _ in self.seen]
        pairs = [(look, span) for look, spans in zip(looks, earlier, strict=True) for span in spans]
        if not any(_covers(look.shown, span) for look, span in pairs):
            return []
        old = {
            placement.span
            for look, span in pairs
            if (look is looks[-1] or _covers(look.read, span))
            and (placement := self.tracker.follow(look.digest, span)).intact
        }
        new = [span for span in match.chosen if span not in old]
        if not new or self.views.changed_only_by_itself(looks[-1].digest):
            return []
        where = _listed(new)
        self.rows.page.add(
            f"In {self.name}, the edit would also change {where}, new since your read."
        )
        return new

    def _knows_of_change(self, index: int, span: Span) -> bool:
        """Whether the session changed these lines of a look itself, or has read the change."""
        digest = self.seen[index][0].digest
        if self.views.rewrote(digest, span):
            return True
        for look, text in self.seen[:index]:
            placement = self.tracker.cross(Transition(digest, look.digest), span)
            if not placement.intact and _covers(look.read, _place(placement.span, text)):
                return True
        return False

    def _check_creation(self) -> str:
        """The file was seen, and is gone."""
        if has_removed(self.views):
            return ""
        self.views.session.record_missing(self.file, is_read=False)
        fate = f"renamed to {to}" if (to := new_name(self.views)) else "removed"
        self.rows.page.add(f"{self.name} was {fate} since you read it. This would bring it back.")
        return "If you do mean to create it anew, use Hashline's `write`"

    def _check_write(self, write: Write) -> str:
        now = self.file.text
        for index, (look, then) in reversed([*enumerate(self.seen)]):
            if self.views.changed_only_by_itself(look.digest):
                continue
            known = [
                span
                for later, _ in self.seen[:index]
                for span in carried(later.read, self.tracker.surviving_runs(later.digest))
            ]
            hunks = differences(then.lines, now.lines)
            unknown = [hunk for hunk in hunks if without([_place(hunk.new, now)], known)]
            if unknown and write.content is not None:
                unknown = _undone(unknown, then, now, Text(write.content))
            if unknown:
                loss = "Removing it" if write.content is None else "Writing it whole"
                self.rows.page.add(
                    f"{self.name} has changed since you read it. {loss} would undo this:"
                )
                is_shown = self.rows.show_hunks(then, self.file, unknown)
                return _KEEP_CHANGE if is_shown and write.content else "Read it again first"
        return ""


def _undone(changes: Sequence[Hunk], then: Text, now: Text, content: Text) -> list[Hunk]:
    """Those of the changes from `then` to `now` that `content` does not make too."""
    own = differences(then.lines, content.lines)
    # With a line that stands for the start of the text, and one for its end.
    padded = ["\0", *now.lines, "\0"]
    file_text, new_text = fenced(padded), fenced(["\0", *content.lines, "\0"])

    def is_made(change: Hunk) -> bool:
        in_context = fenced(padded[change.new.start : change.new.stop + 2])
        written = fenced(change.new.of(now.lines))
        return new_text.count(in_context) >= file_text.count(in_context) or any(
            _covers([hunk.old], change.old)
            and written in fenced(hunk.new.of(content.lines))
            and (change.new.size or not rewrites(hunk, change.old))
            for hunk in own
        )

    def rewrites(hunk: Hunk, removed: Span) -> bool:
        old = hunk.old.of(then.lines)
        sources = (most_like(line, old) for line in hunk.new.of(content.lines) if line.strip())
        return any(at is not None and hunk.old.start + at in range(*removed) for at in sources)

    return [change for change in changes if not is_made(change)]


def _covers(spans: Sequence[Span], span: Span) -> bool:
    return any(each.start <= span.start and span.stop <= each.stop for each in spans)


def _place(span: Span, text: Text) -> Span:
    """The lines that show a change: those that it wrote, or else those around its gap."""
    return span if span.size else span.widened(1, len(text.lines))


def _listed(spans: Iterable[Span]) -> str:
    return some_of(sorted(set(spans)), _LISTED_PLACES)
