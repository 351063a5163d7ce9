"""Making, previewing and applying plans."""

from playwright.sync_api import expect

from tests.support.project import anchors_in, version_in
from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, LINES, write_cart

ROUNDED = "        return round(total, 2)"


def rounding(shop, name):
    anchors, version = write_cart(shop, name)
    return f"file {name} @{version}\nreplace {anchors[15]}\n+{ROUNDED}\n"


def test_a_plan_is_previewed_and_applied_over_unsaved_typing(window, shop):
    shop.write("round.hashline", rounding(shop, "typed.py"))
    window.open("typed.py")
    window.keyboard.type("# Not saved.\n")
    expected = ["# Not saved.", *LINES[:-1], ROUNDED, ""]

    window.open("round.hashline")
    window.editor.get_by_role("button", name="Preview Plan").click()
    window.expect_tab("Preview: typed.py in my shop")
    after = window.editor.locator(".editor.modified .view-lines:not(.line-delete)")
    eventually(lambda: window.lines(after) == expected)

    window.editor.get_by_role("button", name="Apply Plan").dblclick()
    expect(window.notifications).to_contain_text("Applied")
    expect(window.page.locator(".tab", has_text="Preview")).to_have_count(0)
    window.open("typed.py")
    eventually(lambda: window.lines() == expected)
    expect(window.notifications.locator(".notification-toast")).to_have_count(1)
    assert shop.text("typed.py") == CART


def test_a_plan_whose_line_was_retyped_is_refused(window, shop):
    shop.write("late.hashline", rounding(shop, "retyped.py"))
    window.open("retyped.py")
    window.go_to(15, 99)
    window.keyboard.type(" + 1")
    window.open("late.hashline")
    expect(window.editor.locator(".squiggly-warning")).to_have_count(1)

    window.command("Hashline: Apply Plan")
    expect(window.notifications).to_contain_text("Nothing was written")
    window.open("retyped.py")
    eventually(lambda: window.lines() == [*LINES[:-1], f"{LINES[-1]} + 1", ""])


def test_a_plan_keeps_the_bytes_of_unopened_files_and_saves_no_typing(window, shop):
    shop.write("windows.py", "\ufeffname = '🛒'\r\nsize = 1\r\nlast = True")
    shown = shop.run("read", "windows.py").stdout
    plan = f"file windows.py @{version_in(shown)}\nreplace {anchors_in(shown)[2]}\n+size = 2\n"
    shop.write("two.hashline", plan + rounding(shop, "drafted.py"))
    window.open("drafted.py")
    window.keyboard.type("# Not saved.\n")
    window.open("two.hashline")
    window.quick_fix("Apply the plan")
    expect(window.notifications).to_contain_text("Applied 2 edits")

    window.open("windows.py")
    window.keyboard.press("Control+s")
    eventually(lambda: shop.text("windows.py") == "\ufeffname = '🛒'\r\nsize = 2\r\nlast = True")
    assert shop.text("drafted.py") == CART


def test_an_unverified_plan_is_applied_only_on_request(window, shop):
    shop.write("unseen.py", CART)
    anchors, _ = write_cart(shop, "seen.py")
    shop.write("unseen.hashline", f"file unseen.py\ndelete {anchors[10]}..{anchors[12]}\n")
    window.open("unseen.hashline")
    window.command("Hashline: Apply Plan")
    window.dialog.get_by_role("button", name="Apply Anyway").click()
    expect(window.notifications).to_contain_text("Applied")
    window.open("unseen.py")
    eventually(lambda: window.lines() == [*LINES[:9], *LINES[12:], ""])


def test_a_markdown_plan_is_coloured_and_previews_all_its_files(window, shop):
    plan = rounding(shop, "left.py") + rounding(shop, "right.py")
    shop.write("both.md", f"replace the rounding:\n\n```hashline\n{plan}```\n")
    window.open("both.md")
    words = window.editor.locator(".view-line span span", has_text="replace")
    colours = "spans => new Set(spans.map(span => getComputedStyle(span).color)).size"
    eventually(lambda: words.evaluate_all(colours) == 2)

    window.command("Hashline: Preview Plan")
    entries = window.editor.locator(".multiDiffEntry")
    expect(entries).to_contain_text(["left.py", "right.py"])
    expect(entries.first).to_contain_text("round(total")
    window.editor.get_by_role("button", name="Apply Plan").click()
    expect(window.notifications).to_contain_text("Applied 2 edits")


