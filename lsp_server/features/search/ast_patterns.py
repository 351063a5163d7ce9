"""Checking and matching patterns with ast-grep. These functions run in a worker."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MANY = re.compile(r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?")
_ONE = re.compile(r"\$\$?[A-Z_][A-Z0-9_]*")
_HOLE = "hashline_hole"
_MAX_VARIED_HOLES = 8
# Alone, these grammars read `f(x)` as a declaration or a conversion, which no call matches.
_BODIES = {"c": "void f() { %s; }", "cpp": "void f() { %s; }", "go": "func f() { %s }"}


class Compiled(NamedTuple):
    rule: dict[str, Any]
    problem: str = ""
    """Why the pattern is not well-formed code. ast-grep may find matches for it even so."""
    is_usable: bool = True
    word: bytes = b""
    """Text that every match holds."""


def load() -> None:
    _parse("", "python")


def compile_pattern(pattern: str, language: str) -> Compiled:
    """A pattern's rule and problem. ast-grep takes nearly any text, so it is parsed as code."""
    rule: dict[str, Any] = {"pattern": pattern}
    code = _ONE.sub(_HOLE, _MANY.sub(_HOLE, pattern))
    if _is_call(code, language):
        rule = {"pattern": {"context": _BODIES[language] % pattern, "selector": "call_expression"}}
        code = _BODIES[language] % code
    try:
        _parse("", language).find({"rule": rule})  # type: ignore[call-overload]
    except RuntimeError as error:
        several = "Multiple AST nodes" in str(error)
        problem = "it is several nodes, not one" if several else "ast-grep cannot read it"
        return Compiled(rule, problem, is_usable=False)
    root = _parse(code, language)
    problem = _syntax_problem(root)
    if problem and any(
        not _syntax_problem(_parse(each, language)) for each in _readings(pattern, language)
    ):
        problem = ""
    words = [
        node.text()
        for node in _nodes(root)
        if node.kind().endswith("identifier") and node.is_leaf() and node.text() in pattern
    ]
    word = max((each for each in words if _HOLE not in each), key=len, default="")
    return Compiled(rule, problem, word=b"" if problem else word.encode())


def find(rule: Any, language: str, data: bytes, wanted: int) -> tuple[int, list[tuple[int, int]]]:
    """How many nodes match, and the lines of the first `wanted`, as start and stop."""
    nodes = _parse(data.decode(), language).find_all({"rule": rule})
    spans = []
    for node in nodes[:wanted]:
        start, end = node.range().start, node.range().end
        # A node that takes in its line ending ends at the start of the next line.
        spans.append((start.line, max(end.line + (end.column > 0), start.line + 1)))
    return len(nodes), sorted(spans, key=lambda span: (span[0], -span[1]))


def _parse(code: str, language: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(code, language).root()


def _is_call(code: str, language: str) -> bool:
    if language not in _BODIES:
        return False
    root = _parse(_BODIES[language] % code, language)
    call = root.find(kind="call_expression")
    return call is not None and call.text() == code and not _syntax_problem(root)


def _readings(pattern: str, language: str) -> Iterator[str]:
    """Code that the pattern could stand for: `$$$` may be any list, and a name may be `$x`."""
    for many in (_HOLE, "", f"{_HOLE}();", f"{_HOLE}: 1", f"${_HOLE}"):
        for code in _fillings(_MANY.sub(many, pattern)):
            yield from (code, f"{code};", f"{code}\n")
            if language in _BODIES:
                yield _BODIES[language] % code


def _fillings(pattern: str) -> Iterator[str]:
    """The pattern with its holes filled alike, and then with one a string: `import $A from $B`."""
    for one in (_HOLE, f"${_HOLE}", "1", '"text"'):
        yield _ONE.sub(one, pattern)
    for hole in islice(_ONE.finditer(pattern), _MAX_VARIED_HOLES):
        yield _ONE.sub(_HOLE, f'{pattern[: hole.start()]}"text"{pattern[hole.end() :]}')


def _nodes(root: "SgNode") -> Iterator["SgNode"]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children())


def _syntax_problem(root: "SgNode") -> str:
    for node in _nodes(root):
        if node.kind() == "ERROR":
            return "it has a syntax error"
        is_missing = not node.text() and node.is_leaf() and node.parent()
        if is_missing and node.kind() != ";":
            return f"it lacks a {node.kind() if node.is_named() else repr(node.kind())}"
    return ""
