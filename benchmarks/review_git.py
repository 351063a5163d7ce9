"""The random test of sessions, a person, a formatter and git, run many more times."""

import os
import sys
from collections import Counter
from collections.abc import Iterator

from benchmarks.drift_cases import PLAIN_GIT
from benchmarks.harness import Figure, report, scratch_workspace
from tests.hooks.test_random_git import outcome

RUNS = 200
GOAL = 0.99


def figures(runs: int = RUNS) -> Iterator[Figure]:
    os.environ.update(PLAIN_GIT)
    tally = Counter[bool | str | None]()
    for seed in range(runs):
        with scratch_workspace() as root:
            try:
                tally[outcome(root / "project", seed)] += 1
            except AssertionError as error:
                print(seed, error, file=sys.stderr)
                tally["wrong"] += 1
    tried = runs - tally[None]
    yield Figure(
        f"Rejecting a session after random edits and git commands, {tried} runs",
        "-",
        f"0 wrong, {GOAL:.0%} rejected",
        f"{tally['wrong']} wrong, {tally[True] / tried:.1%} rejected",
        not tally["wrong"] and tally[True] / tried >= GOAL,
    )


if __name__ == "__main__":
    sys.exit(report(figures(*map(int, sys.argv[1:]))))
