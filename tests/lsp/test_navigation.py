from scripts.editor import between, position
from tests.support.shop import CART, anchor

FIX = "fix.hashline"
ON_ANCHOR = position((1, 9))


def completions(editor, text):
    editor.open("new.hashline", text)
    end = position((text.count("\n"), len(text.rpartition("\n")[2])))
    return [
        item["label"] for item in editor.ask("completion", "new.hashline", position=end)["items"]
    ]


def test_definition_and_links_follow_a_moved_line(editor):
    editor.type("cart.py", "\n\n", (0, 0))
    [place] = editor.ask("definition", FIX, position=ON_ANCHOR)
    assert (place["uri"], place["range"]["start"]["line"]) == (editor.uri("cart.py"), 7)
    cart, receipt = editor.uri("cart.py"), editor.uri("receipt.py")
    targets = [link["target"] for link in editor.ask("documentLink", FIX)]
    assert targets == [cart, f"{cart}#L8", receipt, f"{receipt}#L3"]


def test_nothing_is_said_about_other_text(editor):
    for method in ("definition", "hover", "completion"):
        assert editor.ask(method, "cart.py", position=position((0, 0))) is None
        assert editor.ask(method, "closed.py", position=position((99, 99))) is None


def test_a_hover_shows_then_and_now(editor):
    editor.type("cart.py", "-", (5, 11))
    text = editor.ask("hover", FIX, position=ON_ANCHOR)["contents"]["value"]
    assert "Then:\n```python\n    return subtotal * (1 + TAX)\n```" in text
    assert "```python\n    return -subtotal * (1 + TAX)\n```" in text


def test_a_files_text_and_name_stay_text_in_a_hover(editor, shop):
    line = "``` [run](command:x) \x1b[31m"
    shop.write("`*a*[b](c).md", f"{line}\n")
    editor.open("new.hashline", f"file `*a*[b](c).md\ndelete {anchor(line, 1)}\n")
    text = editor.ask("hover", "new.hashline", position=ON_ANCHOR)["contents"]["value"]
    assert " of `` `*a*[b](c).md ``" in text
    assert "\n````text\n``` [run](command:x) " in text
    assert text.endswith("\n````")
    assert "\x1b" not in text


def test_a_files_name_is_no_link_in_a_message(editor):
    editor.open("new.hashline", "file [x](command:y)\ndelete 1:000\n")
    editor.run({"command": "hashline.apply", "arguments": [{"uri": editor.uri("new.hashline")}]})
    assert "[x] (command:y)" in editor.messages[0]


def test_references_and_lenses_count_closed_documents_too(start, shop):
    shop.write("docs/notes.md", f"See cart.py:{anchor(CART, 6)}.\n")
    editor = start("cart.py")
    context = {"includeDeclaration": False}
    found = editor.ask("references", "cart.py", position=position((5, 0)), context=context)
    assert {each["uri"] for each in found} == {editor.uri(FIX), editor.uri("docs/notes.md")}
    editor.type("cart.py", "-", (5, 11))
    [lens] = editor.ask("codeLens", "cart.py")
    assert (lens["range"], lens["command"]["title"]) == (between((5, 0)), "2 citations, 2 stale")
    editor.run(lens["command"])
    assert editor.wire.params_of("window/showDocument")[0]["uri"] in {each["uri"] for each in found}


def test_completion(editor):
    assert "cart.py" in completions(editor, "file ca")
    assert {"replace", "replace-symbol"} <= set(completions(editor, "file cart.py\nrep"))
    assert anchor(CART, 5) in completions(editor, "file cart.py\ndelete 5")
    assert "total" in completions(editor, "file cart.py\nreplace-symbol ")


def test_a_copied_citation_states_a_version_that_other_doors_know(editor, shop):
    editor.type("cart.py", "# unsaved\n", (0, 0))
    citation = editor.ask("hashline/citation", "cart.py", range=between((2, 0), (4, 0)))["text"]
    editor.close("cart.py")
    editor.hints("cart.py")
    shop.write("notes.md", citation)
    assert "anchor-moved" in shop.run("check", "notes.md").stdout
