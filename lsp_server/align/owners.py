"""Checking a line against the blocks that own it, which a diff knows nothing about.

    @slow                @slow             a diff pairs the old line with this one,
    def first():         def second():
        ...                  ...
                         @slow             but its function is here now
                         def first():

An old block's *heirs* are the new blocks that it may have become. A line is in doubt if it is
paired with a line outside them, or if another heir would do as well as the one that it is in.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import Indel

from lsp_server.align.copies import alike
from lsp_server.align.layout import name_of, weight
from lsp_server.align.matching import Matching
from lsp_server.align.moves import COPY_SHARE
from lsp_server.align.similarity import CLOSE, Link
from lsp_server.anchors.anchor import Span

_MAX_LINES = 400
_MAX_HEIRS = 8
_COMPANY_REACH = 50
_COMPARED_CHARS = 300
# What stands before the bracket is no name in `if (` or in `test("title"`.
_NAMELESS = re.compile(
    r"""\W*(?:else|el)?(?:if|for|while|switch|catch|with|return)\(|[^(]*\(["`]"""
)


class Owners:
    def __init__(self, matching: Matching) -> None:
        self._matching, self._old, self._new = matching, matching.old, matching.new
        self._known_links: dict[tuple[int, int], dict[int, Link]] = {}
        self._doubled: dict[tuple[int, int, int], bool] = {}

    def rival(self, then: int, now: int) -> int | None:
        """Where else old line `then` may be, if it is paired with new line `now`."""
        old, new = self._old, self._new
        owners, homes = list(old.owners(then)), list(new.owners(now))
        is_same = [old.keys[n] for n in owners] == [new.keys[n] for n in homes]
        if is_same and self._gained_names.isdisjoint(map(new.name, homes)):
            return None  # The usual case: the same owners, and no new namesake of one.
        # `home` is the block around `now` that stands for an owner: its heir, if `now` is in one.
        is_in_heir = False
        for depth, (header, heirs) in enumerate(self._heirs(then)):
            home = next((n for n in homes if n in heirs), None)
            has_left = bool(heirs) and home is None
            is_in_heir |= home is not None
            if home is None and depth < len(homes):
                home = homes[depth]
            for heir in heirs or self._newcomers(header):
                if home is None or heir in homes or home in new.owners(heir):
                    continue
                contests = has_left or self._contests(header, home, heir)
                if contests and self._is_doubled(header, home, heir):
                    link = self._links(header, heir).get(then)
                    return link.new.start if link else heir
            if is_in_heir:
                continue  # A method that went to another class is still itself, as are its lines.
            if has_left and (line := self._lookalike(then, heirs[0])) is not None:
                return line
            if has_left:
                has_parted = not self._is_beside(then, now, header, heirs[0])
            else:  # A comment whose line is not recognized may now be above another old line.
                has_parted = then < header and self._sources.get(home, header) not in owners
            if has_parted and not self._has_unique_company(then, now, header):
                return heirs[0] if heirs else now
        return None

    def link_in_heir(self, line: int) -> Link | None:
        """What a line became in a block that was moved, and changed too much to be followed."""
        for header, heirs in self._heirs(line) if self._old.keys[line] else ():
            for heir in heirs:
                if not self._is_in_place(header, heir) and line in self._links(header, heir):
                    return self._links(header, heir)[line]
        return None

    @cached_property
    def _gained_names(self) -> set[str]:
        old, new = self._old.counts, self._new.counts
        return {name_of(key) for key, times in new.items() - old.items() if times > old[key]}

    @cached_property
    def _sources(self) -> dict[int | None, int]:
        """The old line of each new line that both texts have once."""
        return {now: then for then, now in self._matching.unique.items()}

    def _heirs(self, line: int) -> list[tuple[int, Sequence[int]]]:
        """Each owner of an old line, innermost first, with the new lines that have its name."""
        old, new = self._old, self._new
        scopes = [(Span(0, len(old.keys)), Span(0, len(new.keys)))]
        found = []
        for header in reversed(list(old.owners(line))):
            heirs = next(filter(None, (self._namesakes(header, *s) for s in reversed(scopes))), [])
            if len(heirs) == 1:
                scopes.append((old.extent(header), new.extent(heirs[0])))
            found.append((header, heirs))
        return found[::-1]

    def _namesakes(self, header: int, then: Span, now: Span) -> Sequence[int]:
        """The lines of `now` with a header's name, or else its text, if `then` has that once."""
        old, new = self._old, self._new
        for label in _labels(old.keys[header]):
            if _within(old.headers.get(label, []), then) == [header]:
                return _within(new.headers.get(label, []), now)
        return []

    def _newcomers(self, header: int) -> list[int]:
        """Blocks that may be an old one, where its name does not say which.

        These are the unlinked blocks with that name elsewhere and, if the header's text is gone,
        the blocks with new headers in its place.
        """
        old, new, key = self._old, self._new, self._old.keys[header]
        if old.block(header).size == 1:
            return []
        named = new.headers.get(_labels(key)[0], [])[:_MAX_LINES]
        place = self._matching.place_of(old.extent(header))
        away = (n for n in named if n not in range(*place))
        found = [n for n in away if _within(self._matching.unlinked, Span(n, n + 1))]
        if key not in new.counts:
            found += [
                line
                for line in new.worded(place)[:_MAX_LINES]
                if new.keys[line] not in old.counts
                and line + 1 < new.block(line).stop <= place.stop
                and new.indent(line) == old.indent(header)
            ]
        return found[:_MAX_HEIRS]

    def _contests(self, header: int, home: int, heir: int) -> bool:
        """One in the old place wins over one that is not, and a wrapped block over its wrapper."""
        is_level = self._new.indent(heir) == self._new.indent(home)
        return is_level and self._is_in_place(header, heir) >= self._is_in_place(header, home)

    def _is_in_place(self, header: int, heir: int) -> bool:
        return heir in range(*self._matching.place_of(self._old.extent(header)))

    def _is_doubled(self, header: int, home: int, heir: int) -> bool:
        """Whether `heir` also has much of what `home` kept of an old block."""
        if (header, home, heir) not in self._doubled:
            kept, shared = self._links(header, home), self._links(header, heir)
            weights = {line: weight(self._old.keys[line]) for line in kept if line != header}
            both = sum(said for line, said in weights.items() if line in shared)
            self._doubled[header, home, heir] = both >= max(COPY_SHARE * sum(weights.values()), 1)
        return self._doubled[header, home, heir]

    def _lookalike(self, then: int, heir: int) -> int | None:
        """A line of the heir that resembles an old line, and is not known to be another one."""
        text, lines = self._old.lines[then], self._new.lines
        link = self._link_into(then, heir)
        own = [link.new.start] if link else []
        found = (n for n in [*own, *self._spare(heir)] if n != heir and alike(text, lines[n]))
        return next(found, None)

    def _is_beside(self, then: int, now: int, header: int, heir: int) -> bool:
        """Whether only a new line, such as one that is indented less, cut a line off its block."""
        if (then < header) != (now < heir) or abs(now - heir) > _MAX_LINES:
            return False
        if now < self._new.extent(heir).start < heir:
            return False  # The block has other comments above it now.
        own, between = range(*self._old.extent(header)), range(*sorted((now, heir)))
        return all(self._sources.get(line, header) in own for line in between)

    def _has_unique_company(self, then: int, now: int, header: int) -> bool:
        """Whether a line left its block as, or along with, a line that each text has once."""
        old, new, extent = self._old.keys, self._new.keys, self._old.extent(header)
        for lines in (range(then, extent.stop), range(then, extent.start - 1, -1)):
            for line in lines[:_COMPANY_REACH]:
                there = line - then + now
                if not 0 <= there < len(new) or old[line] != new[there]:
                    break
                if line in self._matching.unique:
                    return True
        return False

    def _links(self, header: int, heir: int) -> dict[int, Link]:
        """What a new block has of an old one, apart from lines that are known to be others."""
        if (header, heir) not in self._known_links:
            old, spare = self._old, self._spare(heir)
            keys = [self._new.keys[line][:_COMPARED_CHARS] for line in spare]
            links = self._known_links[header, heir] = {}
            for line in old.worded(old.extent(header)):
                if link := self._link_into(line, heir):
                    links[line] = link
                elif best := process.extractOne(
                    old.keys[line][:_COMPARED_CHARS],
                    keys,
                    scorer=Indel.normalized_similarity,
                    score_cutoff=CLOSE,
                ):
                    at = spare[best[2]]
                    links[line] = Link(Span(line, line + 1), Span(at, at + 1), best[1])
        return self._known_links[header, heir]

    def _link_into(self, line: int, heir: int) -> Link | None:
        link = self._matching.link(line)
        return link if link and heir in self._new.owners(link.new.start) else None

    def _spare(self, heir: int) -> list[int]:
        """The lines of a new block that no old line is linked to."""
        return _within(self._matching.unlinked, self._new.extent(heir), _MAX_LINES)


def _labels(key: str) -> list[str]:
    """What a header may be recognized by, with the broadest first."""
    return [key] if _NAMELESS.match(key) else [name_of(key), key]


def _within(lines: list[int], span: Span, limit: int = _MAX_HEIRS) -> list[int]:
    start = bisect_left(lines, span.start)
    return lines[start : min(bisect_left(lines, span.stop), start + limit)]
