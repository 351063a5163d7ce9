"""The texts that files had in git's commits. Unless they say otherwise, these raise `GitError`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.store.memos import Memo
from lsp_server.workspace import git
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.repository import SHALLOW, Repository
from lsp_server.workspace.workspace import Workspace

MAX_REVISIONS = 1_000
_REVISIONS = Memo("revisions", list[str])
_NEVER_COMMITTED = Memo("never-committed", bool)
_DELETED = Memo("deleted", list[str])
_BATCH = 16
_ENCODING = "working-tree-encoding"


def texts_of(workspace: Workspace, objects: Mapping[str, File]) -> dict[str, Text]:
    """Git objects, as a checkout of each one's file reads. Absent or binary ones are left out."""
    root = workspace.root
    blobs = zip(objects, git.blobs(root, list(objects)), strict=True)
    if not (present := {name: data for name, data in blobs if data is not None}):
        return {}
    paths = list({objects[name].path for name in present})
    attributes = git.attributes(root, paths, "filter", "ident", _ENCODING)
    found = {}
    for name, data in present.items():
        file, own = objects[name], attributes[objects[name].path]
        if "filter" in own and _has_driver(root, own["filter"]):
            why = f"Git keeps {file.name} through the filter `{own['filter']}`"
            raise git.HistoryLimit(f"{why}, and Hashline runs no filters.")
        if "ident" in own:
            blob = git.output(root, "rev-parse", name).strip()
            data = data.replace(b"$Id$", b"$Id: %b $" % blob)
        with suppress(HashlineError):
            found[name] = _checked_out(data, file, own)
    return found


def _has_driver(root: str, name: str) -> bool:
    keys = (f"filter.{name}.{key}" for key in ("clean", "smudge", "process"))
    return any(git.output(root, "config", "--get", key, ok=(0, 1)).strip() for key in keys)


def _checked_out(data: bytes, file: File, attributes: Mapping[str, str]) -> Text:
    # Git keeps such a file as UTF-8, except in commits that are older than the attribute.
    if _ENCODING in attributes and b"\0" not in data:
        with suppress(UnicodeError, LookupError):
            data = data.decode().encode(file.encoding or attributes[_ENCODING])
    return decode(data, file.name, file.encoding)


def texts_at(
    workspace: Workspace, repository: Repository, wanted: Iterable[tuple[str, File]]
) -> dict[tuple[str, str], Text | git.GitError]:
    """Files at commits, by commit and real path, with an error for each that git cannot give.

    A file in a submodule is taken at the commit that the superproject named. A file that had
    another name then is taken under that name. One that did not exist is left out.
    """
    found: dict[tuple[str, str], Text | git.GitError] = {}
    batches: dict[Workspace, dict[tuple[str, str], tuple[str, File]]] = defaultdict(dict)
    for commit, file in wanted:
        try:
            if own_commit := repository.commit_for(commit, file.path):
                home, name = workspace.history(file)
                batches[home][commit, file.path] = own_commit, file._replace(name=name)
        except git.GitError as error:
            found[commit, file.path] = error
    for home, batch in batches.items():
        found |= _batch_at(home, batch)
    return found


def _batch_at(
    home: Workspace, batch: Mapping[tuple[str, str], tuple[str, File]]
) -> Mapping[tuple[str, str], Text | git.GitError]:
    try:
        names = {key: git.at(commit, file.name) for key, (commit, file) in batch.items()}
        texts = texts_of(home, {names[key]: file for key, (_, file) in batch.items()})
        for key, (commit, file) in batch.items():
            if names[key] not in texts and (former := _name_at(home, commit, file.name)):
                names[key] = git.at(commit, former)
                texts |= texts_of(home, {names[key]: file})
        return {key: texts[name] for key, name in names.items() if name in texts}
    except git.GitError as error:
        if len(batch) == 1:
            return dict.fromkeys(batch, error)
        # One file that git cannot give should not cast doubt on the others.
        return {k: v for key in batch for k, v in _batch_at(home, {key: batch[key]}).items()}


def _name_at(home: Workspace, commit: str, name: str) -> str | None:
    return git.renames(home.root, "diff-index", "--cached", commit).get(name)


def committed_texts(workspace: Workspace, file: File, limit: int = MAX_REVISIONS) -> Iterator[Text]:
    """Each text that a file has had on this branch, newest first."""
    if not (head := git.required_head(workspace.root)):
        return
    key = (head, limit, file.name)
    if (blobs := _REVISIONS.get(workspace.store, *key)) is None:
        blobs = git.revisions(workspace.root, file.name, limit)
        if not git.is_shallow(workspace.root):
            _REVISIONS.put(workspace.store, blobs, *key)
    yield from _texts(workspace, file, blobs)


def texts_elsewhere(workspace: Workspace, file: File, limit: int) -> Iterator[Text]:
    """The texts that a file has had only on other branches, or in the latest stash."""
    if git.required_head(workspace.root):
        blobs = git.revisions(workspace.root, file.name, limit, ("--all", "--not", "HEAD"))
        yield from _texts(workspace, file, blobs)


def _texts(workspace: Workspace, file: File, blobs: list[str]) -> Iterator[Text]:
    start, size = 0, 1  # The newest is the likeliest, and the only one in a partial clone.
    while batch := blobs[start : start + size]:
        yield from texts_of(workspace, dict.fromkeys(batch, file)).values()
        start, size = start + size, _BATCH


def find_version(workspace: Workspace, file: File, version: str) -> Text | None:
    """None if no commit of this branch has that version."""
    head = None if os.path.isabs(file.name) else git.required_head(workspace.root)
    key = (head, version, file.name)
    if not head or _NEVER_COMMITTED.get(workspace.store, *key):
        return None
    for text in committed_texts(workspace, file):
        if text.version == version:
            return text
    if git.is_shallow(workspace.root):
        raise git.HistoryLimit(SHALLOW)
    _NEVER_COMMITTED.put(workspace.store, True, *key)
    return None


def committed_version(workspace: Workspace, file: File, version: str) -> Text | None:
    """Like `find_version`, but None if git cannot answer."""
    with suppress(git.GitError):
        return find_version(workspace, file, version)
    return None


def tracked_names(workspace: Workspace) -> set[str]:
    """The files that git tracks, and those that it tracked before on this branch."""
    root = workspace.root
    if not (head := git.required_head(root)):
        return set()
    if (names := _DELETED.get(workspace.store, head)) is None:
        options = ("--format=", "--encoding=UTF-8", "--no-color", f"--max-count={MAX_REVISIONS}")
        names = git.deleted(root, "log", *options, "HEAD")
        if not git.is_shallow(root):
            _DELETED.put(workspace.store, names, head)
    staged = git.deleted(root, "diff-index", "--cached", "HEAD")
    return {*names, *staged, *git.fields(git.output(root, "ls-files", "-z"))}
