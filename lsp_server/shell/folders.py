"""Following `cd`, `pushd` and `popd` in the shell's variables. One that is missing is unknown."""

import os
from collections.abc import Sequence

from lsp_server.shell.options import split_options
from lsp_server.shell.words import UNKNOWN, Word

_PUSHES, _POPS = ("pushd", "Push-Location"), ("popd", "Pop-Location")
CHANGES_FOLDER = ("cd", "Set-Location", *_PUSHES, *_POPS)
# Each pushed folder after a NUL. No script can name this variable.
_STACK = "folder stack"


def change_folder(variables: dict[str, Word], program: str, arguments: Sequence[Word]) -> bool:
    """Do what the program does to the variables, and say whether its words tell where it goes."""
    old, previous = (variables.pop(name, Word.plain("")).text for name in ("PWD", "OLDPWD"))
    options = split_options(arguments)
    word = options.operands[0] if len(options.operands) == 1 else UNKNOWN
    name = word.text if word == Word.plain(word.text) else ""
    if program in (*_PUSHES, *_POPS):
        stack = variables.pop(_STACK, Word.plain("")).text
        if program in _POPS and not arguments:
            stack, _, name = stack.rpartition("\0")
        elif program in _PUSHES and name and name[0] != "+" and not options.has("-n"):
            stack += f"\0{old}"
        else:  # It turns or edits the stack.
            stack = name = ""
        variables[_STACK] = Word.plain(stack)
    name = previous if name == "-" else name
    if old:
        variables["OLDPWD"] = Word.plain(old)
    if name and (old or os.path.isabs(name)):
        variables["PWD"] = Word.plain(os.path.normpath(os.path.join(old, name)))
    return bool(name)
