"""A keystroke plus the viewport's hints, at the 95th percentile, with a plan citing the file open.

Keys come 50 ms apart, with 150 ms between words and a seeded pause of up to 1.2 s between lines.
So some are typed while the server works on its diagnostics; the slowest key shows what that costs.
"""

import random
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import quantiles

from benchmarks.harness import Figure, at_most, compared, report, scratch_workspace, seconds
from benchmarks.servers import OURS, STOCK, keystroke, real_lines
from lsp_server import line_hash
from scripts.editor import Editor

SIZES = (1_000, 10_000, 100_000)
ROUNDS = 3
LINES = 8
LINE = "total = sum(price for price in cart)\n"
KEY_GAP_S, WORD_GAP_S, LINE_GAP_S = 0.05, 0.15, 1.2
EDITS = 10


def plan_for(name: str, lines: list[str]) -> str:
    half = range(len(lines) // 2 + 1, len(lines))
    cited = [n for n in half if lines[n].startswith("def ") and lines.count(lines[n]) == 1][:EDITS]
    return f"file {name}\n" + "".join(f"delete {n + 1}:{line_hash(lines[n][:-1])}\n" for n in cited)


def timed_keys(root: Path, command: list[str], size: int) -> list[float]:
    name, plan, times = f"source{size}.py", f"plan{size}.hashline", []
    pauses = random.Random(0)
    with Editor(root, command=command) as editor:
        editor.open(name)
        editor.open(plan)
        if command is OURS:
            editor.diagnostics(plan, [])
        for key in LINE * LINES:
            times.append(seconds(partial(keystroke, editor, name, size // 2, key)))
            gaps = {" ": WORD_GAP_S, "\n": pauses.uniform(WORD_GAP_S, LINE_GAP_S)}
            time.sleep(gaps.get(key, KEY_GAP_S))
        if command is OURS:  # It did follow the anchors.
            editor.diagnostics(plan, ["anchor-moved"] * editor.text(plan).count("delete"))
    return times


def p95(times: list[float]) -> float:
    return quantiles(times, n=20)[-1]


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        (root / "hashline.toml").write_text("[maps]\nbackground_index = false\n")
        for size in SIZES:
            lines = real_lines(size)
            (root / f"source{size}.py").write_text("".join(lines), "utf-8")
            (root / f"plan{size}.hashline").write_text(plan_for(f"source{size}.py", lines))
        cases = [*((OURS, size) for size in SIZES), (STOCK, SIZES[-1])]
        rounds = [[timed_keys(root, *case) for case in cases] for _ in range(ROUNDS)]

    def pairs(ours: int, theirs: int) -> list[tuple[float, float]]:
        return [(p95(each[ours]), p95(each[theirs])) for each in rounds]

    for index in (1, 2):
        work = f"Keystroke and hints, p95, {SIZES[index]:,} lines"
        yield at_most(work, f"the same at {SIZES[0]:,}", 2, compared(pairs(index, 0)))
    yield at_most(work, "stock pygls", 0.1, compared(pairs(2, 3)))
    slowest = compared([(max(each[2]), p95(each[2])) for each in rounds])
    yield at_most(work.replace("p95", "the slowest"), "its p95", 3, slowest)


if __name__ == "__main__":
    sys.exit(report(figures()))
