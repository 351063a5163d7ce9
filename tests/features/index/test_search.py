import pytest

from lsp_server.anchors.text import Text
from lsp_server.features.index import search
from lsp_server.features.index.index import index
from lsp_server.features.index.search import search_symbols


@pytest.fixture
def workspace(project):
    project.write("a.py", "def to_tally(): ...\ndef subtotal(): ...\ndef other(): ...\n")
    project.write("b.py", "def totals(): ...\nclass Cart:\n    def Total(self): ...\n")
    project.write("c.json", '{"total": 1}')
    workspace = project.session().workspace
    index(workspace)
    return workspace


def found(workspace, query, limit=10):
    return [
        f"{match.file_name}:{match.symbol.name_line + 1} {match.qualified_name}"
        for match in search_symbols(workspace, query, limit)
    ]


def test_the_best_fit_comes_first(workspace):
    ranked = ["b.py:3 Cart.Total", "b.py:1 totals", "a.py:2 subtotal", "a.py:1 to_tally"]
    for limit in range(6):
        assert found(workspace, "total", limit) == ranked[:limit]


@pytest.mark.parametrize(
    ("query", "count"),
    [("cart", 1), ("Cart.tot", 1), ("Cart::t", 1), ("", 6), (".*", 0), ("]\\^", 0)],
)
def test_queries(workspace, query, count):
    assert len(found(workspace, query)) == count


def test_changes_since_the_index_are_found(workspace, project):
    project.write("a.py", "\n\ndef fresh(): ...\n")
    project.write("new.rs", "fn fresher() {}")
    assert found(workspace, "fresh") == ["a.py:3 fresh", "new.rs:1 fresher"]


def test_no_position_is_stale_even_with_no_time_to_catch_up(workspace, project, monkeypatch):
    monkeypatch.setattr(search, "_CATCH_UP_S", -1)
    project.write("a.py", "\n\n\ndef subtotal(): ...\n")
    (project.root / "b.py").unlink()
    assert found(workspace, "total") == ["a.py:4 subtotal"]


def test_unsaved_text_is_searched(workspace, project):
    buffers = {str(project.root / "a.py"): Text("def typed(): ...")}

    class Editor:
        def unsaved_paths(self):
            return set(buffers)

        def unsaved_text(self, path, name):
            return buffers.get(path)

    workspace.editors = Editor()
    assert found(workspace, "typed") == ["a.py:1 typed"]
    assert found(workspace, "subtotal") == []


def test_damaged_names_hide_nothing(workspace):
    workspace.store.rows("UPDATE maps SET names = x'00'")
    assert found(workspace, "subtotal") == ["a.py:2 subtotal"]
