"""What a result depends on besides its files' bytes: permissions, folders, scripts, indentation."""

import os
import subprocess

import pytest

from lsp_server.features.cache.scripts import scripts_of
from tests.support.project import HASHLINE


@pytest.mark.posix
@pytest.mark.parametrize("name", ["auth/login.js", "auth/"])
def test_a_change_of_permissions_is_a_miss(project, cache, name):
    (project.root / name).chmod(0o755)
    cache.store()
    (project.root / name).chmod(0o700)
    assert cache.why() == f"the permissions of {name} changed"
    (project.root / name).chmod(0o755)
    assert cache.why() is None


def test_an_empty_folder_counts_where_the_scope_matches_it(project, cache):
    cache.store()
    cache.store(scope=["*.js"])
    (project.root / "auth/new/deep").mkdir(parents=True)
    assert cache.why() == "auth/new/deep/ was added"
    assert cache.why(scope=["*.js"]) is None
    cache.store()
    (project.root / "auth/new/deep").rmdir()
    assert cache.why() == "auth/new/deep/ is gone"


def test_a_temporary_file_does_not_keep_a_result_from_being_stored(cache):
    assert cache.run("import os; open('auth/t', 'w').close(); os.remove('auth/t')")["stored"]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("python -W ignore s.py", "s.py"),
        ("python3.12 -X dev plain", "plain"),
        ("python -m s", "s.py"),
        ("python -B -um pkg", "pkg/__main__.py"),
        ("python -mpkg.tool", "pkg/__init__.py"),
        ("uv run python -m pkg.tool", "src/pkg/tool.py"),
        ("env PYTHONPATH=lib python -m s", "lib/s.py"),
        ("python -u pkg", "pkg/__main__.py"),
        ("audit --all", "bin/audit"),
        ("timeout 60 audit", "bin/audit"),
        ("env PATH=tools audit", "tools/audit"),
        ("uv run --with x audit", ".venv/bin/audit"),
        ("npx audit", "node_modules/.bin/audit"),
        ("node --require=./hook.js main", "hook.js"),
        ("node --stack-size 900 main", "main.js"),
        ("awk -v a=1 -f program data", "program"),
        ("go run ./cmd", "cmd/main.go"),
        ("make -C sub all", "sub/Makefile"),
        ("npm run check", "tools/lint.js"),
        (["bash", "-ec", "cd sub&&python 's 1.py'|wc"], "sub/s 1.py"),
    ],
)
def test_the_script_that_a_command_runs_is_found(project, monkeypatch, command, script):
    project.write("package.json", '{"scripts": {"check": "npm run l", "l": "node tools/lint.js"}}')
    project.write(script, "").chmod(0o755 if script.endswith("audit") else 0o644)
    monkeypatch.setenv("PATH", f"{project.root}/bin:{os.environ['PATH']}")
    words = command.split() if isinstance(command, str) else command
    found = map(os.path.normpath, scripts_of(words, str(project.root)))
    assert str(project.root / script) in found


def test_a_commands_output_files_are_not_taken_for_scripts(project):
    script, *_ = (project.write(name, "") for name in ("s.py", "out.json", "made.py"))
    command = ["sh", "-c", "python s.py -o out.json > made.py"]
    found = scripts_of(command, str(project.root))
    assert [path for path in found if path.startswith(str(project.root))] == [str(script)]


@pytest.mark.posix
def test_a_changed_program_on_the_path_runs_again(project, cache, monkeypatch):
    monkeypatch.setenv("PATH", f"{project.root}/bin:{os.environ['PATH']}")
    for word in ("one", "two"):
        project.write("bin/audit", f"#!/bin/sh\necho {word}\n").chmod(0o755)
        assert cache.run(command=["audit"])["stdout"] == f"{word}\n"
    assert cache.run(command=["audit"])["hit"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Fix:\nif a:\n    b()\n    c()", "Fix:\nif a:\n    b()\nc()"),
        ("a:\n b: 1", "a:\nb: 1"),
        ("all:\n\tcc", "all:\n    cc"),
        ("if a\n  b\nc", "if a\n  b\n  c"),
        ("# off\nrun()", "# off run()"),
        ("Why is s == 'a  b'?", "Why is s == 'a b'?"),
    ],
)
def test_whitespace_in_code_is_part_of_a_prompt(cache, first, second):
    cache.store(prompt=first)
    assert cache.why(prompt=second) == "its prompt differs in indentation or spacing"
    assert cache.why(prompt="\n" + first.replace("\n", " \r\n") + "\n") is None


@pytest.mark.posix
def test_a_command_that_reads_a_descriptor_always_runs(project, cache):
    for word in ("one", "two"):
        script = f'"$@" cache run --prompt p --scope auth -- cat <(echo {word}) </dev/null'
        command = ["bash", "-c", script, "bash", *HASHLINE]
        assert subprocess.check_output(command, cwd=project.root, text=True) == f"{word}\n"
