"""Typed values survive the store, and anything else reads as absent."""

import pytest

from lsp_server.align.placement import Placement, State
from lsp_server.anchors.anchor import Span
from lsp_server.store import records
from lsp_server.store.memos import Memo

PLACED = Placement(State.AMBIGUOUS, Span(1, 2), (Span(3, 4),), "a.py")


def test_a_memo_comes_back_with_its_types(project):
    store, memo = project.session().store, Memo("test", dict[str, Placement | None])
    memo.put(store, {"a": PLACED, "b": None}, "key", 1)
    assert repr(memo.get(store, "key", 1)) == repr({"a": PLACED, "b": None})
    assert memo.get(store, "key", 2) is None and memo.exists(store)
    assert memo.take(store, "key", 1) and not memo.exists(store)


@pytest.mark.parametrize(
    "stored",
    [
        '{"span": {"stop": 2, "start": 1}, "dropped": 0, "state": "fresh"}',
        '["fresh", [1, 2], [], null]',
    ],
)
def test_fields_are_read_by_name_or_by_position(stored):
    assert records.loads(Placement, stored) == Placement(State.FRESH, Span(1, 2))


@pytest.mark.parametrize(
    "stored", [None, "", "{", "7", '["fresh"]', '["new", [1, 2]]', '["fresh", [1, "2"]]', b"\xff"]
)
def test_a_value_of_another_shape_is_absent(stored):
    assert records.loads(Placement, stored) is None
