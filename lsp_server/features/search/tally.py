"""Counting a large search's matches on two cores, in a server.

Most files of a search only add to its totals. A file that is not counted here, for whatever
reason, is searched in the ordinary way.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from lsp_server.errors import HashlineError
from lsp_server.features.index.pool import core_count
from lsp_server.features.search.corpus import OnDisk
from lsp_server.features.search.reading import Shelf
from lsp_server.features.search.regex import LinePattern
from lsp_server.process.worker import GaveUpError, Worker

MIN_FILES = 500

# The child stays, with a shelf of its own, and ends with this process.
_PARTNER = Worker()
_WAITER = ThreadPoolExecutor(1)


def tally(
    pattern: LinePattern, files: list[OnDisk], shelf: Shelf, seconds: float
) -> dict[str, int]:
    """The number of matching lines, by name."""
    if len(files) < MIN_FILES or core_count() < 2:
        return {}
    shares: tuple[list[OnDisk], list[OnDisk]] = [], []
    for file in files:  # By name, so that a new file moves no other to the other shelf.
        shares[hash(file[0]) % 2].append(file)
    theirs = _WAITER.submit(
        _PARTNER.call, seconds, _count_there, pattern.recipe, shares[1], seconds
    )
    counts = _count(pattern, shares[0], shelf, seconds)
    with suppress(GaveUpError, OSError):
        counts |= theirs.result()
    return counts


def _count(
    pattern: LinePattern, files: list[OnDisk], shelf: Shelf, seconds: float
) -> dict[str, int]:
    counts, deadline = {}, time.monotonic() + seconds
    for name, path, encoding in files:
        if time.monotonic() > deadline:
            break
        try:
            _, lines, skip = shelf.read(path, name, encoding)
        except (HashlineError, OSError):
            continue
        if not skip and pattern.is_quick(lines):
            counts[name] = pattern.scan(lines, 0)[0]
    return counts


def _count_there(
    recipe: tuple[str, bool, bool], files: list[OnDisk], seconds: float
) -> dict[str, int]:
    shelf = _partners_shelf()
    shelf.prepare([path for _, path, _ in files])
    return _count(LinePattern(*recipe), files, shelf, seconds)


@cache
def _partners_shelf() -> Shelf:
    return Shelf()
