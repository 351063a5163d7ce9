"""A glob, matched one folder at a time so that a walk enters only the folders that it must."""

import re
from fnmatch import fnmatchcase

MAX_DEPTH = 200
_WILDCARD = re.compile(r"[*?[]")
_ANY_FOLDERS = "**"


def has_wildcard(text: str) -> bool:
    return bool(_WILDCARD.search(text))


class Glob:
    """Names are relative to the workspace. A folder that matches stands for all that is in it."""

    def __init__(self, pattern: str) -> None:
        parts = [] if pattern == "." else pattern.split("/")
        while parts[-1:] == [_ANY_FOLDERS]:
            parts.pop()
        self._parts = parts
        fixed = next((i for i, part in enumerate(parts) if has_wildcard(part)), len(parts))
        self.base = "/".join(parts[:fixed])
        """The file or folder that holds every match; empty for the workspace."""
        self._folders = {"": self._past_empty_matches({0})}

    def covers(self, name: str) -> bool:
        return len(self._parts) in (self._positions(name) if name else self._folders[""])

    def progress(self, folder: str) -> frozenset[int]:
        """Equal for folders whose contents match alike; empty where nothing in it can match."""
        return frozenset(self._positions_in(folder))

    def spells_out(self, folder: str) -> bool:
        return folder.rpartition("/")[2] in self._parts

    def _positions_in(self, folder: str) -> set[int]:
        if folder not in self._folders:
            self._folders[folder] = self._positions(folder)
        return self._folders[folder]

    def _positions(self, name: str) -> set[int]:
        """Each number of the pattern's parts that `name` can have used up."""
        folder, _, last = name.rpartition("/")
        before = self._positions_in(folder)
        if len(self._parts) in before:
            return before
        after = set()
        for at in before:
            part = self._parts[at]
            if part == _ANY_FOLDERS:
                after.add(at)
            # `app/[id]` is a real folder's name; and `fnmatch` knows only `[!a]` for `[^a]`.
            elif part == last or fnmatchcase(last, part.replace("[^", "[!")):
                after.add(at + 1)
        return self._past_empty_matches(after)

    def _past_empty_matches(self, positions: set[int]) -> set[int]:
        for at, part in enumerate(self._parts):
            if part == _ANY_FOLDERS and at in positions:
                positions.add(at + 1)
        return positions
