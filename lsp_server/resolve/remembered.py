"""Keeping the resolver's slow answers in the store, so that a later check need not repeat them."""

import os
from collections.abc import Callable
from typing import TypeVar

from lsp_server import align
from lsp_server.maps.version import source_digest
from lsp_server.store.database import Store
from lsp_server.store.memos import Memo

T = TypeVar("T")


def remembered(
    store: Store,
    memo: Memo[tuple[str, T]],
    key: str,
    inputs: str,
    compute: Callable[[], T],
    may_keep: Callable[[], bool] = lambda: True,
) -> T:
    """The value that `compute` gives. It is kept until `inputs` or the resolver changes."""
    stamp = f"{source_digest(align.__path__[0], os.path.dirname(__file__))}:{inputs}"
    if (known := memo.get(store, key)) and known[0] == stamp:
        return known[1]
    found = compute()
    if may_keep():
        memo.put(store, (stamp, found), key)
    return found
