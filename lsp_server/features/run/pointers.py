"""A hint, after `cat` or `grep`, that Hashline's own tool would have given anchors."""

import os
from collections.abc import Callable, Sequence

from lsp_server.errors import HashlineError
from lsp_server.session.session import Session
from lsp_server.shell.command_lines import split_script
from lsp_server.shell.words import program_name

READ_POINTER = "[`hashline read FILE` shows these lines with anchors that can be edited.]"
GREP_POINTER = "[`hashline grep PATTERN` shows matches with anchors that can be edited.]"

_SHELLS = ("sh", "bash", "zsh", "dash")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg")


def pointer_for(session: Session, command: Sequence[str]) -> str | None:
    program, *arguments = _unwrapped(command)
    program = program_name(program)
    operands = [word for word in arguments if not word.startswith("-")]
    flags = "".join(word[1:] for word in arguments if word[:1] == "-" and word[:2] != "--")

    def any_in_workspace(words: Sequence[str], exists: Callable[[str], bool]) -> bool:
        return any(_is_in_workspace(session, word, exists) for word in words)

    is_quiet_sed = program == "sed" and ("n" in flags or "--quiet" in arguments)
    if program == "cat" or (is_quiet_sed and "i" not in flags):
        return READ_POINTER if any_in_workspace(operands, os.path.isfile) else None
    if program in _SEARCHERS:
        is_recursive = program == "rg" or "r" in flags.lower() or "--recursive" in arguments
        places = operands[1:] or (["."] if is_recursive else [])
        return GREP_POINTER if any_in_workspace(places, os.path.exists) else None
    return None


def _unwrapped(command: Sequence[str]) -> Sequence[str]:
    """The words of `sh -c '...'`, or else the command itself."""
    if len(command) == 3 and os.path.basename(command[0]) in _SHELLS and command[1][-1:] == "c":
        words = split_script(command[2])
        if words and not any(word.startswith((">", "<<")) for word in words):
            return words
    return command


def _is_in_workspace(session: Session, word: str, exists: Callable[[str], bool]) -> bool:
    try:
        return exists(session.locate(word))
    except HashlineError:
        return False
