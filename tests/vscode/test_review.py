"""From an agent's edit over MCP to what the person sees, keeps and rejects."""

import time
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.support.agent import connect
from tests.support.hooked import Claude
from tests.support.project import anchors_in, replace_lines, set_line
from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, LINES
from tests.vscode.window import activate, row

NOTHING_LISTED = "What agents change is listed here"

ROUNDED = "        return round(total, 2)"
# The lines, from 1, that have a tint or a rule, or an icon of the given name in the gutter.
_MARKED = """(editor, icon) => {
    const top = element => Math.round(element.getBoundingClientRect().top);
    const numbers = [...editor.querySelectorAll('.line-numbers')];
    const isMark = style => icon
        ? decodeURIComponent(style.backgroundImage).includes(`/${icon}.svg`)
        : style.backgroundColor !== 'rgba(0, 0, 0, 0)';
    const within = icon ? '.glyph-margin-widgets' : '.view-overlays';
    return [...editor.querySelectorAll(`${within} [class*=TextEditorDecorationType]`)]
        .filter(mark => isMark(getComputedStyle(mark)))
        .map(mark => Number(numbers.find(number => top(number) === top(mark))?.textContent))
        .sort((a, b) => a - b);
}"""
# The alert holds the page up, so that it still shows rows which the extension has replaced.
_KEEP_AFTER_AN_ALERT = """view => {
    const button = [...view.querySelectorAll('.monaco-list-row [aria-label=Keep]')].at(-1);
    alert();
    button.click();
}"""


def marked(window, icon=None):
    return window.editor.evaluate(_MARKED, icon)


@pytest.fixture(autouse=True)
def no_earlier_changes(window, shop):
    shop.run("keep", "--all")
    expect(window.change_count).to_be_hidden()


def edit_cart(shop, agent, name):
    """Three changes: a line rewritten, three lines deleted, and one line made two."""
    shop.write(name, CART)
    anchors = anchors_in(agent.call("read", path=name))
    edits = [
        set_line(anchors[3], "TAX = 0.25"),
        replace_lines(anchors[10], anchors[12], ""),
        set_line(anchors[15], f"        # To the cent.\n{ROUNDED}"),
    ]
    agent.call("edit", path=name, edits=edits)


def test_an_edit_is_marked_and_its_rejection_reaches_the_agent(window, shop, agent):
    edit_cart(shop, agent, "marked.py")
    window.open("marked.py")
    expect(window.change_count).to_have_text("3 changes")
    eventually(lambda: marked(window) == [3, 12, 13])
    assert (marked(window, "changed"), marked(window, "deleted-above")) == ([3, 12], [10])
    expect(window.lens("deleted 3 lines")).to_be_visible()
    assert not window.notifications.locator(".notification-toast").count()

    window.lens("Keep").first.dblclick()
    expect(window.change_count).to_have_text("2 changes")
    window.keyboard.press("Control+Alt+PageUp")
    expect(window.position).to_contain_text("Ln 12,")
    window.command("Hashline: Reject Change with a Reason")
    expect(window.picker).to_contain_text("The agent is told")
    window.keyboard.type("Prices round down.\n")
    expect(window.change_count).to_have_text("1 change")
    assert "[Rejected: marked.py" in (told := agent.call("read", path="marked.py"))
    assert "Prices round down." in told

    expect(window.lens("Reject")).to_have_count(1)
    window.lens("Reject").click()
    eventually(lambda: shop.text("marked.py") == CART.replace("0.2", "0.25"))
    expect(window.change_count).to_be_hidden()
    eventually(lambda: not marked(window) and not window.lens("Keep").count())
    assert not window.notifications.locator(".notification-toast").count()


def test_changes_follow_typing_and_a_touched_one_is_not_rejected_unasked(window, shop, agent):
    edit_cart(shop, agent, "followed.py")
    window.open("followed.py")
    window.keyboard.type("# Mine.\n")
    window.go_to(4, 99)
    window.keyboard.type("5")
    eventually(lambda: marked(window, "touched") == [4] and marked(window) == [4, 13, 14])
    expect(window.lens("edited since")).to_be_visible()
    window.keyboard.press("Shift+Alt+N")
    expect(window.dialog).to_contain_text("edited since, by you or another program")
    window.dialog.get_by_role("button", name="Cancel").click()

    window.lens("edited since").click()
    before = window.editor.locator(".editor.original")
    eventually(lambda: window.lines(before) == ["# Mine.", *LINES, ""])
    window.editor.get_by_role("button", name="Keep Changes in File").click()
    expect(window.change_count).to_be_hidden()


def test_the_view_rejects_one_session_and_keeps_another(window, shop, agent):
    window.configure({"editor.formatOnSave": True})  # So a file that is not in front goes to disk.
    edit_cart(shop, agent, "one.py")
    edit_cart(shop, agent, "src/two.py")
    agent.call("write", path="src/three.py", content="NEW = 1\n")
    with connect(shop, "--session", "careful") as careful:
        anchors = anchors_in(careful.call("read", path="one.py"))
        careful.call("edit", path="one.py", edits=[set_line(anchors[1], "import decimal")])
    window.open("one.py")
    expect(window.page.locator(".activitybar .action-item", has_text="8")).to_be_visible()
    window.change_count.click()
    view = window.view("Changes")

    activate(row(view, "import decimal"), window.active_tab("one.py (edit one.py)"))
    before = window.editor.locator(".editor.original")
    eventually(lambda: window.lines(before)[:3] == ["import math", "", "TAX = 0.25"])

    compared = window.editor.locator(".multiDiffEntry").first
    activate(row(view, "3 turns"), compared, "Compare")
    expect(compared).to_contain_text("one.py")
    activate(row(view, "3 turns"), window.dialog, "Reject")
    window.dialog.get_by_role("button", name="Reject").click()
    expect(window.change_count).to_have_text("1 change")
    eventually(lambda: shop.text("one.py") == CART.replace("import math", "import decimal"))
    eventually(lambda: shop.text("src/two.py") == CART)
    eventually(lambda: not (shop.root / "src/three.py").exists())

    expect(row(view, "3 turns")).to_be_hidden()
    activate(row(view, "edit one.py"), view.filter(has_text=NOTHING_LISTED), "Keep")


