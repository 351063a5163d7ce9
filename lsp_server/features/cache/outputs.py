"""An entry's output: one file, in the store's folder or under `storage.path`.

Only the store, which is the user's own, says which entries exist and what their bytes must hash
to. So files that a repository ships at `storage.path` are never an answer.
"""

import hashlib
import os
import re
import struct
import zlib
from collections.abc import Iterable
from contextlib import suppress

from lsp_server.anchors.text import digest_of
from lsp_server.errors import HashlineError
from lsp_server.features.cache.walk import CACHE_TAG
from lsp_server.store.location import make_private
from lsp_server.workspace.workspace import Workspace

STDOUT, STDERR = 1, 2
MAX_OUTPUT_BYTES = 32 * 2**20
# What was written, in order, with the stream that each piece went to.
Output = list[tuple[int, bytes]]

_HEADER = struct.Struct(">BI")
_SUFFIX = ".result"
_MARKERS = {
    CACHE_TAG: b"Signature: 8a477f597d28d172789f06886806bc55\n",
    ".gitignore": b"*\n",
}


def text_of(output: Output, stream: int = STDOUT) -> str:
    return b"".join(data for to, data in output if to == stream).decode(errors="surrogateescape")


def pack(output: Output, compress: bool) -> bytes:
    frames = b"".join(_HEADER.pack(stream, len(data)) + data for stream, data in output)
    return zlib.compress(frames, 3 if compress else 0)


def checksum(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()


def folder_for(workspace: Workspace, storage_path: str) -> str:
    """The real folder for new outputs. A setting may not lead outside the workspace."""
    if storage_path:
        own = f"hashline-{digest_of(os.fsencode(workspace.store.folder))[:12]}"
        with suppress(HashlineError):
            folder = os.path.join(workspace.locate(os.path.expanduser(storage_path)), own)
            if workspace.contains(folder) and _is_real(folder):
                return folder
        workspace.notify(
            f"storage.path {storage_path!r} leads outside the workspace, into .git or through "
            "a link, so results are kept in the store instead."
        )
    return os.path.join(os.path.realpath(workspace.store.folder), "results")


def write(folder: str, key: str, packed: bytes) -> None:
    make_private(folder)
    _remove(os.path.join(folder, key + _SUFFIX))
    missing = {n: data for n, data in _MARKERS.items() if not os.path.lexists(f"{folder}/{n}")}
    for name, data in {**missing, key + _SUFFIX: packed}.items():
        # Exclusive creation follows no link. A partly written file fails its checksum.
        with open(os.path.join(folder, name), "xb", opener=_owner_only) as file:
            file.write(data)


def read(folder: str, key: str, length: int, seal: str) -> Output | None:
    """An entry's output; None where its file is gone or is not what was written."""
    path = os.path.join(folder, key + _SUFFIX)
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            packed = file.read(length + 1)
    except OSError:
        return None
    if checksum(packed) != seal:
        return None
    frames, output, at = zlib.decompress(packed), [], 0
    while at < len(frames):
        stream, size = _HEADER.unpack_from(frames, at)
        at += _HEADER.size + size
        output.append((stream, frames[at - size : at]))
    return output


def sweep(folders: Iterable[str], keys: set[str]) -> None:
    """Delete the outputs that no entry has, where that is possible."""
    for folder in set(folders):
        with suppress(OSError):
            for path in files_besides(folder, keys):
                _remove(path)


def files_besides(folder: str, keys: set[str]) -> list[str]:
    """The outputs in a folder that have none of these keys."""
    names = os.listdir(folder) if _is_real(folder) and os.path.isdir(folder) else []
    found = (re.fullmatch(rf"([0-9a-f]{{32}}){re.escape(_SUFFIX)}", name) for name in names)
    return [os.path.join(folder, each[0]) for each in found if each and each[1] not in keys]


def _is_real(folder: str) -> bool:
    return os.path.realpath(folder) == folder


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
