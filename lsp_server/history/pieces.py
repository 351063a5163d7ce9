"""Cutting a change of text into the pieces that can be taken back one by one."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from lsp_server.align.chain import heaviest
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run, composed
from lsp_server.anchors.text import Lines, Text
from lsp_server.edits.hunks import (
    Hunk,
    differences,
    ended_lines,
    has_final_newline,
    joined,
    newline_of,
    real_lines,
    shifted,
    whole,
)
from lsp_server.history.weave import Form
from lsp_server.store.steps import Effect, Piece, Transfer

NO_LINES = Span(0, 0)


def pieces_between(
    name: str,
    effect: Effect,
    old: Text | None,
    new: Text | None,
    extents: Iterable[Hunk] | None = None,
) -> list[Piece]:
    """The pieces of a step. `effect` has its modes and new name, and None stands for no file."""
    before = Form(name, mode=effect.old_mode).with_text(old)
    after = Form(effect.renamed_to or name, mode=effect.new_mode).with_text(new)
    old, new = old or Text(""), new or Text("")
    return _with_form(_of_lines(old, new, extents), before, after, whole(old).size)


def _of_lines(old: Text, new: Text, extents: Iterable[Hunk] | None) -> list[Piece]:
    """The lines that differ within some extents, or anywhere. Formatting is kept apart."""
    before, after = real_lines(old), real_lines(new)
    if extents is None or not before or not after:
        extents = [Hunk(whole(old), whole(new))]
    # Where all line endings change alike, that is a change of form and of no line.
    is_mixed = any(not newline_of(text) and len(text.lines) > 1 for text in (old, new))
    pieces: list[Piece] = []
    for extent in joined(extents):
        if is_mixed and extent.old.stop == len(before) and not has_final_newline(old):
            extent = _with_line_above(extent)  # That line may have gained or lost its ending.
        groups = _reformatted(extent.old.of(before), extent.new.of(after), extent)
        pieces += (Piece(*group, is_format=True) for group in groups)
        for a, b in gaps(groups, extent):
            sides = (ended_lines(old, a), ended_lines(new, b)) if is_mixed else None
            for hunk in differences(*sides or (a.of(before), b.of(after))):
                pieces.append(piece_for(shifted(hunk, a.start, b.start), before, after))
    return with_blocks_joined(sorted(pieces), before, after)


def piece_for(hunk: Hunk, before: Lines, after: Lines) -> Piece:
    """A piece of lines that really differ. It is formatting only if all of them are blank."""
    return Piece(*hunk, not any(map(str.strip, [*hunk.old.of(before), *hunk.new.of(after)])))


def gaps(hunks: Sequence[Hunk], extent: Hunk) -> Iterator[Hunk]:
    """What lies between some hunks, which are in order, within an extent."""
    old_done, new_done = extent.old.start, extent.new.start
    end = Hunk(Span(extent.old.stop, extent.old.stop), Span(extent.new.stop, extent.new.stop))
    for old, new in [*hunks, end]:
        if old_done < old.start or new_done < new.start:
            yield Hunk(Span(old_done, old.start), Span(new_done, new.start))
        old_done, new_done = old.stop, new.stop


def with_blocks_joined(pieces: Sequence[Piece], before: Lines, after: Lines) -> list[Piece]:
    """Pieces, with those made one that indent the lines of one block."""
    result: list[Piece] = []
    is_open = False
    for piece in pieces:
        indents = is_indentation(piece, before, after)
        if indents and is_open and not any(before[result[-1].old.stop : piece.old.start]):
            last = result.pop()
            old, new = Span(last.old.start, piece.old.stop), Span(last.new.start, piece.new.stop)
            piece = piece._replace(old=old, new=new)
        result.append(piece)
        is_open = indents
    return result


def is_indentation(piece: Piece, before: Lines, after: Lines) -> bool:
    """Whether a piece changes only the white space around its lines."""
    old, new = piece.old.of(before), piece.new.of(after)
    return piece.is_format and bool(old) and are_alike(old, new)


def are_alike(one: Lines, other: Lines) -> bool:
    """Whether the lines are the same but for the white space around each."""
    return list(map(str.strip, one)) == list(map(str.strip, other))


def transfers_of(
    runs: Sequence[Run], source: Sequence[Piece], target: Sequence[Piece], path: str = ""
) -> list[Transfer]:
    """The parts of some runs that one piece of `source` removed and one of `target` added."""
    removed = [(p.old.start, p.old.start, p.old.size) for p in source if not p.is_format]
    added = [(p.new.start, p.new.start, p.new.size) for p in target if not p.is_format]
    added = sorted(run for run in added if run[2])
    return [
        Transfer(Span(old, old + size), new, path)
        for run in removed
        for part in composed([run], runs)
        for each in added[max(bisect_right(added, (part[1],)) - 1, 0) :]
        if each[0] < part[1] + part[2]
        for old, new, size in composed([part], [each])
    ]


def _with_form(pieces: Sequence[Piece], old: Form, new: Form, old_size: int) -> list[Piece]:
    """Pieces, with the changes of form among them. Those that go with no lines are first."""
    fields = [name for name in Form._fields if getattr(old, name) != getattr(new, name)]
    extra = [Piece(NO_LINES, NO_LINES, form=["name"])] if "name" in fields else []
    rest = [name for name in fields if name != "name"]
    if "exists" in rest:
        last = pieces[-1] if pieces else Piece(NO_LINES, NO_LINES)
        return [*extra, last._replace(form=Form._fields[1:], is_format=False)]
    if not (old.newline and new.newline) and "newline" in rest:
        rest.remove("newline")  # The pieces' own lines have it.
    pieces = list(pieces)
    is_at_end = rest == ["final_newline"] and pieces and pieces[-1].old.stop == old_size
    if rest and (is_at_end or len(pieces) == 1):
        pieces[-1] = pieces[-1]._replace(form=rest)
    elif rest:
        extra.append(Piece(NO_LINES, NO_LINES, "mode" not in rest, rest))
    return [*extra, *pieces]


def _reformatted(old: Lines, new: Lines, extent: Hunk) -> list[Hunk]:
    if not old or not new or old == new:
        return []
    from lsp_server.align.mapping import align  # Listing changes needs no aligner.

    groups = [Hunk(*group) for group in align(old, new).reformatted()]
    chosen = heaviest(groups, [group.old.size for group in groups])
    return [shifted(group, extent.old.start, extent.new.start) for group in chosen]


def _with_line_above(extent: Hunk) -> Hunk:
    old, new = extent
    if not old.start or not new.start:
        return extent
    return Hunk(Span(old.start - 1, old.stop), Span(new.start - 1, new.stop))
