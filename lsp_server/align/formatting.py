"""A line's code without what a formatter may change, to tell reformatting from rewriting.

This is stricter than a key: the spaces in a string or between two words count, and so do the
comma of `(x,)` and the brackets of `(a + b) * c`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lsp_server.anchors.text import Lines

_TOKEN = re.compile(
    r"""(?P<prefix>\b[bfruBFRU]{1,2})?(?:
        (?<!^)(?<!^\w)(?P<quotes>"{3}|'{3})(?P<long>.*?)(?P=quotes)
        |(?P<docstring>"{3}|'{3})
        |(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))
    |(?<![\w.])(?P<number>0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\w.])
    |\w+|[=!]==|[-=]>|&&|\|\||\+\+|--|(?:\*\*|//|<<|>>|[-+*/<>&|:%^=!])=?|\S""",
    re.VERBOSE,
)
_MAX_LINE_CHARS = 10_000
_BREAK = "\n"
_OPENERS, _CLOSERS = {*"([{"}, {*")]}"}
# Round brackets change nothing between one of the first and one of the second of these.
_BEFORE_LIST = {_BREAK, "=", "+=", "-=", "|=", "return", "yield", "import", "with", "for", "del"}
_AFTER_LIST = {_BREAK, "=", ":"}
_BEFORE_VALUE = {*_BEFORE_LIST, *"([,:", "=>", "->", "if", "elif", "while", "assert", "raise"}
_AFTER_VALUE = {*_AFTER_LIST, *_CLOSERS, ",", ";", "=>", "as"}
_NOT_CALLED = {*_BEFORE_VALUE, "in", "is", "not", "and", "or", "else"} - {"import", "with"}


@dataclass
class _Token:
    line: int
    text: str
    code: str
    """What counts of it, with a space at its end unless the next token continues it."""


def code_of(lines: Lines) -> list[str]:
    """The code of each of some whole statements' lines. Joined, it is the same for any layout."""
    tokens: list[_Token] = [_Token(0, _BREAK, "")]
    comments = []
    opened: list[tuple[int, list[_Token]]] = []
    closed: list[tuple[int, int, list[_Token], bool]] = []
    for index, line in enumerate(lines):
        found, comment = _tokens(index, line.strip())
        comments.append(comment)
        for token in found:
            if token.text in _OPENERS:
                opened.append((len(tokens), []))
            elif token.text in _CLOSERS and opened:
                start, commas = opened.pop()
                closed.append((start, len(tokens), commas, not opened))
            elif token.text == "," and opened:
                opened[-1][1].append(token)
            elif opened or tokens[-1].line < index:
                _join_strings(tokens, token)
            tokens.append(token)
        if not opened and not line.endswith("\\"):
            ends_statement = tokens[-1].text in ("return", "yield", "raise")
            tokens.append(_Token(index, _BREAK, _BREAK * ends_statement))
    tokens.append(_Token(0, _BREAK, ""))
    for brackets in closed:
        for token in _optional(tokens, *brackets):
            token.code = ""
    codes: list[list[str]] = [[] for _ in lines]
    for token in tokens:
        codes[token.line].append(token.code)
    return ["".join(code) + comment for code, comment in zip(codes, comments, strict=True)]


def _tokens(index: int, line: str) -> tuple[list[_Token], str]:
    """A line's tokens, and the code of its comment."""
    if len(line) > _MAX_LINE_CHARS:
        return [_Token(index, line, line)], ""
    matches = _TOKEN.finditer(line.removesuffix("\\"))
    tokens = [_Token(index, match[0], f"{_spelling(match)} ") for match in matches]
    at = next((n for n, token in enumerate(tokens) if token.text in ("#", "//")), len(tokens))
    rest = [token.text for token in tokens[at:]]
    is_division = rest[:1] == ["//"] and rest.count("(") != rest.count(")")
    if not rest or is_division:
        return tokens, ""
    return tokens[:at], "".join(token.code for token in tokens[at:]) + _BREAK


def _spelling(match: re.Match[str]) -> str:
    """One spelling for all the ways to write a string or a number."""
    prefix = "".join(sorted((match["prefix"] or "").lower().replace("u", "")))
    if match["docstring"]:
        return f'{prefix}"""'
    if match["number"]:
        return re.sub(r"\.(?!\d)", ".0", re.sub(r"^\.", "0.", match[0].lower())).replace("+", "")
    if not (match["string"] or match["quotes"]):
        return match[0]
    text = match["long"] if match["quotes"] else match["string"][1:-1]
    if "r" not in prefix:
        text = re.sub(r"""\\(['"])|(\\.)""", r"\1\2", text)
    if "f" in prefix:
        text = re.sub(r"\{[^{}]*\}", lambda field: field[0].replace("'", '"'), text)
    return f"{prefix}\0{text}\0"


def _join_strings(tokens: list[_Token], token: _Token) -> None:
    """Makes a string continue the one before it, as `"a" "b"` is `"ab"`."""
    if not (token.code.endswith("\0 ") and tokens[-1].code.endswith("\0 ")):
        return
    first = next(each for each in reversed(tokens) if "\0" in each.code.removesuffix("\0 "))
    (kind, _, start), (own, _, rest) = first.code.partition("\0"), token.code.partition("\0")
    if kind.strip("f") == own.strip("f"):
        first.code, token.code = f"{kind or own}\0{start}", rest
        tokens[-1].code = tokens[-1].code.removesuffix("\0 ")


def _optional(
    tokens: list[_Token], start: int, end: int, commas: list[_Token], is_outermost: bool
) -> Iterator[_Token]:
    """The trailing comma in a pair of brackets, and the brackets, if they change nothing."""
    before, bracket, first, after = (tokens[n].text for n in (start - 1, start, start + 1, end + 1))
    is_applied = before in _CLOSERS or (before.isidentifier() and before not in _NOT_CALLED)
    if commas and commas[-1] is tokens[end - 1]:
        makes_tuple = len(commas) == 1 and bracket == ("[" if is_applied else "(")
        yield from () if makes_tuple else commas[-1:]
    if bracket != "(":
        return
    if end == start + 1:
        is_optional = start > 1 and tokens[start - 2].text == "class"
    elif (before, after) == ("for", "in") or (is_outermost and (before, after) == ("in", ":")):
        is_optional = _statement_start(tokens, start) in ("for", "async") or before == "for"
    elif commas:
        is_optional = is_outermost and before in _BEFORE_LIST and after in _AFTER_LIST
    else:
        is_optional = before in _BEFORE_VALUE and after in _AFTER_VALUE
    if is_optional and (before, first) != ("=>", "{"):
        yield from (tokens[start], tokens[end])


def _statement_start(tokens: list[_Token], index: int) -> str:
    return next(tokens[n + 1].text for n in reversed(range(index)) if tokens[n].text == _BREAK)
