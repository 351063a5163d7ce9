"""The state of a git repository at one moment."""

import os
from functools import cache, cached_property

from lsp_server.workspace import git

_INCOMING = b"MERGE_HEAD\nCHERRY_PICK_HEAD\nREBASE_HEAD\n"

SHALLOW = "This clone is shallow: run `git fetch --unshallow`."


class Repository:
    """It caches git's answers, so make a new one for each call. Each may raise `GitError`."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.reasons: dict[str, None] = {}
        """Why git could not answer, for each error that a caller has noted. In order."""
        self._top_of = cache(git.top_of)
        self._ask = cache(lambda folder, *arguments: git.output(folder, *arguments))

    @cached_property
    def head(self) -> str | None:
        """None outside a repository, and before its first commit."""
        return git.required_head(self.root)

    @cached_property
    def is_shallow(self) -> bool:
        return git.is_shallow(self.root)

    @cached_property
    def incoming(self) -> list[str]:
        """The commits of a merge, cherry-pick or rebase that is in progress."""
        found = git.output(self.root, "cat-file", "--batch-check", stdin=_INCOMING).decode()
        return [line.split()[0] for line in found.splitlines() if " commit " in line]

    @cached_property
    def staged_renames(self) -> dict[str, str]:
        return git.renames(self.root, "diff-index", "--cached", "HEAD")

    @cached_property
    def left_out(self) -> set[str]:
        """The files that a sparse checkout does not put on the disk."""
        listed = git.fields(git.run(self.root, "ls-files", "-z", "-t") or b"")
        return {entry[2:] for entry in listed if entry.startswith("S ")}

    def note(self, error: git.GitError) -> git.GitError:
        self.reasons[error.message] = None
        return error

    def time_of(self, commit: str) -> int:
        listed = self._ask(self.root, "rev-list", "--timestamp", "--max-count=1", commit, "--")
        return int(listed.split()[0])

    def lacks_parents(self, commit: str) -> bool:
        """Whether a shallow clone's history ends at this commit."""
        return self.is_shallow and not self._ask(self.root, "rev-parse", f"{commit}^@")

    def commit_for(self, commit: str, path: str) -> str | None:
        """The commit of a file's own repository that goes with a commit of this one.

        They differ for a file in a submodule. None for a file that is outside this repository.
        """
        outer, inner = self._top_of(self.root), self._top_of(os.path.dirname(path))
        if inner == outer:
            return commit
        if not inner or not outer or not inner.startswith(os.path.join(outer, "")):
            return None
        parent = self._top_of(os.path.dirname(inner)) or outer
        name = os.path.relpath(inner, parent)
        at_parent = self.commit_for(commit, inner) or commit
        entry = self._ask(parent, "ls-tree", at_parent, "--", name).split()
        if entry[1:2] != [b"commit"]:
            why = f"{name} is a repository of its own, and was no submodule of this one."
            raise git.HistoryLimit(why)
        return entry[2].decode()
