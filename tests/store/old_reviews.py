"""Random work by agents and a person, run by whichever release is on the path.

    python old_reviews.py COUNT FOLDER

For each of COUNT workspaces it prints what is listed, and what rejecting that would leave.
"""

import io
import json
import random
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stdout, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

from lsp_server.cli.main import main
from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.tools import registry
from lsp_server.workspace.workspace import Workspace

FIELDS = ("id", "session", "kind", "path", "before", "after", "state")


def call(root, name, tool, **arguments):
    workspace = Workspace(str(root), print)
    workspace.refresh()
    try:
        return registry.load(tool).call(Session(workspace, name, str(root)), arguments)
    finally:
        for store in filter(None, (workspace.store, getattr(workspace, "log", None))):
            store.close()


def listed(root):
    output, words = io.TextIOWrapper(io.BytesIO()), ["hashline", "changes", "--json"]
    with chdir(root), redirect_stdout(output), patch("sys.argv", words):
        main()
    output.seek(0)
    changes = json.load(output)["changes"]
    return sorted([change[field] for field in FIELDS] for change in changes)


def comparable(changes):
    """A touched change now shows more lines, and a new file is one change with all its edits."""
    made = {path for _, _, kind, path, *_ in changes if kind in ("create", "remove")}
    return [
        change if change[-1] == "pending" else change[:4]
        for change in changes
        if change[3] not in made or change[2] in ("create", "remove")
    ]


def work(root, rng):
    numbers = count()

    def lines(size):
        return [f"value_{n} = compute({n * 7919})" for n in (next(numbers) for _ in range(size))]

    def git(*words):
        who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        subprocess.run(["git", *who, *words], cwd=root, check=True, capture_output=True)

    def act(kind, agent, path):
        if kind == "reject":
            ids = [change[0] for change in listed(root) if change[-1] == "pending"]
            return ids and call(root, "default", "reject", ids=[str(rng.choice(ids))])
        if kind == "type":
            rows = path.read_bytes().split(b"\n")
            index = rng.randrange(len(rows))
            rows[index] = re.sub(rb"compute", b"typed", rows[index])
            return path.write_bytes(b"\n".join(rows))
        if kind == "create":
            content = "\n".join(lines(3)) + "\n"
            return call(root, agent, "write", path=f"new{next(numbers)}.txt", content=content)
        read = call(root, agent, "read", path=path.name)
        anchors = re.findall(r"^(\d+:\w{3})\|", read.text, re.MULTILINE)
        first = rng.randrange(len(anchors))
        ends = {"start_anchor": anchors[first], "end_anchor": anchors[first : first + 2][-1]}
        text = "\n".join(lines(rng.randint(1, 2)))
        edit = {
            "replace": {"replace_lines": {**ends, "new_text": text}},
            "delete": {"replace_lines": {**ends, "new_text": ""}},
            "insert": {"insert_after": {"anchor": anchors[first], "new_text": text}},
            "remove": {"remove_file": {}},
            "rename": {"rename_file": {"to": f"renamed{next(numbers)}.txt"}},
        }[kind]
        return call(root, agent, "apply", files=[{"path": path.name, "edits": [edit]}])

    for name, start, ending, end in (("a", "", "\n", "\n"), ("b", "\ufeff", "\r\n", "")):
        (root / f"{name}.txt").write_bytes((start + ending.join(lines(24)) + end).encode())
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "start")
    kinds = ["replace"] * 5 + ["insert", "delete", "reject"] * 2 + ["type", "create", "rename"]
    for step in range(12):
        kind = "remove" if step > 8 and rng.random() < 0.1 else rng.choice(kinds)
        with suppress(HashlineError):
            if paths := sorted(root.glob("*.txt")):
                act(kind, rng.choice(["one", "two"]), rng.choice(paths))


def reject_all_that_can_be(root):
    """The files that are left."""
    for _ in range(4):
        for change in listed(root)[::-1]:
            with suppress(HashlineError):
                call(root, "default", "reject", ids=[str(change[0])])
    return {path.name: path.read_bytes().decode() for path in root.glob("*.txt")}


if __name__ == "__main__":
    outcomes = []
    for seed in range(int(sys.argv[1])):
        (root := Path(sys.argv[2], str(seed))).mkdir(parents=True)
        work(root, random.Random(seed))
        changes = listed(root)
        folders = [root, Path(Workspace(str(root), print).store.folder)]
        for folder in folders:
            shutil.copytree(folder, f"{folder}.saved")
        outcomes.append([changes, reject_all_that_can_be(root)])
        for folder in folders:
            shutil.rmtree(folder)
            Path(f"{folder}.saved").rename(folder)
    print(json.dumps(outcomes))
