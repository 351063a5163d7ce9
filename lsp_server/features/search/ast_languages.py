"""The languages that ast-grep has built in, and the files that are written in them."""

import os

from lsp_server.errors import HashlineError

_ENDINGS = {
    "bash": ".sh .bash .bats .ksh .zsh",
    "c": ".c .h",
    "cpp": ".cpp .cc .cxx .c++ .cu .hpp .hh .hxx .h",
    "csharp": ".cs",
    "css": ".css .scss",
    "elixir": ".ex .exs",
    "go": ".go",
    "haskell": ".hs",
    "hcl": ".hcl .tf",
    "html": ".html .htm .xhtml",
    "java": ".java",
    "javascript": ".js .mjs .cjs .jsx",
    "json": ".json",
    "kotlin": ".kt .kts",
    "lua": ".lua",
    "nix": ".nix",
    "php": ".php",
    "python": ".py .pyi .pyw",
    "ruby": ".rb .rake .gemspec",
    "rust": ".rs",
    "scala": ".scala .sc .sbt",
    "solidity": ".sol",
    "swift": ".swift",
    "tsx": ".tsx",
    "typescript": ".ts .mts .cts",
    "yaml": ".yaml .yml",
}
# A header may be either language, and the C++ grammar, which is listed later, reads both.
_BY_ENDING = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_ALIASES = {"c++": "cpp", "c#": "csharp", "golang": "go", "shell": "bash"}


def language_named(name: str) -> str:
    """A language by its name or by one of its endings, such as `py`."""
    key = name.strip().lower()
    language = key if key in _ENDINGS else _ALIASES.get(key) or _BY_ENDING.get(f".{key}")
    if language is None:
        message = f"{name[:60]!r} is not a known language. Choose from: {', '.join(_ENDINGS)}."
        raise HashlineError("unknown-language", message)
    return language


def language_of(file_name: str, chosen: str | None) -> str | None:
    """The grammar to read a file with. None unless it is in the `chosen` language, if any."""
    ending = os.path.splitext(file_name)[1].lower()
    if chosen is None:
        return _BY_ENDING.get(ending)
    if chosen == "typescript" and ending == ".tsx":
        return "tsx"
    return chosen if ending in _ENDINGS[chosen].split() else None
