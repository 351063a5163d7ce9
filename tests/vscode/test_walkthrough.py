"""The walkthrough, followed with no agent and no `hashline` command."""

from playwright.sync_api import expect

from tests.vscode.code_server import eventually

SAMPLE = "hashline-sample.py"


def test_each_step_can_be_tried_on_the_sample(window, shop, tmp_path):
    def take_step(title, button):
        steps = window.page.locator(".getting-started-step")
        if not (link := steps.get_by_role("button", name=button, exact=True)).is_visible():
            window.page.locator(".getting-started-step .step-title", has_text=title).click()
        link.click()

    shop.run("keep", "--all")
    window.command("Welcome: Open Walkthrough")
    window.choose("Get Started with Hashline")
    take_step("Connect an agent", "Set Up an Agent")
    expect(window.picker).to_contain_text("Claude Code")
    window.page.screenshot(path=tmp_path / "connect.png")
    window.keyboard.press("Escape")

    take_step("Review a turn", "Let a Sample Agent Edit")
    # The walkthrough may take the focus back from the sample, so this looks in both groups.
    reject = window.page.locator(".codelens-decoration a", has_text="Reject")
    expect(reject).to_have_count(2)
    window.page.screenshot(path=tmp_path / "review.png")
    reject.first.click()
    eventually(lambda: "TAX = 0.2\n" in shop.text(SAMPLE))

    take_step("Cite a line", "Copy a Sample Citation")
    eventually(lambda: window.clipboard().startswith(f"{SAMPLE}:4:"))

    take_step("Apply a plan", "Start a Sample Plan")
    window.page.locator(".tab.active", has_text="hashline-sample.hashline").click()
    eventually(lambda: "+TAX = 0.2" in window.lines())
    window.keyboard.type("5")
    window.editor.get_by_role("button", name="Apply Plan").click()
    expect(window.notifications).to_contain_text("Applied 1 edit")
