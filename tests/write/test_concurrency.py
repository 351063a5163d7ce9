"""Eight processes on one file and one store, and a program that takes no lock."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lsp_server import HashlineError
from lsp_server.write import staging
from tests.support.author import Author, numbered
from tests.support.project import set_line

pytestmark = pytest.mark.posix

PROCESSES = 8
EDITS_EACH = 8

# Reads once, waits for the others, then edits by the anchors of that one read.
WORKER = """
import sys
from lsp_server.write.edit import edit
from lsp_server.tools.read import read
from lsp_server.session.session import Session
from lsp_server.workspace.workspace import Workspace

number, step = map(int, sys.argv[1:])
session = Session(Workspace(".", sys.exit), f"worker {number}")
seen = read(session, "a.txt").data
print(flush=True)
sys.stdin.read()
for line in range(number, len(seen["rows"]), step):
    fields = {"anchor": seen["rows"][line], "new_text": f"{line}\\n}}"}
    edit(session, "a.txt", [{"set_line": fields}], version=seen["version"])
    session.tidy()
"""


def test_no_edit_is_lost_or_misplaced_among_identical_lines(project):
    project.write("a.txt", "}\n" * PROCESSES * EDITS_EACH)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", WORKER, str(number), str(PROCESSES)], cwd=project.root, **pipes
        )
        for number in range(PROCESSES)
    ]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
        worker.stdout.close()
    assert [worker.wait(120) for worker in workers] == [0] * PROCESSES
    assert project.text("a.txt") == "".join(f"{n}\n}}\n" for n in range(PROCESSES * EDITS_EACH))


def test_of_eight_edits_to_one_line_by_two_names_exactly_one_lands(project):
    project.write("a.txt", numbered(3))
    (project.root / "link.txt").symlink_to("a.txt")
    anchor = project.read("a.txt")[2]

    def attempt(number):
        request = json.dumps({"edits": [set_line(anchor, f"by {number}")]})
        return project.run("edit", ("a.txt", "link.txt")[number % 2], stdin=request)

    with ThreadPoolExecutor(PROCESSES) as pool:
        results = list(pool.map(attempt, range(PROCESSES)))
    [winner] = [number for number, done in enumerate(results) if done.returncode == 0]
    assert sum("[hash-mismatch]" in done.stderr for done in results) == PROCESSES - 1
    assert project.text("a.txt") == f"line 1\nby {winner}\nline 3\n"


@pytest.mark.parametrize(("saves", "last_line"), [(3, "edited"), (4, "line 2")])
def test_a_save_in_the_middle_of_an_edit_is_kept(project, monkeypatch, saves, last_line):
    def stage_and_save(*arguments, stage=staging.stage):
        stage(*arguments)
        if project.text("a.txt").count("saved") < saves:
            project.write("a.txt", "saved\n" + project.text("a.txt"))

    author = Author(project)
    at = author.given("a.txt", numbered(2))
    monkeypatch.setattr(staging, "stage", stage_and_save)
    try:
        author.edit("a.txt", set_line(at[2], "edited"))
    except HashlineError as error:
        assert (error.code, last_line) == ("file-changed", "line 2")
    assert project.text("a.txt") == "saved\n" * saves + f"line 1\n{last_line}\n"
