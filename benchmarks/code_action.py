"""A plan's code action after a keystroke in the file that it edits, against version 0.1.0.

The file is the standard library's `argparse.py`, and it has drifted since the plan was written.
The release runs from git's history, with this environment's libraries.
"""

import argparse
import io
import os
import random
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.drift_cases import as_text
from benchmarks.harness import Figure, at_most, compared, report, scratch_workspace, seconds
from benchmarks.keystroke import KEY_GAP_S, LINE
from benchmarks.resolve_speed import drifted
from lsp_server import line_hash
from lsp_server.anchors.text import Text
from scripts.editor import SERVER, Editor

RELEASE = "4db55cbd59ec88938cbc46452875c5622d795aac"
DRIFTED_LINES = 130
EDITS = 10
GOAL = 1
SOURCE, PLAN = "source.py", "plan.hashline"


def release_environment(folder: Path) -> dict[str, str]:
    command = ["git", "archive", RELEASE, "lsp_server"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return {**os.environ, "PYTHONPATH": str(folder), "HASHLINE_CACHE_DIR": str(folder / "store")}


def opened(root: Path, environment: dict[str, str]) -> Editor:
    """An editor in which the plan was written, and whose file was then changed and reloaded."""
    old, rng = Text(Path(argparse.__file__).read_text("utf-8")), random.Random(0)
    new = drifted(list(old.lines), DRIFTED_LINES, rng)
    kept = [n for n, line in new if n and "def " in line and old.lines.count(line) == 1]
    edits = (
        f"replace {n + 1}:{line_hash(old.lines[n])}\n+{old.lines[n]}  # planned\n"
        for n in sorted(rng.sample(kept, EDITS))
    )
    root.mkdir()
    (root / "hashline.toml").write_text("[maps]\nbackground_index = false\n")
    (root / SOURCE).write_text(old.raw, "utf-8")
    (root / PLAN).write_text(f"file {SOURCE} @{old.version}\n" + "".join(edits), "utf-8")
    editor = Editor(root, command=SERVER, env=environment)
    editor.open(PLAN)
    editor.diagnostics(PLAN, [])
    (root / SOURCE).write_text(as_text([line for _, line in new]), "utf-8")
    editor.open(SOURCE)
    return editor


def timed_action(editor: Editor, place: tuple[int, int], key: str) -> float:
    def ask() -> None:
        assert f"Apply the plan ({EDITS} edits)" in editor.actions(PLAN, (1, 0))

    editor.type(SOURCE, key, place)
    took = seconds(ask)
    time.sleep(KEY_GAP_S)
    return took


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root, ExitStack() as stack:
        environments = {"ours": dict(os.environ), "theirs": release_environment(root / "release")}
        editors = [stack.enter_context(opened(root / n, e)) for n, e in environments.items()]
        lines = editors[0].text(SOURCE).split("\n")
        line, column, pairs = lines.index("", len(lines) // 2), 0, []
        for key in LINE:
            ours, theirs = (timed_action(each, (line, column), key) for each in editors)
            pairs.append((ours, theirs))
            line, column = (line + 1, 0) if key == "\n" else (line, column + 1)
    work = f"A plan's code action after a keystroke in its drifted file of {len(lines):,} lines"
    yield at_most(work, "version 0.1.0", GOAL, compared(pairs))


if __name__ == "__main__":
    sys.exit(report(figures()))
