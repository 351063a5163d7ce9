"""Windows with two folders, and with none."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.support.project import Project
from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, LINES
from tests.vscode.window import opened, row


@pytest.fixture
def folders(shop, tmp_path):
    """Two projects with the same `main.py`."""
    projects = [Project(tmp_path.resolve() / name) for name in ("first", "second")]
    for project in projects:
        project.write("main.py", CART)
    return projects


def start_plan(window, name):
    window.open(name)
    window.select_lines(3, 3)
    window.command("Hashline: New Plan from Selection")
    eventually(lambda: "+TAX = 0.2" in window.lines())
    window.go_to(window.lines().index("+TAX = 0.2") + 1, 99)
    window.keyboard.type("5")


def apply_plan(window, name):
    window.editor.get_by_role("button", name="Apply Plan").click()
    expect(window.notifications).to_contain_text("Applied 1 edit")
    assert "untitled:" not in window.notifications.inner_text()
    window.open(name)
    eventually(lambda: window.lines() == [*LINES[:2], "TAX = 0.25", *LINES[3:], ""])
    expect(window.page.locator('.tab.dirty[data-resource-name="main.py"]')).to_have_count(1)


def test_plans_and_rows_belong_to_their_own_folder(browser, address, folders, tmp_path):
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(each.root)} for each in folders]}))
    folders[0].write("notes.md", "")
    for project in folders:
        query = ["--prompt", "Audit", "--scope", "main.py"]
        project.run("cache", "run", *query, "--", sys.executable, "-c", "print('fine')")

    with opened(browser, address, tmp_path.resolve(), {"workspace": workspace}) as window:
        expect(window.status).to_contain_text("0 stale")
        expect(row(window.view("Result Cache"), "Audit")).to_contain_text(["first", "second"])

        window.open("second/main.py")
        window.command("Hashline: Copy Citation")
        eventually(lambda: window.clipboard().startswith("main.py:"))  # Tests share a clipboard.
        citation = window.clipboard()
        window.open("first/notes.md")
        window.keyboard.press("Control+v")
        eventually(lambda: window.lines() == [f"../second/{citation}"])
        window.keyboard.press("Control+s")

        start_plan(window, "second/main.py")
        window.reload()
        window.page.locator(".tab", has_text="main.hashline").click()
        eventually(lambda: "+TAX = 0.25" in window.lines())
        window.command("Hashline: Preview Plan")
        window.expect_tab("Preview: main.py in second")
        apply_plan(window, "second/main.py")


def test_a_plan_is_made_and_applied_with_no_folder_open(browser, address, folders, tmp_path):
    with opened(browser, address, tmp_path.resolve(), {"ew": "true"}) as window:
        expect(window.status).to_contain_text("0 stale")
        start_plan(window, "second/main.py")
        apply_plan(window, "second/main.py")
