"""Lines with known authors, through all that happens in a repository, beside `git blame`.

Each turn has a session and a commit of its own. Functions share boilerplate, and a person writes
the same kinds of line as the agents do. Blank lines and lone brackets are not counted.
"""

import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Figure, report, scratch_workspace
from lsp_server.review.blame import blame
from lsp_server.session.session import Session
from lsp_server.tools.read import read
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.edit import edit

SEEDS, EPISODES = 8, 24
NAMED_GOAL = 0.99
PERSON = "person"
KINDS = ("commit", "amend", "rebase", "squash", "cherry-pick", "move", "format", "worktree")
WORDS = [
    "order",
    "price",
    "item",
    "total",
    "user",
    "cache",
    "limit",
    "entry",
    "report",
    "batch",
    "token",
    "queue",
]
BOILERPLATE = ("count += 1", "result = []", "log.debug('done')", "check(items)", "import os")


class Statement(NamedTuple):
    function: str
    code: str
    """As it is without any formatting."""
    start: int
    stop: int


def statements(text: str) -> list[Statement]:
    found, function = [], ""
    for match in re.finditer(r"^ *(.*\(\n[^)]*\)|\S.*)$", text, re.MULTILINE):
        code = re.sub(r",?\n *(?=\))|(?<=\()\n *", "", match[1]).replace('"', "'")
        function = code if code.startswith("def ") else function
        start = text.count("\n", 0, match.start())
        found.append(Statement(function, code, start, start + match[0].count("\n") + 1))
    return found


def formatted(codes: list[str], is_wide: bool) -> str:
    """The wide style has other indentation and quotes, and wraps long calls."""
    lines = []
    for code in codes:
        indent = "" if code.startswith("def ") else "    " if is_wide else "  "
        if is_wide and indent and len(code) > 44:
            code = code.replace("(", "(\n        ", 1)[:-1] + ",\n    )"
        lines.append("\n\n" * (not indent) + indent + (code.replace("'", '"') if is_wide else code))
    return "\n".join(lines) + "\n"


