"""A plan's edits as splices of the versions that their author saw, to look for in later texts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lsp_server.align.mapping import align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.documents.effects import Comparison, Effect, effect_at_end, spliced_lines
from lsp_server.documents.resolved import AnyEdit, ResolvedEdit, ResolvedFileEdit
from lsp_server.documents.targets import Target
from lsp_server.edits.operations import FileVerb, SymbolEdit
from lsp_server.edits.splices import Splice
from lsp_server.errors import HashlineError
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
        self._comparisons: dict[str, Comparison] = {}

    def add(self, splice: Splice) -> None:
        self.splices.append(splice)
        self._inserted[splice.span, splice.anchored_below] += splice.lines

    def already_has(self, splice: Splice) -> bool:
        """Whether the splice's new lines are in their place in this very version."""
        lines = self._inserted[splice.span, splice.anchored_below]
        start = splice.span.start - len(lines) * splice.anchored_below
        found = self.old.lines[start : start + len(lines)] if self.old and start >= 0 else None
        return bool(lines) and found == lines

    def effect(self, splice: Splice) -> Effect:
        if self.old is None:
            exists = not self.now.is_missing
            return self._at_end(splice, self.now.current_text) if exists else Effect.ABSENT
        return self.current.effect(splice)

    def stood_on_this_branch(self, splice: Splice, *, is_recorded: bool) -> bool:
        """Whether the newest commit that can tell has the effect.

        Without a record, it must also be newer than the author's version.
        """
        if self.old is None:
            return any(self._at_end(splice, text) is Effect.STANDS for text in self._committed)
        digests = [text.digest for text in self._committed]
        if self.old.digest in digests:
            del digests[digests.index(self.old.digest) :]
        elif not is_recorded:
            return False
        effects = (self._compared(text).effect(splice) for text in self._committed[: len(digests)])
        return next((e for e in effects if e is not Effect.UNCLEAR), None) is _made(splice)

    def stands_on_another_branch(self, splice: Splice) -> bool:
        if self.old is None:
            return any(self._at_end(splice, text) is Effect.STANDS for text in self._elsewhere)
        return any(self._compared(text).effect(splice) is _made(splice) for text in self._elsewhere)

    @cached_property
    def new_lines(self) -> Lines:
        return [line for each in self.splices for line in each.lines]

    @property
    def is_exact_result(self) -> bool:
        """Whether the file is now just what the splices make of this version."""
        now = _lines(self.now.current_text)
        if self.now.is_missing:
            return False
        if self.old is None:
            return (now if self.is_created else now[-len(self.new_lines) :]) == self.new_lines
        # An empty file and a file of one blank line have the same version.
        readings = [[""], []] if self.old.lines == [""] else [self.old.lines]
        return any(now == spliced_lines(each, self.splices) for each in readings)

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
        now = _lines(self.now.current_text)
        if self.old is None:
            return not self.is_created and now[-len(self.new_lines) :] == self.new_lines
        only_inserts = not any(each.span.size for each in self.splices)
        return only_inserts and self.old.lines == now == self.new_lines == [""]

    @cached_property
    def current(self) -> Comparison:
        assert self.old
        if not self.now.text_at(self.old.digest):  # It was renamed into another workspace.
            return self._compared(self.now.current_text)
        runs = self.now.surviving_runs(self.old.digest)
        return Comparison(_lines(self.old), self.splices, _lines(self.now.current_text), runs)

    def _compared(self, text: Text) -> Comparison:
        assert self.old
        if text.digest not in self._comparisons:
            old, new = _lines(self.old), _lines(text)
            runs = align(old, new).certain_runs() if old and new else []
            self._comparisons[text.digest] = Comparison(old, self.splices, new, runs)
        return self._comparisons[text.digest]

    def _at_end(self, splice: Splice, text: Text) -> Effect:
        creates = self.is_created and splice is self.splices[0]
        return effect_at_end(splice.lines, self.new_lines, _lines(text), creates=creates)

    @cached_property
    def _committed(self) -> list[Text]:
        home, name = self.now.history
        return _readable(committed_texts(home, self.now.file._replace(name=name), _MAX_REVISIONS))

    @cached_property
    def _elsewhere(self) -> list[Text]:
        home, name = self.now.history
        return _readable(texts_elsewhere(home, self.now.file._replace(name=name), _MAX_REVISIONS))


class Part(NamedTuple):
    """An edit has one splice, and a move has two."""

    version: SeenVersion
    splice: Splice


class Splitter:
    """Turns edits into splices of the versions that their author saw."""

    def __init__(self, edits: Sequence[ResolvedEdit], renamed: Mapping[Target, Target]) -> None:
        self._renamed = renamed
        self._an_anchor = {anchor.target: anchor for edit in edits for anchor in edit.anchors}
        self._versions: dict[tuple[Target, str], SeenVersion] = {}

    def parts(self, each: AnyEdit) -> list[Part]:
        """Empty if the author's version is unknown, or the edit changes no lines."""
        if isinstance(each, ResolvedFileEdit):
            edit = each.source.edit
            if edit.verb is not FileVerb.CREATE or not each.target:
                return []
            part = self._part(each.target, None, Splice(Span(0, 0), _lines(Text(edit.content))))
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

    def _part_at_end(self, target: Target, splice: Splice) -> Part:
        """Any anchor of the plan in that file tells how the file ended for its author."""
        anchor = self._an_anchor.get(target)
        if not anchor or not (seen := anchor.seen):
            return self._part(target, None, splice)
        end = len(seen[0].lines)
        return self._part(target, seen[0], splice._replace(span=Span(end, end)))

    def _part(self, target: Target, text: Text | None, splice: Splice) -> Part:
        key = (target, text.digest if text else "")
        if key not in self._versions:
            self._versions[key] = SeenVersion(target, self._renamed.get(target, target), text)
        if text and text.is_empty:  # Its one row is only there to be anchored on.
            splice = splice._replace(span=Span(0, 0))
        self._versions[key].add(splice)
        return Part(self._versions[key], splice)


def _made(splice: Splice) -> Effect:
    return Effect.STANDS if splice.lines else Effect.MAY_STAND


def _lines(text: Text) -> Lines:
    return [] if text.is_empty else text.lines


def _readable(texts: Iterable[Text]) -> list[Text]:
    found = []
    with suppress(GitError):
        for text in texts:
            found.append(text)
    return found
