"""Telling which anchors of a document are the ones that it had before.

An anchor stays the same occurrence while the words around it change, and becomes a new one when
it is rewritten, even into what its neighbour used to say.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from operator import attrgetter
from typing import NamedTuple


class Occurrence(NamedTuple):
    path: str
    anchor: str
    context: str
    """A digest of the sentence or the edit that it stands in, without anchors."""


class MatchKind(Enum):
    SAME = "same"
    REWORDED = "reworded"
    DOUBTFUL = "doubtful"
    """It looks the same, but may be a neighbouring anchor that was rewritten."""
    REWRITTEN = "rewritten"


class OccurrenceMatch(NamedTuple):
    old: int
    match_kind: MatchKind


def match(old: Sequence[Occurrence], new: Sequence[Occurrence]) -> dict[int, OccurrenceMatch]:
    """Maps each index of `new` to the occurrence of `old` that it came from, if there is one."""
    if old == new:
        return {index: OccurrenceMatch(index, MatchKind.SAME) for index in range(len(new))}
    found: dict[int, OccurrenceMatch] = {}
    path_and_context = attrgetter("path", "context")
    old_groups = _grouped(old, range(len(old)), path_and_context)
    for key, news in _grouped(new, range(len(new)), path_and_context).items():
        olds = old_groups.get(key, deque())
        found |= _by_place(old, olds, new, news) or _by_anchor(old, olds, new, news, MatchKind.SAME)
    taken = {each.old for each in found.values()}
    other_olds = [index for index in range(len(old)) if index not in taken]
    other_news = [index for index in range(len(new)) if index not in found]
    return found | _by_anchor(old, other_olds, new, other_news, MatchKind.REWORDED)


def _by_place(
    old: Sequence[Occurrence], olds: Sequence[int], new: Sequence[Occurrence], news: Sequence[int]
) -> dict[int, OccurrenceMatch]:
    """In an unchanged sentence, anchors match by position, unless some were added or removed."""
    if len(olds) != len(news):
        return {}
    before, after = Counter(old[i].anchor for i in olds), Counter(new[i].anchor for i in news)
    found = {}
    for was, now in zip(olds, news, strict=True):
        first, second = old[was], new[now]
        if first == second:
            found[now] = OccurrenceMatch(was, MatchKind.SAME)
        elif _unnumbered(first) == _unnumbered(second) or not (
            after[first.anchor] or before[second.anchor]
        ):
            found[now] = OccurrenceMatch(was, MatchKind.REWRITTEN)
        else:
            return {}
    if before != after:
        return found
    # Either the anchors changed places, or the lines that they name did.
    swapped = [now for now, each in found.items() if each.match_kind is MatchKind.REWRITTEN]
    return found | _by_anchor(
        old, [found[n].old for n in swapped], new, swapped, MatchKind.DOUBTFUL
    )


def _by_anchor(
    old: Sequence[Occurrence],
    olds: Sequence[int],
    new: Sequence[Occurrence],
    news: Sequence[int],
    match_kind: MatchKind,
) -> dict[int, OccurrenceMatch]:
    spelling = attrgetter("path", "anchor")
    waiting = _grouped(old, olds, spelling)
    pairs = {n: queue.popleft() for n in news if (queue := waiting.get(spelling(new[n])))}
    # If an anchor was removed and one with its hash was added, the others with that hash may have
    # been renumbered too, even though they look unchanged.
    went = {_unnumbered(old[index]) for queue in waiting.values() for index in queue}
    shifted = went & {_unnumbered(new[index]) for index in news if index not in pairs}
    return {
        now: OccurrenceMatch(
            was, MatchKind.DOUBTFUL if _unnumbered(new[now]) in shifted else match_kind
        )
        for now, was in pairs.items()
    }


def _unnumbered(occurrence: Occurrence) -> tuple[str, str]:
    """The path and the hashes: the parts that renumbering does not change."""
    return occurrence.path, re.sub(r"(?<!:)\b[0-9]+\b|@.*", "", occurrence.anchor)


def _grouped(
    items: Sequence[Occurrence], indexes: Iterable[int], key: Callable[[Occurrence], Hashable]
) -> dict[Hashable, deque[int]]:
    groups: dict[Hashable, deque[int]] = defaultdict(deque)
    for index in indexes:
        groups[key(items[index])].append(index)
    return groups
