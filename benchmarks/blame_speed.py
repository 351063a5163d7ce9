"""`hashline blame` of a 2,000-line file after 500 commits, beside `git blame`."""

import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing

from benchmarks.blame_drift import PERSON, Story
from benchmarks.harness import (
    HASHLINE,
    Figure,
    at_most,
    report,
    scratch_workspace,
    side_by_side,
)
from lsp_server.session.session import Session
from lsp_server.tools.read import read
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit

LINES, COMMITS = 2_000, 500
NAME = "cart.py"


def figures() -> Iterator[Figure]:
    with scratch_workspace() as scratch:
        story, rng = Story(root := scratch / "repository", 1), random.Random(1)
        story.save(NAME, [code for _ in range(LINES // 8) for code in story.function(PERSON)])
        lines = (root / NAME).read_text().splitlines(keepends=True)[:LINES]
        (root / NAME).write_text("".join(lines), newline="\n")
        story.commit(root, PERSON)
        bodies = [n for n, line in enumerate(lines) if line.startswith(" ")]
        with closing(Workspace(str(root), print)) as workspace:
            for number in range(COMMITS):  # A person makes every fifth.
                lines[line := rng.choice(bodies)] = f"  value_{number} = compute({number})\n"
                if number % 5:
                    agent = Session(workspace, f"agent{number}")
                    [row] = read(agent, NAME, offset=line + 1, limit=1).data["rows"]
                    fields = {"anchor": row.partition("|")[0], "new_text": lines[line]}
                    edit(agent, NAME, [{"set_line": fields}], literal=True)
                else:
                    (root / NAME).write_text("".join(lines), newline="\n")
                story.git(root, "commit", "-qam", "step")

        def run(program: str) -> None:
            subprocess.run([program, "blame", NAME], cwd=root, check=True, capture_output=True)

        work = f"`blame` of {len(lines):,} lines after {COMMITS} commits"
        ours, theirs = (lambda: run(HASHLINE)), (lambda: run("git"))
        first = side_by_side(ours, theirs, 1)
        yield Figure(f"{work}, the first time", "`git blame`", "-", str(first), None)
        yield at_most(f"{work}, again", "`git blame`", 5, side_by_side(ours, theirs, 9))


if __name__ == "__main__":
    sys.exit(report(figures()))
