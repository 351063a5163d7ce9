"""What a shell command reads, and whether it can change files, as far as its text tells."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.hooks.events import Command, Read, Search

_WORD = r"""(?:'[^']*'|"(?:[^"\\$`]|\\.|\$(?="))*"|\\.|[^\s'"\\$`;|&<>(){}])++"""
_TOKEN = re.compile(
    rf"[ \t]*(?:(?P<operator>&&|\|\||[;|\n])|2>&1|2>[ ]?/dev/null|(?P<word>{_WORD}))", re.DOTALL
)
_QUOTED_OR_SEPARATOR = re.compile(r"""('[^']*'|"[^"]*"|\\\\)|\\(?=[\w.])""")
_GIT_BASH_DRIVE = re.compile("^/([a-zA-Z])/")
_SHELLS = ("sh", "bash", "zsh", "dash")
_WITHOUT_INPUTS = ("echo", "printf", "true", "false", "sleep", "pwd", "tr")
_TEXT_SEARCHES = ("rg", "grep", "egrep", "fgrep")
_READ_ONLY_GIT = ("status", "diff", "log", "show", "blame", "ls-files", "grep", "rev-parse")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c")
# Options through which a program that reads also writes, or runs another.
_WRITING_OPTIONS = re.compile(r"--output|--pre\b|-exec|-ok|-delete|-fprint|-fls")
_SED_RANGE = re.compile(r"([0-9]{1,9})(?:,([0-9]{1,9}|\$))?p")
_SEARCH_OPTIONS_WITH_VALUE = (
    *("-A", "-B", "-C", "-m", "-g", "-t", "-T", "--glob", "--iglob", "--type", "--type-not"),
    *("--include", "--exclude", "--exclude-dir", "--max-count", "--max-depth", "--context"),
)


class Effects(NamedTuple):
    reads: list[Read]
    """Files whose lines are printed as they are, or with numbers."""
    searches: list[Search]
    """All else that the output depends on."""
    has_other_inputs: bool
    git_verbs: list[str]
    """Those that may change files."""
    runs_others: bool
    """Whether something besides git may change files."""

    @property
    def may_write(self) -> bool:
        return self.runs_others or bool(self.git_verbs)


def effects_of(command: Command) -> Effects:
    pipelines, is_complete = _split(command.text)
    match pipelines:
        case [[[shell, option, script]]] if os.path.basename(shell) in _SHELLS and option.endswith(
            "c"
        ):
            inner = effects_of(command._replace(text=script))
            return inner if is_complete else inner._replace(has_other_inputs=True, runs_others=True)
    found = Effects([], [], not is_complete, [], not is_complete)
    if not is_complete:
        found.git_verbs.extend(re.findall(r"\bgit\s+(?:-[Cc]\s+\S+\s+)*([a-z-]+)", command.text))
    folder = command.folder
    for pipeline in pipelines:
        if pipeline[0][0] == "cd" and len(pipeline[0]) == 2:
            # After the command, Claude Code reports the folder that it ended in.
            target = os.path.join(folder, os.path.expanduser(pipeline[0][1]))
            folder = target if os.path.isdir(target) else folder
        else:
            found = _with_pipeline(found, pipeline, folder)
    return found


def tracks_in(text: str) -> list[str]:
    """The tracks that a command loads documents into with `hashline context`."""
    found = re.findall(rf"\bcontext +(?:enter|get)\b[^;|&\n]*?--track[= ]+({_WORD})", text)
    return [_unquoted(each) for each in found]


def _unquoted(word: str) -> str:
    """On Windows, the shell may be PowerShell (`src\\a.py`) or Git Bash (`/c/src/a.py`)."""
    if os.name != "nt":
        return "".join(shlex.split(word))
    doubled = _QUOTED_OR_SEPARATOR.sub(lambda found: found[1] or found[0] * 2, word)
    return _GIT_BASH_DRIVE.sub(r"\1:/", "".join(shlex.split(doubled)))


def _split(text: str) -> tuple[list[list[list[str]]], bool]:
    """The pipelines up to the first piece of syntax that is not plain, and whether that is all."""
    pipelines: list[list[list[str]]] = [[[]]]
    text, at = text.strip(), 0
    while token := _TOKEN.match(text, at):
        at = token.end()
        if token["word"]:
            pipelines[-1][-1] += [_unquoted(token["word"])]
        elif token["operator"] == "|":
            pipelines[-1].append([])
        elif token["operator"]:
            pipelines.append([[]])
    is_complete = at == len(text)
    return [
        each for each in (pipelines if is_complete else pipelines[:-1]) if all(each)
    ], is_complete


