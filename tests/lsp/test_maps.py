import pytest

from tests.support.cache import Cache
from tests.support.shop import CART, anchor


def test_a_map_indexed_by_the_command_line_is_served_without_parsing(
    start, shop, tmp_path, monkeypatch
):
    shop.run("index")
    # With this on its path, the server cannot parse anything.
    (tmp_path / "sitecustomize.py").write_text("import tree_sitter; del tree_sitter.Parser")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    found = start("cart.py").ask("hashline/map", "cart.py")
    assert found["cached"]
    assert found["symbols"][-1]["anchor"] == f"{anchor(CART, 4)}..{anchor(CART, 6)}"


def test_a_map_is_of_the_buffer(editor):
    editor.type("cart.py", "class Cart:\n    def add(self): ...\n", (0, 0))
    found = editor.ask("hashline/map", "cart.py")
    assert not found["cached"]
    assert found["symbols"][0]["children"][0]["qualifiedName"] == "Cart.add"
    assert editor.ask("hashline/map", "fix.hashline") is None


@pytest.mark.parametrize(("client", "listed"), [("Neovim", True), ("Visual Studio Code", False)])
def test_document_symbols_do_not_double_vs_codes_outline(start, client, listed):
    editor = start("cart.py", "fix.hashline", hello={"clientInfo": {"name": client}})
    assert bool(editor.ask("documentSymbol", "cart.py")) == listed
    sections = editor.ask("documentSymbol", "fix.hashline")
    assert [each["name"] for each in sections] == ["cart.py", "receipt.py"]


def test_the_workspace_is_indexed_in_the_background_with_progress(start, shop):
    editor = start(settings={"maps": {"background_index": True}})

    def kinds():
        return [each["value"]["kind"] for each in editor.wire.params_of("$/progress")]

    editor.wire.wait_for(lambda: "end" in kinds())
    assert kinds()[0] == "begin"
    assert shop.json("index")["parsed"] == 0
    [found] = editor.wire.request("workspace/symbol", {"query": "total"})
    assert found["location"]["uri"] == editor.uri("cart.py")
    assert editor.run({"command": "hashline.clearMaps", "arguments": []}) == {"cleared": 2}


def test_a_cached_result_can_be_read(editor, shop):
    Cache(shop).store("three findings", scope=["cart.py"])
    [entry] = editor.wire.request("hashline/results")["entries"]
    assert editor.wire.request("hashline/result", entry) == {"text": "three findings"}
