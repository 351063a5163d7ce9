"""An agent writes to files that a person has open, with the settings that people really use."""

from itertools import cycle

import pytest
from playwright.sync_api import expect

from tests.support.agent import text_of
from tests.support.project import anchors_in, set_line
from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, HASHES, LINES, write_cart

# VS Code formats JSON itself, and would respace all of this.
UNFORMATTED = '{\n"a":1,  \n"b":2\n}'
ON_SAVE = {
    "editor.formatOnSave": True,
    "files.insertFinalNewline": True,
    "files.trimTrailingWhitespace": True,
}
# The milliseconds between a fast typist's keys. They start once the window has dealt with the last
# key, as on a loaded machine it would otherwise do nothing but take keys.
_KEY_GAP = "gap => new Promise(next => requestIdleCallback(() => setTimeout(next, gap)))"


def test_an_edit_lands_among_unsaved_typing_and_one_undo_takes_it_back(window, shop):
    anchors, _ = write_cart(shop, "shared.py")
    window.open("shared.py")
    window.keyboard.type("# Not saved.\n")
    eventually(lambda: f"2:{HASHES[0]}|" in shop.run("read", "shared.py").stdout)

    assert shop.edit("shared.py", set_line(anchors[3], "TAX = 0.25")) == "ok"
    eventually(lambda: window.lines()[:4] == ["# Not saved.", *LINES[:2], "TAX = 0.25"])
    assert shop.text("shared.py") == CART
    window.keyboard.press("Control+z")
    eventually(lambda: window.lines() == ["# Not saved.", *LINES, ""])


@pytest.mark.parametrize("settings", [{}, ON_SAVE], ids=["plain", "formatting"])
def test_clean_files_are_saved_unformatted_in_front_and_behind(window, shop, agent, settings):
    window.configure(settings)
    names = [f"{place}{len(settings)}.json" for place in ("behind", "front")]
    for name in names:
        shop.write(name, UNFORMATTED)
        window.open(name)
    expected = UNFORMATTED.replace(":2", ":3")

    for name in names:
        anchors = anchors_in(agent.call("read", path=name))
        agent.call("edit", path=name, edits=[set_line(anchors[3], '"b":3')])
        assert shop.text(name) == expected
    for name in names:
        window.open(name)
        eventually(lambda: window.lines() == expected.split("\n"))
        assert not window.is_unsaved(name)

    window.keyboard.press("Control+s")
    eventually(lambda: (shop.text(names[1]) != expected) == bool(settings))


def test_edits_land_while_someone_types_without_pause_and_files_save_themselves(
    window, shop, agent
):
    window.configure({**ON_SAVE, "files.autoSave": "afterDelay", "files.autoSaveDelay": 50})
    shop.write("busy.txt", "#\n" + CART)
    window.open("busy.txt")
    anchors = anchors_in(agent.call("read", path="busy.txt"))
    window.keyboard.press("End")
    keys, typed, lines = cycle("typing\n"), "#", list(LINES)

    for number in (3, 8, 11, 15):
        lines[number - 1] += "  # Checked."
        edit = set_line(anchors[number + 1], lines[number - 1])
        call = agent.start("edit", path="busy.txt", edits=[edit])
        # The pace varies, so that some saves fall between the keys and some edits between saves.
        while not call.done():
            typed += (key := next(keys))
            window.keyboard.type(key)
            window.page.evaluate(_KEY_GAP, 40 + 6 * number)
        assert not call.result().is_error, text_of(call.result())

    eventually(lambda: shop.text("busy.txt") == "\n".join([typed, *lines, ""]))
    assert not window.notifications.locator(".notification-toast").count()
    assert not window.dialog.count()


def test_no_edit_lands_on_other_lines_while_someone_keeps_pressing_enter(window, shop, agent):
    lines = [f"v{number} = {number}" for number in range(1, 31)]
    shop.write("pressed.txt", "\n".join(["", *lines, ""]))
    window.open("pressed.txt")
    anchors, original = anchors_in(agent.call("read", path="pressed.txt")), list(lines)

    for index, line in enumerate(original):
        call = agent.start(
            "edit", path="pressed.txt", edits=[set_line(anchors[index + 2], f"{line}0")]
        )
        while not call.done():
            window.keyboard.press("Enter")
            window.page.evaluate(_KEY_GAP, 5 * (index % 6))
        if not call.result().is_error:  # It may give up, if there is no gap between the keys.
            lines[index] = f"{line}0"

    window.keyboard.type("end")
    window.keyboard.press("Control+s")
    eventually(lambda: "end" in shop.text("pressed.txt"))
    assert shop.text("pressed.txt").strip().splitlines() == ["end", *lines]
    assert lines != original


def test_an_agent_renames_moves_and_removes_open_files(window, shop, agent):
    for name in ("typed_in.py", "tidy.py", "spare.py"):
        shop.write(name, CART)
        anchors = anchors_in(agent.call("read", path=name))
    for name in ("spare.py", "tidy.py", "typed_in.py"):
        window.open(name)
    window.keyboard.type("# Not saved.\n")
    eventually(lambda: "Not saved" in shop.run("read", "typed_in.py").stdout)

    move = {"start_anchor": anchors[3], "end_anchor": anchors[3], "to_path": "lib/rate.py"}
    files = {
        "lib/rate.py": [{"create_file": {"content": "# Rates.\n"}}],
        "typed_in.py": [{"rename_file": {"to": "lib/typed.py"}}, set_line(anchors[1], "import os")],
        "tidy.py": [{"rename_file": {"to": "tidier.py"}}, {"move_lines": move}],
        "spare.py": [{"remove_file": {}}],
    }
    agent.call("apply", files=[{"path": path, "edits": edits} for path, edits in files.items()])

    assert not [name for name in list(files)[1:] if (shop.root / name).exists()]
    assert shop.text("lib/rate.py") == "# Rates.\nTAX = 0.2\n"
    assert shop.text("tidier.py") == CART.replace("TAX = 0.2\n", "")
    assert shop.text("lib/typed.py") == CART
    window.expect_tab("typed.py")
    eventually(lambda: window.lines() == ["# Not saved.", "import os", *LINES[1:], ""])
    expect(window.page.locator(".tab.dirty")).to_have_count(1)
