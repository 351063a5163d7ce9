"""The fewest line edits that turn one text into another, so that cursors and marks stay put."""

import re

from lsprotocol import types
from rapidfuzz.distance import Levenshtein

from lsp_server.align.diffs import tokens
from lsp_server.lsp.line_buffer import split_keeping_ends
from lsp_server.lsp.positions import Positions

_MAX_COMPARED_LINES = 20_000
_FINAL_ENDING = re.compile(r"(?:\r\n?|\n)\Z")


def rebased(before: str, after: str, current: str) -> str | None:
    """`current` with the changes that turn `before` into `after`. None if they might collide.

    Only the lines that `current` shares with `before` at its start and at its end may change.
    No diff is trusted, and where repeated lines could belong to either end, they belong to neither.
    """
    if current == before:
        return after
    old, new, lines = map(split_keeping_ends, (before, after, current))
    limit = min(len(old), len(lines))
    head = next((n for n in range(limit) if old[n] != lines[n]), limit)
    tail = next((n for n in range(limit) if old[~n] != lines[~n]), limit)
    overlap = max(head + tail - limit, 0)
    low, high = head - overlap, len(old) - tail + overlap
    growth = len(lines) - len(old)
    for start, stop, new_start, new_stop in reversed(_differences(old, new)):
        if stop > low and start < high:
            return None
        shift = 0 if stop <= low else growth
        lines[start + shift : stop + shift] = new[new_start:new_stop]
    return "".join(lines)


def text_edits(
    before: str, after: str, positions: Positions, *, whole_lines: bool = False
) -> list[types.TextEdit]:
    # Stock Neovim has no line after the final newline, so by default no edit reaches past it.
    old_ending, new_ending = (_FINAL_ENDING.search(text[-2:]) for text in (before, after))
    if not whole_lines and old_ending and new_ending and old_ending[0] == new_ending[0]:
        before, after = before.removesuffix(old_ending[0]), after.removesuffix(new_ending[0])
    old, new = split_keeping_ends(before), split_keeping_ends(after)

    def start_of(line: int) -> types.Position:
        if line < len(old):
            return types.Position(line=line, character=0)
        return types.Position(line=len(old) - 1, character=positions.units(old[-1]))

    return [
        types.TextEdit(
            range=types.Range(start=start_of(start), end=start_of(stop)),
            new_text="".join(new[new_start:new_stop]),
        )
        for start, stop, new_start, new_stop in _differences(old, new)
    ]


def _differences(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    limit = min(len(old), len(new))
    head = next((n for n in range(limit) if old[n] != new[n]), limit)
    tail = next((n for n in range(limit - head) if old[~n] != new[~n]), limit - head)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(a), len(b)) > _MAX_COMPARED_LINES:
        return [(head, head + len(a), head, head + len(b))]
    found: list[tuple[int, int, int, int]] = []
    for each in Levenshtein.opcodes(*tokens(a, b)):
        if each.tag == "equal":
            continue
        start, new_start = head + each.src_start, head + each.dest_start
        if found and found[-1][1] == start:  # Editors differ on edits that touch.
            start, _, new_start, _ = found.pop()
        found.append((start, head + each.src_end, new_start, head + each.dest_end))
    return found
