"""`hashline read` of 2,000 lines, against starting Python.

The file changes before each read, so that each one stores a new version.
"""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.harness import (
    BARE_PYTHON,
    HASHLINE,
    Figure,
    at_most,
    compared,
    report,
    scratch_workspace,
    seconds,
)

LINES = 2_000
ROUNDS = 61
GOAL = 6


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:

        def run(*command: str) -> bytes:
            return subprocess.run(command, cwd=root, check=True, capture_output=True).stdout

        def read() -> None:
            assert f"lines 1-{LINES} of {LINES}]".encode() in run(HASHLINE, "read", "a.py")

        pairs = []
        for number in range(ROUNDS):
            # Short lines, so that all of them fit one call.
            (root / "a.py").write_text("".join(f"x{n} = {number}\n" for n in range(LINES)))
            pairs.append((seconds(read), seconds(lambda: run(*BARE_PYTHON))))
        work = f"`hashline read`, {LINES:,} lines"
        yield at_most(work, "`python -c pass`", GOAL, compared(pairs))


if __name__ == "__main__":
    sys.exit(report(figures()))
