"""The paths that an argument stands for, whether or not they still exist."""

import glob
import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from typing import NamedTuple

from lsp_server.shell.words import Word


class PathPattern(NamedTuple):
    base: str
    """The absolute path up to the first wildcard. Links among its folders are followed."""
    wildcards: tuple[str, ...]
    """A glob for each further name."""
    selects: Callable[[str], bool] | None
    """Which paths at or below a match are meant too, given relative to it."""

    def covers(self, path: str) -> bool:
        names = os.path.normcase(_entry(path)).split(os.sep)
        base = os.path.normcase(self.base).rstrip(os.sep).split(os.sep)
        rest = names[len(base) :]
        if names[: len(base)] != base or len(rest) < len(self.wildcards):
            return False
        for name, wildcard in zip(rest, self.wildcards, strict=False):
            is_hidden = name[:1] == "." and wildcard[:1] != "."
            if name != wildcard and (is_hidden or not fnmatch(name, wildcard)):
                return False
        below = "/".join(rest[len(self.wildcards) :])
        return self.selects(below) if self.selects else not below

    def bases(self) -> list[str]:
        return [self.base]

    def existing(self) -> list[str]:
        """The paths that match now. A folder stands for what is below it."""
        paths = sorted(glob.glob(os.path.join(glob.escape(self.base), *self.wildcards)))
        if self.selects in (None, everything):
            return [path for path in paths if self.selects or not os.path.isdir(path)]
        return [each for path in paths for each in _files_in(path) if self.covers(each)]


def everything(_: str) -> bool:
    return True


def pattern_of(
    word: Word, folder: str | None, is_tree: bool = False, follows: bool = False
) -> list[PathPattern]:
    """What a word names; nothing if that is not known. `follows` is for writes through a link."""
    if not word.pattern or not (folder or os.path.isabs(word.text)):
        return []
    path = os.path.join(folder or "", word.text)
    globs = os.path.join(glob.escape(folder or ""), word.pattern)
    wildcards: list[str] = []
    # `app/[id]` is often a folder's real name, and a glob that matches nothing stays as it is.
    while glob.escape(path) != globs and not os.path.lexists(path):
        if (parent := os.path.dirname(path)) == path:
            return []
        wildcards.insert(0, os.path.basename(globs).replace("[^", "[!"))
        path, globs = parent, os.path.dirname(globs)
    is_folder = bool(wildcards or word.selects) or os.path.basename(path) in ("", ".", "..")
    base = os.path.realpath(path) if follows or is_folder else _entry(path)
    selects = word.selects or (everything if is_tree else None)
    if wildcards[-1:] == [""] and selects is everything:
        selects = bool  # `*/` matches only folders, so only what is below a match.
    return [PathPattern(base, tuple(filter(None, wildcards)), selects)]


def _entry(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _files_in(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = (each for each in folders if each != ".git")
        yield from (os.path.join(folder, name) for name in names)
