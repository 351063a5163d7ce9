"""Which lines a regular expression matches, by RE2, in time linear in the text."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import re2  # type: ignore[import-untyped]

# The binding under the package's re-like interface, which would triple the cost of each call.
# Its `Match` gives a list of spans, with -1 for no match.
from re2 import _re2

from lsp_server.errors import HashlineError
from lsp_server.features.search.literals import required_literals, tokens

MAX_PATTERN_CHARS = 10_000

# A call into RE2 costs as much as scanning 600 bytes, so dense matches are counted in strides.
_STRIDE = 16
_SAMPLE = 4
_DENSE_SAMPLE_BYTES = 1_200
_STRIDE_BYTES = 12_000
_MAX_STRIDING_SIZE = 200
# Picking out a line costs as much as running the pattern over this many bytes.
_PICKING_BYTES = 300
_PICKING_ALLOWANCE = 16
# Bytes times instructions, which bounds RE2's work: about two seconds at its very slowest.
_QUICK_WORK = 2 * 10**8
_SEARCH, _MATCH = _re2.RE2.Anchor.UNANCHORED, _re2.RE2.Anchor.ANCHOR_START
_LINE_ANCHORS = {r"\A": "^", r"\z": "$", r"\Z": "$"}


class LinePattern:
    """`data` is always valid UTF-8 in which every line ends with LF."""

    def __init__(self, pattern: str, literal: bool, ignore_case: bool) -> None:
        self.recipe = (pattern, literal, ignore_case)
        _check_text(pattern)
        self._ignore_case = ignore_case
        source = re2.escape(pattern) if literal else _for_lines(pattern)
        self._compile(source)  # Alone, so that `a)(b` cannot pass by being wrapped.
        # Taking the rest of the line makes each match a line.
        self._line = f"(?m:{source}).*"
        self._regexp = self._compile(self._line)
        self._size: int = self._regexp.ProgramSize()
        self._finders = list(map(self._finder, required_literals(source)))

    def is_quick(self, data: bytes) -> bool:
        """Whether matching is sure to end within moments."""
        return len(data) * self._size < _QUICK_WORK

    def scan(self, data: bytes, wanted: int) -> tuple[int, list[int]]:
        """How many lines match, and the 0-based numbers of the first `wanted` of them."""
        candidates = self._candidates(data)
        if not candidates:
            return 0, []
        if wanted or candidates is data:
            return self._matches(data, wanted)
        return self._count_in_runs(candidates), []

    def _candidates(self, data: bytes) -> bytes:
        """The lines that hold a required literal, in any order; all where too many do."""
        if not self._finders:
            return data
        lines: dict[int, bytes] = {}
        for find in self._finders:
            end, picked = 0, -_PICKING_ALLOWANCE
            while (found := find(data, end)) >= 0:
                end = data.find(b"\n", found) + 1
                lines[end] = data[data.rfind(b"\n", 0, found) + 1 : end]
                if (picked := picked + 1) * _PICKING_BYTES > end:
                    return data
        return b"".join(lines.values())

    def _finder(self, literal: str) -> Callable[[bytes, int], int]:
        """RE2 leaps to a literal's first letter, which pays where that is rare, as a capital is."""
        if self._ignore_case or literal.startswith("(?") or literal[0].isupper():
            match = self._compile(literal).Match
            return lambda data, start: match(_SEARCH, data, start, len(data))[0][0]
        text = re.sub(r"\\(.)", r"\1", literal).encode()
        return lambda data, start: data.find(text, start)

    def _matches(self, data: bytes, wanted: int) -> tuple[int, list[int]]:
        search, size = self._regexp.Match, len(data)
        numbers: list[int] = []
        count = at = number = counted_to = sample_start = 0
        while at < size and (end := search(_SEARCH, data, at, size - 1)[0][1]) >= 0:
            at = end + 1
            count += 1
            if count <= wanted:
                number += data.count(b"\n", counted_to, end)
                counted_to = end
                numbers.append(number)
            elif not count % _SAMPLE:
                if at - sample_start < _DENSE_SAMPLE_BYTES:
                    at, passed = self._stride(data, at)
                    count += passed
                sample_start = at
        return count, numbers

    def _count_in_runs(self, data: bytes) -> int:
        """For lines of which most match: one call passes over all until one does not."""
        match, size = self._runner.Match, len(data)
        count = at = 0
        while at < size:
            end = match(_MATCH, data, at, size)[0][1]
            count += data.count(b"\n", at, end)
            at = data.find(b"\n", end) + 1 or size
        return count

    @cached_property
    def _runner(self) -> Any:
        return self._compile(rf"(?:.*?{self._line}(?m:$)\C)*")

    def _stride(self, data: bytes, at: int) -> tuple[int, int]:
        """Pass over matching lines while they are dense. Returns where, and how many."""
        passed = 0
        if self._size <= _MAX_STRIDING_SIZE and len(data) * self._size * _STRIDE < _QUICK_WORK:
            match, size = self._strider.Match, len(data)
            while (end := match(_MATCH, data, at, min(at + _STRIDE_BYTES, size))[0][1]) >= 0:
                at, passed = end, passed + _STRIDE
        return at, passed

    @cached_property
    def _strider(self) -> Any:
        """Ends just after the last of so many matching lines. Only `\\C` can match LF."""
        return self._compile(rf"\C*?{self._line}(?m:$)\C" * _STRIDE)

    def _compile(self, source: str) -> Any:
        options = re2.Options()
        options.log_errors = False
        options.never_nl = options.never_capture = True
        options.case_sensitive = not self._ignore_case
        regexp = _re2.RE2(source.encode(), options)
        if not regexp.ok():
            raise _invalid(regexp.error().decode(errors="replace"))
        return regexp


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
            token = re2.escape(token[2:].removesuffix(r"\E"))
        parts.append(_LINE_ANCHORS.get(token, token))
    return "".join(parts)


def _invalid(problem: str) -> HashlineError:
    return HashlineError(
        "invalid-pattern",
        f"The pattern is not a valid regular expression: {problem[:200]}. The syntax is RE2's, "
        "without look-around or back-references. To search for the text itself, use literal.",
    )
