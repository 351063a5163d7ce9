"""Passing arguments to a `.cmd` or `.bat` file, such as `npm`, so that they stay text.

Windows runs these files with cmd.exe, which takes `&`, `|`, `>` and `%NAME%` for its own syntax.
"""

import re
from collections.abc import Sequence

from lsp_server.errors import HashlineError
from lsp_server.process.programs import system_program

_MAX_LINE_CHARS = 8191
_PLAIN = re.compile(r"[\w+\-./:@\\]+", re.ASCII)
# Quotes do not protect these. A variable would be expanded, and a line break ends the command.
_NOT_CARRIED = {'"': "a double quote", "%": "a percent sign", "\n": "a line break"}


def is_batch_file(path: str) -> bool:
    return path.lower().endswith((".bat", ".cmd"))


def command_line(path: str, arguments: Sequence[str]) -> str:
    """The whole line for Windows to run."""
    for word in (path, *arguments):
        for character, name in _NOT_CARRIED.items():
            if character in word.replace("\r", "\n"):
                raise _refusal(path, f"{word[:60]!r}, which has {name}")
    words = " ".join([f'"{path}"', *map(_quoted, arguments)])
    # /d skips the user's start-up commands, /v:off leaves `!` alone, /s removes the outer quotes.
    line = f'"{system_program("cmd.exe")}" /d /v:off /s /c "{words}"'
    if len(line) > _MAX_LINE_CHARS:
        raise _refusal(path, f"more than {_MAX_LINE_CHARS:,} characters")
    return line


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    # The program that the file starts would take a last backslash to escape the closing quote.
    backslashes = word[len(word.rstrip("\\")) :]
    return f'"{word}{backslashes}"'


def _refusal(path: str, what: str) -> HashlineError:
    return HashlineError(
        "command-not-runnable",
        f"{path} is a batch file, and cmd.exe cannot pass it {what}. Run the program that it "
        "starts instead.",
    )
