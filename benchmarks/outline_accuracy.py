"""How often Python outlines agree with the `ast` module, on the standard library.

Usage: python -m benchmarks.outline_accuracy
"""

import ast
import sys
import sysconfig
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, report
from lsp_server.anchors.text import Text
from lsp_server.maps.languages import LANGUAGES
from lsp_server.maps.lookup import walk
from lsp_server.maps.outline import outline_of

GOAL = 0.999

# A qualified name, whether it is a class, and its first and last line.
Definition = tuple[str, bool, int, int]
Found = tuple[Path, Definition]


def library_files() -> list[Path]:
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(
        path for path in root.rglob("*.py") if "site-packages" not in path.parts[len(root.parts) :]
    )


def by_ast(node: ast.AST, prefix: str = "") -> Iterator[Definition]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            name = prefix + child.name
            first = min(each.lineno for each in (child, *child.decorator_list))
            yield name, isinstance(child, ast.ClassDef), first, child.end_lineno or first
            yield from by_ast(child, name + ".")
        elif not isinstance(child, ast.expr):
            yield from by_ast(child, prefix)


def by_outline(source: str) -> Iterator[Definition]:
    for name, symbol in walk(outline_of(LANGUAGES["python"], Text(source).canonical)):
        if symbol.kind in ("class", "function", "method"):
            yield name, symbol.kind == "class", symbol.start + 1, symbol.stop


def definitions(paths: list[Path]) -> tuple[set[Found], set[Found]]:
    """What `ast` finds in the files, and what their outlines hold."""
    expected: set[Found] = set()
    found: set[Found] = set()
    for path in paths:
        try:
            with tokenize.open(path) as file, warnings.catch_warnings(action="ignore"):
                source = file.read()
                tree = ast.parse(source)
        except (SyntaxError, UnicodeDecodeError):  # The library's tests hold some on purpose.
            continue
        expected.update((path, each) for each in by_ast(tree))
        found.update((path, each) for each in by_outline(source))
    return expected, found


def figures() -> Iterator[Figure]:
    expected, found = definitions(library_files())
    for path, count in Counter(path for path, _ in expected - found).most_common():
        print(f"{path}: {count} missed or different", file=sys.stderr)
    agreed, total = len(expected & found), max(len(expected), len(found))
    work, measured = "Classes and functions in outlines", f"{agreed / total:.3%} of {total:,} agree"
    yield Figure(work, "Python's `ast`", f"at least {GOAL:.1%}", measured, agreed / total >= GOAL)


if __name__ == "__main__":
    sys.exit(report(figures()))
