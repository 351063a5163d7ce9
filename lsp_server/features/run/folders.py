"""Which folder the relative paths in each line of a command's output start from."""

import os
import re
from collections import deque
from collections.abc import Sequence

from lsp_server.shell.command_lines import folders_entered, words_of

_MAX_MESSAGES = 100_000
_MESSAGE = re.compile(
    r"[\w.-]+(?:\[([0-9]+)\])?: (Entering|Leaving) directory [`'\"\u2018](.*)['\"\u2019]"
)


class OutputFolders:
    """Finds a line's folder from `cd` and `-C`, and from the messages of make and ninja."""

    def __init__(self, command: Sequence[str], cwd: str, root: str) -> None:
        words = words_of(command)
        entered = folders_entered(words, cwd)
        # After `cd a && x` or `make -C a` there is one folder. A longer script may use several.
        is_certain = len(entered) == 1 and {";", "(", "||"}.isdisjoint(words)
        self._cwd = cwd
        self._initial = entered if is_certain else [cwd, *entered]
        # Some tools, such as cargo, give paths from the project's root wherever they run.
        self._fallback = [root]
        self._messages: deque[tuple[int, re.Match[str]]] = deque(maxlen=_MAX_MESSAGES)
        self._open: list[tuple[str | None, str]] = []

    def note(self, first_index: int, lines: Sequence[str]) -> None:
        """Look for directory messages. Give it all lines, including those that are not shown."""
        for index, line in enumerate(lines, first_index):
            if message := _MESSAGE.fullmatch(line):
                self._messages.append((index, message))

    def at(self, index: int) -> tuple[list[str], list[str]]:
        """The folders that a line may be from, and those to try next. Ask in order of lines."""
        while self._messages and self._messages[0][0] < index:
            level, verb, path = self._messages.popleft()[1].groups()
            folder = (level, os.path.normpath(os.path.join(self._cwd, path)))
            if verb == "Entering":
                self._open.append(folder)
            elif folder in self._open:
                self._open.remove(folder)
        if not self._open:
            return self._initial, self._fallback
        folders = [path for _, path in self._open]
        is_parallel = len({level for level, _ in self._open}) < len(self._open)
        return folders if is_parallel else folders[-1:], []
