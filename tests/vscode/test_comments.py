"""From a comment typed in real VS Code to an agent's reply shown there."""

import json

from playwright.sync_api import expect

from tests.support.project import anchors_in, set_line
from tests.vscode.code_server import eventually
from tests.vscode.samples import CART

TEXT = "Is **this** [right](command:run)?"


def listed(shop):
    return json.loads(shop.run("comment", "list", "--json").stdout)["comments"]


def test_a_comment_reaches_the_agent_and_its_reply_comes_back(window, shop, agent, tmp_path):
    shop.write("asked.py", CART)
    seen = anchors_in(agent.call("read", path="asked.py"))
    agent.call("edit", path="asked.py", edits=[set_line(seen[3], "TAX = 0.25")])
    window.configure({"comments.openView": "never"})
    window.open("asked.py")
    window.go_to(3)
    window.command("Comments: Add Comment on Current Selection")
    thread = window.editor.locator(".review-widget")
    thread.locator(".monaco-editor.focused").wait_for()
    window.keyboard.insert_text(TEXT)
    agent.call("edit", path="asked.py", edits=[set_line(seen[1], "import math\nimport os")])
    eventually(lambda: "import os" in window.lines())
    thread.locator(".monaco-button", has_text="Comment").click()
    expect(thread.locator(".comment-body")).to_have_text([TEXT])

    told = agent.call("read", path="asked.py")
    assert f"on asked.py line 4: {TEXT}" in told
    [comment] = listed(shop)
    agent.call("edit", path="asked.py", edits=[set_line(anchors_in(told)[4], "TAX = 0.21")])
    agent.call("comment", action="reply", id=comment["id"], text="It is 21% now.")
    expect(thread).to_contain_text("It is 21% now.")
    expect(thread).to_contain_text("+TAX = 0.21")
    window.page.screenshot(path=tmp_path / "thread.png")
    assert not window.editor.locator(".squiggly-info").count()

    window.command("Hashline: Compare Changes in File")
    thread = window.editor.locator(".editor.modified .review-widget")
    thread.locator(".review-thread-reply-button").click()
    thread.locator(".monaco-editor.focused").wait_for()
    window.keyboard.insert_text("Thanks.")
    thread.locator(".monaco-button", has_text="Reply").click()
    expect(thread.locator(".comment-body").nth(2)).to_have_text("Thanks.")
    assert "Thanks." in agent.call("read", path="asked.py")
    window.page.screenshot(path=tmp_path / "diff.png")
    thread.locator("[aria-label^=Resolve]").click()
    expect(thread).to_be_hidden()
    assert listed(shop) == []
