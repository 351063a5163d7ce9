"""Which files differ from git's HEAD."""

import os
from typing import NamedTuple

from lsp_server.workspace import git

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Status(NamedTuple):
    head: str | None
    changed: dict[str, str]
    """By each name in the workspace, the id of its blob in HEAD; empty if HEAD has none."""
    unmerged: set[str]


def status_of(root: str) -> Status | None:
    """None where git cannot say. Submodules and nested repositories are left out."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    output = git.run(root, "status", *options, "-uall", "--ignore-submodules=all", "--", ".")
    if output is None:
        return None
    top = root
    while not os.path.lexists(os.path.join(top, ".git")) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    prefix = "" if top == root else os.path.relpath(root, top).replace(os.sep, "/") + "/"
    status = Status(None, {}, set())
    for entry in os.fsdecode(output).split("\0"):
        if entry.startswith("# branch.oid "):
            status = status._replace(head=entry.split()[-1])
        elif entry[:1] in _FIELDS_BEFORE_PATH and not entry.endswith("/"):
            *fields, path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])
            name = path.removeprefix(prefix)
            blob = fields[6] if entry[0] == "1" and fields[6].strip("0") else ""
            status.changed[name] = blob or status.changed.get(name, "")
            status.unmerged.update([name] * (entry[0] == "u"))
    return status