class Story:
    """A repository, and who wrote each statement of each function."""

    def __init__(self, root: Path, seed: int) -> None:
        self.root, self.rng, self.numbers = root, random.Random(seed), count()
        self.authors: dict[tuple[str, str], str] = {}
        self.is_wide = False
        self.names = ["cart.py", "stock.py", "users.py"]
        root.mkdir()
        self.git(root, "init", "-q", "-b", "main")
        for name in self.names:
            codes = [code for _ in range(6) for code in self.function(PERSON)]
            (root / name).write_text(formatted(codes, False).lstrip(), newline="\n")
        self.commit(root, PERSON)

    def git(self, root: Path, *words: str, by: str = PERSON) -> subprocess.CompletedProcess[str]:
        who = ["-c", f"user.name={by}", "-c", "user.email=dev@example.com"]
        return subprocess.run(
            ["git", *who, *words], cwd=root, capture_output=True, text=True, check=False
        )

    def commit(self, root: Path, by: str, *options: str) -> None:
        self.git(root, "add", "-A")
        self.git(root, "commit", "-qm", "step", *options, by=by)

    def code(self, function: str, by: str) -> str:
        a, b, c = self.rng.sample(WORDS, 3)
        code = f"{a}_{next(self.numbers)} = load_{b}({c}, '{self.rng.choice(WORDS)}_{a}')"
        if self.rng.random() < 0.25:
            usual = self.rng.choice(BOILERPLATE)
            code = code if (function, usual) in self.authors else usual
        self.authors[function, code] = by
        return code

    def function(self, by: str) -> list[str]:
        head = f"def {'_'.join(self.rng.sample(WORDS, 2))}_{next(self.numbers)}(items):"
        self.authors[head, head] = self.authors[head, "return result"] = by
        return [
            head,
            *(self.code(head, by) for _ in range(self.rng.randint(3, 6))),
            "return result",
        ]

    def work(self, root: Path, by: str) -> None:
        """Rewrite a statement, add some, or add a function."""
        path = root / self.rng.choice(self.names)
        text = path.read_text()
        found, kind = statements(text), self.rng.choice(["rewrite", "rewrite", "add", "function"])
        is_last = kind == "function"
        places = (s for s in found if (s.code == "return result") == is_last)
        at = self.rng.choice([each for each in places if each.code != each.function])
        size = 1 if kind == "rewrite" else self.rng.randint(1, 3)
        codes = self.function(by) if is_last else [self.code(at.function, by) for _ in range(size)]
        new = formatted(codes, self.is_wide)
        if by == PERSON:
            lines = text.splitlines(keepends=True)
            lines[at.start if kind == "rewrite" else at.stop : at.stop] = [new]
            path.write_text("".join(lines), newline="\n")
            return
        with closing(Workspace(str(root), print)) as workspace:
            session = Session(workspace, by)
            rows = read(session, path.name).data["rows"]
            first, last = (rows[n].partition("|")[0] for n in (at.start, at.stop - 1))
            change = {"insert_after": {"anchor": last, "new_text": new}}
            if kind == "rewrite":
                ends = {"start_anchor": first, "end_anchor": last}
                change = {"replace_lines": {**ends, "new_text": new}}
            edit(session, path.name, [change], literal=True)

    def turns(self, root: Path, number: int) -> None:
        for _ in range(number):
            by = PERSON if self.rng.random() < 0.3 else f"agent{next(self.numbers)}"
            self.work(root, by)
            self.commit(root, by)

    def episode(self, kind: str) -> None:
        root, branch = self.root, f"branch{next(self.numbers)}"
        if kind in ("commit", "amend", "move", "format"):
            self.turns(root, 2)
            if kind == "move":
                self.move()
            elif kind == "format":
                self.is_wide = not self.is_wide
                for name in self.names:
                    self.save(name, [each.code for each in statements((root / name).read_text())])
            else:
                self.work(root, PERSON)
            self.commit(root, PERSON, *["--amend"] * (kind == "amend"))
            return
        there = root.with_name(f"{root.name}-{branch}") if kind == "worktree" else root
        start = ["worktree", "add", str(there)] if kind == "worktree" else ["checkout"]
        self.git(root, *start, "-b", branch)
        self.turns(there, 3)
        self.git(root, "checkout", "main")
        self.turns(root, 2)
        commands = {
            "rebase": [f"rebase main {branch}", "checkout main", f"merge {branch}"],
            "squash": [f"merge --squash {branch}", "commit -m squashed"],
            "cherry-pick": [f"cherry-pick {branch}~1"],
            "worktree": [f"merge --no-edit {branch}"],
        }[kind]
        if any(self.git(root, *command.split()).returncode for command in commands):
            for command in ("rebase --abort", "reset --hard", "checkout main"):  # A conflict.
                self.git(root, *command.split())
        self.git(root, "worktree", "remove", "--force", str(there))

    def move(self) -> None:
        """The person moves a function, within its file or to another."""
        codes = {name: statements((self.root / name).read_text()) for name in self.names}
        source = max(self.names, key=lambda name: len(codes[name]))
        target, function = self.rng.choice(self.names), self.rng.choice(codes[source]).function
        moved = [each for each in codes[source] if each.function == function]
        codes[source] = [each for each in codes[source] if each.function != function]
        heads = [n for n, each in enumerate(codes[target]) if each.code == each.function]
        codes[target][(at := self.rng.choice(heads)) : at] = moved
        for name, some in codes.items():
            self.save(name, [each.code for each in some])

    def save(self, name: str, codes: list[str]) -> None:
        (self.root / name).write_text(formatted(codes, self.is_wide).lstrip(), newline="\n")

    def by_hashline(self, name: str) -> dict[int, str]:
        with closing(Workspace(str(self.root), print)) as workspace:
            runs = blame(workspace, workspace.open(name))
        return {line: run.by.session for run in runs for line in range(*run.span)}

    def by_git(self, name: str) -> dict[int, str]:
        listed = self.git(self.root, "blame", "-w", "-M", "-C", "--line-porcelain", name).stdout
        names = re.findall(r"^author (.*)", listed, re.MULTILINE)
        return {line: by for line, by in enumerate(names) if by != PERSON}

    def outcomes(self) -> Iterator[tuple[str, str]]:
        """What each tool made of each line that an agent wrote, or is said to have."""
        for name in self.names:
            for tool, said in (("hashline", self.by_hashline(name)), ("git", self.by_git(name))):
                for function, code, start, stop in statements((self.root / name).read_text()):
                    author = self.authors[function, code]
                    for line in range(start, stop - (stop > start + 1)):
                        if line in said:
                            yield tool, "named" if said[line] == author else "wrong"
                        if author != PERSON:
                            yield tool, "written"


def score(folder: Path, seeds: range, episodes: int) -> Counter[tuple[str, str]]:
    found = Counter[tuple[str, str]]()
    for seed in seeds:
        story = Story(folder / str(seed), seed)
        for kind in story.rng.sample(KINDS * (episodes // len(KINDS)), episodes):
            story.episode(kind)
        found.update(story.outcomes())
    return found


def figures() -> Iterator[Figure]:
    with scratch_workspace() as scratch:
        found = score(scratch, range(SEEDS), EPISODES)
    written = found["hashline", "written"]
    ours, theirs = (
        f"{found[tool, 'wrong']} wrong, {found[tool, 'named'] / written:.1%} named"
        for tool in ("hashline", "git")
    )
    met = not found["hashline", "wrong"] and found["hashline", "named"] >= NAMED_GOAL * written
    work = f"`blame` of {written:,} agents' lines after rebases, squashes, moves and formatters"
    goal = f"0 wrong, {NAMED_GOAL:.0%} named"
    yield Figure(work, f"`git blame -w -M -C`: {theirs}", goal, ours, met)


if __name__ == "__main__":
    sys.exit(report(figures()))
