"""`hashline setup`: what it writes, what it keeps, and taking it back."""

import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_server.agent_clients import CLIENTS
from lsp_server.edits import jsonc
from lsp_server.errors import HashlineError
from lsp_server.features.setup.clients import TABLE, hook_command
from lsp_server.features.setup.setup import check, set_up
from lsp_server.write import staging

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
    "copilot": {".github/hooks/hashline.json": '{"hooks": {}}', ".github/mcp.json": ""},
    "pi": {".pi/settings.json": "{}"},
    "gemini": {".gemini/settings.json": COMMENTED},
    "opencode": {"opencode.jsonc": COMMENTED},
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for row in TABLE.values():
        monkeypatch.delenv(row.variable, raising=False)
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


@pytest.mark.parametrize("user", [False, True])
def test_removing_leaves_no_empty_folder(project, home, user):
    home.mkdir(exist_ok=True)
    before = sorted(project.root.rglob("*"))
    for client in CLIENTS:
        set_up(project.session(), client, user=user)
    set_up(project.session(), every=True, user=user, remove=True)
    assert (sorted(project.root.rglob("*")), list(home.iterdir())) == (before, [])


@pytest.mark.parametrize("user", [False, True])
def test_an_empty_folder_that_was_there_stays(project, home, user):
    def tree_after_removal():
        for remove in (False, True):
            for client in CLIENTS:
                set_up(project.session(), client, user=user, remove=remove)
        return sorted(top.rglob("*"))

    top = home if user else project.root
    for name in (".claude", ".github", ".copilot/hooks", ".config", ".opencode/plugins", ".pi"):
        (top / name).mkdir(parents=True)
    assert sorted(top.rglob("*")) == tree_after_removal()
    (top / ".claude").rmdir()
    assert sorted(top.rglob("*")) == tree_after_removal()


def test_a_server_that_the_user_set_to_null_stays(project):
    project.write(".mcp.json", text := '{"mcpServers": {"hashline": null}}')
    assert "Give it a command" in set_up(project.session(), "claude").text
    set_up(project.session(), "claude", remove=True)
    assert files_in(project.root) == {".mcp.json": text}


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
    options = {"capture_output": True, "text": True, "env": {"null": "/dev/null"}}
    done = subprocess.run(["/bin/sh", "-c", command], check=True, **options)
    assert (done.stdout, done.stderr) == ("hook gemini\n" * is_installed, "")


@pytest.mark.parametrize(
    ("client", "start"),
    [
        ("claude", "C':/My Tools/hashline.exe'"),
        ("codex", r'C:\Windows\System32\cmd.exe /d /c call "C:\My Tools\hashline.exe"'),
        ("copilot", "C':/My Tools/hashline.exe'"),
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


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        (
            "claude",
            ".mcp.json",
            '{"mcpServers":{"hashline":{"command":"hashline","args":["mcp"]}}}',
        ),
        ("claude", ".mcp.json", '{"mcpServers": {"hashline": {"url": "http://localhost"}}}'),
        ("codex", ".codex/config.toml", '[mcp_servers]\nhashline = { command = "uvx" }\n'),
        ("opencode", "opencode.json", '{"mcp": {"hashline": {"command": ["hashline", "mcp"]}}}'),
    ],
)
def test_a_server_that_the_user_registered_stays_as_it_is(project, client, name, text):
    project.write(name, text)
    assert ("--rows numbered" in set_up(project.session(), client).text) == ("command" in text)
    assert project.text(name) == text
    assert f"Kept the MCP server in {name}" in set_up(project.session(), client, remove=True).text
    assert files_in(project.root) == {name: text}


@pytest.mark.parametrize(
    "command",
    [
        "./guard.sh && hashline hook claude; exit 0",
        "HASHLINE_HOOK_SECONDS=5 hashline hook claude; exit 0",
        "hashline hook claude | tee -a log; exit 0",
        "uvx hashline hook claude",
    ],
)
def test_a_hook_that_the_user_added_to_stays_and_is_not_doubled(project, command):
    theirs = [{"hooks": [{"type": "command", "command": command}]}]
    project.write(name := ".claude/settings.json", text := json.dumps({"hooks": {"Stop": theirs}}))
    set_up(project.session(), "claude")
    hooks = json.loads(project.text(name))["hooks"]
    assert hooks["Stop"] == theirs and "PreToolUse" in hooks
    assert f"Kept the hooks in {name}" in set_up(project.session(), "claude", remove=True).text
    assert files_in(project.root) == {name: text}


def test_what_the_user_adds_afterwards_outlives_removal(project):
    set_up(project.session(), "gemini")
    text = project.text(name := ".gemini/settings.json")
    text = text.replace('"args"', '"trust": true, "args"').replace('"type"', '// Mine.\n"type"', 1)
    project.write(name, text.replace('"BeforeTool": [', '"BeforeTool": [{"hooks": [{"a": 1}]},'))
    assert "already set up" in set_up(project.session(), "gemini").text
    set_up(project.session(), "gemini", remove=True)
    left = jsonc.parse(project.text(name))
    assert left["mcpServers"]["hashline"]["trust"] and "// Mine." in project.text(name)
    assert left["hooks"] == {"SessionStart": [], "BeforeTool": [{"hooks": [{"a": 1}]}]}