def test_a_preview_does_not_apply_a_plan_that_has_changed_since(window, shop):
    plan = rounding(shop, "twice.py")
    shop.write("twice.hashline", plan)
    window.open("twice.hashline")
    window.command("Hashline: Preview Plan")
    window.expect_tab("Preview: twice.py")
    window.open("twice.hashline")
    window.go_to(4)
    window.keyboard.insert_text("+# Later.")
    window.page.locator(".tab", has_text="Preview").click()
    window.editor.locator(".editor.modified").wait_for()
    window.editor.get_by_role("button", name="Apply Plan").click()
    expect(window.notifications).to_contain_text("previewed again, not applied")
    expect(window.editor.locator(".editor.modified")).to_contain_text("Later.")


def test_a_plan_creates_renames_and_removes_files_that_are_open(window, shop):
    anchors, version = write_cart(shop, "whole.py")
    _, unused = write_cart(shop, "unused.py")
    shop.write(
        "split.hashline",
        f"create rates/tax.py\n+# Rates.\nremove unused.py @{unused}\nrename whole.py to part.py\n"
        f"file whole.py @{version}\nmove {anchors[3]} to rates/tax.py\n",
    )
    window.open("unused.py")
    window.open("whole.py")
    window.keyboard.type("# Not saved.\n")
    window.open("split.hashline")
    window.command("Hashline: Apply Plan")
    expect(window.notifications).to_contain_text("Applied")

    assert shop.text("rates/tax.py") == "# Rates.\nTAX = 0.2\n"
    assert not (shop.root / "unused.py").exists() and not (shop.root / "whole.py").exists()
    window.open("part.py")
    eventually(lambda: window.lines() == ["# Not saved.", *LINES[:2], *LINES[3:], ""])
    assert shop.text("part.py") == CART

    window.command("Hashline: Undo Last Action")
    expect(window.notifications).to_contain_text("Undid")
    assert not (shop.root / "rates").exists() and not (shop.root / "part.py").exists()
    assert shop.text("unused.py") == shop.text("whole.py") == CART
    window.open("whole.py")
    eventually(lambda: window.lines() == ["# Not saved.", *LINES, ""])


def test_a_preview_warns_of_what_apply_would_refuse(window, shop):
    anchors, version = write_cart(shop, "pasted.py")
    rows = f"+{anchors[3]}|TAX = 0.25\n+{anchors[4]}|\n"
    plan = f"file pasted.py @{version}\nreplace {anchors[3]}..{anchors[4]}\n{rows}"
    shop.write("pasted.hashline", plan)
    window.open("pasted.hashline")
    window.command("Hashline: Preview Plan")
    window.expect_tab("Preview: pasted.py")
    expect(window.notifications).to_contain_text("Apply would refuse this plan")


def test_a_selection_starts_an_untitled_plan(window, shop):
    anchors, version = write_cart(shop, "chosen.py")
    files = sorted(shop.root.iterdir())
    for name, start in (
        ("chosen.hashline", lambda: window.command("Hashline: New Plan from Selection")),
        ("chosen-2.hashline", lambda: window.quick_fix("plan")),
    ):
        window.open("chosen.py")
        window.select_lines(14, 15)
        start()
        window.expect_tab(name)
        eventually(lambda: f"replace {anchors[14]}..{anchors[15]}" in window.lines())
        assert f"file chosen.py @{version}" in window.lines()
        expect(window.page.locator('[id="status.editor.mode"]')).to_have_text("Hashline Plan")
    assert sorted(shop.root.iterdir()) == files

    window.keyboard.type("\nmore")
    eventually(lambda: window.lines()[-2] == "+        more")
    window.keyboard.press("Control+s")
    eventually(lambda: (shop.root / name).exists() and "+        more" in shop.text(name))
    (shop.root / name).unlink()
