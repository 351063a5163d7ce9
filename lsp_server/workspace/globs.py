"""Globs: the syntax of .gitignore, and braces as in `*.{ts,tsx}`. pathspec does the matching."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import lru_cache
from typing import TYPE_CHECKING

from lsp_server.anchors.rows import encodable
from lsp_server.errors import HashlineError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_ALTERNATIVES = 256
_BRACES = re.compile(r"(?<!\\)\{([^{},]*,[^{}]*)\}")
_ANY_FOLDERS = "**"


def has_wildcard(text: str) -> bool:
    return bool(re.search(r"[*?[]", text) or _BRACES.search(text))


def escape(name: str) -> str:
    """A glob that matches only this name."""
    return re.sub(r"[*?[{\\]", r"\\\g<0>", name)


def expand_braces(glob: str) -> list[str]:
    pending, expanded = [glob], list[str]()
    while pending:
        glob = pending.pop()
        if braces := _BRACES.search(glob):
            before, after = glob[: braces.start()], glob[braces.end() :]
            pending += [before + choice + after for choice in braces[1].split(",")]
        else:
            expanded.append(glob)
        if len(pending) + len(expanded) > MAX_ALTERNATIVES:
            raise HashlineError("invalid-glob", f"A glob has over {MAX_ALTERNATIVES} alternatives.")
    return expanded


def ignore_spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    """The lines of a .gitignore, in which braces are plain characters."""
    from pathspec import GitIgnoreSpec  # Slow to import, and most commands need no glob.

    lines = [encodable(line) for line in lines]
    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception as error:  # pathspec lets the regular-expression engine's errors through.
        raise HashlineError("invalid-glob", f"{', '.join(lines)}: {error}") from None


@lru_cache(maxsize=256)
def matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """A test of file names. A glob without a `/` fits at any depth, and `!` makes an exception."""
    spec = ignore_spec(line for glob in globs for line in expand_braces(glob))
    # pathspec matches with RE2, which only takes valid UTF-8.
    return lambda name: spec.match_file(encodable(name))


def _name_matcher(part: str) -> Callable[[str], object]:
    """A test of one path component. `*.py` and its like spare a cache hit pathspec's import."""
    is_plain = re.fullmatch(r"[\w.*?-]+", part)
    return re.compile(translate(part)).match if is_plain else matcher((f"/{part}",))


class Glob:
    """One glob that starts at the workspace's root, for a walk that enters few folders.

    It is matched one path component at a time. A folder that matches covers all that is in it.
    """

    def __init__(self, pattern: str) -> None:
        parts = [] if pattern == "." else pattern.split("/")
        while parts[-1:] == [_ANY_FOLDERS]:
            parts.pop()
        self._parts = parts
        fixed = next((i for i, part in enumerate(parts) if has_wildcard(part)), len(parts))
        self.base = "/".join(parts[:fixed])
        """The file or folder that holds every match; empty for the workspace."""
        self._wildcards = {
            part: _name_matcher(part)
            for part in parts
            if part != _ANY_FOLDERS and has_wildcard(part)
        }
        self._folders = {"": self._skip_any_folders({0})}

    def covers(self, name: str) -> bool:
        folder, _, last = name.rpartition("/")
        before, count = self.progress(folder), len(self._parts)
        return count in before or (bool(name) and count - 1 in before and self._fits(-1, last))

    def progress(self, folder: str) -> frozenset[int]:
        """Equal for folders whose contents match alike; empty where nothing in it can match."""
        if folder not in self._folders:
            self._folders[folder] = self._positions(folder)
        return self._folders[folder]

    def spells_out(self, folder: str) -> bool:
        return folder.rpartition("/")[2] in self._parts

    def _positions(self, name: str) -> frozenset[int]:
        """How many of the glob's components `name` has matched. `**` allows several answers."""
        folder, _, last = name.rpartition("/")
        before = self.progress(folder)
        if len(self._parts) in before:
            return before
        after = set()
        for at in before:
            if self._parts[at] == _ANY_FOLDERS:
                after.add(at)
            elif self._fits(at, last):
                after.add(at + 1)
        return self._skip_any_folders(after)

    def _fits(self, at: int, component: str) -> bool:
        part = self._parts[at]
        # Equality comes first because `app/[id]` is often a folder's real name.
        return part == component or bool(
            part in self._wildcards and self._wildcards[part](component)
        )

    def _skip_any_folders(self, positions: set[int]) -> frozenset[int]:
        """`**` may also match no folder at all."""
        for at, part in enumerate(self._parts):
            if part == _ANY_FOLDERS and at in positions:
                positions.add(at + 1)
        return frozenset(positions)
