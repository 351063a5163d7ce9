"""Deciding what became of some lines, from two texts that are short enough to compare whole.

There are two bars. `Matching` locates a line by its best guess. A line is vouched for only if the
guess and four diffs of the exact lines all agree, or if it is in a block that clearly moved.
Even then, `Owners` and `Entries` may find a rival for it.
"""

from functools import cached_property
from itertools import product

from lsp_server.align.clones import Clones
from lsp_server.align.copies import is_in_whole_block, is_stray, possible_original
from lsp_server.align.diffs import Diffs, tokens
from lsp_server.align.entries import Entries
from lsp_server.align.layout import Layout, is_reformatted
from lsp_server.align.locate import locate, replacement
from lsp_server.align.matching import Matching
from lsp_server.align.owners import Owners
from lsp_server.align.placement import Placement, State
from lsp_server.align.settled import settled_pairs
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, approximate_span
from lsp_server.anchors.text import Lines

_MAX_CANDIDATES = 5


class Comparison:
    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = old, new
        self._is_unchanged = old == new

    def place(self, span: Span) -> Placement:
        if self._is_unchanged:
            return Placement.found(span, span)
        placement = self._as_moved(span) or self._as_unmoved(span)
        if placement.vouched and (rival := self._rival(span, placement)):
            return _ambiguous({placement.span, rival})
        return placement

    def _rival(self, span: Span, placement: Placement) -> Span | None:
        """Another place that the blocks or the entries around either end of `span` suggest."""
        olds, news = self._worded(span), self.matching.new.worded(placement.span)
        pairs = list(zip(olds, news, strict=False))
        ends = dict.fromkeys(pairs[:1] + pairs[-1:] if len(olds) == len(news) else pairs[:1])
        for (then, now), check in product(ends, (self._owners, self._entries)):
            if (line := check.rival(then, now)) is not None:
                return span.moved_to(max(line - then + span.start, 0)).widened(0, len(self._new))
        return None

    def _as_unmoved(self, span: Span) -> Placement:
        placement = self._in_order(span)
        places, is_unanimous = self._diffs.places(span)
        # The layout may break a tie between the diffs, but it may not overrule all of them.
        if placement.intact and is_unanimous and places and places[0] != placement.span:
            return Placement(State.AMBIGUOUS, placement.span, (placement.span, places[0]))
        return placement

    def _in_order(self, span: Span) -> Placement:
        """For lines that are in no moved block."""
        verdict = self._by_diffs(self._diffs, span)
        if self._is_confirmed(verdict, span):
            return verdict
        guess = locate(self.matching, span)
        if guess and guess.state is State.REFORMATTED and is_stray(self.matching, span):
            return guess._replace(state=State.CHANGED)
        if guess and not guess.intact:
            return guess
        if guess or self._is_settled_blank(span, verdict):
            verdict = self._by_diffs(self._settled_diffs, span)
        if self._is_confirmed(verdict, span):
            return verdict
        if guess and self._has_intact_core(span):
            return guess
        if not guess and (verdict.state is State.GONE or self._is_taken(span)):
            return (
                self._in_heir(span)
                or replacement(self.matching, span)
                or Placement.lost(self._approximate(span))
            )
        places = {
            *verdict.candidates,
            *(each.span for each in (verdict, guess) if each and each.intact),
        }
        return _ambiguous(places)

    def _in_heir(self, span: Span) -> Placement | None:
        if not (link := next(filter(None, map(self._owners.link_in_heir, range(*span))), None)):
            return None
        is_same = span.of(self._old) == link.new.of(self._new)
        return _ambiguous({link.new}) if is_same else Placement(State.CHANGED, link.new)

    def remains(self, line: int) -> float:
        """How much of an old line still stands, from 0 to 1."""
        if line in self.matching.moves.doubts:
            return 1
        link = self.matching.link(line) or self._owners.link_in_heir(line)
        return link.similarity if link else 0

    def certain_runs(self, span: Span) -> list[Run]:
        """The lines of `span` that `place` finds intact."""
        if self._is_unchanged:
            return [(span.start, span.start, span.size)]
        asked = (i for i in range(*span) if self._old[i] in self._new_lines)
        return [(i, j, 1) for i in asked if (j := self._intact_at(i)) is not None]

    def reformatted(self, span: Span) -> list[tuple[Span, Span]]:
        """The groups of lines that start in `span`, and that `place` finds reformatted."""
        links = [] if self._is_unchanged else self.matching.links
        return [
            (link.old, link.new)
            for link in links
            if link.old.start in range(*span)
            and link.old.of(self._old) != link.new.of(self._new)
            and self.place(link.old)[:2] == (State.REFORMATTED, link.new)
        ]

    @cached_property
    def matching(self) -> Matching:
        old = Layout(self._old)
        return Matching(old, Clones(old, Layout(self._new)).masked)

    @cached_property
    def _entries(self) -> Entries:
        return Entries(self.matching)

    @cached_property
    def _owners(self) -> Owners:
        return Owners(self.matching)

    @cached_property
    def _new_lines(self) -> set[str]:
        return set(self._new)

    @cached_property
    def _diffs(self) -> Diffs:
        return Diffs(*self.matching.without_moves(*tokens(self._old, self.matching.new.lines)))

    @cached_property
    def _settled(self) -> dict[int, int]:
        return settled_pairs(self.matching)

    @cached_property
    def _settled_diffs(self) -> Diffs:
        """A second opinion, in which a settled line can only pair with its counterpart."""
        a, b = list(self._diffs.a), list(self._diffs.b)
        unused = 4 * (len(a) + len(b))
        for i, j in self._settled.items():
            if i not in self.matching.moves.by_line:
                a[i] = b[j] = unused + i
        return Diffs(a, b)

    def _intact_at(self, line: int) -> int | None:
        placement = self.place(Span(line, line + 1))
        return placement.span.start if placement.intact else None

    def _worded(self, span: Span) -> list[int]:
        return self.matching.old.worded(span)

    def _approximate(self, span: Span) -> Span:
        return approximate_span(self._diffs.pairings[0], span, len(self._new))

    def _is_confirmed(self, verdict: Placement, span: Span) -> bool:
        """Whether the guess, which is blind to formatting, puts both ends where the diffs do."""
        worded, shift = self._worded(span), verdict.span.start - span.start
        links = map(self.matching.link, worded[:1] + worded[-1:])
        return verdict.intact and all(
            link and link.new == link.old.moved_to(link.old.start + shift) for link in links
        )

    def _is_settled_blank(self, span: Span, verdict: Placement) -> bool:
        """The layout may break a tie over blank lines, but not overrule all the diffs."""
        if self._worded(span) or not verdict.candidates:
            return False
        return any(self._settled.get(span.start) == place.start for place in verdict.candidates)

    def _is_taken(self, span: Span) -> bool:
        """Whether the twins that the diffs offer for lines are all known to be other lines."""
        return bool(self._worded(span)) and not self._settled_diffs.places(span)[0]

    def _has_intact_core(self, span: Span) -> bool:
        """Whether only blank lines at the ends of a range with a unique line are in doubt."""
        worded = self._worded(span)
        core = Span(worded[0], worded[-1] + 1)
        has_unique_line = not self.matching.unique.keys().isdisjoint(worded)
        return core != span and has_unique_line and self.place(core).intact

    def _as_moved(self, span: Span) -> Placement | None:
        moves, lines = self.matching.moves, range(*span)
        for line in filter(moves.doubts.__contains__, lines):
            starts = (max(place - line + span.start, 0) for place in moves.doubts[line])
            return _ambiguous({span.moved_to(start).widened(0, len(self._new)) for start in starts})
        move = next((moves.by_line[i] for i in lines if i in moves.by_line), None)
        if not move or span.start < move.extent.start or span.stop > move.extent.stop:
            return None
        now = span.moved_to(span.start + move.shift)
        if span.of(self._old) == now.of(self._new):
            return Placement.found(span, now)
        same = is_reformatted(span.of(self._old), now.of(self._new))
        return Placement(State.REFORMATTED if same else State.CHANGED, now)

    def _by_diffs(self, diffs: Diffs, span: Span) -> Placement:
        """Intact, ambiguous, or else gone."""
        places, is_unanimous = diffs.places(span)
        if not places or span.of(self._old) != places[0].of(self._new):
            return Placement(State.GONE, Span(0, 0))
        now = places[0]
        if not is_unanimous or diffs.is_tied(span, now) or is_stray(self.matching, span):
            return _ambiguous(set(places))
        for runs in diffs.pairings:
            original = possible_original(self._old, self.matching.new.lines, runs, span)
            if original and not is_in_whole_block(self.matching, span, now):
                return _ambiguous({now, original})
        return Placement.found(span, now)


def _ambiguous(places: set[Span]) -> Placement:
    listed = sorted(places)[:_MAX_CANDIDATES]
    return Placement(State.AMBIGUOUS, listed[0], tuple(listed))
