"""Finding the matching lines of files on disk. Workers run this, so it imports little."""

import os
import stat
from codecs import BOM_UTF8
from contextlib import suppress
from typing import NamedTuple

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import Text, digest_of
from lsp_server.errors import HashlineError
from lsp_server.features.search.regex import LinePattern
from lsp_server.limits import MAX_FILE_LINES
from lsp_server.workspace.files import decode, first_bytes, os_error, read_bytes

DiskFile = tuple[str, str | None]
"""A path, and the codec that the user named for it."""


class Matches(NamedTuple):
    total: int
    numbers: list[int]
    """The 0-based numbers of the first matching lines."""
    digest: str
    """Of the data that was searched."""


_NO_MATCHES = Matches(0, [], "")


def scan_files(pattern: LinePattern, files: list[DiskFile], wanted: int) -> list[Matches | str]:
    """Each file's matches, or the code of the error that reading it gave.

    It numbers the first `wanted` matching lines of all the files together.
    """
    found: list[Matches | str] = []
    for path, encoding in files:
        try:
            data = _read(path, encoding)
        except HashlineError as error:
            found.append(error.code)
        except OSError as error:
            found.append(os_error(path, error).code)
        else:
            total, numbers = pattern.scan(data, wanted)
            found.append(Matches(total, numbers, digest_of(data)) if total else _NO_MATCHES)
            wanted -= len(numbers)
    return found


def searchable(text: Text) -> bytes:
    """The text as its rows show it: in UTF-8, with U+FFFD for each byte that did not decode."""
    try:
        return _with_lf_endings(text.raw.encode())
    except UnicodeEncodeError:
        return _with_lf_endings(encodable(text.raw).encode())


def _read(path: str, encoding: str | None) -> bytes:
    """A file as `searchable` would give it. Binary files and plain UTF-8 take a shortcut."""
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        raise HashlineError("link", f"{path} is a link.")
    if stat.S_ISREG(status.st_mode) and not encoding:
        data = first_bytes(path, min(status.st_size + 1, MAX_FILE_LINES))
        if 0 in data:
            raise HashlineError("binary-file", f"{path} is binary.")
        with suppress(UnicodeDecodeError):
            if len(data) == status.st_size and (data.isascii() or data.decode()):
                return _with_lf_endings(data)
    return searchable(decode(read_bytes(path, path), path, encoding))


def _with_lf_endings(data: bytes) -> bytes:
    data = data.removeprefix(BOM_UTF8)
    if ord("\r") in data:
        data = b"\n".join(data.splitlines()) + b"\n"
    return data if data.endswith(b"\n") else data + b"\n"
