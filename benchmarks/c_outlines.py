"""How well C and C++ files are outlined, beside Universal Ctags, on releases that bundle both.

Usage: python -m benchmarks.c_outlines [FOLDER...]
"""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.drift_cases import unpacked_release
from benchmarks.harness import Figure, report
from lsp_server.anchors.text import Text
from lsp_server.maps.languages import language_for
from lsp_server.maps.lookup import walk
from lsp_server.maps.outline import outline_of

RELEASES = [("argon2", "0.41.1"), ("sharp", "0.33.5"), ("re2", "1.17.8"), ("zlib-sync", "0.1.9")]
SUFFIXES = (".c", ".h", ".cc", ".cpp", ".hpp")
MAX_BYTES = 200_000
GOAL = 0.95


def by_ctags(path: Path) -> set[tuple[int, int]]:
    """For each function with a body, the line of its name and its last line."""
    options = ["--output-format=json", "--fields=+ne", "--kinds-C=f", "--kinds-C++=f"]
    command = ["ctags", *options, "--extras=-{anonymous}", "-f", "-", str(path)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    tags = map(json.loads, output.splitlines())
    return {(tag["line"], tag["end"]) for tag in tags if "end" in tag}


def figures(folders: Sequence[Path] = ()) -> Iterator[Figure]:
    counts: Counter[str] = Counter()
    for folder in folders or [unpacked_release("npm", *release) for release in RELEASES]:
        for path in sorted(folder.rglob("*")):
            language = language_for(path.name)
            if not language or path.suffix not in SUFFIXES or path.stat().st_size > MAX_BYTES:
                continue
            outline = outline_of(language, Text(path.read_text("utf-8", "replace")).canonical)
            errors, expected = outline.error_lines, by_ctags(path)
            replaceable = {
                (each.name_line + 1, each.stop)
                for _, each in walk(outline)
                if each.owns_lines and not any(each.start <= line < each.stop for line in errors)
            }
            counts.update(files=1, partial=outline.partial, functions=len(expected))
            counts.update(agreed=len(expected & replaceable))
    partial = f"{counts['partial']} of {counts['files']}"
    yield Figure("C and C++ files with a partial outline", "-", "-", partial, None)
    share = counts["agreed"] / counts["functions"]
    work = "C and C++ functions that `replace_symbol` takes, with the same lines"
    measured = f"{share:.1%} of {counts['functions']:,}"
    yield Figure(work, "Universal Ctags", f"at least {GOAL:.0%}", measured, share >= GOAL)


if __name__ == "__main__":
    sys.exit(report(figures([Path(each) for each in sys.argv[1:]])))
