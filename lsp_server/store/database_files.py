"""The files in a store's folder: a database with its log, and the name of its workspace."""

import os
import time
from contextlib import suppress

# It holds the workspace's path, by which `forget` finds the store of a folder that was deleted.
_ROOT_FILE = "root"
_SUFFIXES = ("-wal", "-shm", "")


def create_private(path: str) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def inode_of(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def set_aside(path: str) -> str:
    """Rename a damaged database, and return its new path."""
    aside = f"{path}.damaged-{time.time_ns()}"
    for suffix in _SUFFIXES:
        with suppress(OSError):
            os.rename(path + suffix, aside + suffix)
    return aside


def files_set_aside(folder: str) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else ()
    return sorted(os.path.join(folder, name) for name in names if ".damaged-" in name)


def remove_database(path: str) -> None:
    for suffix in _SUFFIXES:
        with suppress(OSError):
            os.remove(path + suffix)


def root_of(folder: str) -> str | None:
    """The workspace that a store's folder belongs to. Version 0.1.0 did not record it."""
    with suppress(OSError), open(os.path.join(folder, _ROOT_FILE), "rb") as file:
        return os.fsdecode(file.read()) or None
    return None


def save_root(folder: str, root: str) -> None:
    with suppress(OSError):
        create_private(path := os.path.join(folder, _ROOT_FILE))
        with open(path, "wb") as file:
            file.write(os.fsencode(root))
