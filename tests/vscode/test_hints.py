"""Each line's anchor in the editor."""

import json

from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, END_HINTS, HASHES, LINES

_WORD_PLACES = """spans => spans.filter(span => span.textContent.trim())
    .map(span => [span.getBoundingClientRect(), span.textContent])
    .map(([box, text]) => [box.y, box.x, text])"""


def word_places(window):
    return sorted(window.editor.locator(".view-line > span > span").evaluate_all(_WORD_PLACES))


def test_the_default_hints_move_no_text_even_where_lines_wrap(window, shop, code_server):
    window.configure({"editor.wordWrap": "wordWrapColumn", "editor.wordWrapColumn": 44})
    shop.write("wrapped.txt", CART)
    window.open("wrapped.txt")
    eventually(lambda: len(window.lines()) > len(LINES) + 1 and window.end_hints() == END_HINTS)
    assert "launch.py serve" in code_server.log()
    with_hints = word_places(window)

    window.configure(
        {
            "editor.wordWrap": "wordWrapColumn",
            "editor.wordWrapColumn": 44,
            "editor.inlayHints.enabled": "off",
        }
    )
    eventually(lambda: not window.end_hints())
    assert word_places(window) == with_hints


def test_toggling_changes_the_users_setting_which_outlives_the_server(window, shop, code_server):
    def setting():
        return json.loads(code_server.settings.read_text() or "{}").get("hashline.hints.enabled")

    shop.write("toggled.py", CART)
    window.open("toggled.py")
    eventually(lambda: window.end_hints() == END_HINTS)
    window.command("Hashline: Toggle Hints")
    eventually(lambda: setting() is False and not window.end_hints())

    restart(window, code_server)
    window.command("Hashline: Toggle Hints")
    eventually(lambda: setting() is True and window.end_hints() == END_HINTS)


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
    eventually(lambda: window.end_hints() == END_HINTS and not window.inlay_hints())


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
