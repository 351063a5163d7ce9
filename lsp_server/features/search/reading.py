"""A file's bytes as a pattern meets them, and a server's memory of them between searches."""

import os
import stat
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Collection
from typing import NamedTuple

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import Text
from lsp_server.limits import MAX_FILE_BYTES, MAX_FILE_LINES
from lsp_server.workspace.files import decode
from lsp_server.workspace.stamps import settled_stamp

MAX_SHELF_BYTES = 128 * 2**20

# Neither follow a link nor wait for a pipe's writer.
_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_PEEK_ABOVE_BYTES = 2**17
_PEEK_BYTES = 2**12
_ENTRY_BYTES = 500
_NUL, _CR = b"\0\r"


class Content(NamedTuple):
    data: bytes = b""
    """As on disk."""
    lines: bytes = b""
    """Valid UTF-8 in which every line ends with LF. For most files, `data` itself."""
    skip: str = ""
    """The reason not to search the file, if there is one."""

    @property
    def size(self) -> int:
        return _ENTRY_BYTES + len(self.data) + (self.lines is not self.data) * len(self.lines)


class Shelf:
    """Files that were searched before. Each search checks each one's status again."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[str, str | None, Content]] = {}
        self._size = 0
        self._is_full = False
        self._now_ns = 0

    def prepare(self, paths: Collection[str]) -> None:
        """A full shelf makes room by dropping what this search does not need.

        Dropping the oldest would leave nothing of use in a workspace larger than the shelf.
        """
        self._now_ns = time.time_ns()
        if self._is_full:
            for path in self._kept.keys() - paths:
                self._size -= self._kept.pop(path)[2].size
            self._is_full = False

    def read(self, path: str, name: str, encoding: str | None) -> Content:
        stamp = settled_stamp(os.lstat(path), self._now_ns)
        if kept := self._kept.get(path):
            if kept[0] == stamp and kept[1] == encoding:
                return kept[2]
            self._size -= self._kept.pop(path)[2].size
        content = read_content(path, name, encoding)
        if self._size + content.size > MAX_SHELF_BYTES:
            self._is_full = True
        elif stamp:
            self._kept[path] = stamp, encoding, content
            self._size += content.size
        return content


def read_content(path: str, name: str, encoding: str | None) -> Content:
    data = _read(path, is_utf8=not encoding)
    if isinstance(data, str):
        return Content(skip=data)
    if not encoding and _is_ordinary(data):
        return Content(data, _ended_by_lf(data))
    return Content(data, lines_of(decode(data, name, encoding)))


def lines_of(text: Text) -> bytes:
    """A pattern meets what a row shows: a replacement character for each undecoded byte."""
    try:
        return _ended_by_lf(text.raw.encode())
    except UnicodeEncodeError:
        return _ended_by_lf(encodable(text.raw).encode())


def _read(path: str, is_utf8: bool) -> bytes | str:
    """A file's bytes, or the reason to skip it."""
    if sys.platform == "win32" and os.path.islink(path):
        return "link"
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        size = status.st_size
        if not stat.S_ISREG(status.st_mode):
            return "unreadable"
        if is_utf8 and size > _PEEK_ABOVE_BYTES:
            if _NUL in os.read(descriptor, _PEEK_BYTES):
                return "binary"
            os.lseek(descriptor, 0, os.SEEK_SET)
        if size > MAX_FILE_BYTES:
            return "too-large"
        data = os.read(descriptor, size + 1)
        if len(data) != size:  # It is being written, or the file system reads in pieces.
            with open(descriptor, "rb", closefd=False) as rest:
                data += rest.read(MAX_FILE_BYTES)
        if len(data) > MAX_FILE_BYTES:
            return "too-large"
        return "binary" if is_utf8 and _NUL in data else data
    finally:
        os.close(descriptor)


def _is_ordinary(data: bytes) -> bool:
    """Whether it is valid UTF-8, and too short to have too many lines."""
    if len(data) > MAX_FILE_LINES:
        return False
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _ended_by_lf(data: bytes) -> bytes:
    data = data.removeprefix(BOM_UTF8)
    if _CR in data:
        data = b"\n".join(data.splitlines()) + b"\n"
    return data if data.endswith(b"\n") else data + b"\n"