def test_a_click_that_meets_the_views_redraw_says_so(window, shop, agent):
    view, bar, numbers = window.view("Changes"), window.page.locator(".statusbar"), count()

    def change_the_list(alert):
        agent.call("write", path=f"hurried{next(numbers)}.py", content="NEW = 1\n")
        time.sleep(2)
        alert.accept()

    def click_is_too_late():  # On a slow machine it may come before the redraw, and then it counts.
        agent.call("write", path=f"hurried{next(numbers)}.py", content="NEW = 1\n")
        expect(row(view, "hurried").first).to_be_visible()
        window.page.once("dialog", change_the_list)
        view.evaluate(_KEEP_AFTER_AN_ALERT)
        window.page.wait_for_timeout(500)
        return "Nothing was done" in bar.inner_text()

    eventually(click_is_too_late)
    assert not window.notifications.locator(".notification-toast").count()


def test_next_and_previous_go_through_the_files_and_round(window, shop, agent):
    edit_cart(shop, agent, "go1.py")
    edit_cart(shop, agent, "go2.py")
    expect(window.change_count).to_have_text("6 changes")
    for key, name, line in [
        ("PageDown", "go1.py", 3),
        ("PageUp", "go2.py", 12),
        ("PageUp", "go2.py", 10),
        ("PageUp", "go2.py", 3),
        ("PageUp", "go1.py", 12),
        ("PageDown", "go2.py", 3),
    ]:
        window.keyboard.press(f"Control+Alt+{key}")
        window.expect_tab(name)
        expect(window.position).to_contain_text(f"Ln {line},")


def test_keys_decide_hunks_in_the_diff_editor_and_undo_takes_back_keep_all(window, shop, agent):
    edit_cart(shop, agent, "keys.py")
    agent.call("write", path="keys_new.py", content="A = 1\nB = 2\nC = 3\n")
    window.open("keys.py")
    expect(window.change_count).to_have_text("4 changes")
    window.command("Hashline: Compare Changes in File")
    window.expect_tab("keys.py (claude)")
    expect(window.editor.locator(".editor.modified .codelens-decoration")).to_have_count(3)
    window.keyboard.press("Shift+Alt+Y")
    expect(window.position).to_contain_text("Ln 10,")
    window.keyboard.press("Shift+Alt+N")
    expect(window.position).to_contain_text("Ln 15,")
    window.expect_tab("keys.py (claude)")
    expect(window.lens("Reject")).to_have_count(1)
    window.lens("Reject").click()
    eventually(lambda: shop.text("keys.py") == CART.replace("0.2", "0.25"))

    window.open("keys_new.py")
    window.select_lines(2, 2)
    window.keyboard.press("Shift+Alt+N")
    eventually(lambda: shop.text("keys_new.py") == "A = 1\nC = 3\n")
    window.command("Hashline: Keep All Changes")
    expect(window.change_count).to_be_hidden()
    window.command("Hashline: Undo Last Action")
    expect(window.change_count).to_have_text("1 change")


def test_a_turn_is_rejected_and_a_session_staged_and_committed(window, shop, tmp_path):
    for name in ("turns.py", "turns_too.py"):
        shop.write(name, CART)
    shop.commit()
    claude = Claude(shop)
    for prompt, old, new in [("Raise the tax", "0.2", "0.25"), ("Use cmath", " math", " cmath")]:
        claude.prompt(prompt)
        for name in ("turns.py", "turns_too.py"):
            claude.read(name)
            claude.edit(name, f"{old}\n", f"{new}\n")
    shop.write("turns_too.py", shop.text("turns_too.py").replace("cmath", "cmath, os") + "# Mine\n")
    shop.git("worktree", "add", str(tmp_path / "side"))
    shop.run("write", "far.py", "--session", "far", stdin="FAR = 1\n", cwd=tmp_path / "side")
    view = window.view("Changes")
    expect(row(view, "Use cmath")).to_contain_text("+2 \N{MINUS SIGN}2")

    expect(row(view, "edited since")).to_be_visible()
    expect(row(view, "worktree")).to_be_visible()
    activate(row(view, "Use cmath"), window.dialog, "Reject")
    expect(window.dialog.get_by_role("button", name="Reject the Other One")).to_be_visible()
    window.page.screenshot(path=tmp_path / "dialog.png")
    window.dialog.get_by_role("button", name="Reject All 2").click()
    taxed = CART.replace("0.2", "0.25")
    eventually(lambda: shop.text("turns_too.py") == taxed + "# Mine\n")
    assert 'your turn "Use cmath"' in claude.read("turns.py")

    expect(row(view, "Use cmath")).to_be_hidden()
    staged = window.page.locator(".statusbar", has_text="Staged 2 changes")
    activate(row(view, "Claude Code"), staged, "Stage")
    shop.git("commit", "-m", "Raise the tax")
    assert shop.git("show", "HEAD:turns.py") == shop.git("show", "HEAD:turns_too.py") == taxed
    expect(row(view, "Claude Code")).to_be_hidden()

    activate(row(view, "worktree"), view.filter(has_text=NOTHING_LISTED), "Reject")
    expect(window.change_count).to_be_hidden()
    assert not (tmp_path / "side/far.py").exists()
    shop.git("worktree", "remove", str(tmp_path / "side"))
