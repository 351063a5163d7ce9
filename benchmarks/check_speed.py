"""`hashline check` of committed citations, against `git blame` of the documents that hold them.

The cited files are the standard library's. The documents are written over several commits,
between which the cited files gain lines, so that many citations have moved.
"""

import json
import random
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HASHLINE, Figure, report, scratch_workspace, seconds, side_by_side
from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.text import Text

DOCUMENTS = 100
CITATIONS = 1_000
SOURCES = 50
COMMITS = 10
CHANGED_PER_COMMIT = 5
ROUNDS = 15
GIT = ("git", "-c", "user.name=dev", "-c", "user.email=dev@example.com")


def run(root: Path, *command: str) -> bytes:
    return subprocess.run(command, cwd=root, check=True, capture_output=True).stdout


def fill(root: Path) -> list[str]:
    """Returns the documents' names."""
    chance = random.Random(0)
    modules = chance.sample(sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")), SOURCES)
    sources = {f"src/{path.name}": list(Text(path.read_text("utf-8")).lines) for path in modules}
    documents = {f"docs/{number}.md": [f"# Notes {number}"] for number in range(DOCUMENTS)}
    run(root, "git", "init", "-q")
    for commit in range(COMMITS):
        for name in chance.sample(list(sources), CHANGED_PER_COMMIT):
            sources[name].insert(chance.randrange(len(sources[name])), f"# Change {commit}")
        for lines in documents.values():
            for _ in range(CITATIONS // DOCUMENTS // COMMITS):
                name = chance.choice(list(sources))
                index = chance.choice([n for n, line in enumerate(sources[name]) if line.strip()])
                lines += ["", f"Point {len(lines)} is `{name}:{Anchor.at(sources[name], index)}`."]
        for name, lines in (sources | documents).items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text("\n".join(lines) + "\n", "utf-8")
        run(root, "git", "add", "-A")
        run(root, *GIT, "commit", "-qm", f"Step {commit}")
    return list(documents)


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:
        documents = fill(root)

        def check() -> None:
            run(root, HASHLINE, "check")

        def blame() -> None:
            for name in documents:
                run(root, "git", "blame", name)

        cold = seconds(check)
        found = side_by_side(check, blame, ROUNDS)
        result = json.loads(run(root, HASHLINE, "check", "--json"))
        assert result["anchors"] == CITATIONS, result["anchors"]
        assert {each["code"] for each in result["findings"]} == {"anchor-moved"}
        work = (
            f"`check`, {CITATIONS:,} committed citations in {DOCUMENTS} documents, "
            f"{len(result['findings'])} of them moved, warm"
        )
        measured = f"{found}; the first run {cold:.1f} s"
        yield Figure(work, "`git blame` of those documents", "faster", measured, found.ratio < 1)


if __name__ == "__main__":
    sys.exit(report(figures()))
