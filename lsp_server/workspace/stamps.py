"""File stamps: telling from a file's status, without reading it, that it has not changed."""

import os
import sys

# File systems round times to as much as two seconds, so a second change within that time can
# leave the same stamp. A file is "settled" once its last change is older.
SETTLING_NS = 2 * 10**9


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def stamp_at(path: str) -> str:
    """Empty for a file that is missing."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""


def is_settled(status: os.stat_result, now_ns: int) -> bool:
    changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
    return changed <= now_ns - SETTLING_NS


def settled_stamp(status: os.stat_result, now_ns: int) -> str | None:
    """A stamp that any later change is sure to alter, or None where there is no such stamp.

    A program can set a file's mtime back, but not its ctime. Windows has no ctime.
    """
    return stamp_of(status) if sys.platform != "win32" and is_settled(status, now_ns) else None
