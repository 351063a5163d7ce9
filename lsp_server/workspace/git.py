"""Asking git about a workspace. The commands only read, and never start another program."""

import os
import re
import subprocess
from collections.abc import Sequence
from functools import cache, cached_property

from lsp_server.limits import MAX_FILE_BYTES

_TIMEOUT_S = 30
# A repository's own configuration can name programs for git to run.
_NO_PROGRAMS = (
    *("--no-pager", "--no-optional-locks", "--literal-pathspecs"),
    *("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"),
    *("-c", "log.showSignature=false", "-c", "protocol.allow=never"),
    *("-c", "safe.bareRepository=explicit"),  # A bare one may be among a clone's files.
)
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}
# Git sets some of these for its hooks, where they would misdirect commands in a submodule.
_NOT_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)
_SUBMODULE_MODE = "160000"
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
_PLAIN_DIFF = ("-z", "--no-ext-diff", "--no-textconv", "--relative")


class Repository:
    """The state of a repository. It caches git's answers, so make a new one for each call."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._ask = cache(lambda *arguments: run(root, *arguments) or b"")

    @cached_property
    def head(self) -> str | None:
        return head(self._root)

    @cached_property
    def is_shallow(self) -> bool:
        return is_shallow(self._root)

    @cached_property
    def incoming(self) -> list[str]:
        """The commits of a merge, cherry-pick or rebase that is in progress."""
        found = _batch(self._root, "--batch-check", _INCOMING).decode().splitlines()
        return [line.split()[0] for line in found if " commit " in line]

    @cached_property
    def staged_renames(self) -> dict[str, str]:
        return renames(self._root, "diff-index", "--cached", "HEAD")

    def time_of(self, commit: str) -> int:
        fields = self._ask("rev-list", "--timestamp", "--max-count=1", commit, "--").split()
        return int(fields[0]) if fields else 0

    def lacks_parents(self, commit: str) -> bool:
        """Whether a shallow clone's history ends at this commit."""
        return self.is_shallow and not self._ask("rev-parse", "--quiet", "--verify", f"{commit}^")


def run(root: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Git's output, or None where it fails, is not installed, or `root` is in no repository."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    try:
        done = subprocess.run(
            ["git", *_NO_PROGRAMS, *arguments],
            cwd=root,
            env={**inherited, **_NO_FETCHING},
            input=stdin,
            capture_output=True,
            timeout=_TIMEOUT_S,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def head(root: str) -> str | None:
    output = run(root, "rev-parse", "--verify", "--quiet", "HEAD")
    return output.decode().strip() if output else None


def files(folder: str) -> set[str]:
    """What is tracked or not ignored under `folder`. A repository inside ends in a slash."""
    options = ("-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    names = set()
    for entry in os.fsdecode(run(folder, "ls-files", *options) or b"").split("\0")[:-1]:
        if entry.startswith("? "):
            names.add(entry[2:])
        else:
            about, _, name = entry.partition("\t")
            names.add(f"{name}/" if about.startswith(_SUBMODULE_MODE, 2) else name)
    return names


def revisions(root: str, name: str, limit: int) -> list[str]:
    """The id of each blob that a file has been, newest first, through renames and merges."""
    output = run(
        root,
        *("log", "--follow", "--topo-order", f"--max-count={limit}", "--format=", "--raw"),
        *(*_PLAIN_DIFF, "--root", "--no-abbrev", "--no-color", "--diff-merges=first-parent"),
        *("--encoding=UTF-8", "HEAD", "--", name),
    )
    return re.findall(r"(?:^|\0)\s*:\d+ \d+ \w+ (\w+) \w+(?=\0)", os.fsdecode(output or b""))


def is_shallow(root: str) -> bool:
    return run(root, "rev-parse", "--is-shallow-repository") == b"true\n"


def ancestry(root: str, start: str, name: str, limit: int) -> dict[str, list[str]]:
    """The commits that changed a file, children first, each with the nearest such ancestors."""
    arguments = ("--parents", "--topo-order", f"--max-count={limit}", start, "--", name)
    lines = (run(root, "rev-list", *arguments) or b"").decode().splitlines()
    return {commit: parents for commit, *parents in map(str.split, lines)}


def renames(root: str, *diff_command: str) -> dict[str, str]:
    """The old name of each file that a diff shows as renamed, by its new name."""
    output = run(root, *diff_command, *_PLAIN_DIFF, "-r", "-M", "--diff-filter=R", "--name-status")
    fields = os.fsdecode(output or b"").split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=False))


def blobs(root: str, objects: Sequence[str]) -> list[bytes | None]:
    """The content of each object, named by id or by `at`; None for one that is not a file."""
    asked = [name for name in dict.fromkeys(objects) if "\n" not in name and name[-1:] != "\r"]
    headers = _batch(root, "--batch-check", asked).split(b"\n")
    ids = {}
    for name, header in zip(asked, headers, strict=False):
        fields = header.split()
        if fields[1:2] == [b"blob"] and fields[-1].isdigit() and int(fields[2]) <= MAX_FILE_BYTES:
            ids[name] = fields[0].decode()
    output = _batch(root, "--batch", list(dict.fromkeys(ids.values())))
    contents = {}
    at = 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        blob, _, size = output[at:start].split()
        contents[blob.decode()] = output[start : start + int(size)]
        at = start + int(size) + 1
    return [contents.get(ids.get(name, "")) for name in objects]


def at(commit: str, name: str) -> str:
    """The object name of a workspace's file at a commit."""
    return f"{commit}:./{name}"


def _batch(root: str, mode: str, objects: Sequence[str]) -> bytes:
    request = b"".join(os.fsencode(name) + b"\n" for name in objects)
    return (run(root, "cat-file", mode, stdin=request) if objects else None) or b""
