"""Each line's anchor in the editor."""

import json

from playwright.sync_api import expect

from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, END_HINTS, HASHES, LINES, write_cart

ALL = {"hashline.hints.lines": "all"}
_WORD_PLACES = """spans => spans.filter(span => span.textContent.trim())
    .map(span => [span.getBoundingClientRect(), span.textContent])
    .map(([box, text]) => [box.y, box.x, text])"""


def word_places(window):
    return sorted(window.editor.locator(".view-line > span > span").evaluate_all(_WORD_PLACES))


def test_the_default_hints_move_no_text_even_where_lines_wrap(window, shop, code_server):
    wrapping = {**ALL, "editor.wordWrap": "wordWrapColumn", "editor.wordWrapColumn": 44}
    window.configure(wrapping)
    shop.write("wrapped.txt", CART)
    window.open("wrapped.txt")
    eventually(lambda: len(window.lines()) > len(LINES) + 1 and window.end_hints() == END_HINTS)
    assert "launch.py serve" in code_server.log()
    with_hints = word_places(window)

    window.configure({**wrapping, "editor.inlayHints.enabled": "off"})
    eventually(lambda: not window.end_hints())
    assert word_places(window) == with_hints


def test_anchors_are_on_the_cursor_the_selection_and_cited_lines(window, shop):
    anchors, version = write_cart(shop, "quiet.py")
    shop.write("quiet.md", f"See quiet.py:{anchors[15]}@{version}.\n")
    window.open("quiet.md")
    window.open("quiet.py")
    eventually(lambda: window.end_hints() == [anchors[1], anchors[15]])
    window.select_lines(6, 8)
    eventually(lambda: window.end_hints() == [anchors[n] for n in (6, 7, 8, 15)])

    box = window.editor.locator(
        ".view-line span[class*=TextEditorDecorationType]"
    ).last.bounding_box()
    window.page.mouse.move(box["x"] + box["width"] - 10, box["y"] + 8, steps=3)
    hover = window.page.locator(".monaco-hover:visible", has_text="is a Hashline anchor")
    hover.get_by_text("On all lines").click()
    eventually(lambda: window.end_hints() == END_HINTS)
    window.command("Hashline: Toggle Anchors on All Lines")
    eventually(lambda: len(window.end_hints()) == 4)


def test_a_diff_has_no_anchors(window, shop):
    shop.write("diffed.txt", CART)
    window.open("diffed.txt")
    for style, hints in (("auto", window.end_hints), ("hash", window.inlay_hints)):
        window.configure({**ALL, "hashline.hints.style": style})
        window.keyboard.type("#")
        eventually(lambda hints=hints: len(hints()) > 5)
        window.command("File: Compare Active File with Saved")
        expect(window.editor.locator(".editor.modified")).to_contain_text("#import")
        window.page.wait_for_timeout(1000)
        assert not hints()
        window.page.locator(".tab", has_text="diffed.txt").first.click()


def test_toggling_changes_the_users_setting_which_outlives_the_server(window, shop, code_server):
    def setting():
        return json.loads(code_server.settings.read_text() or "{}").get("hashline.hints.enabled")

    shop.write("toggled.py", CART)
    window.open("toggled.py")
    eventually(lambda: window.end_hints() == END_HINTS[:1])
    window.command("Hashline: Toggle Hints")
    eventually(lambda: setting() is False and not window.end_hints())

    restart(window, code_server)
    window.command("Hashline: Toggle Hints")
    eventually(lambda: setting() is True and window.end_hints() == END_HINTS[:1])


def test_only_a_setting_that_the_user_set_overrides_hashline_toml(window, shop):
    shop.write("styled.py", CART)
    window.open("styled.py")
    settings = shop.write("hashline.toml", '[hints]\nstyle = "anchor"\n')
    try:
        eventually(lambda: window.inlay_hints()[:1] == [f"1:{HASHES[0]}"])
        window.configure({"hashline.hints.style": "hash"})
        eventually(lambda: window.inlay_hints()[: len(LINES)] == HASHES)
        assert not window.end_hints()
        window.configure({"hashline.edit.syntaxCheck": "block"})
        eventually(lambda: window.inlay_hints()[:1] == [f"1:{HASHES[0]}"])
    finally:
        settings.unlink()
    eventually(lambda: window.end_hints() == END_HINTS[:1] and not window.inlay_hints())


def test_an_untitled_buffer_has_hints_after_a_restart(window, code_server):
    window.pick(">workbench.action.files.newUntitledFile", "File: New Untitled Text File")
    window.expect_tab("Untitled")
    restart(window, code_server)
    window.keyboard.insert_text(LINES[0])
    eventually(lambda: window.end_hints() == END_HINTS[:1])


def restart(window, code_server):
    starts = code_server.log().count("Starting")
    window.command("Hashline: Restart Server")
    eventually(lambda: code_server.log().count("Starting") == starts + 1)
