"""Finding a program's file. Windows would look in the current folder first, and so does
`shutil.which` there, so neither is left to search."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

_MARKERS = (".git", "hashline.toml")
# PATHEXT also lists kinds of file that only a shell can open.
_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def path_folders() -> tuple[str, ...]:
    """The folders on PATH. On Windows, one may be in quotes."""
    return tuple(each.strip('"') if os.name == "nt" else each for each in os.get_exec_path())


def program_at(path: str) -> str | None:
    """The program that a path names. On Windows, `npm` names `npm.cmd`."""
    has_ending = os.name != "nt" or path.lower().endswith(_WINDOWS_ENDINGS)
    paths = [path] if has_ending else [path + ending for ending in _WINDOWS_ENDINGS]
    return next((each for each in paths if os.path.isfile(each) and os.access(each, os.X_OK)), None)


def programs_in(folders: Iterable[str], name: str) -> Iterator[str]:
    return filter(None, (program_at(os.path.join(folder, name)) for folder in folders))


def system_program(name: str) -> str:
    """The full path of one of Windows's own programs."""
    windows = os.environ.get("SYSTEMROOT", r"C:\Windows")
    return rf"{windows}\System32\{name}"


def trusted_program(name: str, root: str) -> str | None:
    """The full path of a program on PATH that did not come with the files of a workspace."""
    return _trusted_program(name, root, path_folders())


@lru_cache(maxsize=64)
def _trusted_program(name: str, root: str, folders: tuple[str, ...]) -> str | None:
    start = Path(root).resolve()
    marked = (each for each in start.parents if any((each / n).exists() for n in _MARKERS))
    # The home folder and the root of the disk hold the user's own programs.
    untrusted = {start, *marked} - {Path(os.path.expanduser("~")).resolve(), Path(start.anchor)}
    untrusted = set(filter(os.path.exists, untrusted))
    for found in map(Path, programs_in(filter(os.path.isabs, folders), name)):
        around = (found.parent.resolve() / name).parents, found.resolve().parents
        # Folders are compared as files, because PATH may spell one in another case.
        if not any(each.samefile(bad) for part in around for each in part for bad in untrusted):
            return str(found)
    return None
