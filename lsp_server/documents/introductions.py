"""The commit that introduced each of a document's anchors."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from lsp_server.anchors.occurrences import MatchKind, Occurrence, match
from lsp_server.anchors.text import digest_of, utf8
from lsp_server.documents.blame import Blame, Introduction, Reader
from lsp_server.store import memos
from lsp_server.workspace import git
from lsp_server.workspace.files import File
from lsp_server.workspace.workspace import Workspace

# Stands for the working tree among an introduction's doubts.
UNCOMMITTED = ""
_INCOMING = b"MERGE_HEAD\nCHERRY_PICK_HEAD\nREBASE_HEAD\n"


class History:
    """What git says of a workspace at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._git = cache(lambda *arguments: git.run(self._root, *arguments) or b"")

    @cached_property
    def head(self) -> str | None:
        return git.head(self._root)

    @cached_property
    def is_shallow(self) -> bool:
        return git.is_shallow(self._root)

    def time_of(self, commit: str) -> int:
        fields = self._git("rev-list", "--timestamp", "--max-count=1", commit, "--").split()
        return int(fields[0]) if fields else 0

    def introductions(
        self, document: File, occurrences: Sequence[Occurrence], read: Reader
    ) -> dict[int, Introduction]:
        """By index in `occurrences`. One that is not committed has none."""
        found: dict[int, Introduction] = {}
        blame = Blame(self._workspace, document, read)
        for commit, name in self._parents_of(document):
            matches = match(blame.occurrences(commit, name), occurrences)
            kept = {n: m for n, m in matches.items() if m.match_kind is not MatchKind.REWRITTEN}
            if kept.keys() - found.keys():
                origins = self._origins(blame, commit, name)
                more = {n: origins[m.old].after(m.match_kind, UNCOMMITTED) for n, m in kept.items()}
                found = more | found
            if len(found) == len(occurrences):
                break
        return found

    def _parents_of(self, document: File) -> Iterator[tuple[str, str]]:
        """The commits that the next one will come from, each with the document's name there."""
        if document.path and self.head:
            yield self.head, document.name
            yield from ((commit, document.name) for commit in self._incoming)
            if former := self._staged_renames.get(document.name):
                yield self.head, former

    @cached_property
    def _incoming(self) -> list[str]:
        answers = git.run(self._root, "cat-file", "--batch-check", stdin=_INCOMING) or b""
        return [line.split()[0] for line in answers.decode().splitlines() if " commit " in line]

    @cached_property
    def _staged_renames(self) -> dict[str, str]:
        options = ("--cached", "-z", "-M", "--diff-filter=R", "--name-status", "--relative")
        listed = self._git("diff-index", *options, "--no-ext-diff", "--no-textconv", "HEAD", "--")
        fields = os.fsdecode(listed).split("\0")
        return dict(zip(fields[2::3], fields[1::3], strict=False))

    def _origins(self, blame: Blame, commit: str, name: str) -> list[Introduction]:
        if self.is_shallow:  # Not remembered: the clone may be deepened.
            return [self._within_sight(each) for each in blame.introductions(commit, name)]
        store = self._workspace.store
        what = digest_of(utf8(ascii(blame.occurrences(commit, name))))
        key = f"introduced:{commit}:{what}:{name}"
        if known := memos.recall(store, key):
            return [Introduction(*each) for each in known]
        found = blame.introductions(commit, name)
        if all(each.certain for each in found):
            memos.keep(store, key, found)
        return found

    def _within_sight(self, origin: Introduction) -> Introduction:
        has_parent = self._git("rev-parse", "--quiet", "--verify", f"{origin.commit}^")
        return origin if has_parent else origin._replace(certain=False)
