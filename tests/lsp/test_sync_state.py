"""Which buffers count as unsaved, which LSP itself never says."""

import pytest

from lsp_server.errors import HashlineError
from lsp_server.workspace.editors import RunningEditors
from tests.support.shop import CART, CART_AFTER

TYPED = "# typed\n"


def seen(editor, shop, name="cart.py"):
    """The unsaved text that an agent gets, or the refusal's code."""
    editor.hints(name)
    try:
        text = RunningEditors().unsaved_text(str(shop.root / name), name)
    except HashlineError as error:
        return error.code
    return text and text.raw


@pytest.mark.posix
def test_one_file_under_two_names(start, shop):
    (shop.root / "link.py").symlink_to("cart.py")
    editor = start("cart.py", "link.py", "fix.hashline")
    editor.type("cart.py", TYPED, (0, 0))
    assert seen(editor, shop) == TYPED + CART
    editor.run({"command": "hashline.apply", "arguments": [{"uri": editor.uri("fix.hashline")}]})
    assert (editor.text("cart.py"), editor.text("link.py")) == (TYPED + CART_AFTER, CART)
    editor.type("link.py", "# other\n", (0, 0))
    assert seen(editor, shop) == "editor-conflict"


def test_a_reloaded_file_that_is_not_utf_8_is_clean(start, shop):
    shop.write("cart.py", b"# caf\xe9\n")
    editor = start("cart.py")
    assert seen(editor, shop) is None
    shop.write("cart.py", b"# typed\n# caf\xe9\n")
    editor.type("cart.py", TYPED, (0, 0))
    assert seen(editor, shop) is None


def test_a_new_file_with_nothing_typed_yields_to_the_disk(editor, shop):
    editor.open("new.py", "")
    assert seen(editor, shop, "new.py") is None
    shop.write("new.py", CART)
    assert seen(editor, shop, "new.py") is None


def test_a_formatter_that_rewrites_a_file_as_it_is_saved_wins(editor, shop):
    editor.type("cart.py", TYPED, (0, 0))
    assert seen(editor, shop) == TYPED + CART
    shop.write("cart.py", CART + "# formatted\n")
    editor.wire.notify("textDocument/didSave", {"textDocument": {"uri": editor.uri("cart.py")}})
    assert seen(editor, shop) is None


def test_typing_outlives_the_deletion_of_its_file(editor, shop):
    editor.type("cart.py", TYPED, (0, 0))
    (shop.root / "cart.py").unlink()
    assert seen(editor, shop) == TYPED + CART


def test_an_auto_save_of_an_older_text_is_no_conflict(editor, shop):
    for count in range(1, 4):
        editor.type("cart.py", TYPED * 2, (0, 0))
        saved = editor.text("cart.py")
        editor.type("cart.py", "x", (0, 0))
        editor.hints("cart.py")
        shop.write("cart.py", saved)
        if count > 1:  # The notification may be late.
            editor.wire.notify(
                "textDocument/didSave", {"textDocument": {"uri": editor.uri("cart.py")}}
            )
        assert seen(editor, shop) == "x" + saved


def test_the_same_lines_in_another_order_on_disk_are_a_conflict(editor, shop):
    editor.type("cart.py", TYPED, (0, 0))
    editor.type("cart.py", "x", (0, 0))
    editor.hints("cart.py")
    shop.write("cart.py", CART + TYPED)
    assert seen(editor, shop) == "editor-conflict"
