"""A plan's edits as splices of the versions that their author saw, to look for in later texts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from lsp_server.align.mapping import align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.documents.places import SplicePlace, SplicePlaces, has_lines
from lsp_server.documents.resolved import AnyEdit, ResolvedEdit, ResolvedFileEdit
from lsp_server.documents.targets import Target
from lsp_server.edits.hunks import real_lines
from lsp_server.edits.operations import FileVerb, SymbolEdit
from lsp_server.edits.splices import Splice, in_order
from lsp_server.errors import HashlineError
from lsp_server.history.presence import Presence
from lsp_server.resolve.committed import committed_texts, texts_elsewhere
from lsp_server.resolve.symbols import fitted_body
from lsp_server.workspace.git import GitError

_MAX_REVISIONS = 50


class SeenVersion:
    """What a plan asks of one version of one file. `now` is that file under its current name.

    `old` is None for lines that have no anchor: those of a new file, or at the end of a file.
    """

    def __init__(self, target: Target, now: Target, old: Text | None) -> None:
        self.target, self.now, self.old = target, now, old
        self.splices: list[Splice] = []
        self.is_created = False
        self._inserted: dict[tuple[Span, bool], list[str]] = defaultdict(list)
        self._digest = old.digest if old else ""
        self._places: dict[str, SplicePlaces] = {}

    def add(self, splice: Splice) -> None:
        self.splices.append(splice)
        self._inserted[splice.span, splice.anchored_below] += splice.lines

    def already_has(self, splice: Splice) -> bool:
        """Whether the splice's new lines are in their place in this very version."""
        lines = self._inserted[splice.span, splice.anchored_below]
        start = splice.span.start - len(lines) * splice.anchored_below
        found = self.old.lines[start : start + len(lines)] if self.old and start >= 0 else None
        return bool(lines) and found == lines

    def presence(self, splice: Splice) -> Presence | None:
        """Whether the file has a splice's effect now. None if it changes nothing."""
        if self.old is None:
            exists = not self.now.is_missing
            return self._at_end(splice, self.now.current_text) if exists else Presence.ABSENT
        return self._current.presence(splice)

    def proves(self, splice: Splice) -> bool:
        """Whether a splice that stands is surely the plan's work. Anyone might delete a line."""
        if self.old:
            return bool(splice.lines)
        creates = self.is_created and splice is self.splices[0]
        now = real_lines(self.now.current_text)
        return (now if creates else now[-len(self.new_lines) :]) == self.new_lines

    def has_moved(self, splice: Splice) -> bool:
        """Whether lines that a splice adds are new to the file, wherever they are."""
        is_single = sum(each.lines == splice.lines for each in self.splices) == 1
        if not (self.old and is_single and any(map(str.isalnum, "".join(splice.lines)))):
            return False
        now = self.now.current_text.lines
        return has_lines(now, splice.lines) and not has_lines(self.old.lines, splice.lines)

    def resembles(self, splice: Splice) -> bool:
        """Whether the lines in a splice's place are more like its new lines than its old."""
        return bool(self.old and (place := self._current.of(splice)) and place.resembles(splice))

    def stood_on_this_branch(self, splice: Splice, *, is_recorded: bool) -> bool:
        """Whether the newest commit that can tell has the effect.

        Without a record, it must also be newer than the author's version.
        """
        if self.old is None:
            return any(self._in(text, splice) is Presence.STANDS for text in self._committed)
        newer = list(takewhile(lambda text: text.digest != self._digest, self._committed))
        if len(newer) == len(self._committed) and not is_recorded:
            return False
        found = (self._in(text, splice) for text in newer)
        return next((p for p in found if p is not Presence.TOUCHED), None) is Presence.STANDS

    def stands_on_another_branch(self, splice: Splice) -> bool:
        return any(self._in(text, splice) is Presence.STANDS for text in self._elsewhere)

    @cached_property
    def new_lines(self) -> Lines:
        return [line for each in self.splices for line in each.lines]

    @property
    def is_exact_result(self) -> bool:
        """Whether the file is now just what the splices make of this version."""
        now = real_lines(self.now.current_text)
        if self.now.is_missing:
            return False
        if self.old is None:
            return (now if self.is_created else now[-len(self.new_lines) :]) == self.new_lines
        whole = SplicePlace(
            self._old_lines, Span(0, len(self._old_lines)), in_order(self.splices), now
        )
        return whole.now == whole.expected

    @property
    def has_gained_lines(self) -> bool:
        """Whether the splices add lines to the file, and it is no longer as its author saw it."""
        if self.old is None:
            return self.is_created
        return bool(self.new_lines) and self.old.digest != self.now.current_text.digest

    @property
    def may_have_been_so(self) -> bool:
        """Whether the new lines may have been in their place before the plan was written.

        That is so at the end of a file whose version the plan does not give, and for the one
        blank line of a file that may have been empty.
        """
        now = real_lines(self.now.current_text)
        if self.old is None:
            return not self.is_created and now[-len(self.new_lines) :] == self.new_lines
        return self.old.lines == self.new_lines == [""] and now.count("") == 1

    @cached_property
    def _old_lines(self) -> Lines:
        """The seen lines. One blank line may have been an empty file, unless an edit takes it."""
        assert self.old
        is_kept = not any(each.span.size for each in self.splices)
        return [] if self.old.is_empty or (self.old.lines == [""] and is_kept) else self.old.lines

    @cached_property
    def _current(self) -> SplicePlaces:
        if not self.now.text_at(self._digest):  # It was renamed into another workspace.
            return self._compared(self.now.current_text)
        runs = self.now.surviving_runs(self._digest)
        return SplicePlaces(self._old_lines, self.splices, real_lines(self.now.current_text), runs)

    def _in(self, text: Text, splice: Splice) -> Presence | None:
        return self._compared(text).presence(splice) if self.old else self._at_end(splice, text)

    def _compared(self, text: Text) -> SplicePlaces:
        if text.digest not in self._places:
            old, new = self._old_lines, real_lines(text)
            runs = align(old, new).certain_runs() if old and new else []
            self._places[text.digest] = SplicePlaces(old, self.splices, new, runs)
        return self._places[text.digest]

    def _at_end(self, splice: Splice, text: Text) -> Presence:
        """Whether a text has lines that have no anchor, and so no place to compare."""
        if not splice.lines or has_lines(real_lines(text), splice.lines):
            return Presence.STANDS
        worded = {line for line in splice.lines if any(map(str.isalnum, line))}
        is_absent = 2 * len(worded.intersection(text.lines)) <= len(worded)
        creates = self.is_created and splice is self.splices[0]
        return Presence.ABSENT if is_absent and not creates else Presence.TOUCHED

    @cached_property
    def _committed(self) -> list[Text]:
        home, name = self.now.history
        return _readable(committed_texts(home, self.now.file._replace(name=name), _MAX_REVISIONS))

    @cached_property
    def _elsewhere(self) -> list[Text]:
        home, name = self.now.history
        return _readable(texts_elsewhere(home, self.now.file._replace(name=name), _MAX_REVISIONS))


