"""A hit of `hashline cache run` over 1,000 files, against `hashline read` of one of them.

The files are the standard library's, in a git repository, with settings of both kinds.
"""

import json
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import (
    BARE_PYTHON,
    HASHLINE,
    Figure,
    at_most,
    report,
    scratch_workspace,
    side_by_side,
)

FILES = 1_000
ROUNDS = 41
GOAL = 1.5


def fill(folder: Path) -> int:
    """Returns the bytes copied."""
    library = Path(sysconfig.get_path("stdlib"))
    sources = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts]
    for number in range(FILES):
        target = folder / f"package{number // 20}" / f"module{number}.py"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sources[number % len(sources)], target)
    return sum(path.stat().st_size for path in folder.rglob("*.py"))


def figures() -> Iterator[Figure]:
    with scratch_workspace() as root:

        def run(*command: str) -> bytes:
            pipes = {"stdin": subprocess.DEVNULL, "capture_output": True}
            return subprocess.run(command, cwd=root, check=True, **pipes).stdout

        size = fill(root / "src")
        run("git", "init", "-q")
        (root / "hashline.toml").write_text('[cache.ttl]\nagent_results = "12h"\n')
        (root / "cache-config.json").write_text('{"storage": {"max_size_mb": 20}}')
        query = ("--prompt", "Review", "--scope", "src/**/*.py", "--", *BARE_PYTHON)
        run(HASHLINE, "cache", "run", *query)
        found = side_by_side(
            lambda: run(HASHLINE, "cache", "run", *query),
            lambda: run(HASHLINE, "read", "src/package0/module0.py"),
            ROUNDS,
        )
        hits = json.loads(run(HASHLINE, "cache", "status", "--json"))["hits"]
        assert hits == ROUNDS, f"only {hits} of {ROUNDS} runs were hits"
        work = f"`cache run`, a hit over {FILES:,} files ({size / 1e6:.0f} MB)"
        yield at_most(work, "`hashline read`", GOAL, found)


if __name__ == "__main__":
    sys.exit(report(figures()))
