"""How alike lines are."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Indel

from lsp_server.align.layout import Layout, weight

# Lines this similar are one line, edited. Below `RELATED`, they have nothing to do with each other.
CLOSE = 0.7
RELATED = 0.38
# A block is still there if this share of its text is.
STANDING = 0.4
COMPARED_CHARS = 300
_MIN_CONTAINED = 8
_NAME = re.compile(r"\w+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_]+|[^\s_,;]")


def similarity(one: str, other: str) -> float:
    """From 0 to just below 1. Words count too, as unrelated lines share letters."""
    (key, words, shape), (other_key, other_words, other_shape) = (
        _features(line.strip()[:COMPARED_CHARS]) for line in (one, other)
    )
    shorter, longer = sorted((key, other_key), key=len)
    is_contained = len(shorter) >= _MIN_CONTAINED and shorter in longer
    by_letters = Indel.normalized_similarity(key, other_key)
    score = 0.495 * (by_letters + Indel.normalized_similarity(words, other_words))
    return max(score, is_contained * (RELATED + CLOSE) / 2, (shape == other_shape) * RELATED)


@lru_cache(maxsize=4096)
def _features(text: str) -> tuple[str, list[int], str]:
    """A line without spaces, its words, and the line with each name replaced by one letter."""
    text = text.replace("'", '"').rstrip(",;")
    words = [hash(word.lower()) for word in _WORD.findall(text)]
    return text.replace(" ", ""), words, _NAME.sub("x", text)


def alike(one: str, other: str) -> bool:
    """Whether one line may be the other, edited: they are similar, or set the same name."""
    one, other = one.strip()[:COMPARED_CHARS], other.strip()[:COMPARED_CHARS]
    name = re.match(r"[^=:]+[=:]", one)
    is_set_too = name is not None and other.startswith(name[0])
    return is_set_too or Indel.normalized_similarity(one, other) >= 1 - STANDING


def nearest(key: str, keys: list[str], at_least: float, count: int) -> list[tuple[float, int]]:
    """The scores and indexes of the keys that share most letters with one, best first."""
    scorer = Indel.normalized_similarity
    found = process.extract(key, keys, scorer=scorer, limit=count, score_cutoff=at_least)
    return [(score, index) for _, score, index in found]


def clipped_keys(layout: Layout, lines: Iterable[int]) -> list[str]:
    return [layout.keys[line][:COMPARED_CHARS] for line in lines]


def held(old: Layout, olds: list[int], new: Layout, news: Iterable[int]) -> set[int]:
    """Those of some old lines that some new lines have, edited or not."""
    keys = clipped_keys(new, news)
    exact = set(keys)
    wanted = zip(olds, clipped_keys(old, olds), strict=True)
    return {line for line, key in wanted if key in exact or nearest(key, keys, CLOSE, 1)}


def said(layout: Layout, lines: Iterable[int]) -> int:
    """How much some lines say together."""
    return sum(weight(layout.keys[line]) for line in lines)