class EditPart(NamedTuple):
    """One splice of an edit, with the version that it is for. A move has two."""

    version: SeenVersion
    splice: Splice


class Splitter:
    """Turns edits into splices of the versions that their author saw."""

    def __init__(self, edits: Sequence[ResolvedEdit], renamed: Mapping[Target, Target]) -> None:
        self._renamed = renamed
        self._an_anchor = {anchor.target: anchor for edit in edits for anchor in edit.anchors}
        self._versions: dict[tuple[Target, str], SeenVersion] = {}

    def parts(self, each: AnyEdit) -> list[EditPart]:
        """An edit's splices. Empty if its author's version is unknown, or it changes no lines."""
        if isinstance(each, ResolvedFileEdit):
            edit = each.source.edit
            if edit.verb is not FileVerb.CREATE or not each.target:
                return []
            part = self._part(each.target, None, Splice(Span(0, 0), real_lines(Text(edit.content))))
            part.version.is_created = True
            return [part]
        seen = [found for anchor in each.anchors if (found := anchor.seen)]
        if len(seen) < len(each.anchors):
            return []
        (text, span), asked = seen[0], each.source.edit
        if isinstance(asked, SymbolEdit):
            body = fitted_body(each.target.file._replace(text=text), span, asked.body)
            return [self._part(each.target, text, Splice(span, body))]
        try:
            *here, last = asked.splices([span for _, span in seen], text, each.label)
        except HashlineError:
            return []
        parts = [self._part(each.target, text, splice) for splice in here]
        if each.to and not asked.destination:
            return [*parts, self._part_at_end(each.to, last)]
        # Both anchors of a move within a file mean one version, nearly always.
        return [*parts, self._part(each.to or each.target, seen[-1][0], last)]

    def _part_at_end(self, target: Target, splice: Splice) -> EditPart:
        """A splice at a file's end, in the version that any other anchor in that file means."""
        anchor = self._an_anchor.get(target)
        if not anchor or not (seen := anchor.seen):
            return self._part(target, None, splice)
        end = len(seen[0].lines)
        return self._part(target, seen[0], splice._replace(span=Span(end, end)))

    def _part(self, target: Target, text: Text | None, splice: Splice) -> EditPart:
        key = (target, text.digest if text else "")
        if key not in self._versions:
            self._versions[key] = SeenVersion(target, self._renamed.get(target, target), text)
        self._versions[key].add(splice)
        return EditPart(self._versions[key], splice)


def _readable(texts: Iterable[Text]) -> list[Text]:
    found = []
    with suppress(GitError):
        for text in texts:
            found.append(text)
    return found
