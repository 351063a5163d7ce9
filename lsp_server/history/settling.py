"""Keeping a weave small, by taking for granted the deltas that nobody will switch again."""

from collections.abc import Collection
from itertools import groupby
from operator import itemgetter

from lsp_server.history.layers import Layers
from lsp_server.history.weave import Delta, Mark, Segment, Weave
from lsp_server.history.weaving import restricted

KEPT_FOR_S = 30 * 86_400
"""How long a delta that is not listed can still be undone, or come back."""
_RECENT_DECISIONS = 20
_RECENT_KEPT = 500  # These may yet be staged.


def settle(weave: Weave, now: float) -> None:
    """Drop the deltas that are no longer needed. The file's lines keep their authors."""
    if all(each.is_open and each.is_on for each in weave.deltas.values()):
        _join_segments(weave)
        return
    layers = Layers(weave)
    authored = {n for each in weave.segments if each.author for n in each.removed_by}
    # Nobody's delta that removed an author's lines may be a switch of branch, and be reversed.
    waiting = [d for d in weave.deltas.values() if d.id > 0 or d.id in authored]
    times = sorted({_time(each) for each in waiting if not each.is_open}, reverse=True)
    oldest = max(now - KEPT_FOR_S, *times[_RECENT_DECISIONS:][:1], 0)
    shelved = {n for n, d in weave.deltas.items() if d.mark == Mark.FROM_GIT}
    shelved = {n for n in shelved if _time(weave.deltas[n]) < now - KEPT_FOR_S}
    if shelved:  # What git has covered for that long will not come back.
        waiting = [d for d in waiting if shelved.isdisjoint(layers.with_those_above([d.id]))]
    needed = {
        each.id
        for each in waiting
        if (each.is_open and each.is_on)
        or _time(each) > (now - KEPT_FOR_S if each.is_open else oldest)
    }
    kept = [d for d in waiting if d.mark == Mark.KEPT and d.is_on and _time(d) > now - KEPT_FOR_S]
    last_kept = set(sorted({*map(_time, kept)})[-_RECENT_KEPT:])
    needed.update(each.id for each in kept if _time(each) in last_kept)
    for number in weave.deltas:  # Oldest first, so what lies on those is kept in turn.
        if number in needed and len(needed) < len(weave.deltas):
            needed.update(
                n for n in layers.above(number) if n not in weave.off or number in weave.off
            )
    keep_only(weave, needed)


def keep_only(weave: Weave, needed: Collection[int]) -> None:
    """Drop all other deltas, and take what they did for granted."""
    weave.segments = restricted(weave.segments, needed, weave.off)
    _join_segments(weave)
    weave.deltas = {number: each for number, each in weave.deltas.items() if number in needed}
    weave.off.intersection_update(needed)


def _join_segments(weave: Weave) -> None:
    alike = groupby(weave.segments, itemgetter(slice(1, None)))
    weave.segments = [_joined(list(same)) for _, same in alike]


def _time(delta: Delta) -> float:
    return max(delta.at, delta.decided_at)


def _joined(same: list[Segment]) -> Segment:
    if len(same) == 1:
        return same[0]
    return same[0]._replace(lines=[line for segment in same for line in segment.lines])
