"""Looking up a dotted key in a YAML, JSON or TOML file, or in the front matter of Markdown."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import BaseConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from lsp_server.anchors.rows import encodable, some_of
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_LOOKUP_CHARS
from lsp_server.parse_errors import error_at, json_error, odd_space_hint
from lsp_server.validation import TOO_DEEP, is_too_deep
from lsp_server.workspace.files import File
from lsp_server.workspace.settings import parse_toml

_YAML_MERGE = "<<"
_YAML_NULLS = ("", "~", "null", "Null", "NULL")
# The fields by which an item of a list is known.
NAMING_KEYS = ("name", "id")
_MAX_HINTS = 10
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


class KeyedFile:
    """A parsed file, whose values are found by the steps of a dotted key."""

    def __init__(self, file: File) -> None:
        self.name = file.name
        self._documents = _parse(file)

    def strings(self, steps: Sequence[str]) -> list[str]:
        """The string or the strings at a key; none where it is absent or null."""
        node = self._find(steps)
        items = node if isinstance(node, list) else [node]
        if any(isinstance(item, list | dict) for item in items):
            raise HashlineError(
                "invalid-lookup",
                f"{'.'.join(steps)} in {self.name} is neither a string nor a list of strings.",
            )
        return list(filter(None, map(_text, items)))

    def names(self, steps: Sequence[str]) -> list[str]:
        """The steps that lead on from a key."""
        table = _table(self._find(steps))
        return [name for name, value in table.items() if name and value is not None]

    def has(self, steps: Sequence[str]) -> bool:
        """Whether a key is there, if only with an empty value."""
        return steps[-1] in _table(self._find(steps[:-1]))

    def absence(self, steps: Sequence[str]) -> str:
        """That a key has no value, and what there is where the way to it ends."""
        reached = max(n for n in range(len(steps)) if not n or self._find(steps[:n]) is not None)
        names = self.names(steps[:reached])
        shown = some_of(names, _MAX_HINTS)
        hint = f" ({'.'.join(steps[:reached]) or 'it'} has {shown})" if names else ""
        return f"{self.name} has no value for {'.'.join(steps)}{hint}."

    def _find(self, steps: Sequence[str]) -> object:
        for node in self._documents:
            for step in steps:
                node = _child(node, step)
            if node is not None:
                return node
        return None


class _TextConstructor(BaseConstructor):
    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in _YAML_NULLS else node.value

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if node in self.recursive_objects:
            raise ValueError("an alias is recursive")
        return super().construct_object(node, deep)

    def check_mapping_key(self, *_: Any) -> bool:
        return True  # Of two equal keys, the last counts.


def yaml_as_text(text: str) -> list[Any]:
    """The documents of a YAML text. A tag runs nothing, and `no`, `1.10` and `007` stay names."""
    codec = YAML(typ="base", pure=True)  # Deep nesting would overflow the stack of the C parser.
    codec.Constructor = _TextConstructor
    return list(codec.load_all(text))


def front_matter(markdown: str) -> tuple[str, str]:
    """The YAML at the top of a Markdown text, if any, and the text below it."""
    found = _FRONT_MATTER.match(markdown)
    return (found[1], markdown[found.end() :]) if found else ("", markdown)


def _parse(file: File) -> list[Any]:
    text = encodable("\n".join(file.text.lines))
    try:
        documents = _documents(text, file.name)
        if not is_too_deep(*documents):
            return documents
        why = TOO_DEEP
    except RecursionError:
        why = TOO_DEEP
    except MarkedYAMLError as error:
        problem = ", ".join(filter(None, (error.context, error.problem)))
        why = error_at(text, error.problem_mark.index if error.problem_mark else 0, problem)
    except json.JSONDecodeError as error:
        why = json_error(error)
    except (ValueError, YAMLError) as error:
        why = str(error).partition("\n")[0]
    message = f"Keys cannot be looked up in {file.name}: {why}.{odd_space_hint(text)}"
    raise HashlineError("invalid-lookup", message)


def _documents(text: str, name: str) -> list[Any]:
    if len(text) > MAX_LOOKUP_CHARS:
        raise ValueError(f"it has more than {MAX_LOOKUP_CHARS:,} characters")
    match name.rpartition(".")[2].lower():
        case "json":
            return [json.loads(text, parse_int=str, parse_float=str)]
        case "toml":
            return [parse_toml(text)]
        case "yaml" | "yml":
            return yaml_as_text(text)
        case "md" | "markdown":
            return yaml_as_text(f"\n{front_matter(text)[0]}")  # So that errors name the right line.
    raise ValueError("it is not a .yaml, .yml, .json, .toml or .md file")


def _child(node: object, step: str) -> object:
    child = _table(node).get(step)
    if child is None and isinstance(node, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
        return node[int(step)] if -len(node) <= int(step) < len(node) else None
    return child


def _table(node: object) -> dict[str, object]:
    """A table with what YAML merges into it, or a list's items by their names."""
    table: dict[str, object] = {}
    if isinstance(node, list):
        for item in (item for item in node if isinstance(item, dict)):
            if name := next(filter(None, (_text(item.get(key)) for key in NAMING_KEYS)), None):
                table.setdefault(name, item)
        return table
    waiting, seen = [node], set()
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict) and id(part) not in seen:
            seen.add(id(part))
            for key, value in part.items():
                table.setdefault(key, value)
            merged = table.pop(_YAML_MERGE, None)
            waiting += reversed(merged) if isinstance(merged, list) else [merged]
    return table


def _text(node: object) -> str:
    return "" if node is None or isinstance(node, list | dict) else str(node).strip()
