"""Reading and changing entries of git's index. The methods raise `git.GitError`."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.anchors.text import Text
from lsp_server.workspace import git
from lsp_server.workspace.changed_files import without_filters
from lsp_server.workspace.files import File, decode, encode
from lsp_server.workspace.git_folders import git_folder

_MAX_NAMED = 200
# How the empty blob's id starts, with SHA-1 and with SHA-256.
_EMPTY_BLOBS = ("e69de29bb2d1d643", "473a0f4c3be8a936")


class IndexEntry(NamedTuple):
    blob: str
    is_executable: bool


class Index:
    """The entries of some files. Git's filter programs are run only `with_filters`."""

    def __init__(self, root: str, names: Sequence[str], with_filters: bool) -> None:
        self.entries: dict[str, IndexEntry] = {}
        self.unmerged: set[str] = set()
        self._root, self._names, self._with_filters = root, names, with_filters
        for name, (mode, blob, stage) in self._listed("ls-files", "--stage").items():
            if stage != "0":
                self.unmerged.add(name)
            elif mode.startswith("100"):
                self.entries[name] = IndexEntry(blob, mode == "100755")
        self._blank = "0" * max((len(each.blob) for each in self.entries.values()), default=40)
        self.intended = self._only_intended()
        """The names from `git add -N`, which have no entry yet."""
        self.entries = {n: each for n, each in self.entries.items() if n not in self.intended}

    def text(self, name: str, encoding: str | None) -> Text:
        """An entry's text, as a checkout would write it."""
        return decode(
            checked_out(self._root, self.entries[name].blob, name, self._options), name, encoding
        )

    def store(self, name: str, text: Text, encoding: str | None) -> str:
        """Put a text into git's objects as `git add` would, and return its id."""
        data = encode(File(name, name, Text(""), encoding), text)
        command = ("hash-object", "-w", "--stdin", f"--path={name}")
        return git.output(self._root, *self._options, *command, stdin=data).decode().strip()

    @cached_property
    def committed(self) -> dict[str, IndexEntry]:
        """The entries that HEAD has."""
        listed = self._listed("ls-tree", "-r", "HEAD") if git.required_head(self._root) else {}
        return {
            name: IndexEntry(blob, mode == "100755")
            for name, (mode, _, blob) in listed.items()
            if mode.startswith("100")
        }

    def require_unlocked(self) -> None:
        if os.path.exists(lock := os.path.join(git_folder(self._root), "index.lock")):
            raise git.GitError(f"Git's index is locked: another git is running, or left {lock}.")

    def require_merged(self) -> None:
        listed = git.fields(git.output(self._root, "ls-files", "-z", "--unmerged"))
        if names := dict.fromkeys(shown_name(each.partition("\t")[2]) for each in listed):
            raise git.GitError(
                f"Git's index has conflicts in {some_of([*names], 5)}. Resolve them."
            )

    def update(self, changes: Mapping[str, IndexEntry | None]) -> None:
        """Set some entries, and remove those that are None, in one step."""
        prefix = git.prefix_of(self._root)
        lines = [
            f"{('100644', '100755')[each.is_executable]} {each.blob}"
            if each
            else f"0 {self._blank}"
            for each in changes.values()
        ]
        request = b"".join(
            os.fsencode(f"{line}\t{prefix}{name}\0")
            for line, name in zip(lines, changes, strict=True)
        )
        if request:
            git.output(self._root, "update-index", "-z", "--index-info", stdin=request)

    def _only_intended(self) -> set[str]:
        empty = {name for name, each in self.entries.items() if each.blob.startswith(_EMPTY_BLOBS)}
        if not empty:
            return set()
        # They look like empty files, but git counts the file on disk as added.
        named = empty if len(empty) <= _MAX_NAMED else ()
        command = ("diff-files", "-z", "--name-only", "--relative", "--diff-filter=A", "--")
        listed = git.output(self._root, *self._options, *command, *named)
        return empty.intersection(git.fields(listed))

    @cached_property
    def _options(self) -> list[str]:
        return [] if self._with_filters else without_filters(self._root)

    def _listed(self, verb: str, *options: str) -> dict[str, list[str]]:
        named = self._names if len(self._names) <= _MAX_NAMED else ()
        listed = git.output(self._root, verb, "-z", *options, "--", *named) if self._names else b""
        rows = (entry.split("\t", 1) for entry in git.fields(listed))
        wanted = set(self._names)
        return {name: about.split() for about, name in rows if name in wanted}


def checked_out(root: str, blob: str, name: str, options: Sequence[str]) -> bytes:
    """A blob as git would write it to the file `name`, with its line endings and encoding."""
    path = f"--path={git.prefix_of(root)}{name}"
    return git.output(root, *options, "cat-file", "--filters", path, blob)
