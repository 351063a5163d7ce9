"""The whole of an output that did not fit, kept in the store's folder and named by its digest."""

import os
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

import xxhash

from lsp_server.errors import HashlineError
from lsp_server.session.session import Result, Session
from lsp_server.store.database import Store
from lsp_server.store.location import make_private
from lsp_server.workspace.open_files import when_closed

MAX_LOG_BYTES = 32 * 2**20
MAX_KEPT_BYTES = 128 * 2**20
MAX_KEPT_LOGS = 100

_NAME_DIGITS = 12
_ABANDONED_AFTER_S = 3600


class Log:
    """A command's whole output, held in memory until it is known to be needed."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._is_full = False

    @property
    def lines(self) -> int:
        return self._data.count(b"\n")

    def write(self, lines: bytes) -> None:
        if self._is_full:
            return
        room = MAX_LOG_BYTES - len(self._data)
        self._is_full = len(lines) > room
        self._data += lines[: lines.rfind(b"\n", 0, room) + 1]

    def save(self, session: Session) -> str:
        """Write it to the store's folder, and return its name. Raises OSError."""
        make_private(session.store.folder)
        folder = make_private(_folder(session.store))
        name = xxhash.xxh3_128_hexdigest(self._data)[:_NAME_DIGITS]
        descriptor, draft = tempfile.mkstemp(".tmp", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(self._data)
            when_closed(os.replace, draft, os.path.join(folder, name))
        except OSError:
            os.remove(draft)
            raise
        _evict(folder, name)
        return name


def show_log(session: Session, name: str, offset: int, budget: int) -> Result:
    """Whole lines from `offset` on: as many as fit, and at least one."""
    lines: list[str] = []
    next_offset = None
    if not re.fullmatch(rf"[0-9a-f]{{{_NAME_DIGITS}}}", name):
        raise HashlineError("invalid-usage", f"{name[:60]!r} is not the name of a kept output.")
    try:
        with open(os.path.join(_folder(session.store), name), "rb") as file:
            for line in islice(file, min(offset - 1, MAX_LOG_BYTES), None):
                budget -= len(line)
                if budget < 0 and lines:
                    next_offset = offset + len(lines)
                    break
                lines.append(line.removesuffix(b"\n").decode(errors="replace"))
    except FileNotFoundError:
        message = f"The output {name} is not kept in this workspace's store. Run the command again."
        raise HashlineError("output-not-found", message) from None
    if not lines:
        raise HashlineError("offset-past-end", f"offset {offset} is past the end of {name}.")
    end = offset + len(lines) - 1
    onward = f"; continue with --offset {next_offset}" if next_offset else ", the end"
    text = "\n".join([*lines, f"[output {name}, lines {offset}-{end}{onward}]"])
    return Result(text, {"lines": lines, "start": offset, "end": end, "next_offset": next_offset})


def erase_logs(store: Store, holds_text: Callable[[bytes], bool], older_than: float) -> int:
    """Delete the logs that hold some text or are older than a time. Returns how many."""
    count = 0
    for entry in os.scandir(_folder(store)) if os.path.isdir(_folder(store)) else ():
        with suppress(FileNotFoundError):  # Another run has evicted it.
            with open(entry.path, "rb") as file:
                is_unwanted = entry.stat().st_mtime <= older_than or holds_text(file.read())
            if is_unwanted:
                os.remove(entry.path)
                count += 1
    return count


def _folder(store: Store) -> str:
    return os.path.join(store.folder, "runs")


def _evict(folder: str, newest: str) -> None:
    kept = []
    for entry in os.scandir(folder):
        with suppress(OSError):  # Another run may be evicting too.
            status = entry.stat()
            if not entry.name.endswith(".tmp"):
                kept.append((entry.name == newest, status.st_mtime_ns, status.st_size, entry.path))
            elif time.time() - status.st_mtime > _ABANDONED_AFTER_S:
                os.remove(entry.path)
    total = 0
    for rank, (_, _, size, path) in enumerate(sorted(kept, reverse=True)):
        total += size
        if rank >= MAX_KEPT_LOGS or total > MAX_KEPT_BYTES:
            with suppress(OSError):
                os.remove(path)
