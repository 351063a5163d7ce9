"""`hashline setup`: what it writes, what it keeps, and taking it back."""

import json
import os
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_server.edits import jsonc
from lsp_server.errors import HashlineError
from lsp_server.features.setup.clients import CLIENTS, hook_command
from lsp_server.features.setup.setup import check, set_up

COMMENTED = """\
// My settings.
{
\t"model": "x", /* keep */
\t"hooks": {"PostToolUse": [{"hooks": [{"command": "say // done"}]}]},
\t"mcpServers": {
\t\t"other": {"command": "é"} // Last.
\t},
}
"""
TOML = """\
# My settings.
model = "x"  # keep

[mcp_servers.other]
command = "other"

# About the profile.
[profiles.mine]
model = "y"
"""
FILES = {
    "claude": {".claude/settings.json": COMMENTED, ".mcp.json": '{"mcpServers":{"a":{}}}'},
    "codex": {".codex/hooks.json": COMMENTED, ".codex/config.toml": TOML},
    "gemini": {".gemini/settings.json": COMMENTED},
    "opencode": {"opencode.jsonc": COMMENTED},
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def program(tmp_path, monkeypatch):
    path = tmp_path / "my 'programs'" / "hashline"
    path.parent.mkdir()
    path.write_text('#!/bin/sh\necho "$@"; exit 2\n')
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")
    return path


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("saved", [None, str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_twice_is_as_once_and_removing_restores_every_byte(project, client, saved):
    for name, text in FILES[client].items() if saved else ():
        project.write(name, saved(text))
    before, session = files_in(project.root), project.session()
    assert "+" in set_up(session, client, dry_run=True).text
    assert files_in(project.root) == before
    assert set_up(session, client).data["files"]
    once = files_in(project.root)
    whole = "".join(once.values())
    assert "numbered" in whole and f"hook {client}" in whole
    assert str(project.root.parent) not in whole and not {"trust", "approve"} & set(
        whole.split('"')
    )
    assert "already set up" in set_up(session, client).text
    assert files_in(project.root) == once
    set_up(session, client, remove=True)
    assert files_in(project.root) == before


@pytest.mark.parametrize("client", CLIENTS)
def test_removing_leaves_no_empty_folder(project, home, client):
    before = sorted(project.root.rglob("*"))
    set_up(project.session(), client)
    set_up(project.session(), client, remove=True)
    assert sorted(project.root.rglob("*")) == before


@pytest.mark.posix
@pytest.mark.parametrize("client", CLIENTS)
def test_a_users_files_name_the_program_in_full(project, home, program, client):
    set_up(project.session(), client, user=True)
    assert str(program) in "".join(files_in(home).values())
    assert files_in(project.root) == {}
    assert check(project.session().workspace) == ([f"{client} --user"], [])


@pytest.mark.posix
@pytest.mark.parametrize("is_installed", [True, False])
def test_the_hooks_command_exits_0_for_a_missing_or_an_old_hashline(program, is_installed):
    command = hook_command("gemini", str(program) + "-gone" * (not is_installed), False)
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True)
    assert done.stdout == "hook gemini\n" * is_installed


@pytest.mark.parametrize(
    ("client", "start"),
    [
        ("claude", "'C:/My Tools/hashline.exe'"),
        ("codex", r'C:\Windows\System32\cmd.exe /d /c call "C:\My Tools\hashline.exe"'),
        ("gemini", r"& 'C:\My Tools\hashline.exe'"),
    ],
)
def test_a_windows_path_is_quoted_for_the_clients_shell(client, start, monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", r"C:\Windows")
    assert (
        hook_command(client, r"C:\My Tools\hashline.exe", True) == f"{start} hook {client}; exit 0"
    )


@pytest.mark.parametrize(
    ("client", "name", "text", "words"),
    [
        ("claude", ".claude/settings.json", '{\n// a\n"a": 1\n"b": 2}', "line 4, '\"b\": 2}'"),
        ("claude", ".claude/settings.json", '{\n"hooks": []}', "line 2, .*hooks must be a table"),
        ("codex", ".codex/config.toml", "a = 1\nb = \n", "line 2"),
        ("gemini", ".gemini/settings.json", "\n[]", "line 2, .*expected an object"),
        ("opencode", ".opencode/plugins/hashline.js", "// Mine.", "did not write it"),
    ],
)
def test_a_file_that_cannot_be_used_stops_every_write(project, client, name, text, words):
    project.write(name, text)
    with pytest.raises(HashlineError, match=f"Nothing was written. {name} .*{words}"):
        set_up(project.session(), client)
    assert files_in(project.root) == {name: text}


def test_a_server_that_the_user_registered_keeps_its_options(project):
    entry = '{ command = "uvx", args = ["hashline", "mcp"], required = true }'
    project.write(".codex/config.toml", f"[mcp_servers]\nhashline = {entry}\n")
    set_up(project.session(), "codex")
    assert tomllib.loads(project.text(".codex/config.toml"))["mcp_servers"]["hashline"] == {
        "command": "uvx",
        "args": ["hashline", "mcp", "--rows", "numbered"],
        "required": True,
        "env_vars": ["HASHLINE_CACHE_DIR", "XDG_CACHE_HOME"],
    }


@pytest.mark.posix
def test_links_are_followed_at_home_but_not_out_of_a_project(project, home, tmp_path):
    (dotfile := tmp_path / "dotfile.json").write_text("{}")
    dotfile.chmod(0o600)
    for folder in (home, project.root):
        (folder / ".gemini").mkdir(parents=True)
        (folder / ".gemini/settings.json").symlink_to(dotfile)
    with pytest.raises(HashlineError, match="outside the workspace"):
        set_up(project.session(), "gemini")
    set_up(project.session(), "gemini", user=True)
    assert "hooks" in json.loads(dotfile.read_text()) and dotfile.stat().st_mode & 0o777 == 0o600


@pytest.mark.posix
def test_doctor_notices_what_is_missing(project, program):
    assert "will ask" in project.run("setup", "claude").stdout
    assert "ok    clients    hooks for claude" in project.run("doctor").stdout
    (project.root / ".mcp.json").unlink()
    done = project.run("doctor")
    assert (
        done.returncode == 1
        and ".mcp.json: out of date. Run `hashline setup claude`" in done.stdout
    )


VALUES = st.recursive(
    st.integers(2, 4) | st.sampled_from(["a", "//", ",]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 2]))
def test_any_value_can_be_turned_into_any_other(old, new, indent):
    text = json.dumps({"k": old}, indent=indent).replace("\n", " // note\n")
    assert jsonc.parse(jsonc.updated(text, {"k": new})) == {"k": new}
