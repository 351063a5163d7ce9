"""Citations and their diagnostics."""

from playwright.sync_api import expect

from tests.vscode.code_server import eventually
from tests.vscode.samples import HASHES, LINES, write_cart


def test_typing_makes_a_citation_stale_and_a_quick_fix_updates_it(window, shop):
    anchors, version = write_cart(shop, "cited.py")
    shop.write("review.md", f"cited.py:{anchors[15]}@{version} rounds down.\n")
    window.open("review.md")
    window.open("cited.py")
    expect(window.status).to_contain_text("0 stale")
    window.keyboard.type("\n\n")
    expect(window.status).to_contain_text("1 stale")

    window.open("review.md")
    expect(window.editor.locator(".squiggly-info")).to_have_count(1)
    window.go_to(1, 12)
    window.quick_fix("Update")
    eventually(lambda: window.lines()[0].startswith(f"cited.py:17:{HASHES[14]}"))
    expect(window.status).to_contain_text("0 stale")


def test_a_lens_peeks_at_what_cites_its_line(window, shop):
    anchors, version = write_cart(shop, "lensed.py")
    shop.write("tax.md", f"The rate is in lensed.py:{anchors[3]}@{version}.\n")
    window.open("tax.md")
    window.open("lensed.py")
    window.editor.locator(".codelens-decoration a").first.click()
    expect(window.editor.locator(".peekview-widget")).to_contain_text("The rate is in")


def test_the_status_bar_counts_what_a_lens_calls_stale_in_a_closed_document(window, shop):
    anchors, version = write_cart(shop, "counted.py")
    notes = shop.write("counted.md", f"The rate is in counted.py:{anchors[3]}@{version}.\n")
    window.open("counted.py")
    window.go_to(3, 99)

    def lens_is_stale():  # Closed documents are scanned anew only when a lens is asked for.
        window.keyboard.type("5")
        window.page.wait_for_timeout(1000)
        return window.lens("1 stale").count()

    eventually(lens_is_stale)
    expect(window.status).to_contain_text("1 stale")
    notes.unlink()
    expect(window.status).to_contain_text("0 stale")


def test_a_selection_is_copied_as_a_citation_and_as_rows(window, shop):
    anchors, version = write_cart(shop, "src/copied.py")
    window.open("src/copied.py")
    window.select_lines(10, 11)
    window.command("Hashline: Copy Citation")
    eventually(
        lambda: window.clipboard() == f"src/copied.py:{anchors[10]}..{anchors[11]}@{version}"
    )

    window.command("Hashline: Copy Selection as Rows")
    rows = [f"{anchors[line]}|{LINES[line - 1]}" for line in (10, 11)]
    eventually(lambda: window.clipboard().splitlines()[:2] == rows)


def test_renaming_a_file_offers_to_update_what_cites_it(window, shop):
    anchors, version = write_cart(shop, "a_first.py")
    shop.write("a_notes.md", f"See a_first.py:{anchors[3]}@{version}.\n")
    window.open("a_first.py")
    rename_in_explorer(window, "a_second.py")
    window.dialog.get_by_role("button", name="OK").click()
    window.page.locator(".explorer-folders-view .focused", has_text="a_second.py").wait_for()
    window.page.locator(".tab", has_text="a_notes.md").click()
    eventually(lambda: window.lines()[0] == f"See a_second.py:{anchors[3]}@{version}.")
    window.keyboard.press("Control+s")
    eventually(lambda: "a_second.py" in shop.text("a_notes.md"))
    expect(window.status).to_contain_text("0 stale")


def test_a_citation_that_a_rename_left_behind_is_counted_though_it_is_closed(window, shop):
    anchors, version = write_cart(shop, "b_first.py")
    shop.write("b_notes.md", f"See b_first.py:{anchors[3]}@{version}.\n")
    window.open("b_first.py")
    rename_in_explorer(window, "b_second.py")
    window.dialog.get_by_role("button", name="Skip Changes").click()
    expect(window.status).to_contain_text("1 stale")

    assert shop.run("check", "--fix", "b_notes.md").returncode == 0
    assert "b_second.py" in shop.text("b_notes.md")
    expect(window.status).to_contain_text("0 stale")


def rename_in_explorer(window, name):
    """Renames the active file."""
    window.command("File: Reveal Active File in Explorer View")
    window.page.locator(".explorer-folders-view .monaco-list:focus .selected").wait_for()
    window.keyboard.press("F2")
    window.page.locator(".explorer-folders-view input").fill(name)
    window.keyboard.press("Enter")
