"""How much text one result may hold."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from lsp_server.anchors.rows import encodable


class Budget(NamedTuple):
    bytes: int
    lines: int

    def less(self, *texts: str) -> "Budget":
        """What is left once each of `texts` is printed on lines of its own."""
        lines = sum(text.count("\n") + 1 for text in texts)
        return Budget(self.bytes - size_of(*texts), self.lines - lines)

    def holds(self, *texts: str) -> bool:
        return min(self.less(*texts)) >= 0

    def fitting(self, lines: Sequence[str]) -> list[str]:
        """As many of `lines` as fit, from the first. Each counts as one line."""
        first = list(lines[: max(self.lines, 0)])
        if size_of(*first) <= self.bytes:
            return first
        return first[: bisect_right(list(accumulate(map(size_of, first))), self.bytes)]

    def cut(self, text: str) -> str:
        """The start of `text` that fits. It ends at a line's end, unless one line is too long."""
        whole_lines = self.fitting(text.split("\n", max(self.lines, 0)))
        if any(whole_lines):
            return "\n".join(whole_lines)
        start = encodable(text).encode()[: max(self.bytes - 1, 0)].decode(errors="ignore")
        return "\n".join(start.split("\n")[: max(self.lines, 0)])


def size_of(*lines: str) -> int:
    """The bytes that some lines take when printed."""
    return len("".join(lines).encode(errors="surrogatepass")) + len(lines)