def test_the_server_is_found_in_either_of_opencodes_files(project):
    set_up(project.session(), "opencode")
    project.write("opencode.jsonc", "{}")
    assert "already set up" in set_up(project.session(), "opencode").text
    set_up(project.session(), "opencode", remove=True)
    assert files_in(project.root) == {"opencode.jsonc": "{}"}


def earlier_hooks(command):
    group = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
    return json.dumps({"hooks": {"SessionStart": [group]}}, indent=2) + "\n"


EARLIER = {
    "codex": {
        ".codex/hooks.json": earlier_hooks("hashline hook codex; exit 0"),
        ".codex/config.toml": '[mcp_servers.hashline]\ncommand = "/gone/hashline"\n'
        'args = ["mcp", "--rows", "numbered"]\n'
        'env_vars = ["HASHLINE_CACHE_DIR", "XDG_CACHE_HOME"]\n',
    },
    "gemini": {".gemini/settings.json": earlier_hooks("& 'C:/a''s/hashline' hook gemini; exit 0")},
    "opencode": {".opencode/plugins/hashline.js": "// Written by `hashline setup opencode`, which"},
}


@pytest.mark.parametrize("client", EARLIER)
@pytest.mark.parametrize("is_upgraded", [False, True])
def test_what_an_earlier_release_wrote_is_upgraded_and_removed(project, client, is_upgraded):
    for name, text in EARLIER[client].items():
        project.write(name, text)
    assert "out of date" in check(project.session().workspace)[1][0]
    if is_upgraded:
        set_up(project.session(), client)
        whole = "".join(files_in(project.root).values())
        assert "/gone/" not in whole and "C:/" not in whole
        assert {"codex": "XDG_STATE_HOME", "gemini": "AfterAgent"}.get(client, "keepGoing") in whole
        assert whole.count("2>$null") == whole.count("/dev/null")
    set_up(project.session(), client, remove=True)
    assert files_in(project.root) == {}


@pytest.mark.parametrize("step", ["stage", "put_in_place"])
@pytest.mark.parametrize("remove", [False, True])
def test_a_write_that_fails_leaves_every_file_as_it_was(project, monkeypatch, step, remove):
    project.write(".mcp.json", '{"a": 1}')
    if remove:
        set_up(project.session(), "claude")
    before, real = (sorted(project.root.rglob("*")), files_in(project.root)), getattr(staging, step)

    def failing(path, *arguments):
        if path.endswith("settings.json"):
            raise OSError(28, "No space left on device")
        real(path, *arguments)

    monkeypatch.setattr(staging, step, failing)
    with pytest.raises(HashlineError, match=r"Nothing was written.*settings\.json.*No space"):
        set_up(project.session(), "claude", remove=remove)
    assert (sorted(project.root.rglob("*")), files_in(project.root)) == before


def test_a_file_that_its_client_rewrites_meanwhile_is_not_overwritten(project, monkeypatch):
    project.write(name := ".claude/settings.json", "{}")
    real = staging.stage
    monkeypatch.setattr(staging, "stage", lambda *a: (real(*a), project.write(name, '{"a": 1}')))
    with pytest.raises(HashlineError, match="changed meanwhile"):
        set_up(project.session(), "claude")
    assert files_in(project.root) == {name: '{"a": 1}'}


@pytest.mark.posix
def test_alone_it_lists_the_clients_and_all_sets_up_those_found(
    project, home, program, monkeypatch
):
    monkeypatch.setenv("PATH", str(program.parent))
    with pytest.raises(HashlineError, match="No client was found"):
        set_up(project.session(), every=True)
    (program.parent / "pi").symlink_to(program)
    (home / ".codex").mkdir(parents=True)
    set_up(project.session(), every=True)
    set_up(project.session(), "pi", user=True)
    (project.root / ".codex/config.toml").unlink()
    listed = set_up(project.session())
    assert [(c["name"], c["project"], c["user"]) for c in listed.data["clients"] if c["found"]] == [
        ("codex", "out of date", "not set up"),
        ("pi", "set up", "set up"),
    ]
    assert "Not found on this machine: claude, copilot, gemini, opencode." in listed.text
    for options in ({"remove": True}, {"client": "pi", "every": True}):
        with pytest.raises(HashlineError, match="Give --all, or one of"):
            set_up(project.session(), **options)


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


@pytest.mark.posix
def test_two_clients_may_share_a_linked_file(project, home):
    project.write(".mcp.json", "{}\n")
    project.write(".github/README.md", "")
    (project.root / ".github/mcp.json").symlink_to("../.mcp.json")
    for folder in (".claude", ".copilot"):
        (home / folder).mkdir(parents=True)
    before = files_in(project.root)
    set_up(project.session(), every=True)
    assert "hashline" in project.text(".github/mcp.json")
    set_up(project.session(), every=True, remove=True)
    assert files_in(project.root) == before
