"""`grep` beside ripgrep over the standard library, both printing the same rows.

Both read every file for every search, from a warm page cache, on all cores. Hashline's server is
running, as it is for an agent. One figure starts the command line for each search instead, and the
last searches several copies of the library.

Usage: python -m benchmarks.grep_speed
"""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import HASHLINE, Figure, at_most, report, scratch_workspace, side_by_side
from tests.support.agent import connect

GOAL = 6
COPIES = 4
# In line with the size, with a quarter to spare.
LINEAR_GOAL = 1.25 * COPIES
ROUNDS = 9
LIMIT = 2000
# Few enough lines match these for one result to hold them all.
RARE = ["getaddrinfo", "no_such_text_anywhere", r"\w+_cache\(", "(?i)fixme", "HACK|KLUDGE"]
# Too many match these, so both tools print a count for each file. Only the test modules are
# searched, as one result could not hold a count for every file.
COMMON = ["self", r"^class \w+", r"\w+Error\b", r"\d{4}-\d\d", r"^\s*$"]
COUNTED_FILES = "test_*.py"


def output(root: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=root, capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def ripgrep(root: Path, pattern: str, *options: str) -> str:
    return output(root, "rg", "--no-config", "--hidden", "--crlf", *options, pattern, ".")


def check_same(pattern: str, ours: str, theirs: str) -> None:
    """A few lines differ: ripgrep skips bytes that are not UTF-8, and knows Unicode's digits."""
    shown = sum(not row.startswith("[") for row in ours.split("\n"))
    expected = theirs.count("\n")
    if re.search(r"Left out \d+", ours) or abs(shown - expected) > expected / 100:
        sys.exit(f"{pattern}: grep prints {shown} rows, and ripgrep {expected}")


def copy_library(folder: Path) -> None:
    left_out = shutil.ignore_patterns("site-packages", "__pycache__")
    shutil.copytree(sysconfig.get_path("stdlib"), folder, ignore=left_out)


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root, connect(None, cwd=root) as agent:
        copy_library(root / "copy0")
        for pattern in RARE + COMMON:
            counts = pattern in COMMON
            arguments = {"summary": True, "glob": COUNTED_FILES} if counts else {}
            options = ["--count", "--glob", COUNTED_FILES] if counts else ["--line-number"]
            ours = partial(agent.call, "grep", pattern=pattern, limit=LIMIT, **arguments)
            theirs = partial(ripgrep, root, pattern, *options)
            check_same(pattern, ours(), theirs())
            shown = pattern.replace("|", r"\|")
            work = f"`grep` for `{shown}`, {'counts' if counts else 'rows'}"
            yield at_most(work, "ripgrep", GOAL, side_by_side(ours, theirs, ROUNDS))
        ours = partial(output, root, HASHLINE, "grep", "--limit", str(LIMIT), RARE[0])
        theirs = partial(ripgrep, root, RARE[0], "--line-number")
        check_same(RARE[0], ours().strip(), theirs())
        cold = side_by_side(ours, theirs, ROUNDS)
        yield Figure(f"`hashline grep {RARE[0]}`, from its start", "ripgrep", "-", str(cold), None)
        for number in range(1, COPIES):
            copy_library(root / f"copy{number}")
        search = partial(agent.call, "grep", pattern=RARE[0], limit=LIMIT, summary=True)
        check_same(RARE[0], search(), ripgrep(root, RARE[0], "--count"))
        growth = side_by_side(search, partial(search, path="copy0"), ROUNDS)
        yield at_most(f"`grep` in {COPIES} copies of the library", "in one", LINEAR_GOAL, growth)


if __name__ == "__main__":
    sys.exit(report(figures()))
