"""Which files differ from git's HEAD, and where HEAD has been. These raise `git.GitError`."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.workspace import git
from lsp_server.workspace.changed_files import without_filters
from lsp_server.workspace.git_folders import git_folder

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_MAX_STASHES = 20
_MAX_MOVES = 500
_MAX_NAMED = 200


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class GitStatus(NamedTuple):
    head: str | None
    changed: dict[str, TreeEntry | None]
    """By each name in the workspace, the entry that HEAD has, if any."""
    staged: dict[str, list[str | None]]
    """Where the index differs, HEAD's blob and its own. In a conflict, the base's and theirs."""
    unmerged: list[str]
    ignored: list[str]
    """Files, and folders with a slash at the end."""


class HeadMove(NamedTuple):
    old: str | None
    new: str
    verb: str
    """The reflog's word for it, such as `commit`, `pull` or `reset`."""


def status_of(root: str, options: Sequence[str] | None = None) -> GitStatus | None:
    """None outside a repository. Submodules and nested repositories are left out.

    `options` are from `without_filters`, if the caller has them.
    """
    if git.top_of(root) is None:
        return None
    form = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    command = ("status", *form, "--ignored=matching", "--ignore-submodules=all", "--", ".")
    output = git.output(root, *(without_filters(root) if options is None else options), *command)
    prefix = git.prefix_of(root)
    status = GitStatus(None, {}, {}, [], [])
    for entry in git.fields(output):
        if entry.startswith("# branch.oid ") and "(" not in entry:
            status = status._replace(head=entry.split()[-1])
        if entry[:1] not in _FIELDS_BEFORE_PATH:
            continue
        kind, *fields, path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])
        name = path.removeprefix(prefix)
        if kind == "!" or name.endswith("/"):
            status.ignored.append(name)
            continue
        status.changed.setdefault(name, None)
        if kind == "1" and _blob(fields[5]):
            status.changed[name] = TreeEntry(fields[2], fields[5])
        if kind == "1" and fields[5] != fields[6]:
            status.staged[name] = [_blob(fields[5]), _blob(fields[6])]
        if kind == "u":
            status.changed[name] = TreeEntry(fields[3], fields[7]) if _blob(fields[7]) else None
            status.staged[name] = [_blob(fields[6]), _blob(fields[8])]
            status.unmerged.append(name)
    return status


def entries_at(root: str, commit: str, names: Sequence[str]) -> dict[str, TreeEntry]:
    """What a commit has under these names."""
    named = names if len(names) <= _MAX_NAMED else ()
    listed = git.output(root, "ls-tree", "-r", "-z", commit, "--", *named) if names else b""
    rows, wanted = (entry.split("\t", 1) for entry in git.fields(listed)), set(names)
    return {name: TreeEntry(*about.split()[::2]) for about, name in rows if name in wanted}


def unwatched(root: str) -> list[str]:
    """The files that `git status` leaves out: those marked skip-worktree or assume-unchanged."""
    listed = git.fields(git.output(root, "ls-files", "-z", "-v"))
    return [entry[2:] for entry in listed if entry[0] == "S" or entry[0].islower()]


def stashes(root: str) -> list[str]:
    """The latest stashes, with the one that an unfinished rebase or merge has made."""
    own = common = git_folder(root)
    if named := _first_line(os.path.join(own, "commondir")):
        common = os.path.join(own, named)
    found = list(filter(None, (_first_line(os.path.join(own, name)) for name in _AUTOSTASHES)))
    if any(os.path.exists(os.path.join(common, name)) for name in ("logs/refs/stash", "reftable")):
        listing = ("stash", "list", f"--max-count={_MAX_STASHES}", "--format=%H")
        found += git.output(root, *listing).decode().split()
    return found


def is_unfinished(root: str) -> bool:
    """Whether a merge, rebase, cherry-pick or revert is under way."""
    return any(os.path.exists(os.path.join(git_folder(root), name)) for name in _UNFINISHED)


def reflog_length(root: str) -> int | None:
    """How many moves of HEAD are logged. None if git keeps no such file."""
    path = os.path.join(git_folder(root), "logs", "HEAD")
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return sum(1 for _ in file)


def head_moves(
    root: str, old: str | None, since: float, logged: int | None
) -> list[HeadMove] | None:
    """How HEAD has moved since it was `old` at a time, oldest first. None if no log tells.

    `logged` is the `reflog_length` of that time, since the log's own times are whole seconds.
    """
    command = ("log", "--walk-reflogs", f"--max-count={_MAX_MOVES}", "--date=unix")
    listed = git.run(root, *command, "--format=%H %gd %gs", "HEAD", "--") or b""
    rows = [line.split(" ", 2) for line in listed.decode(errors="replace").splitlines()]
    commits: list[str | None] = [*(row[0] for row in rows), None]
    recent = sum(int(row[1].partition("{")[2].rstrip("}")) > since + 1 for row in rows)
    if logged is not None and 0 <= (added := (reflog_length(root) or 0) - logged) <= len(rows):
        recent = added
        commits[added] = old and commits[added]  # A new orphan branch has no commit.
    if old not in commits[recent:]:
        return None
    count = commits.index(old, recent)
    verbs = ((row[2].replace(":", " ").split() or [""])[0] for row in rows)
    return list(map(HeadMove, commits[1 : count + 1], (row[0] for row in rows), verbs))[::-1]


def _blob(name: str) -> str | None:
    return name if name.strip("0") else None


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.readline().strip())
