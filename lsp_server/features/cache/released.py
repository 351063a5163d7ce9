"""Judging the entries and tickets of version 0.1.0, which recorded less about their inputs.

That version kept no permissions, no folders and fewer of a command's scripts. Where the file system
shows no change to one of those since the entry was stored, it counts as it is now.
"""

import os

from lsp_server.features.cache.inputs import MODE, PART, State
from lsp_server.features.cache.walk import is_covered
from lsp_server.workspace.globs import Glob


def is_released_format(inputs: dict[str, str]) -> bool:
    return not any(MODE in value for value in inputs.values())


def upgraded_inputs(
    inputs: dict[str, str], stored_at: float, now: State, root: str
) -> dict[str, str]:
    """`inputs` as this version would have recorded them."""
    if not is_released_format(inputs):
        return inputs
    scopes = (now.request.scope, *now.request.earlier_scopes)
    globs = [Glob(item.path) for scope in scopes for item in scope if item.kind == "glob"]
    upgraded = dict(inputs)
    for name, value in now.inputs.items():
        if name in inputs:
            is_plausible = inputs[name] == value.partition(MODE)[0]
        else:
            is_plausible = PART not in name and (name.endswith("/") or not is_covered(name, globs))
        if is_plausible and (PART in name or _changed_at(os.path.join(root, name)) <= stored_at):
            upgraded[name] = value
    return upgraded


def _changed_at(path: str) -> float:
    try:
        return max(os.stat(path).st_ctime, os.lstat(path).st_ctime)
    except OSError:  # What cannot be read has no permissions to compare.
        return 0
