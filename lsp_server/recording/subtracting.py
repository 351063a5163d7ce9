"""Taking what others did out of the difference that a command seems to have made.

Each function moves the text from before the command toward the one after it. Whatever then still
differs is the command's own. None stands for no file.
"""

import re
from collections.abc import Sequence

from lsp_server.align.diffs import common_runs
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.hunks import differences, real_lines
from lsp_server.edits.merge import regions
from lsp_server.edits.splices import Splice, apply_splices
from lsp_server.recording.others import Contribution

# Past this many lines times regions, git's changes are judged together and not one by one.
_MAX_COMPARED = 5_000_000
_MARKER = re.compile(r"([<>])\1{6,}(?: |$)")


def with_logged(before: Text | None, after: Text | None, step: Contribution) -> Text | None:
    """With a step that is known to have been written. Where the two clash, it wins."""
    if not (before and step.old and step.new):
        return step.new
    base, ours, theirs = map(real_lines, (step.old, before, step.new))
    splices = [
        Splice(each.ours, each.theirs.of(theirs))
        for each in regions(base, ours, theirs)
        if each.base.of(base) != each.theirs.of(theirs)
    ]
    return _spliced(before, splices, after, step.new)


def with_from_git(
    before: Text | None, after: Text | None, step: Contribution, *, is_certain: bool
) -> Text | None:
    """With those lines of a change in git's history that reached the file.

    If it `is_certain` that git wrote the file, so did lines that the command then rewrote.
    """
    if not step.new:
        is_removed = before and step.old and not after and before.digest == step.old.digest
        return None if is_removed else before
    if not before or not after:
        if after and after.digest == step.new.digest:
            return after
        return step.new if after and not step.old else before
    base, ours, theirs, now = map(real_lines, (step.old or Text(""), before, step.new, after))
    splices = [
        Splice(each.ours, each.theirs.of(theirs))
        for each in regions(base, ours, theirs)
        if list(each.base.of(base)) == list(each.ours.of(ours)) != list(each.theirs.of(theirs))
    ]
    batches = [[each] for each in splices] if len(splices) * len(now) < _MAX_COMPARED else [splices]
    if _with(ours, splices) != list(now):
        distance, splices = _distance(ours, now), []
        for batch in batches:
            tried = _distance(_with(ours, [*splices, *batch]), now)
            if tried < distance or (is_certain and tried == distance):
                distance, splices = tried, [*splices, *batch]
    return _spliced(before, splices, after, step.new)


def with_conflicts(before: Text, after: Text, *, were_resolved: bool) -> Text:
    """With the blocks of conflict that git wrote, or without those that it took away again."""
    old, new = real_lines(before), real_lines(after)
    blocks = _conflicts(old if were_resolved else new)
    splices = [
        Splice(hunk.old, hunk.new.of(new))
        for hunk in differences(old, new)
        for span in [hunk.old if were_resolved else hunk.new]
        if any(block.start <= span.stop and span.start <= block.stop for block in blocks)
    ]
    return _spliced(before, splices, after, after)


def _conflicts(lines: Lines) -> list[Span]:
    blocks, start = [], None
    for index, line in enumerate(lines):
        if marker := _MARKER.match(line):
            if marker[1] == ">" and start is not None:
                blocks.append(Span(start, index + 1))
            start = index if marker[1] == "<" else None
    return blocks


def _distance(one: Lines, other: Lines) -> int:
    """How many lines only one of the two has."""
    return len(one) + len(other) - 2 * sum(size for _, _, size in common_runs(one, other))


def _with(lines: Lines, splices: Sequence[Splice]) -> list[str]:
    result: list[str] = []
    done = 0
    for splice in splices:
        result += [*lines[done : splice.span.start], *splice.lines]
        done = splice.span.stop
    return [*result, *lines[done:]]


def _spliced(before: Text, splices: Sequence[Splice], after: Text | None, other: Text) -> Text:
    """The result has the form of `after` if the lines are the same and `other` explains that."""
    text = apply_splices(before, splices).text if splices else before
    if not after or text.digest != after.digest:
        return text
    return after if splices or other.raw == after.raw else text
