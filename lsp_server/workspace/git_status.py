"""Which files differ from git's HEAD."""

import os
from typing import NamedTuple

from lsp_server.workspace import git
from lsp_server.workspace.changed_files import without_filters

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Committed(NamedTuple):
    blob: str
    is_executable: bool


class Status(NamedTuple):
    head: str | None
    changed: dict[str, Committed | None]
    """By each name in the workspace, the file that HEAD has, if any."""
    unmerged: set[str]


def status_of(root: str) -> Status | None:
    """None outside a repository. Submodules and nested repositories are left out.

    Raises `git.GitError` if git cannot say.
    """
    if (top := git.top_of(root)) is None:
        return None
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    output = git.output(
        root, *without_filters(root), "status", *options, "--ignore-submodules=all", "--", "."
    )
    prefix = "" if top == root else os.path.relpath(root, top).replace(os.sep, "/") + "/"
    status = Status(None, {}, set())
    for entry in git.fields(output):
        if entry.startswith("# branch.oid "):
            status = status._replace(head=entry.split()[-1])
        elif entry[:1] in _FIELDS_BEFORE_PATH and not entry.endswith("/"):
            *fields, path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])
            name = path.removeprefix(prefix)
            status.changed.setdefault(name, None)
            if entry[0] == "1" and fields[3].startswith("100"):
                status.changed[name] = Committed(fields[6], fields[3] == "100755")
            if entry[0] == "u":
                status.unmerged.add(name)
    return status
