"""One built extension, one browser and one window for the whole folder: each is slow to start."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.agent import connect
from tests.support.programs import unavailable
from tests.support.project import Project
from tests.vscode.code_server import CodeServer
from tests.vscode.window import opened

ROOT = Path(__file__).parents[2]
OFFLINE = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]
# Read before any fixture clears the environment.
BUILT_VSIX = os.environ.get("HASHLINE_TEST_VSIX")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist=loadgroup`, one worker takes the whole folder."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.xdist_group("vscode"))


@pytest.fixture(scope="package")
def vsix(tmp_path_factory):
    if BUILT_VSIX:
        return Path(BUILT_VSIX).resolve()
    for program in ("node", "npm"):
        if not shutil.which(program):
            unavailable(f"building the extension needs {program}")
    out = tmp_path_factory.mktemp("vsix")
    subprocess.run([sys.executable, ROOT / "scripts/build_vsix.py", "--out", out], check=True)
    return next(out.glob("*.vsix"))


@pytest.fixture(scope="package")
def extensions(vsix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extensions") / "my extensions"
    CodeServer(tmp_path_factory.mktemp("installer"), folder).install(vsix)
    return folder


@pytest.fixture(scope="package")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    chromium = next(filter(None, map(shutil.which, names)), None)
    if not chromium:
        unavailable("driving VS Code needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="package")
def code_server(extensions, tmp_path_factory):
    server = CodeServer(tmp_path_factory.mktemp("user"), extensions)
    server.add_python()
    return server


@pytest.fixture(scope="package")
def shared_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workspace").resolve() / "my shop")
    project.write(".vscode/settings.json", "{}")
    return project


@pytest.fixture(scope="package")
def address(code_server):
    with code_server.running("--disable-workspace-trust") as address:
        yield address


@pytest.fixture(scope="package")
def shared_window(browser, address, shared_project):
    with opened(browser, address, shared_project.root) as window:
        expect(window.status).to_contain_text("0 stale")
        yield window


@pytest.fixture
def shop(shared_project, code_server, isolated, monkeypatch):
    """The window's folder, with the command line using the window's store."""
    monkeypatch.setenv("HASHLINE_CACHE_DIR", str(code_server.store))
    return shared_project


@pytest.fixture
def window(shared_window, tmp_path):
    yield shared_window
    shared_window.page.screenshot(path=tmp_path / "window.png")
    shared_window.close_everything()
    shared_window.configure({})


@pytest.fixture
def agent(shop):
    with connect(shop, "--session", "claude") as agent:
        yield agent
