"""Asking git about a workspace. The commands only read, and never start another program."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_FILE_BYTES
from lsp_server.process.programs import (
    trusted_program,
)

_TIMEOUT_S = 30
# A repository's own configuration can name programs for git to run.
_NO_PROGRAMS = (
    *("--no-pager", "--no-optional-locks", "--literal-pathspecs"),
    # Up to git 2.35.1, `false` would be taken for the name of a program.
    *("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"),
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
_PROGRAM = "git.exe" if os.name == "nt" else "git"
_PARTIAL = (
    "This clone lacks some older files, as a partial clone does, and Hashline fetches nothing. "
    "Clone it without `--filter`."
)
_PLAIN_DIFF = ("-z", "--no-ext-diff", "--no-textconv", "--relative")


class GitError(HashlineError):
    """Git could not answer. Nothing may be concluded from that, and nothing cached."""

    def __init__(self, why: str) -> None:
        super().__init__("git-failed", why)


class HistoryLimit(GitError):
    """Git works, but by design the history does not hold the answer, as in a shallow clone."""


def output(root: str, *arguments: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> bytes:
    """What git prints, if it exits with a status in `ok`. Else raises `GitError`."""
    import subprocess  # A read only looks for the repository's folders, and runs no git.

    if not (program := trusted_program(_PROGRAM, root)):
        raise GitError("Git is not installed in a folder on PATH outside the workspace.")
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    try:
        done = subprocess.run(
            [program, *_NO_PROGRAMS, *arguments],
            cwd=root,
            env={**inherited, **_NO_FETCHING},
            input=stdin,
            capture_output=True,
            timeout=_TIMEOUT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"`git {arguments[0]}` took more than {_TIMEOUT_S} seconds.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"Git could not be started: {error}.") from None
    if done.returncode not in ok:
        said = " ".join(done.stderr.decode(errors="replace").split())[:400]
        raise GitError(_PARTIAL if "promisor" in said else f"`git {arguments[0]}` said: {said}")
    return done.stdout


def run(root: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Like `output`, but None on any failure. For callers that can do without git."""
    try:
        return output(root, *arguments, stdin=stdin)
    except GitError:
        return None


def fields(listed: bytes) -> list[str]:
    """The items that git prints with `-z`."""
    return os.fsdecode(listed).split("\0")[:-1]


def top_of(folder: str) -> str | None:
    """The top folder of the repository that a folder is in, found without running git."""
    for each in (Path(folder), *Path(folder).parents):
        if os.path.isfile(each / ".git") or os.path.exists(each / ".git" / "HEAD"):
            return str(each)
    return None


def prefix_of(root: str) -> str:
    """What git's paths have before the names in a folder: empty at the top, or else `sub/`."""
    return f"{os.path.relpath(root, top_of(root))}/".replace(os.sep, "/").removeprefix("./")


