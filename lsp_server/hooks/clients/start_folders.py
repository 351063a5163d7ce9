"""The folder in which a shell command started, for a client that reports where it ended.

It is kept outside the workspaces' stores, because a command may end in another workspace.
"""

import os
import zlib
from contextlib import suppress

from lsp_server.store.location import cache_root, make_private

# Calls share this many files in turn, so that nothing has to be cleared up.
_FILES = 256


def save(call: str, folder: str) -> None:
    with suppress(OSError):
        make_private(os.path.dirname(path := _path(call)))
        with open(path, "wb") as file:
            file.write(os.fsencode(f"{call}\n{folder}"))


def recall(call: str) -> str | None:
    with suppress(OSError), open(_path(call), "rb") as file:
        saved, _, folder = os.fsdecode(file.read()).partition("\n")
        return folder if saved == call else None
    return None


def _path(call: str) -> str:
    return os.path.join(cache_root(), "start-folders", str(zlib.crc32(os.fsencode(call)) % _FILES))
