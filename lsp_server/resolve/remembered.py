"""Keeping the resolver's slow answers in the store, so that a later check need not repeat them."""

import os
from collections.abc import Callable
from typing import Any

from lsp_server import align
from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.maps.version import source_digest
from lsp_server.store import memos
from lsp_server.store.database import Store


def remembered(
    store: Store,
    key: str,
    inputs: str,
    compute: Callable[[], Any],
    may_keep: Callable[[], bool] = lambda: True,
) -> Any:
    """The JSON value that `compute` gives. It is kept until `inputs` or the resolver changes."""
    stamp = f"{source_digest(align.__path__[0], os.path.dirname(__file__))}:{inputs}"
    if (known := memos.recall(store, key)) and known[0] == stamp:
        return known[1]
    found = compute()
    if may_keep():
        memos.keep(store, key, [stamp, found])
    return found


def placement_from_json(fields: Any) -> Placement:
    state, span, candidates, path, reason = fields
    return Placement(State(state), Span(*span), tuple(Span(*c) for c in candidates), path, reason)
