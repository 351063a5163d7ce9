"""The installed extension's server, run as the extension runs it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from lsp_server import __version__
from lsp_server.workspace.settings import Settings
from tests.vscode.samples import CART

MANIFEST = json.loads((Path(__file__).parents[2] / "vscode-client/package.json").read_text())


@pytest.fixture
def server_folder(extensions):
    return next(extensions.glob("hashline.hashline-*/server"))


@pytest.fixture
def bundled(server_folder, project):
    def run(*args):
        python = os.path.realpath(sys.executable)
        command = [python, "-I", "-S", server_folder / "launch.py", *args]
        return subprocess.check_output(command, cwd=project.root, text=True)

    return run


def test_child_processes_use_the_bundle_and_not_the_workspace(bundled, project):
    for module in ("lsp_server", "tree_sitter", "ast_grep_py", "pickle"):
        project.write(f"{module}.py", "raise SystemExit('imported from the workspace')\n")
    for number in range(200):
        project.write(f"cart{number}.py", f"{CART}\nN = {number}\n" * 20)

    indexed = json.loads(bundled("index", "--json"))
    assert (indexed["files"], indexed["failed"]) == (204, {})
    assert indexed["parsed"] >= 200
    assert "math.floor(total)" in bundled("ast-search", "math.floor($X)", "cart7.py")

    assert "TAX = 0.2" in bundled("grep", r"TAX = [.\d]{1,500}", "cart7.py")


def test_every_supported_python_has_its_native_modules(server_folder):
    versions = json.loads((server_folder / "pythons.json").read_text())
    bindings = [path.name for path in server_folder.glob("libs/*/tree_sitter/_binding*")]
    built_for = {"3." + re.search(r"(?:cpython-|cp)3(\d+)", name)[1] for name in bindings}
    assert built_for == set(versions) >= {"3.11", "3.14"}


def test_the_extension_has_the_servers_version():
    assert MANIFEST["version"] == __version__


def test_the_extensions_settings_have_the_servers_defaults_and_choices():
    for name, schema in MANIFEST["contributes"]["configuration"]["properties"].items():
        _, section_name, key = re.sub("([A-Z])", r"_\1", name).lower().split(".")
        if section_name not in ("server", "review", "mcp"):  # These are the client's own.
            section = getattr(Settings(), section_name)
            assert schema["default"] == getattr(section, key), name
            choices = get_args(get_type_hints(type(section))[key])
            assert schema.get("enum", []) == list(choices), name
