"""Which program is started, and what its arguments look like when they arrive."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lsp_server.errors import HashlineError
from lsp_server.features.setup.setup import check, set_up
from lsp_server.process.commands import execute
from lsp_server.process.programs import trusted_program
from lsp_server.shell.effects import effects_of
from lsp_server.workspace import git
from tests.support.hooked import TWIN_CHANGED, TWINS, Codex

windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A folder on PATH with an `npm.cmd` that prints its arguments."""
    folder = tmp_path / "Program Files (x86)"
    folder.mkdir()
    (folder / "echo.py").write_text(ECHO)
    (folder / "npm").write_text("#!/bin/sh\n")  # Node.js installs this one too, for Git Bash.
    (folder / "npm.cmd").write_text(f'@"{sys.executable}" "%~dp0echo.py" %*\n')
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


def output_of(project, *command):
    chunks = []
    assert execute(command, str(project.root), chunks.append, feed=b"").status == 0, chunks
    return b"".join(chunks).decode()


def test_a_program_among_the_workspaces_files_is_never_chosen(project, tools, monkeypatch):
    for folder in (project.root, project.root / "bin", tools):
        folder.mkdir(exist_ok=True)
        (folder / "tool.exe").write_text("")
        (folder / "tool.exe").chmod(0o755)
    monkeypatch.chdir(project.root)
    own = ["", ".", "bin", str(project.root), str(project.root / "bin").upper()]
    monkeypatch.setenv("PATH", os.pathsep.join(own))
    assert trusted_program("tool.exe", str(project.root)) is None
    monkeypatch.setenv("PATH", os.pathsep.join([*own, str(tools)]))
    assert trusted_program("tool.exe", str(project.root)) == str(tools / "tool.exe")


@windows
def test_a_repositorys_own_git_does_not_run(project, monkeypatch):
    shutil.copy(sys.executable, project.root / "git.exe")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", str(project.root).swapcase())
    with pytest.raises(git.GitError, match="not installed"):
        git.output(str(project.root), "version")


@windows
@pytest.mark.parametrize(
    "command", [["run"], ["cache", "run", "--scope", "a.txt", "--prompt", "p"]]
)
def test_npm_is_found_on_the_path(project, tools, command):
    project.write("a.txt", "")
    project.write("npm.cmd", "@echo the workspace's own\n")
    done = project.run(*command, "--", "npm", "test")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, '["test"]')


@windows
def test_a_batch_file_in_the_workspace_is_found_by_its_path(project):
    project.write("my scripts/build.bat", "@echo %1\n")
    for name in ("my scripts/build", r".\my scripts\build.bat"):
        assert output_of(project, name, "all") == "all\r\n"


@windows
def test_arguments_stay_text_in_a_batch_file(project, tools):
    words = ["a b", "", "a&echo b", "a|b", ">out", "<in", "(a)", "a^b", "!PATH!", "a=b,c;d"]
    words += ["C:\\my folder\\", "src\\", "*.py", "it's", "größe"]
    assert json.loads(output_of(project, "npm", *words)) == words
    assert os.listdir(project.root) == [".git"]


@windows
@pytest.mark.parametrize(
    ("word", "why"),
    [
        ('"&echo no', "a double quote"),
        ("%PATH%", "a percent sign"),
        ("a\r\nb", "a line break"),
        ("a" * 9000, "more than 8,191 characters"),
    ],
    ids=["quote", "percent", "break", "long"],
)
def test_an_argument_that_cmd_would_change_is_refused(project, tools, word, why):
    with pytest.raises(HashlineError, match=f"npm.cmd is a batch file.*{why}"):
        output_of(project, "npm", word)
    assert json.loads(output_of(project, sys.executable, "-c", ECHO, word)) == [word]


@windows
def test_the_hook_that_setup_writes_runs_in_cmd(project, tools, tmp_path, monkeypatch):
    shutil.copy(Path(sys.executable).parent / "Scripts/hashline.exe", tools)
    project.write("hashline.cmd", "@echo the workspace's own\n")
    project.write("cmd.bat", "@echo the workspace's own\n")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("HASHLINE_HOOK_SECONDS", "100")
    set_up(project.session(), "codex", user=True)
    assert check(project.session().workspace) == (["codex --user"], [])
    hooks = json.loads((tmp_path / "config/hooks.json").read_text())["hooks"]
    command = hooks["PreToolUse"][0]["hooks"][0]["command"]
    assert str(tools / "hashline.exe") in command

    codex = Codex(project)
    project.write("src/m.py", TWINS)
    codex.use("Bash", {"command": r"Get-Content src\m.py"}, lambda: TWINS)
    project.write("src/m.py", TWIN_CHANGED)
    hunk = "*** Update File: src\\m.py\n@@\n-    return 0\n+    pass"
    patch = f"*** Begin Patch\n{hunk}\n*** End Patch"
    event = codex.payload("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})
    done = subprocess.run(
        command, shell=True, input=event.encode(), capture_output=True, check=True
    )
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


@windows
@pytest.mark.parametrize(
    "text",
    [
        r"cat src\a.py",
        r"Get-Content -Raw .\src\a.py",
        r"cd .\src; cat a.py",
        r'cat "{root}\src\a.py"',
        r"cat '{root}\src\a.py'",
        "cat '{bash_root}/src/a.py'",
        r"cat ../my\ project/src/a.py",
    ],
)
def test_a_hook_reads_the_paths_of_powershell_and_git_bash(project, text):
    path, root = project.write("src/a.py", ""), str(project.root)
    bash_root = f"/{root[0].lower()}{project.root.as_posix()[2:]}"
    [read] = effects_of(text.format(root=root, bash_root=bash_root), root).reads
    assert path.samefile(read.path)
