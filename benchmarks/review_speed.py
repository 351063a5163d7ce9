"""What listed changes cost: while typing in a file that has 200, and in `hashline changes`."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.drift_cases import PLAIN_GIT
from benchmarks.harness import (
    HASHLINE,
    Comparison,
    Figure,
    at_most,
    compared,
    report,
    scratch_workspace,
    seconds,
    side_by_side,
)
from benchmarks.keystroke import KEY_GAP_S, LINE, LINE_GAP_S, WORD_GAP_S, p95
from benchmarks.servers import OURS, keystroke, real_lines
from lsp_server.session.session import Session
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.overwrite import write
from scripts.editor import CAPABILITIES, Editor

TYPED_FILE_LINES, TYPED_FILE_CHANGES, TYPED_LINES, TYPING_ROUNDS = 10_000, 200, 3, 3
FILE_LINES, CHANGES_PER_FILE, LISTING_ROUNDS = 300, 10, 5


def change(session: Session, path: Path, count: int) -> None:
    """Have the session alter `count` lines, spread evenly."""
    lines = path.read_text("utf-8").split("\n")
    version = session.open(path.name).text.version
    step = (len(lines) - 1) // count
    for index in range(step // 2, step * count, step):
        lines[index] += f"  # changed {index}"
    write(session, path.name, "\n".join(lines), version=version, literal=True)


def git(root: Path, *arguments: str) -> None:
    who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    options = {"cwd": root, "env": PLAIN_GIT, "capture_output": True}
    subprocess.run(["git", *who, *arguments], check=True, **options)


def committed(root: Path) -> Session:
    (root / "hashline.toml").write_text("[maps]\nbackground_index = false\n")
    for command in (["init"], ["add", "-A"], ["commit", "-m", "start"]):
        git(root, *command)
    return Session(Workspace(str(root), print), "agent")


def follow_typing(
    editor: Editor, name: str, line: int, count: int, subject: str, params: dict[str, Any]
) -> list[float]:
    """The time of each key of `count` lines. The list `subject` is asked for when it changes."""
    pauses, times, heard = random.Random(0), [], 0
    for key in LINE * count:
        times.append(seconds(partial(keystroke, editor, name, line, key)))
        gaps = {" ": WORD_GAP_S, "\n": pauses.uniform(WORD_GAP_S, LINE_GAP_S)}
        time.sleep(gaps.get(key, KEY_GAP_S))
        if (told := len(editor.wire.params_of(f"hashline/{subject}Changed"))) > heard:
            heard = told
            editor.wire.start(f"hashline/{subject}", params)
    return times


def timed_keys(root: Path, name: str, expected: int) -> list[float]:
    """As our clients do, it asks for the list whenever the server says that it has changed."""
    capabilities = {**CAPABILITIES, "experimental": {"hashline": {"review": True}}}
    with Editor(root, command=OURS, hello={"capabilities": capabilities}) as editor:
        editor.open(name)
        assert len(editor.ask("hashline/changes", name)["changes"]) == expected
        document = {"textDocument": {"uri": editor.uri(name)}}
        times = follow_typing(editor, name, TYPED_FILE_LINES // 2, TYPED_LINES, "changes", document)
        assert len(editor.ask("hashline/changes", name)["changes"]) == expected
    return times


def typing() -> Figure:
    with scratch_workspace() as root:
        for name in ("changed.py", "unchanged.py"):
            (root / name).write_text("".join(real_lines(TYPED_FILE_LINES)), "utf-8")
        change(committed(root), root / "changed.py", TYPED_FILE_CHANGES)
        cases = [("changed.py", TYPED_FILE_CHANGES), ("unchanged.py", 0)]
        rounds = [[p95(timed_keys(root, *case)) for case in cases] for _ in range(TYPING_ROUNDS)]
    work = f"Keystroke and hints, p95, {TYPED_FILE_CHANGES} changes in {TYPED_FILE_LINES:,} lines"
    return at_most(work, "the same with none", 1.5, compared([(a, b) for a, b in rounds]))


def listing(files: int, *, typed_in: bool = False) -> Comparison:
    source = real_lines(100 * FILE_LINES)
    with scratch_workspace() as root:
        paths = [root / f"file{number}.txt" for number in range(files)]
        for number, path in enumerate(paths):
            start = number % 100 * FILE_LINES
            path.write_text(f"# {number}\n" + "".join(source[start : start + FILE_LINES]), "utf-8")
        session = committed(root)
        for path in paths:
            change(session, path, CHANGES_PER_FILE)
            if typed_in:
                path.write_text("# typed\n" + path.read_text("utf-8"), "utf-8")
        ours = partial(subprocess.check_output, [HASHLINE, "changes"], cwd=root)
        listed = json.loads(subprocess.check_output([HASHLINE, "changes", "--json"], cwd=root))
        assert len(listed["changes"]) == files * CHANGES_PER_FILE
        return side_by_side(ours, partial(git, root, "diff"), LISTING_ROUNDS)


def figures() -> Iterator[Figure]:
    yield typing()
    small, large = listing(100), listing(1_000)
    yield at_most("`changes`, 1,000 in 100 files", "`git diff`", 10, small)
    growth = compared([(large.ours, small.ours)])
    yield at_most("`changes`, 10,000 in 1,000 files", "the same for 1,000", 10, growth)
    work = "`changes`, 1,000 in 100 files that were all typed in since"
    yield Figure(work, "`git diff`", "none", str(listing(100, typed_in=True)), None)


if __name__ == "__main__":
    sys.exit(report(figures()))
