"""What one run of `hashline hook` costs, and how long it holds a tool up at worst."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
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
from lsp_server.store.location import store_folder

LINES = 500
FILES = 20_000
ROUNDS = 15
GOAL = 6
MAX_SECONDS = 2


class Client:
    """Sends Claude Code's payloads, and keeps the time of each kind of hook."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.times: dict[str, list[float]] = {}

    def run(self, *command: str, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        options: dict[str, Any] = {"cwd": self.root, "capture_output": True, "text": True}
        return subprocess.run(command, input=stdin, check=True, **options)

    def timed(
        self, label: str, *command: str, stdin: str = ""
    ) -> "subprocess.CompletedProcess[str]":
        start = time.perf_counter()
        done = self.run(*command, stdin=stdin)
        self.times.setdefault(label, []).append(time.perf_counter() - start)
        return done

    def payload(self, moment: str, tool: str, arguments: object, response: object = None) -> str:
        event = "PreToolUse" if moment == "before" else "PostToolUse"
        call = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
        return json.dumps(
            {"session_id": "s", "cwd": str(self.root), "hook_event_name": event, **call}
        )

    def hook(self, moment: str, what: str, *call: Any) -> None:
        payload = self.payload(moment, *call)
        done = self.timed(f"{moment} {what}", HASHLINE, "hook", "claude", stdin=payload)
        assert not done.stdout + done.stderr, done


def around_files(root: Path) -> Iterator[Figure]:
    client = Client(root)
    for number in range(ROUNDS):
        path = root / f"a{number}.py"
        read = ("Read", {"file_path": str(path)})
        edit = ("Edit", {"file_path": str(path), "old_string": "x250 = ", "new_string": "y250 = "})
        path.write_text(text := "".join(f"x{n} = {number}\n" for n in range(LINES)))
        client.hook("before", "a read", *read)
        client.hook("after", "a read", *read, {"file": {"content": text}})
        client.hook("before", "an edit", *edit)
        path.write_text(text.replace("x250", "y250"))
        client.hook("after", "an edit", *edit)
        client.timed("python", *BARE_PYTHON)
    assert "y250" in client.run(HASHLINE, "changes").stdout
    python = client.times.pop("python")
    for label, times in client.times.items():
        found = compared(list(zip(times, python, strict=True)))
        yield at_most(f"The hook {label}, {LINES} lines", "`python -c pass`", GOAL, found)


def around_commands(root: Path) -> Iterator[Figure]:
    client = Client(root)
    for number in range(FILES):
        (folder := root / f"d{number // 100}").mkdir(exist_ok=True)
        (folder / f"f{number}.py").write_text(f"x = {number}\n")
    time.sleep(1)  # Git reads a file again each time if it is as new as the index.
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(
            ["git", *identity, *words], cwd=root, env=PLAIN_GIT, check=True, capture_output=True
        )
    for number in range(ROUNDS):
        call = ("Bash", {"command": "make"})
        client.hook("before", "a shell command", *call)
        client.hook("after", "a shell command that changes nothing", *call)
        client.run(HASHLINE, "hook", "claude", stdin=client.payload("before", *call))
        (root / "d0" / f"f{number}.py").write_text("changed = 1\n")
        client.hook("after", "a shell command that changes a file", *call)
        client.timed("python", *BARE_PYTHON)
        client.timed("git", "git", "status")
    assert client.run(HASHLINE, "changes").stdout.count("changed = 1") == ROUNDS
    parts = zip(client.times.pop("python"), client.times.pop("git"), strict=True)
    allowed = [GOAL * python + 2 * git for python, git in parts]
    for label, times in client.times.items():
        found = compared(list(zip(times, allowed, strict=True)))
        beside = f"{GOAL}x `python -c pass` plus 2x `git status`"
        yield at_most(f"The hook {label}, {FILES:,} files", beside, 1, found)


def when_stuck(root: Path) -> Figure:
    """A locked store makes the hook wait longer than any other failure does."""
    client = Client(root)
    payload = client.payload("before", "Write", {"file_path": "a.py", "content": ""})
    with closing(sqlite3.connect(Path(store_folder(str(root)), "store.sqlite3"))) as store:
        store.execute("BEGIN EXCLUSIVE")

        def hook() -> None:
            done = client.run(HASHLINE, "hook", "claude", stdin=payload)
            assert not done.stdout and "gave up" in done.stderr

        took = median(seconds(hook) for _ in range(3))
    goal = f"at most {MAX_SECONDS} s"
    return Figure(
        "A hook whose store stays locked", "-", goal, f"{took:.2f} s", took <= MAX_SECONDS
    )


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        yield from around_files(root)
        yield when_stuck(root)
    with scratch_workspace() as root:
        yield from around_commands(root)


if __name__ == "__main__":
    sys.exit(report(figures()))
