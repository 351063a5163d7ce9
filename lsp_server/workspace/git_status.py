"""Which files differ from git's HEAD."""

import os
from typing import NamedTuple

from lsp_server.workspace import git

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
            status.changed.setdefault(name, None)
            if entry[0] == "1" and fields[3].startswith("100"):
                status.changed[name] = Committed(fields[6], fields[3] == "100755")
            status.unmerged.update([name] * (entry[0] == "u"))
    return status


def filtered(root: str, names: list[str]) -> set[str]:
    """Those of the files whose text git converts by more than line endings when it stores them."""
    if not names:
        return set()
    attributes = ("filter", "ident", "working-tree-encoding")
    request = os.fsencode("".join(f"{name}\0" for name in names))
    output = git.run(root, "check-attr", "-z", "--stdin", *attributes, stdin=request)
    if output is None:
        return set(names)
    fields = os.fsdecode(output).split("\0")
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return {name for name, value in pairs if value not in ("unspecified", "unset")}
