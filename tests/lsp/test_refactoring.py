"""Citations and plans in an editor, as code is renamed, moved and reformatted."""

import pytest

from scripts.editor import position
from tests.support.shop import CART, RECEIPT, anchor

HELPER = """\
def shipping(weight, zone):
    base = RATES[zone] * weight
    surcharge = fuel_surcharge(zone)
    return round(base + surcharge, 2)
"""
SOURCE = f"import math\n\n\n{HELPER}"
CITATION = f"lib/ship.py:{anchor(SOURCE, 6)}"


@pytest.fixture
def cited(shop):
    shop.write("lib/ship.py", SOURCE)
    shop.write("lib/rates.py", "RATES = {}\n")
    shop.write("NOTES.md", f"See {CITATION}.\n")
    shop.commit()
    return shop


def renaming(editor, old, new):
    return {"files": [{"oldUri": editor.uri(old), "newUri": editor.uri(new)}]}


def hover(editor, name="NOTES.md"):
    return editor.ask("hover", name, position=position((0, 8)))["contents"]["value"]


@pytest.mark.parametrize("old, new", [("lib/ship.py", "lib/post.py"), ("lib", "src")])
def test_a_rename_offers_to_update_what_cites_the_file(cited, start, old, new):
    editor = start()
    editor.apply_edit(editor.wire.request("workspace/willRenameFiles", renaming(editor, old, new)))
    editor.rename(old, new)
    assert editor.text("NOTES.md") == f"See {CITATION.replace(old, new)}.\n"
    editor.diagnostics("NOTES.md", [])


def test_a_rename_of_a_file_that_nothing_cites_offers_nothing(cited, start):
    editor = start()
    files = renaming(editor, "lib/rates.py", "lib/prices.py")
    assert editor.wire.request("workspace/willRenameFiles", files) is None


def test_after_a_rename_a_closed_document_has_diagnostics_until_it_is_mended(cited, start):
    editor = start()
    editor.rename("lib", "src")
    editor.wire.notify("workspace/didRenameFiles", renaming(editor, "lib", "src"))
    [found] = editor.diagnostics("NOTES.md", ["anchor-moved"])
    assert "src/ship.py" in found["message"]
    assert cited.run("check", "--fix").returncode == 0
    editor.diagnostics("NOTES.md", [])


def test_a_block_that_is_cut_and_pasted_into_another_buffer(cited, start):
    editor = start("NOTES.md", "lib/ship.py", "lib/rates.py")
    editor.diagnostics("NOTES.md", [])
    editor.type("lib/ship.py", "", (3, 0), (7, 0))
    editor.diagnostics("NOTES.md", ["anchor-gone"])
    editor.type("lib/rates.py", HELPER, (1, 0))
    [found] = editor.diagnostics("NOTES.md", ["anchor-moved"])
    [place] = editor.ask("definition", "NOTES.md", position=position((0, 8)))
    assert (place["uri"], place["range"]["start"]["line"]) == (editor.uri("lib/rates.py"), 3)
    assert found["relatedInformation"][0]["location"] == place
    assert hover(editor).startswith("Then and now, at line 4 of `lib/rates.py`:")
    editor.run(editor.actions("NOTES.md", (0, 8))["Update the moved anchor to lib/rates.py"])
    assert editor.text("NOTES.md").startswith("See lib/rates.py:4:")
    editor.diagnostics("NOTES.md", [])


def test_a_block_that_turns_up_later_in_a_new_file_on_disk(cited, start):
    editor = start("NOTES.md")
    cited.write("lib/ship.py", "import math\n")
    editor.diagnostics("NOTES.md", ["anchor-gone"])
    cited.write("lib/post.py", HELPER)
    editor.diagnostics("NOTES.md", ["anchor-moved"])


def test_a_reformatted_line(cited, start):
    editor = start("NOTES.md", "lib/ship.py")
    editor.change("lib/ship.py", [{"text": SOURCE.replace("    ", "\t")}])
    [found] = editor.diagnostics("NOTES.md", ["anchor-reformatted"])
    assert found["severity"] == 3
    assert hover(editor).startswith("Then:")  # The diagnostic has said the rest.
    editor.run(editor.actions("NOTES.md", (0, 8))["Update the reformatted anchor"])
    assert editor.text("NOTES.md") == f"See lib/ship.py:{anchor(editor.text('lib/ship.py'), 6)}.\n"
    editor.diagnostics("NOTES.md", [])


FILE_PLAN = f"""\
create lib/tax.py
+RATE = 1
file cart.py
move {anchor(CART, 1)} to lib/tax.py
indent {anchor(CART, 5)} by 4
rename cart.py to basket.py
remove receipt.py
"""
BASKET = CART.partition("\n")[2].replace("    subtotal =", "        subtotal =")


def with_file_plan(start, shop, *names, **options):
    for name in ("cart.py", "receipt.py"):
        shop.read(name)
    editor = start(*names, **options)
    editor.open("files.hashline", FILE_PLAN)
    editor.diagnostics("files.hashline", [])
    return editor, {
        "command": "hashline.apply",
        "arguments": [{"uri": editor.uri("files.hashline")}],
    }


def test_file_operations_go_through_the_editor_and_keep_unsaved_text(start, shop):
    editor, _ = with_file_plan(start, shop, "cart.py", "receipt.py")
    editor.type("cart.py", "# typed\n", (6, 0))
    assert editor.run(editor.actions("files.hashline", (0, 0))["Apply the plan (5 edits)"])[
        "applied"
    ]
    assert (editor.text("basket.py"), shop.text("basket.py")) == (BASKET + "# typed\n", CART)
    assert editor.text("lib/tax.py") == "RATE = 1\nTAX = 0.2\n"
    assert not any((shop.root / name).exists() for name in ("cart.py", "receipt.py"))
    editor.diagnostics("files.hashline", ["edit-applied"] * 5)


def test_an_editor_without_file_operations_leaves_closed_files_to_the_disk(start, shop):
    editor, command = with_file_plan(start, shop, "cart.py", hello={"capabilities": {}})
    assert editor.run(command)["error"]["code"] == "editor-refused"
    assert (shop.text("receipt.py"), (shop.root / "lib").exists()) == (RECEIPT, False)
    editor.close("cart.py")
    assert editor.run(command)["applied"] == 5
    assert shop.text("basket.py") == BASKET


def test_an_agents_rename_of_an_unsaved_file_goes_through_the_editor(editor, shop):
    shop.read("cart.py")
    editor.type("cart.py", "# typed\n", (0, 0))
    editor.hints("cart.py")
    assert shop.edit("cart.py", {"rename_file": {"to": "basket.py"}}) == "ok"
    assert (editor.text("basket.py"), shop.text("basket.py")) == ("# typed\n" + CART, CART)


def test_the_preview_and_the_outline_know_file_operations(start, shop):
    editor, _ = with_file_plan(start, shop)
    files = {
        each["name"]: each for each in editor.ask("hashline/preview", "files.hashline")["files"]
    }
    assert (files["lib/tax.py"]["created"], files["receipt.py"]["removed"]) == (True, True)
    assert (files["cart.py"]["renamedTo"], files["cart.py"]["after"]) == (
        editor.uri("basket.py"),
        BASKET,
    )
    names = [each["name"] for each in editor.ask("documentSymbol", "files.hashline")]
    assert names == [
        "create lib/tax.py",
        "cart.py",
        "rename cart.py to basket.py",
        "remove receipt.py",
    ]
