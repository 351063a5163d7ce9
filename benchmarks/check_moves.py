"""`hashline check` after a commit that moves functions to other files, against `git blame`.

The functions are the standard library's, five to a file in the cited files and one in the others.
Each moved function is cited, so `check` has to find all of them.
"""

import ast
import json
import random
import sys
import sysconfig
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.check_speed import GIT, run
from benchmarks.harness import HASHLINE, Figure, report, scratch_workspace, seconds, side_by_side
from lsp_server.anchors.anchor import Anchor

FILES = 10_000
CITATIONS = 1_000
DOCUMENTS = 100
MOVED = 50
PER_FILE = 5
ROUNDS = 7
GOAL = 2


def functions() -> list[list[str]]:
    """Those of 8 to 40 lines, no two with the same first line."""
    found = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        source = path.read_text("utf-8")
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and 8 <= node.end_lineno - node.lineno < 40:
                found[node.name] = [*lines[node.lineno - 1 : node.end_lineno], "", ""]
    return list(found.values())


def commit(root: Path, files: dict[str, list[str]]) -> None:
    for name, lines in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("\n".join(lines) + "\n", "utf-8")
    run(root, "git", "add", "-A")
    run(root, *GIT, "commit", "-qm", "Step")


def fill(root: Path) -> dict[str, str]:
    """Returns the file that each moved function went to, by the file that it left."""
    chance, pool = random.Random(0), functions()
    chance.shuffle(pool)
    cited, others = pool[:CITATIONS], pool[CITATIONS:]
    names = [f"src/p{n % 100}/m{n}.py" for n in range(FILES - DOCUMENTS)]
    files = {name: [] for name in names[: CITATIONS // PER_FILE]}
    documents = {f"docs/{n}.md": [] for n in range(DOCUMENTS)}
    for number, function in enumerate(cited):
        lines = files[name := names[number // PER_FILE]]
        lines += function
        anchor = Anchor.at(lines, len(lines) - len(function))
        documents[f"docs/{number % DOCUMENTS}.md"].append(f"Point {number} is `{name}:{anchor}`.")
    rest = names[len(files) :]
    files |= dict(zip(rest, islice(cycle(others), len(rest)), strict=True))
    run(root, "git", "init", "-q")
    commit(root, files | documents)
    moves, changed = dict(zip(names[:MOVED], chance.sample(rest, MOVED), strict=True)), {}
    for number, (old, new) in enumerate(moves.items()):
        function = cited[number * PER_FILE]
        changed |= {old: files[old][len(function) :], new: files[new] + function}
    commit(root, changed)
    return moves


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        moves = fill(root)

        def check() -> None:
            run(root, HASHLINE, "check")

        def blame() -> None:
            for number in range(DOCUMENTS):
                run(root, "git", "blame", f"docs/{number}.md")

        cold = seconds(check)
        found = side_by_side(check, blame, ROUNDS)
        result = json.loads(run(root, HASHLINE, "check", "--json"))
        assert result["anchors"] == CITATIONS, result["anchors"]
        assert {each["code"] for each in result["findings"]} == {"anchor-moved"}
        assert {each["target"]["path"] for each in result["findings"]} == {*moves, *moves.values()}
        work = (
            f"`check`, {CITATIONS:,} citations after a commit that moves {MOVED} functions "
            f"among {FILES:,} files, warm"
        )
        beside = "`git blame` of its documents"
        measured = f"{found}; the first run {cold:.1f} s"
        yield Figure(work, beside, f"at most {GOAL}x", measured, found.ratio <= GOAL)


if __name__ == "__main__":
    sys.exit(report(figures()))
