"""Reading a file from the disk."""

import errno
import os
import stat
from typing import NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_FILE_BYTES, MAX_FILE_LINES

DEFAULT_ENCODING = "utf-8"

_CODES = {
    errno.ENOENT: "file-not-found",
    errno.ENOTDIR: "file-not-found",
    errno.EISDIR: "not-a-file",
    errno.EACCES: "permission-denied",
    errno.EPERM: "permission-denied",
    errno.EROFS: "read-only-file",
    errno.EBUSY: "file-locked",
    errno.ENOSPC: "disk-full",
    errno.EDQUOT: "disk-full",
}


class File(NamedTuple):
    """The current text of one file."""

    path: str
    """Real and absolute."""
    name: str
    """Relative to the workspace, with forward slashes: what is shown, and the store's key."""
    text: Text
    encoding: str | None = None
    """The codec that the user named, if any."""
    data: bytes | None = None
    """The bytes on disk, where the text came from there."""
    unsaved: bool = False
    """Whether the text is an editor's buffer, with changes that are not on disk."""

    @property
    def exists(self) -> bool:
        return self.unsaved or self.data is not None

    @property
    def is_misdecoded(self) -> bool:
        """Whether the file is not UTF-8 and no setting says what it is."""
        if self.encoding or self.text.raw.isascii():
            return False
        try:
            self.text.raw.encode()
        except UnicodeEncodeError:
            return True
        return False


def os_error(name: str, error: OSError) -> HashlineError:
    return HashlineError(_CODES.get(error.errno or 0, "io-error"), f"{name}: {error.strerror}.")


def read_bytes(path: str, name: str) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            kind = "a directory" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
            raise HashlineError("not-a-file", f"{name} is {kind}, not a file.")
        if status.st_size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES >> 20} MiB"
            raise HashlineError("too-large", f"{name} is larger than the limit of {limit}.")
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        raise os_error(name, error) from None


def first_bytes(path: str, count: int) -> bytes:
    """Up to `count` bytes of a regular file. For thousands of files, where `open` is slow."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        return os.read(descriptor, count)
    finally:
        os.close(descriptor)


def decode(data: bytes, name: str, encoding: str | None) -> Text:
    try:
        raw = data.decode(encoding or DEFAULT_ENCODING, "surrogateescape")
    except UnicodeError as error:
        raise HashlineError("invalid-encoding", f"{name} is not {encoding}: {error}.") from None
    if "\0" in raw:
        raise HashlineError(
            "binary-file",
            f"{name} is binary: it holds a NUL byte. If it is text, such as UTF-16, name its "
            "codec with --encoding or the `encoding` setting.",
        )
    if len(raw) > MAX_FILE_LINES and _count_endings(raw) > MAX_FILE_LINES:
        raise HashlineError("too-large", f"{name} has more than {MAX_FILE_LINES:,} lines.")
    return Text(raw)


def _count_endings(raw: str) -> int:
    return raw.count("\n") + raw.count("\r") - raw.count("\r\n")


def encoding_advice(name: str) -> str:
    return f"{name} is not UTF-8: name its codec with --encoding or the `encoding` setting."


def encode(file: File, text: Text) -> bytes:
    """The bytes of `text`, which is an edit of `file`, in that file's encoding."""
    codec = file.encoding or DEFAULT_ENCODING
    try:
        data = text.raw.encode(codec, "surrogateescape")
        unedited = file.text.raw.encode(codec, "surrogateescape") if file.encoding else file.data
    except UnicodeEncodeError as error:
        line = len(Text(error.object[: error.start + 1]).lines)
        raise HashlineError(
            "invalid-encoding",
            f"{file.name}:{line}: {error.object[error.start]!a} cannot be written as {codec}.",
        ) from None
    except UnicodeError as error:
        why = f"{file.name} cannot be written as {codec}: {error}."
        raise HashlineError("invalid-encoding", why) from None
    if file.data and unedited != file.data:
        raise HashlineError(
            "invalid-encoding",
            f"Saving {file.name} as {codec} would change bytes that the edit does not name. "
            "Name its exact codec, such as utf-16-be for utf-16, or utf-8 for utf-8-sig.",
        )
    return data
