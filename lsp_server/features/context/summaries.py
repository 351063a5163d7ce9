"""What a snapshot says besides the map: each file's purpose, and imports of other services."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

from lsp_server.anchors.rows import shortened
from lsp_server.errors import HashlineError
from lsp_server.features.context.finder import PolicyFiles
from lsp_server.maps.languages import language_for
from lsp_server.workspace.files import File
from lsp_server.workspace.outlines import outline_for

_HEADER_LINES = 80
_MAX_CHARS = 120
_DOCSTRING = r"""[rRuU]?(?P<quotes>\"\"\"|''').*?(?P=quotes)"""
_COMMENT_BLOCK = re.compile(
    rf"\s*(?:{_DOCSTRING}|/\*.*?\*/|<!--.*?-->|--\[\[.*?\]\]"
    r"|(?:[ \t]*(?://|--(?!-\n)|#(?![a-z\[]|!\[))[^\n]*\n)+)",
    re.DOTALL,
)
_MARKERS = re.compile(
    r"""^\s*(?:[rRuU]?(?:\"\"\"|''')|<!--|--\[\[|[/*#!=-]+)|(?:\"\"\"|'''|\*/|-->)\s*$"""
)
_PREAMBLE = re.compile(r"""\A(?:#![^\[].*\n)?(?:<\?php\s*|["']use \w+["'];?\s*)?""")
_LICENCE = re.compile(r"copyright|\(c\) *[0-9]|spdx-|licensed under|@license", re.IGNORECASE)
_DIRECTIVE = re.compile(
    r"-\*-|coding[:=]|vim?:|noqa|(ruff|mypy|pylint|type|flake8|fmt|frozen_string_literal):|eslint"
    r"|@ts-|@flow|go:|\+build|shellcheck|<reference|yaml-language-server"
)


def first_doc_line(file: File) -> str:
    """The first line of the comment at a file's top, past a licence and directives for tools."""
    language = language_for(file.name)
    if not language or language.name == "markdown":  # Its headings are in the map.
        return ""
    header = _PREAMBLE.sub("", "\n".join(file.text.lines[:_HEADER_LINES]) + "\n")
    # A docstring may go on past the header.
    header += '"""\n' * (header.count('"""') % 2)
    at = 0
    while block := _COMMENT_BLOCK.match(header, at):
        at = block.end()
        for line in block[0].split("\n"):
            words = re.sub(r"^@file(overview)?\b", "", _MARKERS.sub("", line).strip()).strip()
            if _LICENCE.search(words):
                break
            if any(map(str.isalpha, words)) and not _DIRECTIVE.match(words):
                return shortened(words, _MAX_CHARS)
    return ""


def imports_of_services(finder: PolicyFiles, folder: str, others: Mapping[str, str]) -> list[str]:
    """A line for each module of another service that is imported. `others` are their folders."""
    packages = {service: _package_name(finder, path) for service, path in others.items()}
    importers: dict[tuple[str, str], list[str]] = {}
    for name in finder.matches(f"{folder}/") if others else ():
        for module, path in _imports(finder, name):
            for service, other in others.items():
                if _leads_to(finder, folder, path, other) or f"{module}/".startswith(
                    packages[service]
                ):
                    importers.setdefault((service, module), []).append(name)
    return [
        f"{service}: {module} (in {', '.join(dict.fromkeys(names))})"
        for (service, module), names in sorted(importers.items())
    ]


def _imports(finder: PolicyFiles, name: str) -> Iterator[tuple[str, str]]:
    """Each import as written, and as a path. A relative one's path starts at the root, with `/`."""
    with suppress(HashlineError):
        file = finder.workspace.open(name) if language_for(name) else None
        if not file or not (outline := outline_for(finder.workspace, file)):
            return
        for module, line in outline.imports:
            modules = [module]
            # In `from services import billing`, only the two together name a service.
            names = re.match(r"\s*from\s+(\.*\w*)\s+import\s+\(?([\w, ]+)", file.text.lines[line])
            if names and outline.language == "python" and _is_parent(finder, module):
                words = re.findall(r"(?:^|,)\s*(\w+)", names[2])
                modules = [f"{module.removesuffix('.')}.{word}" for word in words]
            yield from ((each, _as_path(each, posixpath.dirname(name))) for each in modules)


def _is_parent(finder: PolicyFiles, module: str) -> bool:
    return not module.strip(".") or os.path.isdir(finder.workspace.path_of(module.strip(".")))


def _as_path(module: str, folder: str) -> str:
    if "/" in module:
        path, is_relative = module, module.startswith(".")
    else:
        rest = module.lstrip(".")
        dots = len(module) - len(rest)
        path, is_relative = "../" * (dots - 1) + re.sub(r"\.|::|\\", "/", rest), bool(dots)
    return posixpath.normpath(f"/{folder}/{path}") if is_relative else path


def _leads_to(finder: PolicyFiles, own: str, path: str, other: str) -> bool:
    if path.startswith("/"):
        return f"{path}/".startswith(f"/{other}/")
    parts, folder = (each.replace("-", "_").split("/") for each in (path, other))
    if folder[-2:] in map(list, pairwise(parts)):
        return True
    if _has_module(finder, own, parts[0]):
        return False
    # A package under the service's own source root, as in Java's `com.shop.billing.Invoice`.
    return parts[0] == folder[-1] or (folder[-1] in parts and _has_module(finder, other, path))


def _has_module(finder: PolicyFiles, folder: str, path: str) -> bool:
    stems = (
        posixpath.splitext(name.removeprefix(folder))[0] for name in finder.matches(f"{folder}/")
    )
    return any(stem == f"/{path}" or ("/" in path and stem.endswith(f"/{path}")) for stem in stems)


def _package_name(finder: PolicyFiles, folder: str) -> tuple[str, ...]:
    """What an import of the folder's npm package starts with, if it has one."""
    with suppress(HashlineError, ValueError, LookupError, TypeError):
        return (
            json.loads("\n".join(finder.file(f"{folder}/package.json").text.lines))["name"] + "/",
        )
    return ()