def required_head(root: str) -> str | None:
    """None outside a repository and before its first commit. Raises if git cannot tell."""
    if not top_of(root):
        return None
    return output(root, "rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)).decode()[:-1] or None


def head(root: str) -> str | None:
    """None on any failure."""
    return (run(root, "rev-parse", "--verify", "--quiet", "HEAD") or b"").decode()[:-1] or None


def files(folder: str) -> set[str]:
    """What is tracked or not ignored under `folder`. A repository inside ends in a slash."""
    options = ("-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    names = set()
    for entry in fields(run(folder, "ls-files", *options) or b""):
        if entry.startswith("? "):
            names.add(entry[2:])
        else:
            about, _, name = entry.partition("\t")
            names.add(f"{name}/" if about.startswith(_SUBMODULE_MODE, 2) else name)
    return names


def revisions(root: str, name: str, limit: int, tips: Sequence[str] = ("HEAD",)) -> list[str]:
    """The id of each blob that a file has been, newest first, through renames and merges."""
    listed = output(
        root,
        *("log", "--follow", "--topo-order", f"--max-count={limit}", "--format=", "--raw"),
        *(*_PLAIN_DIFF, "--root", "--no-abbrev", "--no-color", "--diff-merges=first-parent"),
        *("--encoding=UTF-8", *tips, "--", name),
    )
    change = r"(?:^|\0)\s*:\d+ \d+ \w+ (\w+) [^D]\d*(?=\0)"  # A deletion has no new blob.
    return re.findall(change, os.fsdecode(listed))


def deleted(root: str, *diff_command: str) -> list[str]:
    """The files that a diff or a log shows as deleted, or as renamed to something else."""
    options = (*_PLAIN_DIFF, "--no-renames", "--diff-filter=D", "--name-only")
    return [name.lstrip("\n") for name in fields(output(root, *diff_command, *options, "--"))]


def attributes(root: str, names: Sequence[str], *wanted: str) -> dict[str, dict[str, str]]:
    """For each file, those of the wanted attributes that it has."""
    request = b"".join(os.fsencode(name) + b"\0" for name in names)
    listed = fields(output(root, "check-attr", "-z", "--stdin", *wanted, stdin=request))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, attribute, value in zip(listed[::3], listed[1::3], listed[2::3], strict=True):
        if value not in ("unspecified", "unset"):
            found[name][attribute] = value
    return found


def is_shallow(root: str) -> bool:
    return run(root, "rev-parse", "--is-shallow-repository") == b"true\n"


def ancestry(root: str, start: str, name: str, limit: int) -> dict[str, list[str]]:
    """The commits that changed a file, children first, each with the nearest such ancestors."""
    arguments = ("--parents", "--topo-order", f"--max-count={limit}", start, "--", name)
    lines = output(root, "rev-list", *arguments).decode().splitlines()
    return {commit: parents for commit, *parents in map(str.split, lines)}


def renames(root: str, *diff_command: str) -> dict[str, str]:
    """The old name of each file that a diff shows as renamed, by its new name."""
    options = (*_PLAIN_DIFF, "-r", "-M", "--diff-filter=R", "--name-status")
    listed = fields(output(root, *diff_command, *options, "--"))
    return dict(zip(listed[2::3], listed[1::3], strict=True))


def blobs(root: str, objects: Sequence[str]) -> list[bytes | None]:
    """The content of each object, named by id or by `at`. None for one that is not a file."""
    asked = [name for name in dict.fromkeys(objects) if "\n" not in name and name[-1:] != "\r"]
    ids, missing = {}, []
    for name, header in zip(asked, _batch(root, "--batch-check", asked).split(b"\n"), strict=False):
        words = header.split()
        if header.endswith(b" missing"):
            missing.append(name)
        elif words[1] == b"blob" and int(words[2]) <= MAX_FILE_BYTES:
            ids[name] = words[0].decode()
    _require_absent(root, missing)
    listed = _batch(root, "--batch", list(dict.fromkeys(ids.values())))
    contents = {}
    position = 0
    while position < len(listed):
        start = listed.index(b"\n", position) + 1
        blob, _, size = listed[position:start].split()
        contents[blob.decode()] = listed[start : start + int(size)]
        position = start + int(size) + 1
    return [contents.get(ids.get(name, "")) for name in objects]


def _require_absent(root: str, objects: Sequence[str]) -> None:
    """Git says "missing" both for a path that a commit never had, and for an object not fetched."""
    paths = defaultdict(list)
    for commit, _, path in (name.partition(":") for name in objects):
        if not path or not commit:  # Named by its id, or in the index.
            raise GitError(_PARTIAL)
        paths[commit].append(path)
    for commit, some in paths.items():
        entries = fields(output(root, "ls-tree", "-z", commit, "--", *some))
        if any(entry.split()[1] == "blob" for entry in entries):
            raise GitError(_PARTIAL)


def at(commit: str, name: str) -> str:
    """The object name of a workspace's file at a commit."""
    return f"{commit}:./{name}"


def _batch(root: str, mode: str, objects: Sequence[str]) -> bytes:
    request = b"".join(os.fsencode(name) + b"\n" for name in objects)
    return output(root, "cat-file", mode, stdin=request) if objects else b""
