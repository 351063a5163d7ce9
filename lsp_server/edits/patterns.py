"""What the `replace` tool looks for, and what each match becomes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lsp_server.anchors.rows import encodable
from lsp_server.anchors.text import Text, split_lines
from lsp_server.edits.regex_engine import compile_without_re2, re2
from lsp_server.edits.replacements import Match, literal_matches
from lsp_server.edits.splices import check_size
from lsp_server.errors import HashlineError

# `\1`, `\g<name>`, `$1` and `${name}`: authors know one convention or the other.
_REFERENCE = re.compile(r"\\([0-9]{1,2})|\\g<(\w+)>|\$([0-9]{1,2})|\$\{(\w+)\}|\\[\\nt$]")
_ESCAPES = {"\\\\": "\\", "\\n": "\n", "\\t": "\t", "\\$": "$"}
_WORD = re.compile(r"\w\w")


class Replacement:
    """With `regex`, `old` is in RE2's syntax, and `new` may refer to its groups."""

    def __init__(self, old: str, new: str, *, regex: bool = False, word: bool = False) -> None:
        self._old, self._new = ("\n".join(split_lines(text)) for text in (old, new))
        self._word = word
        self._regex = _compiled(self._old) if regex else None
        if not old or (self._regex and self._regex.search("")):
            raise _matches_nothing()

    def matches(self, text: Text, most: int) -> list[Match]:
        if not self._regex and "\n" not in self._old and self._old not in text.raw:
            return []  # Spares splitting the file into lines.
        whole = text.with_lf
        found = (
            self._searched(whole) if self._regex else literal_matches(whole, self._old, self._new)
        )
        taken, size = [], 0
        for match in islice((m for m in found if not self._word or _is_word(whole, m)), most):
            taken.append(match)
            check_size(0, size := size + len(match.new))
        return taken

    def _searched(self, whole: str) -> Iterator[Match]:
        assert self._regex
        for found in self._regex.finditer(encodable(whole)):
            if found.start() == found.end():
                raise _matches_nothing()
            yield Match(found.start(), found.end(), self._expanded(found, whole))

    def _expanded(self, found: Any, whole: str) -> str:
        def value(reference: re.Match[str]) -> str:
            if not reference.lastindex:
                return _ESCAPES[reference[0]]
            name = reference[reference.lastindex]
            group = int(name) if name.isdecimal() else found.re.groupindex.get(name)
            if group is not None and group <= found.re.groups:
                return whole[slice(*found.span(group))]
            if reference[0].startswith("$"):  # As in a shell script or a template.
                return reference[0]
            why = f"The new text refers to {reference[0]}, but the pattern has no such group."
            raise HashlineError("invalid-pattern", why)

        return _REFERENCE.sub(value, self._new)


def _is_word(whole: str, match: Match) -> bool:
    """Whether neither end of a match lies inside a word."""
    return not any(edge and _WORD.match(whole, edge - 1) for edge in (match.start, match.stop))


def _compiled(pattern: str) -> Any:
    if re2 is None:
        return compile_without_re2(encodable(pattern), re.MULTILINE)
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){encodable(pattern)}", options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace")[:200]
        raise HashlineError(
            "invalid-pattern",
            f"The pattern is not a valid regular expression: {why}. The syntax is RE2's, "
            "without look-around or back-references.",
        ) from None


def _matches_nothing() -> HashlineError:
    return HashlineError(
        "invalid-pattern", "The pattern matches the empty string. It must match some text."
    )
