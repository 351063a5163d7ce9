"""Telling a command's options from its operands."""

from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.shell.words import UNKNOWN, Word


class SplitArguments(NamedTuple):
    given: dict[str, Word]
    """Each option, as `-i` or `--in-place`, with its value."""
    operands: list[Word]

    def has(self, names: str) -> bool:
        return any(name in self.given for name in names.split())

    def value(self, names: str) -> Word | None:
        return next((self.given[name] for name in names.split() if name in self.given), None)


def split_options(
    words: Sequence[Word], with_value: str = "", attached: str = "", in_front: bool = False
) -> SplitArguments:
    """The options and operands, as getopt finds them.

    `with_value` lists the options that take one, and `attached` those whose value can only be in
    the same word, as in `-i.bak`. With `in_front`, the first operand ends the options.
    """
    found, rest = SplitArguments({}, []), iter(words)
    for word in rest:
        text = word.text
        if text == "--":
            found.operands.extend(rest)
        elif text.startswith("--"):
            name, equals, value = text.partition("=")
            takes_next = not equals and name in with_value.split()
            found.given[name] = next(rest, UNKNOWN) if takes_next else _part(word, value)
        elif text.startswith("-") and text != "-":
            for at, letter in enumerate(text[1:], 2):
                name, value = f"-{letter}", text[at:]
                takes_next = not value and name in with_value.split()
                found.given[name] = next(rest, UNKNOWN) if takes_next else _part(word, value)
                if name in (*with_value.split(), *attached.split()):
                    break
        else:
            found.operands.extend([word, *rest] if in_front else [word])
    return found


def _part(word: Word, text: str) -> Word:
    return UNKNOWN if word.pattern is None else Word.plain(text)
