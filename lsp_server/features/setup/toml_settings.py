"""Edits of a server's entry in TOML settings. Dropping what was put gives back the same bytes.

tomlkit moves comments and blank lines when a table comes or goes. So each edit is tried as text,
in the ways that the file may need, and the one that parses to the right settings is taken.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import tomlkit

from lsp_server.edits.jsonc import line_ending
from lsp_server.features.setup.entries import Place, Table

_COMMENT = re.compile(r"""(?:[^#"']|"(?:[^"\\]|\\.)*"|'[^']*')*+(#.*)""", re.DOTALL)


def parse(text: str | None) -> Table:
    return tomllib.loads(text or "", parse_float=str)  # As a float, NaN would not equal itself.


def put(text: str | None, place: Place, value: Any) -> str:
    key, name, *field = map(str, place)
    if field:
        document: Any = tomlkit.parse(text or "")
        document[key][name][field[0]] = value
        return tomlkit.dumps(document)
    wanted = parse(text)
    wanted.setdefault(key, {})[name] = value
    return _first_that_gives(wanted, key, _with_entry(text, key, name, value))


def drop(text: str, place: Place) -> str | None:
    """None where the file was made for the entry."""
    key, name = map(str, place)
    wanted = parse(text)
    del wanted[key][name]
    after = _first_that_gives(wanted, key, _without_entry(text, key, name))
    return after if after or not text.startswith("[") else None


def _with_entry(text: str | None, key: str, name: str, entry: Table) -> Iterator[str]:
    ending = line_ending(text or "")
    table = tomlkit.dumps({key: {name: entry}}).replace("\n", ending)
    yield table if text is None else text + ending + table
    # An inline table cannot be added to from outside.
    (inline := tomlkit.inline_table()).update(entry)
    for opening in re.finditer(rf"""{key}["']?\s*=\s*\{{""", text or ""):
        before, after = opening.string[: opening.end()], opening.string[opening.end() :]
        yield from (f"{before}{name} = {inline.as_string()}{comma}{after}" for comma in (", ", ""))


def _without_entry(text: str, key: str, name: str) -> Iterator[str]:
    table = rf"""(?m)^[ \t]*\[\s*{key}\.["']?{name}["']?\s*\].*\n(?:(?![ \t]*\[).*(?:\n|\Z))*"""
    for found in re.finditer(table, text):
        lines = found[0].splitlines(keepends=True)
        last = max(at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        comments = [comment[1] for line in lines[: last + 1] if (comment := _COMMENT.match(line))]
        before = text[: found.start()]
        after = "".join([*comments, *lines[last + 1 :], text[found.end() :]])
        # `put` added the line break before the table. A line that it ends may still need it.
        shorter = before.removesuffix("\n").removesuffix("\r")
        yield (shorter if shorter[-1:] in ("", "\n") or not after else before) + after
    entry = rf"{name} = \{{[^}}]*\}}"
    for pattern in (f"{entry}, ?", f", ?{entry}", entry):
        yield from (text[: m.start()] + text[m.end() :] for m in re.finditer(pattern, text))


def _first_that_gives(wanted: Table, key: str, texts: Iterable[str]) -> str:
    for text in texts:
        with suppress(tomllib.TOMLDecodeError):
            if {key: {}, **parse(text)} == wanted:
                return text
    raise ValueError(f"`{key}` is written in a form that must be changed by hand")
