"""Agents beside a person: the MCP server's registration, and edits to unsaved text."""

from playwright.sync_api import expect

from lsp_server.mcp.server import TOOLS
from tests.support.project import set_line
from tests.vscode.code_server import eventually
from tests.vscode.samples import CART, HASHES, LINES, write_cart


def test_vs_code_starts_the_mcp_server_and_finds_its_tools(window):
    window.command("MCP: List Servers")
    window.choose("Hashline")
    window.choose("Start Server")
    expect(window.panel).to_contain_text(f"Discovered {len(TOOLS)} tools")


def test_an_agents_edit_lands_among_unsaved_typing_and_one_undo_takes_it_back(window, shop):
    anchors, _ = write_cart(shop, "shared.py")
    window.open("shared.py")
    window.keyboard.type("# Not saved.\n")
    eventually(lambda: f"2:{HASHES[0]}|" in shop.run("read", "shared.py").stdout)

    assert shop.edit("shared.py", set_line(anchors[3], "TAX = 0.25")) == "ok"
    eventually(lambda: window.lines()[:4] == ["# Not saved.", *LINES[:2], "TAX = 0.25"])
    assert shop.text("shared.py") == CART
    window.keyboard.press("Control+z")
    eventually(lambda: window.lines() == ["# Not saved.", *LINES, ""])
