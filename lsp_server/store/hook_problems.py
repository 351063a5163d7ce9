"""The last problem that a hook met. It is a plain file, because the problem may be the store."""

import os
import time
from contextlib import suppress

from lsp_server.store.location import cache_root, make_private

_NAME = "last-hook-problem.txt"
_SHOWN_FOR_S = 86_400


def save(problem: str) -> None:
    with suppress(OSError), open(os.path.join(make_private(cache_root()), _NAME), "wb") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M')}, {problem}".encode(errors="replace"))


def recent() -> str | None:
    with suppress(OSError), open(os.path.join(cache_root(), _NAME), "rb") as file:
        if time.time() - os.fstat(file.fileno()).st_mtime < _SHOWN_FOR_S:
            return file.read().decode(errors="replace")
    return None
