"""The pairs of lines that the layout settles, where a diff sees a tie between twins."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator

from lsp_server.align.layout import Layout
from lsp_server.align.matching import Matching
from lsp_server.align.similarity import CLOSE
from lsp_server.anchors.anchor import Span


def settled_pairs(matching: Matching) -> dict[int, int]:
    """From old line to new line.

    Unique lines are settled, even if they were rewritten. So is a header whose first line is
    settled, and a line that is the only one of its kind directly under a settled header. That
    makes a `}` go with its `{`.
    """
    old, new = matching.old, matching.new
    old_siblings, new_siblings = (
        Counter((side.parent(n), key) for n, key in enumerate(side.keys)) for side in (old, new)
    )
    pairs = {
        link.old.start: link.new.start
        for link in matching.links
        if old.counts[old.keys[link.old.start]] == new.counts[new.keys[link.new.start]] == 1
        and link.similarity >= CLOSE
    }
    for link in reversed(matching.links):
        i, j = link.old.start, link.new.start
        first = old.next_worded(i, 1) if old.block(i).size > 1 and new.block(j).size > 1 else None
        # A line directly above an `end` or a `}` has no body that could vouch for it.
        if first is None or first not in pairs or old.indent(first) <= old.indent(i):
            continue
        if link.similarity == 1 and pairs[first] == new.next_worded(j, 1):
            pairs[i] = j
    for link in matching.links:
        i, j = link.old.start, link.new.start
        parent, new_parent = old.parent(i), new.parent(j)
        is_only = old_siblings[parent, old.keys[i]] == new_siblings[new_parent, new.keys[j]] == 1
        is_twin = old.counts[old.keys[i]] > 1 or new.counts[new.keys[j]] > 1
        if is_twin and is_only and parent in pairs and pairs[parent] == new_parent:
            pairs[i] = j
    return pairs | dict(_blank_lines(matching, pairs))


def _blank_lines(matching: Matching, settled: Container[int]) -> Iterator[tuple[int, int]]:
    """Blank lines go with the unchanged line beside them, unless another line claims them too."""
    old, new = matching.old, matching.new
    claims: dict[tuple[Span, Span], bool] = defaultdict(bool)
    for link in matching.links:
        above = _blanks(old, link.old.start, -1), _blanks(new, link.new.start, -1)
        below = _blanks(old, link.old.stop - 1, 1), _blanks(new, link.new.stop - 1, 1)
        for then, now in (above, below):
            if then.size and then.of(old.lines) == now.of(new.lines) and link.similarity == 1:
                is_unchanged = link.old.of(old.lines) == link.new.of(new.lines)
                claims[then, now] |= is_unchanged and link.old.start in settled
    on_old, on_new = Counter(then for then, _ in claims), Counter(now for _, now in claims)
    for (then, now), is_firm in claims.items():
        if is_firm and on_old[then] == on_new[now] == 1:
            yield from zip(range(*then), range(*now), strict=True)


def _blanks(layout: Layout, line: int, step: int) -> Span:
    """The blank lines directly above (`step` -1) or below (1) a line."""
    end = layout.next_worded(line, step)
    if step > 0:
        return Span(line + 1, len(layout.keys) if end is None else end)
    return Span(0 if end is None else end + 1, line)
