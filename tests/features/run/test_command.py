"""`hashline run` as a shell meets it."""

import os
import signal
import subprocess
import sys
import time

import pytest

from lsp_server.features.run.pointers import READ_POINTER
from lsp_server.session.notices import LOOP
from tests.support.project import HASHLINE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def shell(project, script, *options, **more):
    return project.run("run", *options, "--", "sh", "-c", script, **more)


def test_both_streams_in_order_and_the_status_pass_through(project):
    done = shell(project, "echo one; echo two >&2; cat; exit 3", stdin="three\n")
    assert (done.returncode, done.stdout) == (3, "one\ntwo\nthree\n[Exit status 3.]\n")
    assert shell(project, "true").stdout == ""


def test_the_commands_arguments_are_its_own(project):
    for start in (["--"], []):
        done = project.run("run", *start, "printf", "%s ", "--json", "--", "$HOME", "--budget")
        assert done.stdout == "--json -- $HOME --budget \n"


def test_a_command_that_cannot_start_exits_as_in_a_shell(project):
    project.write("script", "")
    missing, unrunnable = (project.run("run", "--", name) for name in ("ls | wc", "./script"))
    assert (missing.returncode, unrunnable.returncode) == (127, 126)
    assert "sh -c" in missing.stderr and "[command-not-runnable]" in unrunnable.stderr


@pytest.mark.parametrize(
    "line", ["", "--", "--budget 0 -- true", "--show 0123456789ab -- true", "--show x"]
)
def test_wrong_usage(project, line):
    assert project.run("run", *line.split()).returncode == 2


def test_the_printed_way_to_read_it_all_works(project):
    gap = next(line for line in shell(project, "seq 9999").stdout.split("\n") if "left out" in line)
    arguments = gap.removesuffix("]").split("hashline ")[1].split()
    assert project.run(*arguments).stdout.split("\n")[0] == arguments[-1]


def test_cat_gets_its_pointer(project):
    project.write("a.txt", "alpha\n")
    assert project.run("run", "--", "cat", "a.txt").stdout == f"alpha\n{READ_POINTER}\n"


def test_a_run_is_part_of_the_session(project):
    project.write("a.txt", "alpha\n")
    project.read("a.txt")
    meta = project.json("run", "--", "sh", "-c", "echo beta > a.txt")["meta"]
    assert (meta["classification"], meta["refresh"], meta["stale"]) == ("command", None, ["a.txt"])
    runs = [shell(project, "echo failed; exit 1") for _ in range(3)]
    assert [run.stderr for run in runs] == ["", "", f"{LOOP}\n"]
    assert project.json("stats")["sessions"][0]["calls"] == 5


def test_a_signal_reaches_the_command_and_its_output_is_not_lost(project):
    command = [*HASHLINE, "run", "--", "sh", "-c", "echo started; touch ready; exec sleep 60"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, text=True) as process:
        while not (project.root / "ready").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.communicate(timeout=30)[0] == "started\n[Ended by SIGTERM.]\n"
    assert process.returncode == 128 + signal.SIGTERM


def test_a_process_left_in_the_background_is_not_waited_for(project):
    number, note = shell(project, "sleep 600 & echo $!").stdout.splitlines()
    os.kill(int(number), signal.SIGTERM)
    assert "left a process running" in note


@pytest.mark.posix
def test_the_callers_descriptors_are_inherited(project):
    command = ["bash", "-c", '"$@" run -- cat <(echo left) /dev/fd/7 7< <(echo right)', "bash"]
    assert subprocess.check_output([*command, *HASHLINE], cwd=project.root) == b"left\nright\n"
