"""What can be told about a command from its words, without running it."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from lsp_server.shell.words import SHELLS, parse, program_name, text_of, values_of

_SHELLS = {*SHELLS, "fish", "cmd", "env", "npx"}
_SCRIPT_OPTION = re.compile(r"-[a-z]*c|-S|-Command|/[cC]")
_WORDS = ("word", "number", "string", "raw_string", "concatenation")
_FOLDER_OPTIONS = {"cd", "pushd", "-C", "--directory", "--chdir", "--cwd", "--prefix"}


def _split_script(script: str) -> list[str]:
    """The words of a line of shell. An operator such as `&&` or `>` is a word of its own."""
    words: list[str] = []
    pending = [parse(script)]
    while pending:
        node = pending.pop()
        parts = node.children
        if node.type == "variable_assignment" and (value := node.child_by_field_name("value")):
            words += (f"{text_of(parts[0])}={each.text}" for each in values_of(value, {}))
            parts = [] if value.type in _WORDS else [value]
        elif node.type in _WORDS:
            words += (each.text for each in values_of(node, {}))
            parts = [each for each in node.named_children if each.type == "command_substitution"]
        elif not parts and node.type not in ("program", "comment", "heredoc_body"):
            words.append(text_of(node))
        pending += reversed(parts)
    return words


def words_of(command: Sequence[str]) -> list[str]:
    """The command's words, with the script of `sh -c '...'` and `--option=value` split up."""
    words: list[str] = []
    in_shell = False
    for previous, word in pairwise(["", *command]):
        if in_shell and _SCRIPT_OPTION.fullmatch(previous):
            words += words_of(_split_script(word))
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
