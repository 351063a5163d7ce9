"""What both hooks of a tool call cost, with `hashline mcp` running and without, and at worst."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.drift_cases import PLAIN_GIT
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
from lsp_server.workspace.workspace import Workspace

LINES = 500
FILES = 20_000
ROUNDS = 15
EDIT_GOAL = 3
COMMAND_GOAL = 2
MAX_SECONDS = 2


class Claude:
    """Makes tool calls with Claude Code's payloads. `send` delivers one to the hook."""

    def __init__(self, root: Path, send: Callable[[str], str] | None = None) -> None:
        self.root = root
        self.send = send or self._start_hook

    def run(self, *command: str, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        options: dict[str, Any] = {"cwd": self.root, "capture_output": True, "text": True}
        return subprocess.run(command, input=stdin, check=True, **options)

    def payload(self, event: str, **fields: object) -> str:
        common = {"session_id": "s", "cwd": str(self.root), "hook_event_name": event}
        return json.dumps({**common, **fields})

    def use(self, tool: str, given: object, work: Callable[[], object]) -> float:
        """The time that both hooks take."""
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"t{time.time_ns()}"}
        took = self._timed(self.payload("PreToolUse", **call))
        return took + self._timed(self.payload("PostToolUse", **call, tool_response=work()))

    def read(self, path: Path) -> float:
        return self.use(
            "Read", {"file_path": str(path)}, lambda: {"file": {"content": path.read_text()}}
        )

    def edit(self, path: Path, old: str, new: str) -> float:
        given = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.use("Edit", given, lambda: path.write_text(path.read_text().replace(old, new)))

    def _timed(self, payload: str) -> float:
        start = time.perf_counter()
        said = self.send(payload)
        assert not said or said.count("[Stale: "), said
        return time.perf_counter() - start

    def _start_hook(self, payload: str) -> str:
        done = self.run(HASHLINE, "hook", "claude", stdin=payload)
        assert not done.stderr, done.stderr
        return done.stdout


@contextmanager
def server(root: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """`hashline mcp`, once it answers."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([HASHLINE, "mcp"], cwd=root, **pipes) as process:
        assert process.stdin and process.stdout
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdout.readline()
        yield process


def with_and_without_server(
    root: Path, work: str, beside: str, goal: float, pair: Callable[[], tuple[float, float]]
) -> Iterator[Figure]:
    for has_server in (True, False):
        with server(root) if has_server else nullcontext():
            found = compared([pair() for _ in range(ROUNDS)])
        if has_server:
            yield at_most(work, beside, goal, found)
        else:
            yield Figure("The same without a server", beside, "none", str(found), None)


def around_edits(root: Path) -> Iterator[Figure]:
    claude, numbers = Claude(root), count()

    def pair() -> tuple[float, float]:
        path = root / f"a{(number := next(numbers))}.py"
        path.write_text("".join(f"x{n} = {number}\n" for n in range(LINES)))
        claude.read(path)
        ours = claude.edit(path, "x250 = ", "y250 = ")
        return ours, sum(seconds(lambda: claude.run(*BARE_PYTHON)) for _ in range(2))

    work = f"Both hooks of a built-in edit, {LINES} lines"
    yield from with_and_without_server(root, work, "two starts of Python", EDIT_GOAL, pair)
    assert claude.run(HASHLINE, "changes").stdout.count("y250") == 2 * ROUNDS


def around_commands(root: Path) -> Iterator[Figure]:
    claude, numbers = Claude(root), count()
    for number in range(FILES):
        (folder := root / f"d{number // 100}").mkdir(exist_ok=True)
        (folder / f"f{number}.py").write_text(f"x = {number}\n")
    time.sleep(1)  # Git reads a file again each time if it is as new as the index.
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(
            ["git", *identity, *words], cwd=root, env=PLAIN_GIT, check=True, capture_output=True
        )

    def pair() -> tuple[float, float]:
        path = root / "d0" / f"f{next(numbers)}.py"
        ours = claude.use("Bash", {"command": "make"}, lambda: path.write_text("changed = 1\n"))
        commands = [BARE_PYTHON, ["git", "status"]] * 2
        return ours, seconds(lambda: [claude.run(*each) for each in commands])

    work = f"Both hooks of a shell command that changes one of {FILES:,} files"
    beside = "two starts of Python and two of `git status`"
    yield from with_and_without_server(root, work, beside, COMMAND_GOAL, pair)
    assert claude.run(HASHLINE, "changes").stdout.count("changed = 1") == 2 * ROUNDS


def when_stuck(root: Path) -> Figure:
    """A locked store makes the hook wait longer than any other failure does."""
    claude = Claude(root)
    write = {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": ""}}
    with closing(sqlite3.connect(Workspace(str(root), print).log.path)) as store:
        store.execute("BEGIN EXCLUSIVE")

        def hook() -> None:
            done = claude.run(
                HASHLINE, "hook", "claude", stdin=claude.payload("PreToolUse", **write)
            )
            assert not done.stdout and "gave up" in done.stderr

        took = median(seconds(hook) for _ in range(3))
    goal = f"at most {MAX_SECONDS} s"
    return Figure(
        "A hook whose store stays locked", "-", goal, f"{took:.2f} s", took <= MAX_SECONDS
    )


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        yield from around_edits(root)
        yield when_stuck(root)
    with scratch_workspace() as root:
        yield from around_commands(root)


if __name__ == "__main__":
    sys.exit(report(figures()))
