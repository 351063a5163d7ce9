"""The pieces whose lines stand in a file, though they may not have written them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lsp_server.align.layout import DISTINCTIVE, MIN_BLOCK_LINES, keys_of, says_enough, weight
from lsp_server.anchors.text import Lines
from lsp_server.errors import HashlineError
from lsp_server.store import operations, steps
from lsp_server.store.database import Store
from lsp_server.store.operations import Act
from lsp_server.workspace import git
from lsp_server.workspace.files import decode
from lsp_server.workspace.workspace import Workspace

_NAMED = "id IN (SELECT value FROM json_each(?))"


def doubtful(home: Workspace, log: Store, lines: Lines, authors: Sequence[int]) -> Iterator[int]:
    """Those among the authors of a file's lines, which are pieces in `log` or 0."""
    left = defaultdict(list)
    for key, author in zip(keys_of(lines), authors, strict=False):
        if author:
            left[author].append(key)
    condition = f"operation IN (SELECT operation FROM deltas WHERE {_NAMED})"
    effects = list(steps.effects(log, condition, json.dumps([*left])))
    numbers = json.dumps([number for number, *_ in effects])
    logged = operations.select(log, f"WHERE {_NAMED}", numbers)
    heads = {each.id: each.head for each in logged if each.kind is Act.COMMAND and each.head}
    existing = _existing(home, {*heads.values()})
    heads = {number: head for number, head in heads.items() if head in existing}
    objects = [git.at(heads[number], path) for number, path, _ in effects if number in heads]
    blobs = iter(git.blobs(home.root, objects))
    for number, path, effect in effects:
        committed: set[str] = set()
        if number in heads and (blob := next(blobs)):
            with suppress(HashlineError):
                committed = set(keys_of(decode(blob, path, effect.encoding).lines))
        for piece in effect.pieces:
            if keys := left.get(piece.id):
                is_restored = committed.issuperset(keys)  # As by `git restore`.
                if is_restored or _is_remnant(keys, piece.new.size):
                    yield piece.id


def _existing(home: Workspace, commits: set[str]) -> set[str]:
    """Git prunes the commits that a rebase or an amend left behind."""
    command = ("rev-list", "--no-walk", "--ignore-missing", "--stdin")
    request = "".join(f"{commit}\n" for commit in commits).encode()
    return {*git.output(home.root, *command, stdin=request).decode().split()} if commits else set()


def _is_remnant(keys: Sequence[str], size: int) -> bool:
    """Whether only boilerplate is left of many lines. What replaced them may have its own."""
    is_telling = says_enough(keys) or max(map(weight, keys)) >= DISTINCTIVE
    return not is_telling and size > MIN_BLOCK_LINES and size >= 2 * len(keys)
