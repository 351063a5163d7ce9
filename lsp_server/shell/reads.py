"""The files that a command prints or searches."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.shell.find import starting_points
from lsp_server.shell.inputs import Read, Search
from lsp_server.shell.options import split_options
from lsp_server.shell.script import Invocation
from lsp_server.shell.targets import pattern_of
from lsp_server.shell.words import Word

TEXT_SEARCHES = ("rg", "grep", "egrep", "fgrep")
_WITHOUT_INPUTS = ("echo", "printf", "true", "false", "sleep", "pwd", "tr")
_SEES_IGNORED = re.compile(r"-\w*[ug]|--no-ig|--i?glob")  # A glob overrides .gitignore.
_CMDLET_COUNTS = {
    **dict.fromkeys(("-first", "-head", "-totalcount"), "first"),
    "-last": "last",
    "-tail": "last",
    "-skip": "skip",
}
_SED_RANGE = re.compile(r"([0-9]{1,9})(?:,([0-9]{1,9}|\$))?p")
_SEARCH_OPTIONS_WITH_VALUE = (
    "-e --regexp -A -B -C -m -g -t --glob --iglob --type --type-not --include --exclude "
    "--exclude-dir --max-count --max-depth --context"
)


class _PrintedLines(NamedTuple):
    files: Sequence[Word]
    """Empty for piped input."""
    start: int = 0
    stop: int | None = None
    further: Sequence[tuple[int, int | None]] = ()
    """The start and stop of each other range."""


def printed_by(invocation: Invocation, piped: Sequence[Read]) -> list[Read]:
    """The lines that it prints, given those that are piped to it."""
    if not (selection := _selection(invocation)):
        return []
    files, ranges = selection.files, [(selection.start, selection.stop), *selection.further]
    if not files:
        return [_narrowed(read, *lines) for read in piped for lines in ranges]
    patterns = (each for word in files for each in pattern_of(word, invocation.folder))
    # A read of a file that is missing shows that it is.
    paths = (
        path for each in patterns for path in (each.existing() if each.wildcards else [each.base])
    )
    return [Read(path, *lines) for path in paths for lines in ranges]


def inputs_of(invocation: Invocation) -> list[Search] | None:
    """All that its output depends on, besides a pipe. None for a program that may do anything."""
    program, words, folder = invocation.program, invocation.arguments, invocation.folder
    if not folder or any(word.pattern is None or word.selects for word in words):
        return None
    paths = split_options(words).operands
    skips_ignored = False
    if selection := _selection(invocation):
        paths = list(selection.files)
    elif program in TEXT_SEARCHES:
        paths = _searched(invocation, folder)
        skips_ignored = program == "rg" and not any(_SEES_IGNORED.match(w.text) for w in words)
    elif program in ("ls", "find", "wc"):
        paths = starting_points(words) if program == "find" else paths
        paths = paths or ([] if program == "wc" and invocation.is_piped else [Word.plain(".")])
    elif program in _WITHOUT_INPUTS or _is_filter(program, words):
        paths = []
    else:
        return None
    patterns = (each for word in paths for each in pattern_of(word, folder))
    return [Search(each.base, skips_ignored=skips_ignored) for each in patterns]


def _is_filter(program: str, words: Sequence[Word]) -> bool:
    """Whether a program only reorders or trims what is piped to it."""
    has_operands = any(not word.text.startswith("-") or "o" in word.text for word in words)
    return program in ("sort", "uniq", "cut") and not has_operands


def _selection(invocation: Invocation) -> _PrintedLines | None:
    """The files that a program prints as they are, and which of their lines."""
    program, words = invocation.program, invocation.arguments
    options = [word.text for word in words if word.text.startswith("-") and word.text != "--"]
    files = [word for word in words if not word.text.startswith("-")]
    if program in ("cat", "nl") and set(options) <= {"-n", "-ba"}:
        return _PrintedLines(files)
    if program.lower() in ("get-content", "select-object"):
        return _cmdlet_lines(words)
    if program == "sed" and options == ["-n"] and files:
        ranges = []
        for command in files[0].text.rstrip("; ").split(";"):
            if not (lines := _SED_RANGE.fullmatch(command.strip())):
                return None
            last = lines[2] or lines[1]
            ranges.append((max(int(lines[1]) - 1, 0), None if last == "$" else int(last)))
        return _PrintedLines(files[1:], *ranges[0], ranges[1:])
    if program not in ("head", "tail"):
        return None
    if options == ["-n"] and files:
        options = ["-" + files.pop(0).text]
    if not (count := re.fullmatch(r"-n?(\+?)([0-9]{1,9})", "".join(options) or "-10")):
        return None
    if program == "head":
        return _PrintedLines(files, 0, int(count[2]))
    return _PrintedLines(files, max(int(count[2]) - 1, 0) if count[1] else -int(count[2]))


def _cmdlet_lines(words: Sequence[Word]) -> _PrintedLines | None:
    """The same for PowerShell's `Get-Content` and `Select-Object`."""
    files, counts, rest = [], {}, iter(words)
    for word in rest:
        if (name := word.text.lower()) in _CMDLET_COUNTS:
            if not re.fullmatch("[0-9]{1,9}", count := next(rest, word).text):
                return None
            counts[_CMDLET_COUNTS[name]] = int(count)
        elif not name.startswith("-"):
            files.append(word)
        elif name not in ("-raw", "-path", "-literalpath"):
            return None
    if "last" in counts:
        return _PrintedLines(files, -counts["last"]) if len(counts) == 1 else None
    start = counts.get("skip", 0)
    return _PrintedLines(files, start, start + counts["first"] if "first" in counts else None)


def _narrowed(read: Read, start: int, stop: int | None) -> Read:
    """A further selection from a read's lines. The output is what proves that they were shown."""
    if start < 0 or read.start < 0:
        return read._replace(start=start if read.stop is None else read.start)
    stops = [each for each in (read.stop, stop and read.start + stop) if each is not None]
    return Read(read.path, read.start + start, min(stops, default=None))


def _searched(invocation: Invocation, folder: str) -> list[Word]:
    """The paths that `grep` or `rg` looks in."""
    options = split_options(invocation.arguments, _SEARCH_OPTIONS_WITH_VALUE)
    operands = options.operands[not options.has("-e --regexp --files") :]
    # The value of an option that is not known here looks like a path that does not exist.
    paths = [
        word
        for word in operands
        if any(os.path.exists(each.base) for each in pattern_of(word, folder))
    ]
    is_doubtful = len(paths) < len(operands) or options.has("-f --file")
    is_rg = invocation.program == "rg"
    walks = not invocation.is_piped if is_rg else options.has("-r -R --recursive")
    return [*paths, Word.plain(".")] if is_doubtful or (walks and not paths) else paths
