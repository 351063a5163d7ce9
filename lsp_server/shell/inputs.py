"""The two ways in which a tool or a command looks at files."""

from typing import NamedTuple


class Read(NamedTuple):
    """Lines of a file being shown."""

    path: str
    start: int = 0
    """Counted from 0. A negative one counts from the end."""
    stop: int | None = None
    is_whole: bool = False
    """Whether the tool's output is the file's whole text and nothing else."""


class Search(NamedTuple):
    """A look at the names or the contents of the files under a path."""

    path: str
    glob: str = ""
    skips_ignored: bool = False
