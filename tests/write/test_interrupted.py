"""A process that is killed, interrupted or out of space at each step of a write."""

import json
import os
import signal
import subprocess
import sys
from itertools import count

import pytest

from lsp_server import line_hash
from lsp_server.anchors.text import Text
from lsp_server.write.recovery import recover_interrupted_writes
from tests.support import saboteur
from tests.support.author import REMOVE, Author, create, move_to, rename
from tests.support.project import Project

pytestmark = pytest.mark.posix

OLD = "one\ntwo\nthree\n"
NEW = "one\n2\nthree\n"


def plan(*names):
    edit = f"@{Text(OLD).version}\nreplace 2:{line_hash('two')}\n+2\n"
    return "".join(f"file {name} {edit}" for name in names)


def sabotaged(project, fault, step, *arguments, stdin=""):
    command = [sys.executable, saboteur.__file__, fault, str(step), *arguments]
    options = {"cwd": project.root, "input": stdin, "capture_output": True, "text": True}
    done = subprocess.run(command, check=False, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def at_each_step(tmp_path, prepare, fault, *arguments, stdin=""):
    """Yield a fresh project and the finished process, until the write has no more steps."""
    for step in count():
        project = Project(tmp_path.resolve() / f"step {step}")
        prepare(project)
        done = sabotaged(project, fault, step, *arguments, stdin=stdin)
        if done.returncode == saboteur.NOT_REACHED:
            return
        yield project, done


def files(project):
    return {path.name: path.read_text() for path in project.root.iterdir() if path.is_file()}


def two_files(project):
    for name in ("a.txt", "b.txt"):
        project.write(name, OLD)
    project.write("p.hashline", plan("a.txt", "b.txt"))


def state(text):
    return {"a.txt": text, "b.txt": text, "p.hashline": plan("a.txt", "b.txt")}


def test_a_killed_plan_is_finished_or_rolled_back_by_the_next_command(tmp_path):
    met = set()
    for project, done in at_each_step(tmp_path, two_files, "kill", "apply", "p.hashline"):
        assert done.returncode == -signal.SIGKILL
        left = project.text("a.txt"), project.text("b.txt")
        assert set(left) <= {OLD, NEW}
        said = project.run("read", "a.txt").stderr
        met.add((left, "rolled back" in said, "was finished" in said))
        if left == (NEW, NEW):
            assert files(project) == state(NEW)
            Author(project).undo()
            assert files(project) == state(OLD)
        else:
            assert files(project) == state(OLD)
            assert Author(project).refused("undo").code == "nothing-to-undo"
            if left != (OLD, OLD):
                assert project.run("apply", "p.hashline").stderr == ""
                assert files(project) == state(NEW)
    assert met - {((OLD, OLD), False, False), ((NEW, NEW), False, False)} == {
        ((OLD, OLD), True, False),
        ((NEW, OLD), True, False),
        ((NEW, NEW), False, True),
    }


@pytest.mark.parametrize("fault", ["full", "interrupt"])
def test_a_plan_that_fails_at_any_step_leaves_all_or_nothing_at_once(tmp_path, fault):
    refusals = set()
    for project, done in at_each_step(tmp_path, two_files, fault, "apply", "p.hashline"):
        assert files(project) in (state(OLD), state(NEW))
        if files(project) == state(OLD):
            refusals.add(done.stderr.rpartition(" ")[2].strip() or done.returncode)
            assert fault != "full" or done.stderr.startswith("Nothing was written. ")
            assert fault != "full" or "No space left on device" in done.stderr
            assert Author(project).refused("undo").code == "nothing-to-undo"
        else:
            assert done.returncode in (0, 130)
            Author(project).undo()
            assert files(project) == state(OLD)
    assert refusals == ({"[disk-full]", "[store-unavailable]"} if fault == "full" else {130})


def test_a_killed_write_to_a_file_with_two_names_is_mended_and_keeps_them(tmp_path):
    def prepare(project):
        os.link(project.write("a.txt", old), project.root / "b.txt")

    old, new = (text + f"{'x' * 999}\n" * 200 for text in (OLD, NEW))  # Longer than a buffer.
    arguments = ("write", "a.txt", "--version", Text(old).version)
    left = set()
    for project, _ in at_each_step(tmp_path, prepare, "kill", *arguments, stdin=new):
        left.add(project.text("a.txt"))
        project.run("read", "a.txt")
        assert files(project) in ({"a.txt": text, "b.txt": text} for text in (old, new))
    assert left == {old, new + old[len(new) :], new}  # Such a file is written in place.


def test_a_killed_creation_leaves_the_whole_file_or_nothing(tmp_path):
    outcomes = []
    for project, _ in at_each_step(tmp_path, id, "kill", "write", "a.txt", stdin=NEW):
        assert files(project).get("a.txt", NEW) == NEW
        project.run("read", "a.txt")
        outcomes.append(files(project))
    assert outcomes[0] == {} and outcomes[-1] == {"a.txt": NEW}
    assert all(outcome in (outcomes[0], outcomes[-1]) for outcome in outcomes)


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_file_operations_are_all_or_nothing_at_any_step(tmp_path, fault):
    def prepare(project):
        for name in ("a.txt", "old.txt", "gone.txt"):
            project.write(name, OLD)

    def tree(project):
        return {str(p.relative_to(project.root)): d for p, d in Author(project).files().items()}

    two = f"2:{line_hash('two')}"
    edits = {
        "a.txt": [move_to(two, two, "lib/b.txt")],
        "lib/b.txt": [create("b\n")],
        "old.txt": [rename("pkg/new.txt"), {"set_line": {"anchor": two, "new_text": "2"}}],
        "gone.txt": [REMOVE],
    }
    version = Text(OLD).version
    files = [{"path": path, "edits": some, "version": version} for path, some in edits.items()]
    before = dict.fromkeys(["a.txt", "old.txt", "gone.txt"], OLD.encode())
    after = {"a.txt": b"one\nthree\n", "lib/b.txt": b"b\ntwo\n", "pkg/new.txt": NEW.encode()}
    after |= {"lib": None, "pkg": None}
    outcomes, request = [], json.dumps({"files": files})
    for project, _ in at_each_step(tmp_path, prepare, fault, "apply", "-", stdin=request):
        recover_interrupted_writes(project.session().workspace)
        outcomes.append(tree(project))
        assert outcomes[-1] in (before, after)
        if outcomes[-1] == after:
            Author(project).undo()
            assert tree(project) == before
    assert before in outcomes and outcomes[-1] == after


def test_recovery_needs_no_store_and_keeps_what_was_typed_since(tmp_path):
    for project, _ in at_each_step(tmp_path, two_files, "kill", "apply", "p.hashline"):
        if project.text("a.txt") == NEW:
            break
    project.write("b.txt", "typed since\n")
    with open(project.session().store.path, "wb") as store:
        store.write(b"damage" * 1000)
    said = project.run("read", "a.txt").stderr
    assert "rolled back: a.txt, b.txt. Changed since, and so left as found: b.txt." in said
    assert files(project) == {**state(OLD), "b.txt": "typed since\n"}
