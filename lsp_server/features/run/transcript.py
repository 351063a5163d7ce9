"""Folding lines, and keeping the first and the last of them within a budget."""

import os
import re
from collections import deque
from collections.abc import Sequence
from itertools import groupby

from lsp_server.anchors.rows import escape_controls, is_clipped, shown
from lsp_server.features.run.folders import OutputFolders
from lsp_server.features.run.logs import Log


class Transcript:
    """The head and tail of an output. `roots` are the spellings of the workspace's folder."""

    def __init__(self, roots: Sequence[str], budget: int, log: Log, folders: OutputFolders) -> None:
        self.head: list[str] = []
        self.tail: deque[str] = deque()
        self.total = 0
        self._log = log
        self._folders = folders
        self._original_head: list[str] = []
        self._original_tail: list[str] = []
        self._budget = budget
        self._head_bytes = self._tail_bytes = 0
        self._last = ""
        self._repeats = 0
        self._roots = [root for root in roots if root != os.path.dirname(root)]
        spellings = "|".join(map(re.escape, sorted(self._roots, key=len, reverse=True)))
        self._root = re.compile(
            rf"(?<![\w./\\~-])(?:file://)?(?:{spellings})"
            r"""(?:([/\\](?=[^\s'"`/\\]))|(?=[/\\'"`:,;)\]]|$))""",
            re.MULTILINE,
        )

    @property
    def left_out(self) -> int:
        return self.total - len(self.head) - len(self.tail)

    @property
    def has_clipped_lines(self) -> bool:
        return any(map(is_clipped, [*self.head, *self.tail]))

    def originals(self) -> list[tuple[int, str]]:
        """The index and text of each line of the head and the tail, with its paths as printed."""
        tail = enumerate(self._original_tail, self.total - len(self.tail))
        return [*enumerate(self._original_head), *tail]

    def add(self, lines: list[str]) -> None:
        folded: list[str] = []
        for line, same in groupby(lines):
            if line != self._last:
                folded += (self._last,) if self._repeats == 1 else self._fold()
                self._last, self._repeats = line, 0
            self._repeats += len(list(same))
        self._keep(folded)

    def close(self) -> None:
        self._keep(self._fold())

    def _fold(self) -> list[str]:
        mark = f" [repeated {self._repeats} times]"
        if len(mark) < (self._repeats - 1) * (len(self._last) + 1):
            return [self._last + mark]
        return [self._last] * self._repeats

    def _keep(self, lines: list[str]) -> None:
        if not lines:
            return
        text = escape_controls("\n".join(lines))
        originals = lines
        if "ing directory " in text:
            self._folders.note(self.total, originals)
        if any(root in text for root in self._roots):
            text = self._root.sub(lambda found: "" if found[1] else ".", text)
        lines = text.split("\n")
        self._log.write(f"{text}\n".encode())
        taken = 0
        if self.total == len(self.head):
            for line in lines:
                if self._head_bytes + _size(line) > self._budget // 2:
                    break
                self.head.append(line)
                self._head_bytes += _size(line)
                taken += 1
        self.total += len(lines)
        self._extend_tail(lines[taken:])
        self._original_head += originals[:taken]
        self._original_tail += originals[taken:]
        del self._original_tail[: len(self._original_tail) - len(self.tail)]

    def _extend_tail(self, lines: list[str]) -> None:
        room = self._budget - self._head_bytes
        fitting = size = 0
        for line in reversed(lines):
            if (more := size + _size(line)) > room:
                self.tail.clear()
                self._tail_bytes = 0
                break
            fitting, size = fitting + 1, more
        self.tail += lines[len(lines) - fitting :]
        self._tail_bytes += size
        while self._tail_bytes > room:
            self._tail_bytes -= _size(self.tail.popleft())


def _size(line: str) -> int:
    return len(shown(line).encode()) + 1
