"""Refactorings of Python and JavaScript in which each line's fate is known, as it carries a tag.

Nothing here compares texts, so the right answers owe nothing to any diff.
"""

import random
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

Place = tuple[str, int]

_HEADER = re.compile(r"\s*(?:(?:async )?def \w+\(.*:|(?:export )?(?:async )?function \w+\(.*\{)$")
_NAME = re.compile(r"\b(?!return|const|function|raise|throw|while|else|self|this)[a-z]\w{3,}\b")
_CALL = re.compile(r"(\s*)([\w. =]+\()([^()]+,[^()]+)(\);?)")


class Line(NamedTuple):
    text: str
    origin: Place | None = None
    """Where it stood before any refactoring. None for a new line."""


Tree = dict[str, list[Line]]


class Function(NamedTuple):
    path: str
    start: int
    stop: int


Refactoring = Callable[[Tree, Function, random.Random], None]


def tagged(sources: dict[str, list[str]]) -> Tree:
    return {
        path: [Line(text, (path, index)) for index, text in enumerate(lines)]
        for path, lines in sources.items()
    }


def places(tree: Tree) -> dict[Place, Place]:
    """Where each original line is now."""
    return {
        line.origin: (path, index)
        for path, lines in tree.items()
        for index, line in enumerate(lines)
        if line.origin
    }


def functions(tree: Tree, path: str) -> Iterator[Function]:
    """Those of 5 to 50 lines that are not inside another, with their comments and decorators."""
    texts = [line.text for line in tree[path]]
    stop = 0
    for start, header in enumerate(texts):
        if start < stop or not _HEADER.match(header):
            continue
        stop = start + 1
        for index in range(start + 1, len(texts)):
            if texts[index].strip() and _indent(texts[index]) <= _indent(header):
                stop = index + 1 if header.endswith("{") else stop
                break
            stop = index + 1 if texts[index].strip() else stop
        first = start
        while first and texts[first - 1].strip().startswith(("@", "#", "//", "/*", "*")):
            first -= 1
        if 5 <= stop - first <= 50:
            yield Function(path, first, stop)


def move_within_file(tree: Tree, function: Function, rng: random.Random) -> None:
    lines = _cut(tree, function)
    others = [each.start for each in functions(tree, function.path) if each.start != function.start]
    at = rng.choice(others or [0])
    tree[function.path][at:at] = [*lines, Line("")]


def swap_with_another(tree: Tree, function: Function, rng: random.Random) -> None:
    if others := [each for each in functions(tree, function.path) if each != function]:
        (_, a, b), (_, c, d) = sorted([function, rng.choice(others)])
        lines = tree[function.path]
        lines[a:d] = lines[c:d] + lines[b:c] + lines[a:b]


def move_to_another_file(tree: Tree, function: Function, rng: random.Random) -> None:
    _paste_elsewhere(tree, function, _cut(tree, function), rng)


def rename_file(tree: Tree, function: Function, rng: random.Random) -> None:
    tree[_new_path(function, rng)] = [Line(_comment(function, "Moved.")), *tree.pop(function.path)]


def wrap_body(tree: Tree, function: Function, rng: random.Random) -> None:
    lines = tree[function.path]
    header = next(n for n in range(*function[1:]) if _HEADER.match(lines[n].text))
    if function.path.endswith(".py"):
        step, stop = "    ", function.stop
        wrappers = [("try:", "except OSError:", "    raise"), ("with lock:",), ("if enabled:",)]
    else:
        step, stop = "  ", function.stop - 1
        wrappers = [("try {", "} catch (err) {", "  throw err;", "}"), ("if (enabled) {", "}")]
    margin = " " * _indent(lines[header].text) + step
    opening, *closing = (Line(margin + text) for text in rng.choice(wrappers))
    body = [line._replace(text=line.text and step + line.text) for line in lines[header + 1 : stop]]
    lines[header + 1 : stop] = [opening, *body, *closing]


def rename_variable(tree: Tree, function: Function, rng: random.Random) -> None:
    lines = tree[function.path]
    names = [name for line in lines[slice(*function[1:])] for name in _NAME.findall(line.text)]
    name = rng.choice(names or ["absent"])
    new = rng.choice([f"{name}_value", f"the{name.title()}", "subject"])
    lines[:] = [line._replace(text=re.sub(rf"\b{name}\b", new, line.text)) for line in lines]


