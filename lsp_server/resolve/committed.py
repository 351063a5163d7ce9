"""Files as git's commits have them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.store import memos
from lsp_server.workspace import git
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.workspace import Workspace

MAX_REVISIONS = 1_000
_BATCH = 16


def texts_of(objects: Sequence[str], workspace: Workspace, like: File) -> list[Text | None]:
    """Git objects, decoded as the file `like` is. None for one that is missing or binary."""
    found: list[Text | None] = [None] * len(objects)
    for index, data in enumerate(git.blobs(workspace.root, objects)):
        with suppress(HashlineError):
            found[index] = None if data is None else decode(data, like.name, like.encoding)
    return found


def revisions(workspace: Workspace, file: File) -> Iterator[tuple[git.Revision, Text | None]]:
    """Each commit that changed a file, with the text that it left. Newest first, and lazy."""
    log = git.revisions(workspace.root, file.name, MAX_REVISIONS)
    for start in range(0, len(log), _BATCH):
        batch = log[start : start + _BATCH]
        yield from zip(batch, texts_of([each.blob for each in batch], workspace, file), strict=True)


def committed_version(workspace: Workspace, file: File, version: str) -> Text | None:
    if not (head := git.head(workspace.root)):
        return None
    searched = f"not-in-git:{head}:{version}:{file.name}"
    if memos.recall(workspace.store, searched):
        return None
    for _, text in revisions(workspace, file):
        if text and text.version == version:
            return text
    memos.keep(workspace.store, searched, True)
    return None
