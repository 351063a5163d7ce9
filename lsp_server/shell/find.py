"""The files that `find` picks, and the commands that it runs on them."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from lsp_server.shell.words import UNKNOWN, Word

_Test = Callable[[str], bool]


def starting_points(words: Sequence[Word]) -> list[Word]:
    return list(takewhile(lambda word: word.text[:1] not in ("-", "!", "("), words))


def found_by(words: Sequence[Word]) -> list[Word]:
    """What the expression picks, as one word for each starting point."""
    starts = starting_points(words)
    expression = words[len(starts) :]
    if any(word.pattern is None for word in words):
        return [UNKNOWN]
    texts = [word.text for word in expression if word.text not in ("-print", "-print0")]
    try:
        return [
            start._replace(selects=_any_of(iter(texts), start.text, is_outermost=True))
            for start in starts or [Word.plain(".")]
        ]
    except ValueError:
        return [UNKNOWN]


def commands_of(words: Sequence[Word]) -> Iterator[list[Word]]:
    """The commands of `-exec`, and an `rm` for `-delete`, with the files in place of `{}`."""
    tests: list[Word] = []
    rest = iter(words)
    for word in rest:
        if word.text == "-delete":
            yield [Word.plain("rm"), *found_by(tests)]
        elif word.text in ("-exec", "-execdir"):
            command: list[Word] = []
            for each in takewhile(lambda each: each.text not in (";", "+"), rest):
                is_derived = "{}" in each.text
                command += (
                    found_by(tests) if each.text == "{}" else [UNKNOWN if is_derived else each]
                )
            yield command
            tests.append(UNKNOWN)  # What follows only runs where this command succeeds.
        else:
            tests.append(word)


def _any_of(words: Iterator[str], start: str, is_outermost: bool = False) -> _Test:
    """The test up to a closing bracket, for paths relative to the starting point."""
    choices: list[list[_Test]] = [[]]
    for word in takewhile(lambda word: word != ")", words):
        if word in ("-o", "-or"):
            choices.append([])
        elif word not in ("-a", "-and"):
            choices[-1].append(_test(word, words, start))
    if is_outermost and len(choices) > 1:
        raise ValueError("The action belongs to one choice only.")
    return lambda path: any(all(test(path) for test in tests) for tests in choices)


def _test(word: str, words: Iterator[str], start: str) -> _Test:
    if word == "(":
        return _any_of(words, start)
    value = next(words, "")
    match word:
        case "!" | "-not":
            negated = _test(value, words, start)
            return lambda path: not negated(path)
        case "-name":
            return lambda path: fnmatchcase(os.path.basename(path or start), value)
        case "-iname":
            return lambda path: fnmatchcase(os.path.basename(path or start).lower(), value.lower())
        case "-path":
            return lambda path: fnmatchcase(f"{start.rstrip('/')}/{path}".rstrip("/"), value)
        case "-maxdepth":
            depth = int(value)
            return lambda path: path.count("/") < depth
        case "-type" if value == "f":
            return lambda _: True
    raise ValueError(f"{word} depends on more than a file's name.")
