"""Parsing a shell script, and the values of its words after quotes and expansions."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.anchors.text import utf8
from lsp_server.maps import parsing
from lsp_server.maps.languages import LANGUAGES

if TYPE_CHECKING:
    from tree_sitter import Node

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "pwsh", "powershell")
MAX_VALUES = 1000
_MAX_CHARS = 2**18
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
# On Windows, the shell may be PowerShell (`src\a.py`) or Git Bash (`/c/src/a.py`).
_ESCAPE = re.compile(r"\\([^\w.*])" if os.name == "nt" else r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\\n])')
_HERE_EXPANSION = re.compile(rf"\\([$`\\\n])|{_VARIABLE.pattern}")
_GIT_BASH_DRIVE = re.compile("^/([a-zA-Z])/")
_WINDOWS_ENDING = re.compile(r"\.(exe|cmd|bat)$", re.IGNORECASE)


class Word(NamedTuple):
    """One argument of a command."""

    text: str
    pattern: str | None
    """The text as a glob, in which what was quoted is escaped. None if its value is unknown."""
    selects: Callable[[str], bool] | None = None
    """For the `{}` of `find`: which paths below this one it stands for."""

    @classmethod
    def plain(cls, text: str) -> "Word":
        return cls(text, glob.escape(text))


UNKNOWN = Word("", None)


def parse(script: str) -> "Node":
    """The root of the script's syntax tree."""
    source = utf8(script)
    is_too_long = len(source) > parsing.MAX_BYTES  # It then counts as a syntax error.
    return parsing.parse(LANGUAGES["bash"], b"(" if is_too_long else source).root_node


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="surrogateescape")


def program_name(word: str) -> str:
    """A program's usual name: `/usr/bin/python3.12` and `python.exe` are both `python`."""
    return _WINDOWS_ENDING.sub("", os.path.basename(word)).rstrip("0123456789.")


def values_of(node: "Node", variables: Mapping[str, Word]) -> list[Word]:
    """The arguments that one word of a script becomes. Globs stay patterns."""
    parts = node.children if node.type == "concatenation" else [node]
    # The shell expands braces first, on the text. A number between NULs stands for a quoted part.
    template, quoted = "", [[Word.plain(os.path.expanduser("~"))]]
    for piece in (_piece(part, variables) for part in parts):
        if isinstance(piece, str):
            template += piece
        else:
            template += f"\0{len(quoted)}\0"
            quoted.append(piece)
    template = re.sub("^~(?=/|$)", "\x000\x00", template)
    values: list[Word] = []
    for choice in islice(_without_braces(template), MAX_VALUES):
        options = [
            quoted[int(text)] if index % 2 else [_unquoted(text)]
            for index, text in enumerate(choice.split("\0"))
        ]
        values += islice(map(joined, product(*options)), MAX_VALUES)
        if len(values) >= MAX_VALUES:
            return [UNKNOWN]
    return values


def here_text(redirect: "Node", variables: Mapping[str, Word]) -> Word:
    """What a here-document or a here-string gives its command."""
    if redirect.type == "herestring_redirect":
        return joined(values_of(redirect.children[-1], variables))
    parts = {each.type: text_of(each) for each in redirect.children}
    body = parts.get("heredoc_body", "")
    if set(parts.get("heredoc_start", "")) & set("'\"\\"):
        return Word(body, None)

    def expanded(found: re.Match[str]) -> str:
        value = _variable(found[0], variables)
        # The inner shell must not take an unknown one for a variable of its own.
        return found[1].strip("\n") if found[1] else "$1" if value.pattern is None else value.text

    return Word(_HERE_EXPANSION.sub(expanded, body), None)


def _piece(node: "Node", variables: Mapping[str, Word]) -> str | list[Word]:
    """The text of an unquoted part of a word, or the values of any other part."""
    text = text_of(node)
    match node.type:
        case _ if "\0" in text:
            return [UNKNOWN]
        case "word" | "number" | "$":
            return text
        case "raw_string":
            return [Word.plain(text[1:-1])]
        case "string":
            return [_double_quoted(node, variables)]
        case "brace_expression" if bounds := re.fullmatch(
            r"\{([0-9]{1,3})\.\.([0-9]{1,3})\}", text
        ):
            width = len(bounds[1]) if bounds[1].startswith("0") else 0
            numbers = range(int(bounds[1]), int(bounds[2]) + 1)
            return [Word.plain(str(number).zfill(width)) for number in numbers]
    value = _variable(text, variables)
    if value.pattern is None or value.pattern != glob.escape(value.text):
        return [value]
    return [Word(each, each) for each in value.text.split() or [""]]


def _variable(text: str, variables: Mapping[str, Word]) -> Word:
    found = _VARIABLE.fullmatch(text)
    return variables.get(found[1] or found[2] if found else "", Word(text, None))


def _double_quoted(node: "Node", variables: Mapping[str, Word]) -> Word:
    source, at, parts = node.text or b"", 1, []

    def literal(stop: int) -> Word:
        text = source[at:stop].decode(errors="surrogateescape")
        return Word.plain(_QUOTED_ESCAPE.sub(lambda found: found[1].strip("\n"), text))

    for child in node.named_children:
        if child.type != "string_content":
            # The grammar counts blanks before an expansion as part of it.
            text = text_of(child).lstrip()
            stop = child.end_byte - node.start_byte
            parts += [literal(stop - len(utf8(text)))]
            parts += [_variable(text, variables)]
            at = stop
    return joined([*parts, literal(-1)])


def _unquoted(text: str) -> Word:
    parts = _ESCAPE.split(text)
    return joined(
        Word.plain(part.strip("\n")) if index % 2 else Word(part, part)
        for index, part in enumerate(parts)
    )


def joined(parts: Iterable[Word]) -> Word:
    text, pattern = "", ""
    is_known = True
    for part in parts:
        text, pattern = text + part.text, pattern + (part.pattern or "")
        is_known &= part.pattern is not None and not part.selects
    if len(text) > _MAX_CHARS:  # A variable may double itself in a loop.
        return UNKNOWN
    if os.name == "nt":
        text, pattern = (_GIT_BASH_DRIVE.sub(r"\1:/", each) for each in (text, pattern))
    return Word(text, pattern if is_known else None)


def _without_braces(text: str) -> Iterable[str]:
    if not (found := _BRACES.search(_ESCAPE.sub("__", text))):
        yield text
        return
    for choice in text[found.start(1) : found.end(1)].split(","):
        yield from _without_braces(text[: found.start()] + choice + text[found.end() :])
