"""Edits whose place in the current text is known, and the text that they make."""

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, joined, shifted
from lsp_server.anchors.text import Lines, Text
from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_FILE_BYTES, MAX_FILE_LINES


class Splice(NamedTuple):
    """`lines` in place of `span`, which is empty for an insertion."""

    span: Span
    lines: Lines
    label: str = ""
    """The edit that asked for it, as a message should name it."""
    anchored_below: bool = False
    """Of the insertions between two lines, those anchored on the lower line come last."""
    endings: Lines | None = None
    """For lines that bring their own line endings."""
    moved_from: int | None = None
    """Where moved lines started."""
    source: str | None = None
    """The real path of the file that moved or copied lines came from, if that is another."""
    reindents: bool = False
    """Whether these are the old lines, with only their indentation changed."""


class Spliced(NamedTuple):
    text: Text
    kept: list[Run]
    """The lines that no splice replaced, and those that one moved."""
    placed: list[tuple[Splice, Span]]
    """Each splice, with where its lines are in `text`."""


def in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Top to bottom. Insertions at one place keep the order they were given in."""
    return sorted(splices, key=lambda splice: (splice.span, splice.anchored_below))


def overlaps(splices: Iterable[Splice]) -> list[tuple[Splice, Splice]]:
    clashes = []
    lowest: Splice | None = None
    for splice in in_order(splices):
        if lowest and splice.span.start < lowest.span.stop:
            clashes.append((lowest, splice))
        if not lowest or splice.span.stop > lowest.span.stop:
            lowest = splice
    return clashes


def describe_overlap(first: Splice, second: Splice) -> str:
    if first.label == second.label:
        return f"{first.label} moves {first.span} into themselves."
    return f"{first.label} and {second.label} overlap at line {second.span.start + 1}."


def check_size(line_count: int, byte_count: int) -> None:
    if line_count > MAX_FILE_LINES or byte_count > MAX_FILE_BYTES:
        limit = f"{MAX_FILE_LINES:,} lines or {MAX_FILE_BYTES >> 20} MiB"
        raise HashlineError("too-large", f"The file would grow past the limit of {limit}.")


def rewritten(old: Text, new: Text) -> Spliced:
    """`new` in place of all of `old`, saved as `old` was: rows show no line endings and no BOM."""
    lines = () if new.is_empty else new.lines
    splice = Splice(Span(0, 0 if old.is_empty else len(old.lines)), lines, "The content")
    if not old.is_empty and not new.is_empty:
        body = new.raw.removeprefix(new.bom)
        if "\r" not in body:
            body = body.replace("\n", old.endings[0] or "\n")
        new = Text((old.bom or new.bom) + body)
    return Spliced(new, [], [(splice, Span(0, len(lines)))])


def apply_splices(text: Text, splices: Iterable[Splice]) -> Spliced:
    """Nothing but the spliced lines changes: line endings, BOM and final newline stay."""
    ordered = in_order(splices)
    for clash in overlaps(ordered):
        raise HashlineError("overlapping-edit", describe_overlap(*clash))
    check_size(sum(len(splice.lines) for splice in ordered), 0)
    # The one row of an empty file is only there to be anchored on.
    old_lines = () if text.is_empty else text.lines
    lines: list[str] = []
    endings: list[str] = []
    kept: list[Run] = []
    placed = []

    def keep(span: Span) -> None:
        kept.append((span.start, len(lines), len(span.of(old_lines))))
        lines.extend(span.of(old_lines))
        endings.extend(span.of(text.endings)[: len(lines) - len(endings)])

    done = 0
    for splice in ordered:
        keep(Span(done, splice.span.start))
        placed.append((splice, Span(len(lines), len(lines) + len(splice.lines))))
        if splice.moved_from is not None and not splice.source:
            kept.append((splice.moved_from, len(lines), len(splice.lines)))
        lines.extend(splice.lines)
        endings.extend(splice.endings or _endings_for(splice, text))
        done = splice.span.stop
    keep(Span(done, len(old_lines)))
    # An empty file has no habit of its own, so lines that bring their endings keep them all.
    keeps_last = text.is_empty and ordered and ordered[-1].endings
    _fix_endings(lines, endings, text, bool(endings[-1] if keeps_last else text.endings[-1]))
    raw = text.bom + "".join(chain.from_iterable(zip(lines, endings, strict=True)))
    return Spliced(Text(raw), joined(kept), placed)


def survivors(before: Text, spliced: Spliced) -> list[Run]:
    """`spliced.kept`, and the lines that a replacement plainly wrote again as they were."""
    runs = list(spliced.kept)
    for splice, place in spliced.placed:
        old = splice.span.of(before.lines)
        if splice.reindents:
            same = (n for n, line in enumerate(old) if line == splice.lines[n])
            runs += [(splice.span.start + n, place.start + n, 1) for n in same]
        elif not set(old).isdisjoint(splice.lines):
            from lsp_server.align.mapping import align  # Loads rapidfuzz.

            again = align(old, list(splice.lines)).certain_runs()
            runs += shifted(again, splice.span.start, place.start)
    return joined(runs)


def doubled_boundaries(spliced: Spliced) -> list[int]:
    """The new lines that repeat the untouched line next to them, as a miscounted range does."""
    lines = spliced.text.lines
    written = {
        n for _, place in spliced.placed for n in (place.start, place.stop - 1) if place.size
    }
    return [
        inner
        for splice, place in spliced.placed
        if place.size and splice.endings is None and not splice.source
        for inner, outer in ((place.start, place.start - 1), (place.stop - 1, place.stop))
        if 0 <= outer < len(lines)
        and outer not in written
        and lines[inner] == lines[outer]
        and lines[inner].strip()
    ]


def _ending_near(text: Text, index: int) -> str:
    return text.endings[index] or text.endings[index - 1] or "\n"


def _endings_for(splice: Splice, text: Text) -> Lines:
    """New lines end as the lines that they replace, or as the line that they are anchored on."""
    start, stop = splice.span
    if not splice.span.size:
        start = min(start if splice.anchored_below else max(start - 1, 0), len(text.lines) - 1)
        stop = start + 1
    return [_ending_near(text, min(start + n, stop - 1)) for n in range(len(splice.lines))]


def _fix_endings(lines: Lines, endings: list[str], before: Text, final_newline: bool) -> None:
    """End every line, the last only with `final_newline`. No CR and LF may join into one ending."""
    if not lines:
        return
    if "" in endings:
        usual = _ending_near(before, len(before.lines) - 1)
        endings[:] = [ending or usual for ending in endings]
    if lines[-1] and not final_newline:
        endings[-1] = ""
    if "\r" in endings:
        for index, (upper, lower) in enumerate(pairwise(endings), 1):
            if (upper, lines[index], lower) == ("\r", "", "\n"):
                endings[index] = "\r\n"
