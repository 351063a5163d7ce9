"""The texts that files had in git's commits."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.store import memos
from lsp_server.workspace import git
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.workspace import Workspace

MAX_REVISIONS = 1_000
_BATCH = 16


def texts_of(workspace: Workspace, objects: Mapping[str, File]) -> dict[str, Text]:
    """Git objects, each decoded as its file is. Those that are absent or binary are left out."""
    found = {}
    for (name, file), data in zip(
        objects.items(), git.blobs(workspace.root, list(objects)), strict=True
    ):
        if data is not None:
            with suppress(HashlineError):
                found[name] = decode(data, file.name, file.encoding)
    return found


def committed_texts(workspace: Workspace, file: File) -> Iterator[Text]:
    """Each text that a file has had in a commit, newest first."""
    blobs = git.revisions(workspace.root, file.name, MAX_REVISIONS)
    for start in range(0, len(blobs), _BATCH):
        yield from texts_of(workspace, dict.fromkeys(blobs[start : start + _BATCH], file)).values()


def committed_version(workspace: Workspace, file: File, version: str) -> Text | None:
    head = git.head(workspace.root)
    searched = f"not-in-git:{head}:{version}:{file.name}"
    if not head or memos.recall(workspace.store, searched):
        return None
    for text in committed_texts(workspace, file):
        if text.version == version:
            return text
    memos.keep(workspace.store, searched, True)
    return None
