"""Resolving one anchor after 1% of 100,000 lines changed, against `git diff` of the two texts.

The lines are the standard library's. Hashline is timed in a running process, as in its servers,
but keeps nothing between rounds: each reads the file, loads the old text and aligns the two.
"""

import random
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.drift_cases import PLAIN_GIT, as_text
from benchmarks.harness import Figure, at_most, report, scratch_workspace, side_by_side
from lsp_server.anchors.anchor import Range, Span
from lsp_server.anchors.text import split_rows
from lsp_server.resolve.session_views import SessionViews
from lsp_server.session.session import Session
from lsp_server.tools.read import read
from lsp_server.workspace.workspace import Workspace

LINES = 100_000
CHANGED = LINES // 100
ROUNDS = 21
GOAL = 3


def library_lines() -> Iterator[str]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        yield from split_rows(path.read_text("utf-8"))


def drifted(lines: list[str], count: int, rng: random.Random) -> list[tuple[int | None, str]]:
    """The lines after deletions, changes and insertions, each with its old index if it had one."""
    result: list[tuple[int | None, str]] = list(enumerate(lines))
    for index in sorted(rng.sample(range(len(lines)), count), reverse=True):
        changed, inserted = (None, f"{lines[index]}  # changed"), (None, f"new_{index} = 0")
        result[index : index + 1] = rng.choice([[], [changed], [result[index], inserted]])
    return result


def figures() -> Iterator[Figure]:
    rng = random.Random(1)
    old = list(islice(library_lines(), LINES))
    assert len(old) == LINES, "the standard library is too short"
    new = drifted(old, CHANGED, rng)
    kept = [(then, now) for now, (then, line) in enumerate(new) if then and "def " in line]
    aims = rng.sample(kept, ROUNDS)
    with scratch_workspace() as root:
        session = Session(Workspace(str(root), print), "benchmark")
        for name in ("old.txt", "a.txt"):
            (root / name).write_text(as_text(old), "utf-8")
        for then, _ in aims:
            read(session, "a.txt", offset=then + 1, limit=1)
        (root / "a.txt").write_text(as_text([line for _, line in new]), "utf-8")

        def resolve() -> None:
            then, now = aims.pop()
            sight = SessionViews(session, session.open("a.txt"), None)
            assert sight.resolve(Range.at(old, Span(then, then + 1))).span.start == now

        def diff() -> None:
            command = ["git", "diff", "--no-index", "old.txt", "a.txt"]
            assert subprocess.run(command, cwd=root, env=PLAIN_GIT, capture_output=True).stdout

        work = f"Resolving an anchor after 1% of {LINES:,} lines changed"
        yield at_most(work, "`git diff --no-index`", GOAL, side_by_side(resolve, diff, ROUNDS))


if __name__ == "__main__":
    sys.exit(report(figures()))
