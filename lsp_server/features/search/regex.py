"""Which lines a regular expression matches. RE2 does the matching, in time linear in the text."""

import re
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from lsp_server.edits.regex_engine import compile_without_re2, re2
from lsp_server.errors import HashlineError

MAX_PATTERN_CHARS = 10_000

# A quotation, an escape, a character class, or one character.
_TOKEN = re.compile(r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]|.", re.DOTALL)
_LINE_ANCHORS = {r"\A": "^", r"\z": "$", r"\Z": "$"}
_WORD = re.compile(r"\w{1,40}")
# Tokens that stand for one character, and those that only end a run of such tokens.
_LITERAL = re.compile(r"[^][(){}\\]|\\[^0-9A-Za-z]")
_BREAK = re.compile(r"[.^$+]|\\[bBdDsSwW]|\[[^[]+\]")
# Beyond these, looking for each costs more than it saves.
_MAX_NEEDLES, _MIN_NEEDLE_CHARS = 3, 3


class LinePattern(NamedTuple):
    """A search for lines, in valid UTF-8 whose lines all end with LF."""

    pattern: str
    literal: bool = False
    ignore_case: bool = False

    def check(self) -> None:
        _compiled(self)

    def scan(self, data: bytes, wanted: int = 0) -> tuple[int, list[int]]:
        """How many lines match, and the 0-based numbers of the first `wanted` of them."""
        regexp = _compiled(self)
        if re2 is None:
            lines = data.decode().split("\n")[:-1]
            found = [number for number, line in enumerate(lines) if regexp.search(line)]
            return len(found), found[:wanted]
        if (needles := _needles(self)) and not any(each in data for each in needles):
            return 0, []
        matches = regexp.finditer(data)
        numbers, lines_before, counted_to = [], 0, 0
        for match in islice(matches, wanted):
            lines_before += data.count(b"\n", counted_to, match.start())
            counted_to = match.start()
            numbers.append(lines_before)
        return len(numbers) + sum(1 for _ in matches), numbers


def tokens(pattern: str) -> list[str]:
    return _TOKEN.findall(pattern)


@lru_cache(maxsize=8)
def _compiled(query: LinePattern) -> Any:
    """A regular expression whose matches run through the LF, so that a line is found once."""
    pattern = query.pattern
    _check_text(pattern)
    source = (re2 or re).escape(pattern) if query.literal else _for_lines(pattern)
    if re2 is None:
        return compile_without_re2(source, re.IGNORECASE if query.ignore_case else 0)
    if _WORD.fullmatch(pattern) and not query.ignore_case:
        # A word may be on every other line, and a call costs far less in `re` than in RE2.
        return re.compile(f"{pattern}.*".encode())
    options = re2.Options()
    options.log_errors = False
    options.never_nl = options.never_capture = True
    options.case_sensitive = not query.ignore_case
    try:
        re2.compile(source, options)  # Alone first, so that `a)(b` cannot pass by being wrapped.
        return re2.compile(rf"(?m:{source}).*\C".encode(), options)
    except re2.error as error:
        raise _invalid(error.args[0].decode(errors="replace")) from None


@lru_cache(maxsize=8)
def _needles(query: LinePattern) -> list[bytes]:
    """Texts of which each match holds one; none if in doubt. `in` finds them far faster."""
    if query.ignore_case:
        return []
    found = [query.pattern] if query.literal else _longest_literals(_for_lines(query.pattern))
    is_worthwhile = len(found) <= _MAX_NEEDLES and all(len(n) >= _MIN_NEEDLE_CHARS for n in found)
    return [each.encode() for each in found] if is_worthwhile else []


def _longest_literals(pattern: str) -> list[str]:
    """For each alternative, the longest text that it spells out. Empty for a complex pattern."""
    alternatives = [[""]]
    for token in tokens(pattern):
        runs = alternatives[-1]
        if token == "|":
            alternatives.append([""])
        elif token in ("*", "?"):
            runs[-1:] = runs[-1][:-1], ""
        elif _BREAK.fullmatch(token):
            runs.append("")
        elif _LITERAL.fullmatch(token):
            runs[-1] += token[-1]
        else:
            return []
    return [max(runs, key=len) for runs in alternatives]


def _check_text(pattern: str) -> None:
    if not pattern:
        problem = "The pattern is empty."
    elif len(pattern) > MAX_PATTERN_CHARS:
        problem = f"The pattern is longer than the limit of {MAX_PATTERN_CHARS:,} characters."
    elif "\n" in pattern or "\r" in pattern:
        problem = "The pattern holds a line break, but each line is matched alone."
    elif re.search("[\ud800-\udfff]", pattern):
        problem = "The pattern is not valid UTF-8."
    else:
        return
    raise HashlineError("invalid-pattern", problem)


def _for_lines(pattern: str) -> str:
    """`pattern` as it must be spelled to match within each line of a whole file."""
    parts = []
    for token in tokens(pattern):
        if token == r"\C":
            raise _invalid(r"\C is not supported")
        if token.startswith(r"\Q"):
            token = (re2 or re).escape(token[2:].removesuffix(r"\E"))
        parts.append(_LINE_ANCHORS.get(token, token))
    return "".join(parts)


def _invalid(problem: str) -> HashlineError:
    return HashlineError(
        "invalid-pattern",
        f"The pattern is not a valid regular expression: {problem[:200]}. The syntax is RE2's, "
        "without look-around or back-references. To search for the text itself, use literal.",
    )
