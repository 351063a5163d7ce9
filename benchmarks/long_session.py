"""A call late in a long session on one file, against the same call in a new session.

Two MCP servers each hold a copy of the file. One has already served 3,000 calls on it.
"""

import random
import sys
from collections.abc import Iterator
from statistics import mean
from types import SimpleNamespace

from benchmarks.harness import Figure, at_most, compared, report, scratch_workspace, seconds
from benchmarks.servers import real_lines
from tests.support.agent import Agent, connect
from tests.support.project import anchors_in, insert_after, set_line

LINES = 500
CALLS = 3_000
ROUNDS = 20
STEPS_A_ROUND = 5
GOAL = 1.3
WINDOWS = {"40 lines": 40, "the whole file": 2 * LINES}


class Worker:
    """Reads some lines, then changes one of them or adds one."""

    def __init__(self, agent: Agent, name: str, window: int) -> None:
        self._agent, self._name, self._window = agent, name, window
        self._rng = random.Random(1)

    def step(self) -> None:
        rng = self._rng
        offset = rng.randint(1, max(LINES - self._window, 1))
        rows = self._agent.call("read", path=self._name, offset=offset, limit=self._window)
        anchor = rng.choice(list(anchors_in(rows).values()))
        edit = insert_after if rng.random() < 0.1 else set_line
        # A refusal, for an anchor that was shown for two lines, is a call like any other.
        self._agent.result("edit", path=self._name, edits=[edit(anchor, f"x = {rng.random()}")])

    def round(self) -> float:
        return mean(seconds(self.step) for _ in range(STEPS_A_ROUND)) / 2


def figures() -> Iterator[Figure]:
    for words, window in WINDOWS.items():
        with scratch_workspace() as root:
            project = SimpleNamespace(root=root)
            for name in ("old.txt", "new.txt"):
                (root / name).write_text("".join(real_lines(LINES)), "utf-8")
            with connect(project) as first, connect(project) as second:
                old, new = Worker(first, "old.txt", window), Worker(second, "new.txt", window)
                for _ in range(CALLS // 2):
                    old.step()
                new.round()
                found = compared([(old.round(), new.round()) for _ in range(ROUNDS)])
        work = f"A call after {CALLS:,} on one file, reading {words} before each edit"
        yield at_most(work, "the first calls of a session", GOAL, found)


if __name__ == "__main__":
    sys.exit(report(figures()))