def _with_pipeline(found: Effects, pipeline: list[list[str]], folder: str) -> Effects:
    printed: list[Read] = []
    for index, (path, *words) in enumerate(pipeline):
        program, is_piped = os.path.basename(path), index > 0
        selection = _selection(program, words)
        if any(map(_WRITING_OPTIONS.match, words)):
            program = ""
        if selection:
            names, start, stop = selection
            printed = [_narrowed(read, start, stop) for read in printed if not names]
            for name in names:
                printed += [Read(each, start, stop) for each in _expanded(name, folder)]
            found.searches.extend(_search(name, folder) for name in names)
            continue
        printed = []
        if program in _TEXT_SEARCHES:
            found.searches.extend(_text_searches(program, words, folder, is_piped))
        elif program in ("ls", "find", "wc"):
            paths = [word for word in words if word[:1] != "-"]
            if program == "find":
                paths = words[: next((n for n, w in enumerate(words) if w[:1] in "-!("), None)]
            if not paths and not is_piped:
                paths = ["."]
            found.searches.extend(_search(name, folder) for name in paths)
        elif program == "git":
            if (verb := _git_verb(words)) not in _READ_ONLY_GIT:
                found.git_verbs.append(verb)
            found = found._replace(has_other_inputs=True)
        elif program == "hashline" and words[:1] not in (["run"], ["cache"]):
            found = found._replace(has_other_inputs=True)  # It records its own writes.
        elif program not in _WITHOUT_INPUTS and not _is_filter(program, words):
            found = found._replace(has_other_inputs=True, runs_others=True)
    found.reads.extend(printed)
    return found


def _is_filter(program: str, words: list[str]) -> bool:
    """Whether a program only reorders or trims what is piped to it."""
    has_operands = any(not word.startswith("-") or "o" in word for word in words)
    return program in ("sort", "uniq", "cut") and not has_operands


def _selection(program: str, words: list[str]) -> tuple[list[str], int, int | None] | None:
    """The files that a program prints, and which of their lines. No files means piped input."""
    options = [word for word in words if word.startswith("-") and word != "--"]
    names = [word for word in words if not word.startswith("-")]
    if program in ("cat", "nl") and set(options) <= {"-n", "-ba"}:
        return names, 0, None
    if program == "Get-Content" and set(options) <= {"-Raw", "-Path", "-LiteralPath"}:
        return names, 0, None
    if (
        program == "sed"
        and options == ["-n"]
        and names
        and (lines := _SED_RANGE.fullmatch(names[0]))
    ):
        last = lines[2] or lines[1]
        return names[1:], max(int(lines[1]) - 1, 0), None if last == "$" else int(last)
    if program in ("head", "tail"):
        if words[:1] == ["-n"] and len(words) > 1:
            words = ["-" + words[1], *words[2:]]
        count = re.fullmatch(r"-n?(\+?)([0-9]{1,9})", words[0]) if options else None
        names, number = (words[1:], int(count[2])) if count else (words, 10)
        if any(name.startswith("-") for name in names):
            return None
        if program == "head":
            return names, 0, number
        return names, max(number - 1, 0) if count and count[1] else -number, None
    return None


def _narrowed(read: Read, start: int, stop: int | None) -> Read:
    """A further selection from a read's lines. The output is what proves that they were shown."""
    if start < 0 or read.start < 0:
        return read._replace(start=start if read.stop is None else read.start)
    stops = [each for each in (read.stop, stop and read.start + stop) if each is not None]
    return Read(read.path, read.start + start, min(stops, default=None))


def _text_searches(program: str, words: list[str], folder: str, is_piped: bool) -> Iterator[Search]:
    operands, has_pattern = [], "--files" in words
    rest = iter(words)
    for word in rest:
        if word in ("-e", "--regexp", *_SEARCH_OPTIONS_WITH_VALUE):
            has_pattern |= word in ("-e", "--regexp")
            next(rest, None)
        elif not word.startswith("-"):
            operands.append(word)
    # The value of an option that is not known here looks like a path that does not exist.
    paths = [
        word
        for word in operands[not has_pattern :]
        if glob.has_magic(word) or os.path.exists(os.path.join(folder, word))
    ]
    is_doubtful = len(paths) < len(operands[not has_pattern :]) or "-f" in words
    skips_ignored = program == "rg" and not any(re.match(r"-\w*u|--no-ig", w) for w in words)
    if is_doubtful or not (paths or is_piped):
        paths.append(".")
    for name in paths:
        yield _search(name, folder)._replace(skips_ignored=skips_ignored)


def _search(name: str, folder: str) -> Search:
    path = os.path.join(folder, os.path.expanduser(name))
    while glob.has_magic(path.removeprefix(folder)) and not os.path.exists(path):
        path = os.path.dirname(path)
    return Search(path)


def _expanded(name: str, folder: str) -> list[str]:
    path = os.path.join(folder, os.path.expanduser(name))
    if os.path.exists(path):
        return [path]
    return [os.path.join(folder, each) for each in sorted(glob.glob(name, root_dir=folder))]


def _git_verb(words: list[str]) -> str:
    rest = iter(words)
    for word in rest:
        if word in _GIT_OPTIONS_WITH_VALUE:
            next(rest, None)
        elif not word.startswith("-"):
            return word
    return ""
