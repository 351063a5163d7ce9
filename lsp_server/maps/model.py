"""What an outline holds. Line numbers are 0-based indexes into `Text.lines`."""

from collections.abc import Sequence
from typing import NamedTuple

KINDS = frozenset(
    {
        "class",
        "constant",
        "constructor",
        "element",
        "enum",
        "extension",
        "field",
        "function",
        "heading",
        "impl",
        "index",
        "interface",
        "key",
        "macro",
        "method",
        "module",
        "namespace",
        "property",
        "rule",
        "struct",
        "table",
        "test",
        "trait",
        "trigger",
        "type",
        "variable",
        "variant",
        "view",
    }
)

# The kinds whose children are local to a body.
CODE_KINDS = frozenset({"function", "method", "constructor", "property", "test"})
GRAMMAR_NOT_LOADED = "the grammar did not load"


class Symbol(NamedTuple):
    """A definition on the lines `start` up to, but not including, `stop`."""

    name: str
    kind: str
    signature: str
    start: int
    stop: int
    name_line: int
    children: tuple["Symbol", ...] = ()
    # False where other code shares the first or last line, and would be lost with it.
    owns_lines: bool = True
    # The type of a method that is defined outside it, as in Go's `func (c Cart) Total()`.
    owner: str = ""

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Import(NamedTuple):
    name: str
    line: int


class Outline(NamedTuple):
    language: str
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    # Symbols may be missing or have the wrong extent; `problem` then says why.
    partial: bool = False
    problem: str = ""
    # Where the grammar lost its way. A symbol that holds one of these lines may end elsewhere.
    error_lines: Sequence[int] = ()

    @property
    def is_repeatable(self) -> bool:
        """Whether another parse gives the same. Reinstalling a broken grammar would not."""
        return not self.problem.startswith(GRAMMAR_NOT_LOADED)

    @classmethod
    def failed(cls, language: str, problem: str) -> "Outline":
        return cls(language, partial=True, problem=problem)
