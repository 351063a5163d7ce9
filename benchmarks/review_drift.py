"""Rejecting an edit after a real release has changed the rest of its file, beside `git apply -R`.

The cases are drift.py's, turned round: a session writes lines as one release shipped them, over
a marker, and the file then becomes as a later release shipped it. Rejecting must put the marker
where those lines now are, or refuse if they are gone.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from benchmarks import drift_cases
from benchmarks.drift import CASES_PER_FILE, RELEASES, SEED, Score
from benchmarks.drift_cases import MARK, PLAIN_GIT, Case, as_text
from benchmarks.harness import Figure, report, scratch_workspace
from lsp_server.errors import HashlineError
from lsp_server.review.decisions import reject
from lsp_server.review.listing import Selection
from lsp_server.session.session import Session
from lsp_server.tools.read import read
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit

LANDED_GOAL = 0.99
NAME = "case.txt"


def marked(case: Case) -> str:
    return as_text([*case.before[: case.start], MARK, *case.before[case.stop :]])


def through_hashline(cases: list[Case]) -> Iterator[str]:
    with scratch_workspace() as scratch:
        for number, case in enumerate(cases):
            (root := scratch / str(number)).mkdir()
            (root / "hashline.toml").touch()
            workspace, path = Workspace(str(root), print), root / NAME
            agent, person = Session(workspace, "agent"), Session(workspace, "person")
            path.write_bytes(marked(case).encode())
            [row] = read(agent, path.name, offset=case.start + 1, limit=1).data["rows"]
            new_text = as_text(case.before[case.start : case.stop])
            fields = {"anchor": row.partition("|")[0], "new_text": new_text}
            edit(agent, path.name, [{"set_line": fields}], literal=True)
            assert path.read_bytes().decode() == as_text(case.before)
            path.write_bytes(as_text(case.after).encode())
            with suppress(HashlineError):
                reject(person, Selection())
            yield path.read_bytes().decode()
            workspace.close()
            shutil.rmtree(os.environ["HASHLINE_CACHE_DIR"])


def by_git_apply(cases: list[Case]) -> Iterator[str]:
    """The edit's own patch, with git's usual three lines of context."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, NAME)
        for case in cases:
            texts = (marked(case), as_text(case.before))
            old, new = ([f"{line}\n" for line in text.split("\n")[:-1]] for text in texts)
            patch = "".join(unified_diff(old, new, f"a/{NAME}", f"b/{NAME}")).encode()
            path.write_bytes(as_text(case.after).encode())
            options = {"cwd": scratch, "env": PLAIN_GIT, "capture_output": True}
            subprocess.run(["git", "apply", "-R"], input=patch, check=False, **options)
            yield path.read_bytes().decode()


def figures(releases: list[str] = RELEASES) -> Iterator[Figure]:
    cases = drift_cases.build(releases, CASES_PER_FILE, SEED)
    ours, theirs = (Score.of(cases, way(cases)) for way in (through_hashline, by_git_apply))
    yield Figure(
        f"{len(cases):,} rejections after real drift",
        "`git apply -R`",
        f"0 wrong, at least {LANDED_GOAL:.0%} landed",
        f"{ours} (git: {theirs})",
        not ours.wrong and ours.landed >= LANDED_GOAL,
    )


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:] or RELEASES)))
