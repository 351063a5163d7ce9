"""The languages that have outlines, and where each one's grammar and queries are."""

import os
import sys
from functools import cache
from typing import NamedTuple

EXTRA_PACKAGE = "tree_sitter_languages"
QUERY_FOLDER = os.path.join(os.path.dirname(__file__), "queries")


class Language(NamedTuple):
    name: str
    # The import package that holds the grammar, and its function that returns the grammar.
    package: str
    entry: str
    # Its query files: its own, then those of any language that it extends.
    queries: tuple[str, ...]

    @property
    def query_paths(self) -> list[str]:
        return [os.path.join(QUERY_FOLDER, f"{name}.scm") for name in self.queries]


def _wheel(name: str, *queries: str, package: str = "", entry: str = "language") -> Language:
    return Language(name, f"tree_sitter_{package or name}", entry, queries or (name,))


def _extra(name: str) -> Language:
    return Language(name, EXTRA_PACKAGE, f"tree_sitter_{name}", (name,))


# Each language's endings (with a dot) and whole file names.
_FILES = {
    _wheel("bash"): ".sh .bash .bashrc .bash_profile",
    _wheel("c"): ".c",
    # A header may be either language, and the C++ grammar reads both.
    _wheel("cpp", "cpp", "c"): ".cpp .cc .cxx .h .hpp .hh .hxx",
    _wheel("csharp", package="c_sharp"): ".cs",
    _wheel("css"): ".css",
    _wheel("go"): ".go",
    _wheel("html"): ".html .htm",
    _wheel("java"): ".java",
    _wheel("javascript", "javascript", "ecmascript"): ".js .mjs .cjs .jsx",
    _wheel("json"): ".json .jsonc",
    _wheel("kotlin"): ".kt .kts",
    _wheel("lua"): ".lua",
    _wheel("markdown"): ".md .markdown",
    _wheel("php", entry="language_php"): ".php",
    _wheel("python"): ".py .pyi .pyw",
    _wheel("ruby"): ".rb .rake .gemspec Gemfile Rakefile",
    _wheel("rust"): ".rs",
    _wheel("sql"): ".sql",
    _wheel("swift"): ".swift",
    _wheel("toml"): ".toml",
    _wheel("tsx", "typescript", "ecmascript", package="typescript", entry="language_tsx"): ".tsx",
    _wheel("typescript", "typescript", "ecmascript", entry="language_typescript"): ".ts .mts .cts",
    _wheel("yaml"): ".yaml .yml",
    _extra("elixir"): ".ex .exs",
    _extra("haskell"): ".hs",
    _extra("hcl"): ".hcl .tf",
    _extra("ocaml"): ".ml",
    _extra("r"): ".r",
    _extra("scala"): ".scala .sc",
}
LANGUAGES = {language.name: language for language in _FILES}
_BY_FILE = {key: language for language, keys in _FILES.items() for key in keys.split()}


def language_for(path: str) -> Language | None:
    """The language that a file's name implies, if its grammar is installed."""
    name = os.path.basename(path)
    stem, _, ending = name.rpartition(".")
    language = _BY_FILE.get(name) or (_BY_FILE.get(f".{ending.lower()}") if stem else None)
    if language and language.package == EXTRA_PACKAGE and not package_folder(EXTRA_PACKAGE):
        return None
    return language


@cache
def package_folder(package: str) -> str | None:
    """Where a package is installed, found without importing it."""
    for finder in sys.meta_path:
        spec = finder.find_spec(package, None)
        if spec and spec.origin:
            return os.path.dirname(spec.origin)
    return None