def run_formatter(tree: Tree, function: Function, rng: random.Random) -> None:
    """Tabs, double quotes, and one argument a line."""
    width = 4 if function.path.endswith(".py") else 2
    result = []
    for text, origin in tree[function.path]:
        depth, spare = divmod(_indent(text), width)
        text = "\t" * depth + " " * spare + text.lstrip().replace("'", '"') if text.strip() else ""
        if call := _CALL.fullmatch(text):
            margin, head, arguments, tail = call.groups()
            pieces = [Line(f"{margin}\t{each.strip()},") for each in arguments.split(",")]
            result += [Line(margin + head, origin), *pieces, Line(margin + tail)]
        else:
            result.append(Line(text, origin))
    tree[function.path] = result


def rework(tree: Tree, function: Function, rng: random.Random) -> None:
    """Half the lines are edited, and some are dropped or added."""
    result = []
    for text, origin in tree[function.path][slice(*function[1:])]:
        # The function keeps its name: only the parameters of its header may change.
        changeable = text.partition("(")[2] if _HEADER.match(text) else text
        names, chance = _NAME.findall(changeable), rng.random()
        is_statement = bool(names) and not text.rstrip().endswith((":", "{"))
        if is_statement and rng.random() < 0.15:
            result.append(Line(" " * _indent(text) + f"metrics.count('step {rng.randrange(999)}')"))
        if names and chance < 0.25:
            new = changeable.replace(
                rng.choice(names), rng.choice(["entry", "current", "options"]), 1
            )
            text = text.removesuffix(changeable) + new
        elif names and chance < 0.4:
            text = text.replace(")", ", strict)", 1)
        elif names and chance < 0.5:
            text = f"{text}  {_comment(function, 'checked')}"
        if not (is_statement and chance > 0.9):
            result.append(Line(text, origin))
    tree[function.path][slice(*function[1:])] = result


def delete(tree: Tree, function: Function, rng: random.Random) -> None:
    _cut(tree, function)


def copy_and_edit(tree: Tree, function: Function, rng: random.Random) -> None:
    """The original is reworked, and a copy of its old text goes to another file."""
    copy = [Line(line.text) for line in tree[function.path][slice(*function[1:])]]
    rework(tree, function, rng)
    _paste_elsewhere(tree, function, copy, rng)


def clone_and_edit(tree: Tree, function: Function, rng: random.Random) -> None:
    """The original is reworked, and a copy under another name goes right above or below it."""
    lines, count = tree[function.path], len(tree[function.path])
    copy = [
        Line(text.replace("(", f"_{rng.randrange(999)}(", 1) if _HEADER.match(text) else text)
        for text, _ in lines[slice(*function[1:])]
    ]
    rework(tree, function, rng)
    if rng.random() < 0.5:
        lines[function.start : function.start] = [*copy, Line("")]
    else:
        stop = function.stop + len(lines) - count
        lines[stop:stop] = [Line(""), *copy]


REFACTORINGS: list[Refactoring] = [
    *(move_within_file, swap_with_another, move_to_another_file, rename_file, wrap_body),
    *(rename_variable, run_formatter, rework, delete, copy_and_edit, clone_and_edit),
]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _comment(function: Function, words: str) -> str:
    return f"{'#' if function.path.endswith('.py') else '//'} {words}"


def _new_path(function: Function, rng: random.Random) -> str:
    return f"split/part{rng.randrange(10**6)}{PurePosixPath(function.path).suffix}"


def _cut(tree: Tree, function: Function) -> list[Line]:
    """Takes the blank lines below the function out too, as a person would."""
    lines, stop = tree[function.path], function.stop
    taken = lines[function.start : stop]
    while stop < len(lines) and not lines[stop].text.strip():
        stop += 1
    del lines[function.start : stop]
    return taken


def _paste_elsewhere(tree: Tree, function: Function, lines: list[Line], rng: random.Random) -> None:
    suffix = PurePosixPath(function.path).suffix
    others = [path for path in tree if path != function.path and path.endswith(suffix)]
    path = rng.choice(others) if others and rng.random() < 0.7 else _new_path(function, rng)
    receiver = tree.setdefault(path, [])
    at = rng.choice([len(receiver), *(each.start for each in functions(tree, path))])
    receiver[at:at] = [*lines, Line("")]
