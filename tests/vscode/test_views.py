"""The side bar's views, against what the command line put in the store."""

import sys

from playwright.sync_api import expect

from tests.vscode.code_server import eventually
from tests.vscode.samples import write_cart
from tests.vscode.window import activate, row


def test_the_map_follows_the_active_file_and_its_typing(window, shop):
    shop.write("mapped.go", "package shop\n\nfunc Open() {}\n")
    shop.write("plain.txt", "No symbols.\n")
    write_cart(shop, "mapped.py")
    view = window.view("Structural Map")
    names = view.locator(".label-name")

    window.open("mapped.py")
    expect(names).to_have_text(["imports", "TAX", "Cart", "__init__", "subtotal", "total"])
    window.open("mapped.go")
    expect(names).to_have_text(["Open"])
    window.go_to(4)
    window.keyboard.insert_text("func Close() {}")
    expect(names).to_have_text(["Open", "Close"])
    window.open("plain.txt")
    expect(view).to_contain_text("no map for this kind of file")


def test_a_symbol_is_gone_to_and_cited(window, shop):
    anchors, version = write_cart(shop, "clicked.py")
    view = window.view("Structural Map")
    window.open("clicked.py")
    expect(view.locator(".pane-header")).to_contain_text("clicked.py")
    symbol = row(view, f"{anchors[10]}..{anchors[11]}")
    activate(symbol, window.position.filter(has_text="Ln 10,"))

    activate(symbol, window.page.locator(".statusbar", has_text="Copied"), "Copy Citation")
    eventually(lambda: window.clipboard() == f"clicked.py:{anchors[10]}..{anchors[11]}@{version}")
    window.command("Hashline: Clear Map Cache")
    expect(window.page.locator(".statusbar")).to_contain_text("Cleared the map cache")


def test_results_show_why_they_are_stale_and_can_be_opened_and_cleared(window, shop):
    for name in ("auth", "billing", "search"):
        shop.write(f"{name}.py", "x = 1\n")
        query = ["--prompt", f"Audit {name}", "--scope", f"{name}.py"]
        shop.run("cache", "run", *query, "--", sys.executable, "-c", "print('fine')")
    view = window.view("Result Cache")
    expect(row(view, "fresh")).to_have_count(3)

    shop.write("auth.py", "x = 22\n")
    expect(row(view, "stale")).to_contain_text(["auth.py"])
    assert row(view, "auth.py").inner_text().startswith("stale")  # So a narrow view shows it.
    activate(row(view, "billing"), window.active_tab("Audit billing"))
    eventually(lambda: window.lines() == ["fine", ""])
    activate(row(view, "billing"), view.filter(has_not_text="billing"), "Remove Result")
    expect(row(view, "Audit")).to_have_count(2)
    assert "billing" not in shop.run("cache", "list").stdout

    window.command("Hashline: Clear Result Cache")
    window.dialog.get_by_role("button", name="Clear").click()
    expect(view).to_contain_text("No results yet")


def test_a_track_shows_what_its_next_phase_would_load(window, shop):
    shop.write("guide.md", "# Guide\n")
    settings = shop.write("hashline.toml", '[context]\ncached = ["guide.md"]\n')
    try:
        shop.run("context", "enter", "design", "--track", "checkout")
        view = window.view("Context Tracks")
        expect(row(view, "checkout")).to_contain_text("design")
        expect(row(view, "guide.md")).to_contain_text("reuse")
        shop.write("guide.md", "# Guide, revised\n")
        expect(row(view, "guide.md")).to_contain_text("load: changed")
        activate(row(view, "guide.md"), window.active_tab("guide.md"))
    finally:
        settings.unlink()
    expect(view).to_contain_text("no [context]")
