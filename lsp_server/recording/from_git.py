"""What git had of some files before a command, and what it brought to them from its history."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.recording.others import Contribution, saved_like
from lsp_server.recording.snapshots import Snapshot
from lsp_server.recording.subtracting import with_conflicts, with_from_git
from lsp_server.shell.effects import Effects
from lsp_server.workspace import git, git_status
from lsp_server.workspace.changed_files import without_filters
from lsp_server.workspace.files import File, decode
from lsp_server.workspace.git_index import checked_out
from lsp_server.workspace.git_status import GitStatus, HeadMove, TreeEntry
from lsp_server.workspace.workspace import Workspace

# These can put text from history into the files and the index while HEAD stays where it is.
_MERGING = {"merge", "cherry-pick", "revert", "pull", "rebase", "am", "stash"}
_FETCHING = {*_MERGING, "checkout", "restore", "switch", "reset", "read-tree"}
_APPLYING = re.compile(
    r"\bgit\b[^;&|\n]*?\s(merge|cherry-pick|revert|checkout|restore)\s([^;&|\n]*)"
)
_CONVERSIONS = ("filter", "ident", "working-tree-encoding", "eol", "text")


class _Source(NamedTuple):
    """A change in history, from one object to another. None stands for no file."""

    old: str | None
    new: str | None
    is_certain: bool = False


class GitHistory:
    """For one command. The methods raise `git.GitError`."""

    def __init__(self, home: Workspace, before: Snapshot, now: GitStatus, effects: Effects) -> None:
        self._home, self._before, self._now, self._effects = home, before, now, effects
        self._verbs = set(effects.git_verbs)
        self._blobs: dict[str, bytes | None] = {}
        self._entries: dict[str, TreeEntry] = {}
        self._attributes: dict[str, dict[str, str]] = {}

    @property
    def has_committed(self) -> bool:
        return any(move.verb in ("commit", "revert", "cherry-pick") for move in self._moves)

    @property
    def left_commits(self) -> list[tuple[str | None, str]]:
        """Where each run of commits began and ended, if HEAD then moved on."""
        return [(old, new) for old, new, verb in self._moves[:-1] if verb == "commit"]

    def committed_names(self) -> set[str]:
        """The files in the command's commits and stashes, which hide its changes from `status`."""
        names: set[str] = set()
        commits = {(old, new) for old, new, verb in self._moves if verb == "commit"}
        for old, new in commits.union(self._shelves):
            trees = (old, new) if old else ("--root", "--no-commit-id", new)
            command = ("diff-tree", "-r", "-z", "--name-only", "--relative", *trees, "--")
            names.update(git.fields(git.output(self._home.root, *command)))
        return names

    def fetch(self, names: Sequence[str]) -> None:
        """Ask git at once for all that these files need."""
        root, before = self._home.root, self._before
        clean = [name for name in names if name not in before.files]
        if before.head and (before.head != self._now.head or self._moves or self._shelves):
            self._entries = git_status.entries_at(root, before.head, clean)
        else:
            self._entries = {n: each for n in clean if (each := self._now.changed.get(n))}
        objects = [each.blob for each in self._entries.values() if each.mode.startswith("100")]
        if objects:
            self._attributes = git.attributes(root, list(self._entries), *_CONVERSIONS)
        objects += [
            each for name in names for source in self._sources(name) for each in source[:2] if each
        ]
        if self._shelves:
            self._attributes |= git.attributes(root, names, *_CONVERSIONS)
            objects += [git.at(c, n) for each in self._shelves for c in each if c for n in names]
        self._blobs = dict(zip(objects, git.blobs(root, objects), strict=True))

    def entry(self, name: str) -> TreeEntry | None:
        """What HEAD had before, for a file that did not differ from it."""
        return self._entries.get(name)

    def committed(self, file: File) -> Text | None:
        """The text that such a file had on disk. None where git cannot tell."""
        entry, attributes = self._entries[file.name], self._attributes.get(file.name, {})
        # With a filter, as for Git LFS, the blob is not the file's text.
        if "filter" in attributes or not (text := self._text(entry.blob, file)):
            return None
        # A file that is still there shows its own line endings, which spares a call for each.
        if attributes.keys() - {"text"} or (not file.exists and (attributes or self._converts)):
            root = self._home.root
            data = checked_out(root, entry.blob, file.name, without_filters(root))
            text = decode(data, file.name, file.encoding)
        is_converted = "\r" not in text.raw and file.text.endings[0] == "\r\n"
        if file.exists and is_converted and (attributes or self._converts):
            return Text(text.raw.replace("\n", "\r\n"))
        return text

    def put_away(self, file: File) -> Text | None:
        """A file's text as the command stashed it, or committed it before it left that branch."""
        if self._attributes.get(file.name, {}).keys() - {"text", "eol"}:
            return None  # The blob is not the file's text.
        for base, commit in self._shelves:
            name = git.at(commit, file.name)
            if self._blobs.get(name) != self._blobs.get(git.at(base, file.name) if base else ""):
                text = self._text(name, file)
                is_crlf = text and "\r" not in text.raw and file.text.endings[0] == "\r\n"
                return Text(text.raw.replace("\n", "\r\n")) if text and is_crlf else text
        return None

    def renamed_from(self, name: str) -> str | None:
        """The name that a file had, if history has renamed it."""
        return self._renames.get(name)

    def brought(self, before: Text | None, file: File) -> Text | None:
        """A file's earlier text, with all that git has brought to it since."""
        after, name = file.text if file.exists else None, file.name
        for old, new, is_certain in self._sources(name):
            if self._blobs.get(old or "") != self._blobs.get(new or ""):
                step = Contribution(self._text(old, file), self._text(new, file))
                if step.new and after:
                    step = step._replace(
                        new=saved_like(step.new, after) if not step.new.is_empty else step.new
                    )
                before = with_from_git(before, after, step, is_certain=is_certain)
        if before and after and name in self._now.unmerged and name not in self._before.unmerged:
            return with_conflicts(before, after, were_resolved=False)
        if before and name in self._before.unmerged and self._verbs & _FETCHING:
            if after:
                return with_conflicts(before, after, were_resolved=True)
            theirs = self._text(self._before.staged[name][1], file)
            return None if theirs and theirs.digest == before.digest else before
        return before

    def _sources(self, name: str) -> Iterator[_Source]:
        """In the order in which they would have come."""
        before, verbs = self._before, self._verbs
        is_own = self._effects.writes(self._home.path_of(name))
        for stash in self._stashes:
            if stash not in before.stashes:
                yield from (
                    _Source(new, old)
                    for old, new in _stashed(stash, name, self._has_untracked(stash))
                )
        was_staged = before.staged.get(name)
        if was_staged and (before.is_unfinished or name in before.unmerged) and verbs & _FETCHING:
            yield _Source(was_staged[1], was_staged[0])  # A merge that is given up.
        for old, new, verb in self._moves:
            if verb != "commit":  # A commit has the command's own work.
                former = self._renames.get(name, name)
                is_certain = verb != "reset"
                yield _Source(old and git.at(old, former), git.at(new, name), is_certain)
        yield from (_Source(git.at(old, name), git.at(new, name)) for old, new in self._named)
        # After `git add`, only a merge that has stopped explains what the index has.
        is_added = (
            verbs & {"add", "rm", "mv"} if is_own else "add" in verbs and not self._has_stopped
        )
        if (
            (staged := self._now.staged.get(name))
            and staged != was_staged
            and verbs & _FETCHING
            and not is_added
        ):
            yield _Source(staged[0], staged[1])
        for stash in before.stashes:
            is_dropped = stash not in self._stashes
            if is_dropped or "stash" in verbs:
                yield from (
                    _Source(*each, is_dropped)
                    for each in _stashed(stash, name, self._has_untracked(stash))
                )

    @cached_property
    def _named(self) -> list[tuple[str, str]]:
        """The changes, from commit to commit, that the command line asks git to apply.

        Nothing else shows them once they are staged or committed along with the command's own.
        """
        root, head = self._home.root, self._before.head
        asked = [
            (verb, re.sub(r"^HEAD\b", head or "", word))
            for verb, rest in _APPLYING.findall(self._before.command)
            for word in re.findall(r"(?<![^\s'\"])\w[\w./~^@{}-]*", rest)
        ]
        asked += [("merge", "FETCH_HEAD")] * ("pull" in self._verbs)
        found = self._commits([f"{word}^{{commit}}" for _, word in asked]) if head else []
        changes = []
        for (verb, _), commit in zip(asked, map(self._without_own, found), strict=False):
            if head and commit and verb == "merge":
                base = (git.run(root, "merge-base", head, commit) or b"").decode().strip()
                changes += [(base, commit)] * bool(base)
            elif head and commit and verb in ("checkout", "restore"):
                changes.append((head, commit))
            elif commit and (parent := self._commits([f"{commit}^"])[0]):
                changes.append((commit, parent) if verb == "revert" else (parent, commit))
        return changes

    def _without_own(self, commit: str | None) -> str | None:
        """Where a branch was before the command committed to it. None once that is rebased."""
        verbs = [move.verb for move in self._each_move]
        since = verbs.index("commit") if "commit" in verbs else len(verbs)
        for old, new, verb in reversed(self._each_move[since:]):
            if new == commit and verb == "commit":
                commit = old
            elif new == commit and verb in ("rebase", "pull"):
                return None
        return commit

    def _commits(self, names: Sequence[str]) -> list[str | None]:
        """The commit that each name stands for, if any."""
        request = "".join(f"{name}\n" for name in names).encode()
        command = ("cat-file", "--batch-check")
        lines = git.output(self._home.root, *command, stdin=request).splitlines() if names else []
        return [line.split()[0].decode() if b" commit " in line else None for line in lines]

    @cached_property
    def _each_move(self) -> list[HeadMove]:
        before, new = self._before, self._now.head
        if not new or (before.head == new and not self._verbs & _FETCHING):
            return []
        moves = git_status.head_moves(self._home.root, before.head, before.at, before.reflog_length)
        if moves is None:
            moves = [HeadMove(before.head, new, "merge" if self._verbs & _FETCHING else "commit")]
        return [move for move in moves if move.old != move.new]

    @cached_property
    def _moves(self) -> list[HeadMove]:
        """Moves that follow each other and are no commits are given as one."""
        joined: list[HeadMove] = []
        for move in self._each_move:
            if move.verb == "reset" and joined[-1:] == [(move.new, move.old, "commit")]:
                joined.pop()  # What those commits held is the command's to lose.
                continue
            if joined and (joined[-1].verb == "commit") == (move.verb == "commit"):
                last = joined.pop()
                move = HeadMove(last.old, move.new, "reset" if last.verb == "reset" else move.verb)
            joined.append(move)
        return [move for move in joined if move.old != move.new]

    @cached_property
    def _shelves(self) -> list[tuple[str | None, str]]:
        """The commits in which the command may have put its own work away, each after its base."""
        if not self._effects.written:
            return []
        found = self.left_commits
        for stash in (each for each in self._stashes if each not in self._before.stashes):
            found += [(f"{stash}^", stash), *[(None, f"{stash}^3")] * self._has_untracked(stash)]
        return found

    @cached_property
    def _has_stopped(self) -> bool:
        return git_status.is_unfinished(self._home.root)

    @cached_property
    def _stashes(self) -> list[str]:
        return git_status.stashes(self._home.root) if self._now.head else []

    def _has_untracked(self, stash: str) -> bool:
        return f"{stash}^3" in self._third_parents

    @cached_property
    def _third_parents(self) -> set[str]:
        names = [f"{stash}^3" for stash in {*self._stashes, *self._before.stashes}]
        return {name for name, found in zip(names, self._commits(names), strict=True) if found}

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Only those of files with uncommitted work, which git carries over to the new name."""
        found: dict[str, str] = {}
        for old, new, verb in self._moves if self._before.files else ():
            if old and verb != "commit":
                found |= git.renames(self._home.root, "diff-tree", old, new)
        return {new: old for new, old in found.items() if old in self._before.files}

    @cached_property
    def _converts(self) -> bool:
        """Whether git's settings give files CRLF."""
        asked = ("config", "--get", "--bool-or-str", "core.autocrlf")
        return (git.run(self._home.root, *asked) or b"").strip() == b"true"

    def _text(self, name: str | None, file: File) -> Text | None:
        with suppress(HashlineError):
            if (blob := self._blobs.get(name or "")) is not None:
                return decode(blob, file.name, file.encoding)
        return None


def _stashed(stash: str, name: str, has_untracked: bool) -> Iterator[tuple[str | None, str]]:
    """The changes that a stash holds. Its third parent has the untracked files."""
    yield git.at(f"{stash}^", name), git.at(stash, name)
    if has_untracked:
        yield None, git.at(f"{stash}^3", name)
