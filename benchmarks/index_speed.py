"""`hashline index` of the standard library: warm against ctags, cold against bare tree-sitter.

Usage: python -m benchmarks.index_speed [ROUNDS]
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import HASHLINE, Figure, at_most, report, scratch_workspace, side_by_side
from benchmarks.outline_accuracy import library_files
from lsp_server.maps.languages import LANGUAGES
from lsp_server.process.workers import core_count
from lsp_server.workspace.stamps import SETTLING_NS

WARM_GOAL = 0.2
COLD_GOAL = 1.3
ROUNDS = 5
CTAGS = ("ctags", "-R", "--languages=Python")

# One process a core, each parsing and querying its share of the files and keeping nothing.
BARE = """
import sys, tree_sitter, tree_sitter_python
language = tree_sitter.Language(tree_sitter_python.language())
parser = tree_sitter.Parser(language)
query = tree_sitter.Query(language, open(sys.argv[1]).read())
for path in sys.argv[2:]:
    tree_sitter.QueryCursor(query).matches(parser.parse(open(path, "rb").read()).root_node)
"""


def run_together(root: Path, *commands: list[str]) -> None:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for process in [subprocess.Popen(each, cwd=root, **quiet) for each in commands]:
        if process.wait():
            sys.exit(f"{process.args[0]} failed with status {process.returncode}")


def copy_library(target: Path) -> list[Path]:
    """Its Python files alone, so that every tool reads the same ones."""
    copies = []
    for path in library_files():
        copies.append(target / path.relative_to(sysconfig.get_path("stdlib")))
        copies[-1].parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copies[-1])
    return copies


def figures(rounds: int = ROUNDS) -> Iterator[Figure]:
    with scratch_workspace() as root:
        files = sorted(copy_library(root), key=lambda path: path.stat().st_size)
        time.sleep(SETTLING_NS / 10**9)  # A file that changed moments ago is read by every index.
        cores = core_count()
        program = [sys.executable, "-P", "-c", BARE, *LANGUAGES["python"].query_paths]
        shares = ([*program, *map(str, files[core::cores])] for core in range(cores))
        bare = partial(run_together, root, *shares)
        index = partial(run_together, root, [HASHLINE, "index"])

        def index_afresh() -> None:
            shutil.rmtree(os.environ["HASHLINE_CACHE_DIR"], ignore_errors=True)
            index()

        work = f"`index` of the standard library ({len(files):,} files)"
        cold = side_by_side(index_afresh, bare, rounds)
        yield at_most(f"{work}, cold", f"bare tree-sitter on {cores} cores", COLD_GOAL, cold)
        ctags = [*CTAGS, "-f", str(root.parent / "tags")]
        warm = side_by_side(index, partial(run_together, root, ctags), 2 * rounds + 1)
        yield at_most(f"{work}, warm", f"`{' '.join(CTAGS)}`", WARM_GOAL, warm)


if __name__ == "__main__":
    sys.exit(report(figures(*map(int, sys.argv[1:]))))
