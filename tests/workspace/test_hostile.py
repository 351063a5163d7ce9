"""A repository made to have Hashline write outside it, run a program or steer a terminal."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from lsp_server import line_hash
from lsp_server.anchors.text import Text
from lsp_server.write.staging import staging_path
from tests.support.project import HASHLINE, set_line

pytestmark = pytest.mark.posix

SECRET = "def classified(): pass\n"
CODE = "def first(): pass\ndef second(): pass\n"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e"

# Each reads the whole workspace.
SURVEYS = [
    ["check", "--links"],
    ["check", "--links", "--format", "github"],
    ["check", "--links", "--fix"],
    ["grep", "def"],
    ["grep", "def", "--summary"],
    ["ast-search", "def $NAME(): pass"],
    ["map"],
    ["index"],
    ["cache", "run", "--scope", ".", "--", "true"],
    ["cache", "list"],
    ["context", "enter", "design", "--track", "one"],
    ["context", "complete", "--track", "one"],
    ["context", "status"],
    ["stats"],
    ["doctor"],
]


def first_anchor(text):
    return f"1:{line_hash(Text(text).lines[0])}"


def commands_naming(name, text):
    """(arguments, standard input) for each command that takes a file."""
    anchor, version = first_anchor(text), Text(text).version
    edit = json.dumps({"edits": [set_line(anchor, "edited = 1")], "version": version})
    return [
        (["read", "--map", "--", name], ""),
        (["map", "--", name], ""),
        (["grep", "--", "def", name], ""),
        (["ast-search", "--", "def $NAME(): pass", name], ""),
        (["check", "--fix", "--", name], ""),
        (["edit", "--", name], edit),
        (["write", "--version", version, "--", name], "written = 1\n"),
        (["apply", "-"], f"file {name} @{version}\nreplace {anchor}\n+applied = 1\n"),
    ]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def outside(project):
    """A folder beside the workspace, which must be found as it was left."""
    folder = project.root.parent / "outside"
    folder.mkdir()
    (folder / "secret.py").write_text(SECRET)
    before = contents(folder)
    yield folder
    assert contents(folder) == before


@pytest.fixture
def linked(project, outside):
    project.write("was-a-folder/secret.py", CODE)
    project.commit()
    (project.root / "was-a-folder").rename(project.root / "src")
    links = {"link.py": "secret.py", "was-a-folder": ".", "dangling.md": "new.md"}
    for name, target in links.items():
        (project.root / name).symlink_to(outside / target)
    (project.root / "config.py").symlink_to(".git/config")
    (project.root / "loop").symlink_to("loop")
    os.mkfifo(project.root / "pipe.py")
    return project


@pytest.mark.parametrize("name", ["link.py", "was-a-folder/secret.py", "config.py"])
def test_no_command_follows_a_link_out(linked, name):
    for arguments, stdin in commands_naming(name, SECRET):
        done = linked.run(*arguments, stdin=stdin)
        assert done.returncode == 1 and "outside-workspace" in done.stderr, arguments


@pytest.mark.parametrize("name", ["dangling.md", "was-a-folder/new/a.md", "loop/../dangling.md"])
def test_no_file_is_created_through_a_link(linked, name):
    assert linked.run("write", name, stdin="x\n").stderr.startswith("Nothing was written. ")


def test_no_survey_shows_or_writes_what_a_link_leads_to(linked):
    cited = f"{first_anchor(SECRET)}@{Text(SECRET).version}"
    linked.write("notes.md", f"link.py:{cited} was-a-folder/secret.py#L1 pipe.py:{cited}\n")
    linked.write("p.hashline", f"file link.py\ndelete {first_anchor(SECRET)}\n")
    linked.write("hashline.toml", '[context]\nalways = ["*.py", "was-a-folder/"]\n')
    for arguments in SURVEYS:
        done = linked.run(*arguments)
        assert "classified" not in done.stdout + done.stderr, arguments
    assert "classified" not in linked.run("run", "--", "echo", "link.py:1: error").stdout
    assert "src/secret.py" in linked.run("grep", "def").stdout


def test_no_snapshot_is_written_through_a_link(linked):
    linked.write("hashline.toml", '[context.snapshot]\nsource = "src"\noutput = "dangling.md"\n')
    steps = (["enter", "design"], ["complete"])
    runs = [linked.run("context", *step, "--track", "one") for step in steps]
    assert "outside the workspace" in "".join(done.stdout + done.stderr for done in runs)


def test_a_link_planted_later_or_at_the_temporary_name_is_not_followed(project, outside):
    path = project.write("src/secret.py", CODE)
    os.symlink(outside / "secret.py", staging_path(str(path)))
    assert project.edit("src/secret.py", set_line(project.read("src/secret.py")[1], "x")) == "ok"
    path.unlink()
    path.parent.rmdir()
    path.parent.symlink_to(outside)
    assert project.json("undo")["error"]["code"] == "outside-workspace"


@pytest.mark.parametrize("name", ["--output=planted.py", ":(exclude)*.py"])
def test_a_name_like_an_option_is_only_a_name(project, name):
    project.write(name, CODE)
    project.commit()
    project.write(name, "top = 1\n" + CODE)
    for arguments, stdin in reversed(commands_naming(name, CODE)):  # Only git has that version.
        done = project.run(*arguments, stdin=stdin)
        assert done.returncode == (arguments[0] == "write"), (arguments, done.stderr)
        if done.stdout.startswith(("Edited", "Applied")):
            assert project.text(name).endswith("ed = 1\ndef second(): pass\n")
            assert project.run("undo").returncode == 0
    assert sorted(os.listdir(project.root)) == sorted([".git", name])


def test_no_program_that_git_s_settings_name_is_run(project, tmp_path):
    marker, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\necho $0 $@ >> '{marker}'\n")
    program.chmod(0o755)
    project.write("old.py", CODE)
    project.write("hashline.toml", '[context]\nalways = ["*.md"]\n')
    project.write(".gitattributes", "* diff=x merge=x\nfiltered.md filter=x\n")
    project.write("filtered.md", f"a.py:{first_anchor(CODE)}\n")
    project.commit()
    project.git("mv", "old.py", "a.py")
    project.write("notes.md", f"a.py:{first_anchor(CODE)} and a.py#L2\n")
    project.commit()
    for hook in ("post-index-change", "reference-transaction", "fsmonitor-watchman"):
        (project.root / ".git" / "hooks").mkdir(exist_ok=True)
        (project.root / ".git" / "hooks" / hook).symlink_to(program)
    for key in (
        *("core.fsmonitor", "core.pager", "core.editor", "core.askPass", "core.sshCommand"),
        *("diff.external", "diff.x.command", "diff.x.textconv", "gpg.program", "pager.log"),
        *("filter.x.clean", "filter.x.smudge", "filter.x.process", "remote.origin.uploadpack"),
    ):
        project.git("config", key, str(program))
    project.git("config", "log.showSignature", "true")
    # A partial clone fetches a missing object, from the remote that it names.
    project.git("config", "remote.origin.url", str(tmp_path / "no remote"))
    project.git("config", "remote.origin.promisor", "true")
    blob = project.git("rev-parse", "HEAD:a.py").strip()
    project.write("a.py", "top = 1\n" + CODE)
    project.write("filtered.md", project.text("filtered.md").upper().replace("A.PY", "a.py"))

    assert "anchor-moved" in project.run("check").stdout  # So the history was read.
    project.write(".gitattributes", "* diff=x filter=x merge=x\n")
    for arguments, stdin in [*((a, "") for a in SURVEYS), *commands_naming("a.py", CODE)]:
        project.run(*arguments, stdin=stdin)
    (project.root / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    assert "not remembered" in project.run("read", "a.py", "--since", "00000000").stdout
    assert not marker.exists(), marker.read_text()
    with suppress(subprocess.CalledProcessError):
        project.git("status")
    assert marker.exists()


def on_a_terminal(project, arguments, stdin):
    ours, theirs = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([*HASHLINE, *arguments], cwd=project.root, **streams) as process:
        os.close(theirs)
        process.stdin.write(stdin.encode())
        process.stdin.close()
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with an error.
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\x1b[K", "")  # A progress bar erases its own line.


def test_no_command_lets_a_line_or_a_name_steer_the_terminal(project):
    name, line = f"a{ESCAPES}.py", f"def first(x='{ESCAPES}'): pass\n"
    for each in (name, "a.py"):
        project.write(each, line + CODE)
    project.write(f"notes{ESCAPES}.md", f"# {ESCAPES}\na.py:{first_anchor(line)} a.py#L1\n")
    project.write("p.hashline", f"{ESCAPES}\nfile {ESCAPES}\ndelete 1:{ESCAPES}\n")
    project.write("hashline.toml", '[context]\nalways = ["*.md"]\n')
    project.commit()
    project.write("a.py", line.replace("first", "changed") + CODE)
    commands = [
        *((arguments, "") for arguments in SURVEYS),
        (["apply", "--dry-run", "--trust", "-"], f"file {name}\ndelete {first_anchor(line)}\n"),
        *commands_naming(name, line + CODE),
        (["undo"], ""),
        *commands_naming("a.py", line + CODE)[-3:],
        (["apply", "p.hashline"], ""),
        (["run", "--", "echo", "a.py:1: error"], ""),
    ]
    shown = [on_a_terminal(project, *command) for command in commands]
    for command, text in zip(commands, shown, strict=True):
        assert "Traceback" not in text and set(text).isdisjoint("\x1b\x07\x9b\u202e"), command
    assert sum("\\x1b]0;title\\x07" in text for text in shown) > len(shown) / 2
