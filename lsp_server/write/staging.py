"""Changing one file's bytes in a single step, keeping its links, mode and owner."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress

from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.workspace.open_files import when_closed
from lsp_server.workspace.paths import folded


def staging_path(path: str) -> str:
    """Beside the file, so that a rename is atomic. The file's lock guards this name too."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".hashline-{digest_of(os.fsencode(name))[:12]}.tmp")


def check_writable(path: str, name: str) -> None:
    # The mode is looked at too, because root may write to anything.
    if os.path.exists(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
        raise HashlineError("read-only-file", f"{name} is read-only.")


def stage(path: str, data: bytes | None, mode: int | None = None) -> None:
    """Do all that can fail for want of space, without touching the file.

    Without `mode`, the file keeps its permissions, or gets the usual ones.
    """
    if data is None:
        return
    staged, exists = staging_path(path), os.path.exists(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    discard(path)
    write_new(staged, data, 0o600 if exists or mode is not None else 0o666)
    if exists:
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.chown(staged, (status := os.stat(path)).st_uid, status.st_gid)
        shutil.copystat(path, staged)
        os.utime(staged)
    if mode is not None:
        os.chmod(staged, mode)


def put_in_place(path: str, data: bytes | None) -> None:
    """Make the staged bytes the file's. None deletes it.

    Call it through `when_closed`, together with the check that the file is still as expected.
    """
    if data is None:
        os.remove(path)
    elif os.path.exists(path) and os.stat(path).st_nlink > 1:
        discard(path)
        with open(path, "r+b") as file:  # A rename would cut the file from its other names.
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())
    else:
        os.replace(staging_path(path), path)


def rename(path: str, to: str) -> None:
    os.makedirs(os.path.dirname(to), exist_ok=True)
    if not is_free(to, path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    when_closed(os.rename, path, to)
    if _is_listed(path) and not _is_listed(to):
        # Some disks take two spellings for one name, and do nothing. Go by way of a third.
        when_closed(os.rename, path, _halfway(path))
        when_closed(os.rename, _halfway(path), to)


def leave_halfway(path: str) -> None:
    """Give a file its name back, if a change of its spelling was cut off between the two steps."""
    if os.path.lexists(_halfway(path)) and not os.path.lexists(path):
        when_closed(os.rename, _halfway(path), path)


def _halfway(path: str) -> str:
    folder, name = os.path.split(path)
    return staging_path(os.path.join(folder, folded(name))) + ".renamed"


def is_renamed(path: str, to: str) -> bool:
    return _is_listed(to) and not _is_listed(path)


def is_free(path: str, renamed: str | None = None) -> bool:
    """On a disk that ignores case, a file may take another spelling of its own name."""
    if not os.path.lexists(path):
        return True
    return bool(renamed and not _is_listed(path) and os.path.samefile(path, renamed))


def _is_listed(path: str) -> bool:
    """Whether a folder has an entry of exactly this spelling."""
    folder, name = os.path.split(path)
    return os.path.lexists(path) and name in os.listdir(folder)


def missing_folders(paths: Iterable[str]) -> list[str]:
    """The folders that creating these files would create, innermost first."""
    missing = set()
    for path in paths:
        while not os.path.lexists(path := os.path.dirname(path)):
            missing.add(path)
    return sorted(missing, reverse=True)


def remove_if_empty(folders: Iterable[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            os.rmdir(folder)


def mode_of(path: str) -> int | None:
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None


def discard(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        when_closed(os.remove, staging_path(path))


def write_new(path: str, data: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def current_bytes(path: str) -> bytes | None:
    """None where there is no file, also where a folder or a pipe has taken its place."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()
