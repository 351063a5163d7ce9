"""Separating C or C++ into its code and its preprocessor directives, at unchanged byte offsets."""

import re
from itertools import pairwise
from typing import NamedTuple

from lsp_server.maps.layout import Span

_COMMENT = rb"//(?:\\\n|[^\n])*+|/\*.*?\*/"
_STRING = rb""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_TOKEN = re.compile(
    rb"(?P<comment>%b)" % _COMMENT
    + rb"|^[ \t]*(?P<directive>#[ \t]*(?P<word>\w*)(?:%b|%b|\\\n|[^\n])*+)" % (_COMMENT, _STRING)
    + rb'|(?P<string>R"(?P<fence>\w*)\(.*?\)(?P=fence)"|%b)' % _STRING
    + rb"|\b\d[\w']*",  # 1'000 opens no character literal.
    re.DOTALL | re.MULTILINE,
)
_DEFINITION = re.compile(rb"#\s*define\s+\w+(?:\([\w\s,.\\]*\))?")
_INCLUSION = re.compile(rb'#\s*include\s*(?:<[^>\n]*>|"[^"\n]*")')
_TO_SPACES = b" " * 10 + b"\n" + b" " * 245
_NEVER = re.compile(rb"#\s*if\s+0\b")


class Separated(NamedTuple):
    code: bytearray
    """Without comments, directives, and what is in strings."""
    directives: bytearray
    """Only each `#include` and `#define`, the latter with a dummy for its body."""
    comments: list[Span]


def separate(source: bytes) -> Separated:
    found = Separated(bytearray(source), bytearray(b"\n" * len(source)), [])
    # For each open `#if`, where its branches start.
    conditionals: list[list[int]] = []
    for token in _TOKEN.finditer(source):
        start, end = token.span()
        if token["comment"]:
            found.comments.append((start, end))
            blank(found.code, start, end)
        elif token["string"]:
            blank(found.code, start, end)
            found.code[start : start + 2] = b'""'
        elif token["directive"]:
            start = token.start("directive")
            blank(found.code, start, end)
            _copy_directive(token["directive"], start, found.directives)
            if token["word"].startswith(b"if"):
                conditionals.append([start])
            elif conditionals and token["word"].startswith(b"el"):
                conditionals[-1].append(start)
            elif conditionals and token["word"] == b"endif":
                _choose_branches(source, found.code, [*conditionals.pop(), start])
    return found


def blank(code: bytearray, start: int, end: int) -> None:
    """Overwrite code with spaces. Line breaks stay, so that line numbers do."""
    code[start:end] = code[start:end].translate(_TO_SPACES)


def _copy_directive(text: bytes, start: int, directives: bytearray) -> None:
    if head := _INCLUSION.match(text):
        directives[start : start + head.end()] = head[0]
    elif head := _DEFINITION.match(text):
        body = b" ".ljust(len(text) - head.end(), b"x")
        directives[start : start + len(text)] = (head[0] + body)[: len(text)]


def _choose_branches(source: bytes, code: bytearray, bounds: list[int]) -> None:
    """Keep every branch if each holds whole declarations, and otherwise only one of them."""
    branches = list(pairwise(bounds))
    if _NEVER.match(source, bounds[0]) and not _is_whole(code[bounds[0] : bounds[1]]):
        blank(code, *branches.pop(0))
    if not all(_is_whole(code[start:end]) for start, end in branches):
        for start, end in branches[1:]:
            blank(code, start, end)


def _is_whole(code: bytearray) -> bool:
    is_balanced = code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
    if not is_balanced:
        return False
    # A branch that ends in a macro is whole enough if it defines something before that.
    return code.rstrip()[-1:] in b";}" or b";" in code
