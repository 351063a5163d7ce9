"""Which recorded changes git's current commit holds."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from lsp_server.align.mapping import Mapping, align
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.attribution.neighbours import Fit, Matcher
from lsp_server.edits.hunks import real_lines
from lsp_server.errors import HashlineError
from lsp_server.store import memos
from lsp_server.store.review import Kind, Ledger, Record
from lsp_server.workspace import git
from lsp_server.workspace.files import decode
from lsp_server.workspace.stamps import stamp_of
from lsp_server.workspace.workspace import Workspace

_HEAD_KEY = "review-head"


class Commits:
    """A workspace's commits at one moment. Where git cannot answer, nothing is committed."""

    def __init__(self, home: Workspace) -> None:
        self._home = home
        self._blobs: dict[str, bytes | None] = {}

    @cached_property
    def head(self) -> str | None:
        """Every write needs it, so git is asked only once its own files have changed."""
        root, store = self._home.root, self._home.store
        if not git.top_of(root):
            return None
        folder, stamps, head = memos.recall(store, _HEAD_KEY) or ("", None, None)
        if stamps and stamps == _stamps(folder):
            return head or None
        if not os.path.isdir(folder):
            found = git.run(root, "rev-parse", "--absolute-git-dir") or b""
            folder = os.fsdecode(found.removesuffix(b"\n"))
        stamps, head = _stamps(folder), git.head(root)
        memos.keep(store, _HEAD_KEY, [folder, stamps if head else None, head])
        return head

    def prefetch(self, ledgers: Iterable[Ledger]) -> None:
        """Ask git once for the files that have records from before the current commit."""
        wanted = {
            git.at(commit, ledger.name)
            for ledger in ledgers
            for then in {record.head for record in ledger.records}
            if self.head and then != self.head
            for commit in filter(None, (then, self.head))
        }
        if missing := sorted(wanted - self._blobs.keys()):
            with suppress(git.GitError):  # Each file asks again, and so learns whose error it is.
                self._blobs.update(zip(missing, git.blobs(self._home.root, missing), strict=True))

    def blob(self, commit: str | None, name: str) -> bytes | None:
        if not commit:
            return None
        if (key := git.at(commit, name)) not in self._blobs:
            [self._blobs[key]] = git.blobs(self._home.root, [key])
        return self._blobs[key]


def _stamps(git_folder: str) -> list[str] | None:
    """They differ after each commit and each switch of branch. None while git is making one."""
    if os.path.exists(os.path.join(git_folder, "HEAD.lock")):
        return None
    stamps = []
    for name in ("HEAD", "logs/HEAD"):
        try:
            stamps.append(stamp_of(os.stat(os.path.join(git_folder, name))))
        except OSError:  # With no log that grows, there is nothing to go by.
            return None
    return stamps


class CommittedFile:
    """One file as the current commit has it."""

    def __init__(self, commits: Commits, ledger: Ledger) -> None:
        self._commits = commits
        self._ledger = ledger
        self.error: git.GitError | None = None
        """Why git could not give the file."""
        self._matchers: dict[str, Matcher] = {}
        self._alignments: dict[str, Mapping] = {}

    @cached_property
    def text(self) -> Text | None:
        with suppress(HashlineError):
            if self._blob is not None:
                return decode(self._blob, self._ledger.name, self._ledger.encoding)
        return None

    def changed_since(self, record: Record) -> bool:
        """Otherwise a change that puts committed lines back would pass for committed itself."""
        head = self._commits.head
        if not head or head == record.head:
            return False
        blob, then = self._blob, None
        # After a rebase, the old commit may have been pruned.
        with suppress(git.GitError):
            then = self._commits.blob(record.head, self._ledger.name)
        return not self.error and then != blob

    def holds(self, record: Record, version: Text | None) -> bool:
        """`version` is the text that the record's span is in."""
        if record.kind is not Kind.EDIT:
            return (self._blob is None) == (record.kind is Kind.REMOVE)
        if not self.text or not version:
            return False
        if record.span.size:
            return self.has_lines(version, record.span)
        if version.digest not in self._matchers:
            runs = self._alignment(version, self.text).certain_runs()
            self._matchers[version.digest] = Matcher(version.lines, real_lines(self.text), runs)
        return self._matchers[version.digest].match(record).fit in (Fit.EXACT, Fit.NEAR)

    def has_lines(self, text: Text, span: Span) -> bool:
        if not self.text or text.digest == self.text.digest:
            return bool(self.text)
        return span.size > 0 and self._alignment(text, self.text).place(span).intact

    @cached_property
    def _blob(self) -> bytes | None:
        try:
            return self._commits.blob(self._commits.head, self._ledger.name)
        except git.GitError as error:
            self.error = error
            return None

    def _alignment(self, text: Text, committed: Text) -> Mapping:
        if text.digest not in self._alignments:
            self._alignments[text.digest] = align(text.lines, committed.lines)
        return self._alignments[text.digest]
