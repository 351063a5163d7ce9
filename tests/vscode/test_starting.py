"""Which program runs, in a window of its own that starts untrusted and with no Python."""

import json
import shlex
import sys

from playwright.sync_api import expect

from tests.vscode.code_server import CodeServer, eventually
from tests.vscode.window import opened


def write_wrapper(path, calls):
    """A working `hashline` that appends its name and arguments to the file `calls`."""
    path.write_text(
        f'#!/bin/sh\necho {path.name} "$@" >> {shlex.quote(str(calls))}\n'
        f'exec {shlex.quote(sys.executable)} -m lsp_server "$@"\n'
    )
    path.chmod(0o755)


def test_python_is_asked_for_and_only_a_trusted_workspace_chooses_the_server(
    browser, extensions, project, tmp_path
):
    user = CodeServer(tmp_path / "user", extensions)
    calls = tmp_path / "calls.txt"
    calls.touch()
    write_wrapper(user.bin / "hashline", calls)
    write_wrapper(project.root / "own-server", calls)
    # On PATH, as a project's own programs may be, but never to be started unasked.
    (project.root / "tools").mkdir()
    write_wrapper(project.root / "tools/python3", calls)
    user.put_first_on_path(project.root / "tools")
    chosen = {"hashline.server.path": "./own-server", "hashline.server.python": "./own-server"}
    project.write(".vscode/settings.json", json.dumps(chosen))

    with user.running() as address, opened(browser, address, project.root) as window:
        expect(window.notifications).to_contain_text("was not found on PATH. Install it")
        user.add_python()
        window.command("Hashline: Restart Server")
        expect(window.status).to_contain_text("0 stale")
        assert calls.read_text() == ""

        window.page.locator(".statusbar").get_by_role("button", name="Restricted Mode").click()
        window.page.get_by_role("button", name="Trust", exact=True).click()
        eventually(lambda: "own-server serve" in calls.read_text())

        window.configure({"hashline.server.path": "./missing"})
        expect(window.notifications).to_contain_text("Correct or clear hashline.server.path")
        window.configure({})
        eventually(lambda: "hashline serve" in calls.read_text())
        expect(window.status).to_contain_text("0 stale")
