"""Real paths: one name for each file, however it is reached or spelled.

Views, locks and editors' buffers are all kept by path. Disks on Windows and macOS usually ignore
case, and those on macOS also ignore whether an accent is composed. Linux can mount such disks.
"""

import os
import time
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

from lsp_server.workspace.stamps import is_settled, stamp_of


def real_path(path: str) -> str:
    """The absolute path with links followed, and each name that exists spelled as on disk."""
    real = os.path.realpath(path)
    return real if os.name == "nt" else spelled_as_on_disk(real)  # Windows does that itself.


def real_entry(path: str) -> str:
    """Like `real_path`, but the last name stays as it is: a link, or a file's new spelling."""
    folder, name = os.path.split(path)
    return os.path.join(real_path(folder), name)


def spelled_as_on_disk(real: str) -> str:
    top, *names = real.split(os.sep)
    for name in names:
        top += os.sep
        top += _name_on_disk(top, name)
    return top


def _name_on_disk(folder: str, name: str) -> str:
    # Where the other case leads nowhere, the disk is strict, and the folder need not be listed.
    other = name.swapcase() if name.isascii() else name
    if not name or not os.access(folder + other, os.F_OK):
        return name
    with suppress(OSError):
        spellings = _names_in(folder).get(folded(name), [])
        if name not in spellings:
            status = os.lstat(folder + name)
            same = (each for each in spellings if os.path.samestat(os.lstat(folder + each), status))
            return next(same, name)
    return name


def _names_in(folder: str) -> dict[str, list[str]]:
    """A folder's entries, by their folded names."""
    if is_settled(status := os.stat(folder), time.time_ns()):
        return _listing(folder, stamp_of(status))
    return _listing.__wrapped__(folder, "")


@lru_cache(maxsize=256)
def _listing(folder: str, _stamp: str) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name in os.listdir(folder):
        names[folded(name)].append(name)
    return names


def folded(name: str) -> str:
    """The same for all spellings that any disk takes for one name."""
    return unicodedata.normalize("NFD", name).upper().casefold()
