"""The files that a command runs, as far as its words tell.

A file too many costs a needless miss, and one too few a stale result. So this errs on the side of
more, but leaves out data files, which may well be the command's own output.
"""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise

from lsp_server.process.programs import programs_in
from lsp_server.shell.command_lines import folders_entered, words_of
from lsp_server.shell.words import program_name

_SCRIPT_SUFFIX = re.compile(
    r"\.(pyw?|pyz|[cm]?[jt]sx?|(ba|z|k)?sh|fish|ps1|bat|cmd|rb|pl|php|lua|r|jl|tcl|awk|sed|jq|mk"
    r"|go|java|jar|kts|groovy|scala|swift|dart|exs|hs|clj)$",
    re.IGNORECASE,
)
# Their script may have any name.
_INTERPRETER = re.compile(
    r"python|pypy|py|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|luajit|Rscript|julia|tclsh"
    r"|(ba|z|da|k)?sh|fish|pwsh|source|[gm]?awk|g?make"
)
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_NODE = ("{}.js", "{}.ts", "{}/index.js", "{}/index.ts", "{}/package.json")
_NODE_LAUNCHER = ("package.json", "node_modules/.bin/{}")
_PYTHON_LAUNCHER = ("pyproject.toml", ".venv/bin/{}", ".venv/Scripts/{}.exe")
# The files that a program looks for by itself. `{}` stands for each of its operands.
_IMPLIED_FILES = {
    "python": ("{}/__main__.py",),
    "go": ("{}/*.go",),
    "java": ("{}.class",),
    "make": _MAKEFILES,
    "gmake": _MAKEFILES,
    "just": ("justfile", "Justfile", ".justfile"),
    "rake": ("Rakefile",),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "tox": ("tox.ini",),
    "nox": ("noxfile.py",),
    "deno": ("deno.json",),
    "bun": _NODE + _NODE_LAUNCHER,
    **dict.fromkeys(("node", "tsx", "ts-node"), _NODE),
    **dict.fromkeys(("npm", "npx", "pnpm", "yarn", "bunx"), _NODE_LAUNCHER),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch"), _PYTHON_LAUNCHER),
}
_MODULE_OPTION = re.compile(r"-[A-Za-z]*?m([\w.]*)")


def scripts_of(command: Sequence[str], cwd: str) -> list[str]:
    """The paths of the files that a command runs. Some may be outside the workspace."""
    first_operand = [word for word in command[1:] if not word.startswith("-")][:1]
    paths = [os.path.join(cwd, word) for word in (*command[:1], *first_operand)]
    words = words_of(command)
    for folder in [cwd, *folders_entered(words, cwd)] if command else ():
        paths += _candidates([*words, *_package_scripts(words, folder)], folder)
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def _candidates(words: Sequence[str], folder: str) -> Iterator[str]:
    search_path = _search_folders("PATH", words, folder)
    patterns: set[str] = set()
    awaits_script = False
    for previous, word in pairwise(["", *words]):
        if previous in (">", ">>", "&>") or "\0" in word:
            continue
        path, program = os.path.join(folder, word), program_name(word)
        if os.path.isfile(path) and (awaits_script or _is_script(path)):
            awaits_script = False
            yield path
        if not os.path.dirname(word):
            yield from islice(programs_in(search_path, word), 1)
        if os.name == "nt":  # `gradlew` may name `gradlew.bat` in this folder.
            yield from programs_in([folder], word)
        if module := _module_named(previous, word):
            awaits_script = False
            yield from _module_files(module, words, folder)
        awaits_script |= bool(_INTERPRETER.fullmatch(program))
        patterns.update(_IMPLIED_FILES.get(program, ()))
        for pattern in sorted(patterns):
            yield from glob.glob(
                os.path.join(glob.escape(folder), pattern.format(glob.escape(word)))
            )


def _is_script(path: str) -> bool:
    if _SCRIPT_SUFFIX.search(path) or (os.name == "posix" and os.access(path, os.X_OK)):
        return True
    with suppress(OSError), open(path, "rb") as file:
        return file.read(2) == b"#!"
    return False


def _search_folders(variable: str, words: Sequence[str], folder: str) -> list[str]:
    """The folders of a variable such as PATH, as the command sets it or else inherits it."""
    assigned = [word.partition("=")[2] for word in words if word.startswith(f"{variable}=")]
    value = os.pathsep.join([*assigned, os.environ.get(variable, "")])
    entries = re.sub(r"\$PWD\b|\$\{PWD\}", ".", value).split(os.pathsep)
    return [os.path.join(folder, entry) for entry in entries]


def _module_named(previous: str, word: str) -> str:
    """The module in `-m pkg.tool`, `-um pkg.tool` or `-mpkg.tool`."""
    if (option := _MODULE_OPTION.fullmatch(previous)) and not option[1]:
        return word
    return option[1] if (option := _MODULE_OPTION.fullmatch(word)) else ""


def _module_files(module: str, words: Sequence[str], folder: str) -> Iterator[str]:
    # An editable install usually leads to `src`.
    for path in [folder, f"{folder}/src", *_search_folders("PYTHONPATH", words, folder)]:
        for part in module.split("."):
            path = os.path.join(path, part)
            yield os.path.join(path, "__init__.py")
        yield from (f"{path}.py", os.path.join(path, "__main__.py"))


def _package_scripts(words: Sequence[str], folder: str) -> list[str]:
    """The words of the scripts in package.json that `npm run` and the like would run."""
    if {"npm", "pnpm", "yarn", "bun"}.isdisjoint(map(program_name, words)):
        return []
    found = list(words)
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        with open(os.path.join(folder, "package.json"), "rb") as file:
            scripts = json.load(file)["scripts"]
        for word in found:  # It grows, because one script may run another.
            for name in (f"pre{word}", word, f"post{word}"):
                found += words_of(["sh", "-c", scripts.pop(name)])[2:] if name in scripts else []
    return found[len(words) :]
