"""What can be told about a command from its words, without running it."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd", "env", "npx"}
_SCRIPT_OPTION = re.compile(r"-[a-z]*c|-S|-Command|/[cC]")
_WINDOWS_ENDING = re.compile(r"\.(exe|cmd|bat)$", re.IGNORECASE)
_FOLDER_OPTIONS = {"cd", "pushd", "-C", "--directory", "--chdir", "--cwd", "--prefix"}


def program_name(word: str) -> str:
    """`/usr/bin/python3.12` and `python.exe` are both `python`."""
    return _WINDOWS_ENDING.sub("", os.path.basename(word)).rstrip("0123456789.")


def split_script(script: str) -> list[str]:
    """The words of a line of shell. An operator such as `&&` or `>` is a word of its own."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # An unclosed quote.
        return script.split()


def words_of(command: Sequence[str]) -> list[str]:
    """The command's words, with the script of `sh -c '...'` and `--option=value` split up."""
    words: list[str] = []
    in_shell = False
    for previous, word in pairwise(["", *command]):
        if in_shell and _SCRIPT_OPTION.fullmatch(previous):
            words += words_of(split_script(word))
            in_shell = False
        else:
            words += word.split("=", 1) if word.startswith("-") else [word]
            in_shell |= program_name(word) in _SHELLS
    return words


def folders_entered(words: Sequence[str], cwd: str) -> list[str]:
    """The existing folders that a command names with `cd`, `-C` or the like, in order."""
    folders: list[str] = []
    for option, value in pairwise(words):
        if option in _FOLDER_OPTIONS:
            paths = (os.path.join(base, value) for base in [*folders[-1:], cwd])
            folders += [os.path.normpath(path) for path in paths if os.path.isdir(path)][:1]
    return folders
