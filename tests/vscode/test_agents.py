"""Connecting agents: VS Code's own through MCP, and others through `hashline setup`."""

import re
import subprocess

from playwright.sync_api import expect

from lsp_server.mcp.server import TOOLS
from tests.vscode.code_server import eventually


def test_vs_code_starts_the_mcp_server_and_finds_its_tools(window, shop):
    window.command("MCP: List Servers")
    window.choose("Hashline")
    window.choose("Start Server")
    expect(window.panel).to_contain_text(f"Discovered {len(TOOLS)} tools")
    assert mcp_arguments(shop) == ["--rows", "numbered"]


def mcp_arguments(shop):
    """The options of the MCP server that is running for that folder."""
    running = subprocess.check_output(["ps", "-A", "-ww", "-o", "args="], text=True)
    return re.search(rf"launch\.py mcp (.*) {re.escape(str(shop.root))}$", running, re.M)[1].split()


def test_an_agent_is_set_up_with_only_the_extension_installed(window, shop, code_server):
    window.command("Hashline: Set Up an Agent")
    window.choose("Claude Code")
    window.choose("For me")
    window.dialog.get_by_role("button", name="Install").click()
    expect(window.dialog).to_contain_text("Claude Code is set up")
    window.dialog.get_by_role("button", name="OK").click()

    launcher = code_server.home / ".local/bin/hashline"
    settings = code_server.home / ".claude/settings.json"
    assert str(launcher) in settings.read_text()
    shop.write("launched.py", "x = 1\n")
    assert "x = 1" in subprocess.check_output(
        [launcher, "read", "launched.py"], cwd=shop.root, text=True
    )

    # As after an update. An agent would take exit code 2 from a hook as an order to block its tool.
    script = launcher.read_text()
    launcher.write_text(script.replace("launch.py", "moved.py"))
    assert subprocess.run([launcher, "hook", "claude"], input=b"{}", check=False).returncode == 1
    window.command("Hashline: Restart Server")
    eventually(lambda: launcher.read_text() == script)

    window.command("Hashline: Remove from an Agent")
    window.choose("Claude Code")
    window.choose("For me")
    window.dialog.get_by_role("button", name="OK").click()
    assert not settings.exists() or "hashline" not in settings.read_text()
