"""What a long history costs. Operations are logged in this process, and none is reviewed."""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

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
from benchmarks.review_speed import committed, git
from benchmarks.servers import real_lines
from lsp_server.anchors.anchor import Span
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.session.session import Session
from lsp_server.store.operations import Act
from lsp_server.write.changes import Change
from lsp_server.write.record import Record

FILE_LINES, PLACES, ROUNDS = 200, 10, 9


class Writer:
    """Each operation rewrites one of ten lines of a file, and is a turn of its own."""

    def __init__(self, root: Path, files: int) -> None:
        self.root, self._chance, self._count = root, random.Random(0), 0
        self._names = [f"file{number}.txt" for number in range(files)]
        source = "".join(real_lines(FILE_LINES))
        for name in self._names:
            (root / name).write_text(f"# {name}\n{source}", "utf-8")
        self.session: Session = committed(root)

    def write(self, operations: int) -> None:
        for _ in range(operations):
            place, index = divmod(self._count, len(self._names))
            line, self._count = place % PLACES * FILE_LINES // PLACES + 5, self._count + 1
            file = self.session.workspace.open(self._names[index])
            splice = Splice(Span(line, line + 1), [f"x = {self._chance.random()}"])
            change = Change(file, apply_splices(file.text, [splice]))
            Path(file.path).write_bytes(change.after.raw.encode())
            Record(self.session, Act.EDIT).with_changes([change]).append()

    def run(self, *arguments: str) -> None:
        store = os.path.dirname(self.session.workspace.log.folder)
        environment = {**os.environ, "HASHLINE_CACHE_DIR": store}
        subprocess.check_output([HASHLINE, *arguments], cwd=self.root, env=environment)

    def changes_after_a_write(self) -> float:
        self.write(1)
        return seconds(partial(self.run, "changes"))


def one_file() -> Figure:
    with scratch_workspace() as first:
        old = Writer(first, 1)
        old.write(3_000)
        old.run("changes")
        with scratch_workspace() as second:
            new = Writer(second, 1)
            new.write(PLACES)
            pairs = [
                (old.changes_after_a_write(), new.changes_after_a_write()) for _ in range(ROUNDS)
            ]
    return at_most("`changes` after 3,000 operations on one file", "after 10", 1.3, compared(pairs))


def turns(count: int) -> list[Comparison]:
    with scratch_workspace() as root:
        writer = Writer(root, count // PLACES)
        writer.write(count)
        writer.run("changes")
        commands = (["turns"], ["changes", "--turn", "last"])
        diff = partial(git, root, "diff")
        return [side_by_side(partial(writer.run, *each), diff, ROUNDS) for each in commands]


def many(operations: int) -> tuple[float, float, float, int]:
    """The seconds for an operation, for the first `changes` and for the next; and the bytes."""
    with scratch_workspace() as root:
        writer = Writer(root, operations // 50)
        each = seconds(partial(writer.write, operations)) / operations
        first, later = (seconds(partial(writer.run, "changes")) for _ in range(2))
        writer.session.workspace.close()
        return each, first, later, os.path.getsize(writer.session.workspace.log.path)


def figures() -> Iterator[Figure]:
    yield one_file()
    small, large = turns(1_000), turns(10_000)
    for name, few, more in zip(("`turns`", "`changes --turn last`"), small, large, strict=True):
        yield at_most(f"{name}, 1,000 turns in 100 files", "`git diff`", 10, few)
        growth = compared([(more.ours, few.ours)])
        yield at_most(f"{name}, 10,000 turns in 1,000 files", "the same for 1,000", 10, growth)
    results = [many(100_000), many(10_000)]
    ours, theirs = (
        f"{each * 1000:.1f} ms each, {size / 1e6:.0f} MB, `changes` {first:.1f} s,"
        f" then {later:.1f} s"
        for each, first, later, size in results
    )
    ratios = [a / b for a, b in zip(*results, strict=True)]
    is_linear = ratios[0] <= 1.3 and max(ratios[1:]) <= 13
    work, beside = "100,000 operations in 2,000 files", "10,000 in 200"
    yield Figure(work, beside, "in proportion", f"{ours} ({theirs})", is_linear)


if __name__ == "__main__":
    sys.exit(report(figures()))
