"""Bringing a weave up to date with a text that someone changed unseen."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Text
from lsp_server.edits.hunks import newline_of, real_lines, whole
from lsp_server.history import weaving
from lsp_server.history.layers import Layers
from lsp_server.history.weave import Delta, Segment, Weave, segments_of
from lsp_server.store.steps import Piece, Transfer

_FORM_ONLY = ("bom", "final_newline", "newline")


def catch_up(weave: Weave, text: Text | None, at: float) -> None:
    """Make a weave show `text`, or no file for None.

    Deltas that were taken back or came back are switched, and the rest becomes nobody's deltas.
    """
    shown = weave.text
    if (shown and shown.raw) == (text and text.raw):
        weave.form = weave.form.with_text(text)
        return
    if not any(each.deltas or each.author for each in weave.segments) and not weave.deltas:
        fresh = Weave.of(weave.form.name, text)
        weave.segments, weave.form = fresh.segments, weave.form.with_text(text)
        return
    if shown and text:
        weave.swap_endings(newline_of(shown), newline_of(text))
    if (shown is None) != (text is None) or (
        shown and text and real_lines(shown) != real_lines(text)
    ):
        seen = _places(weave, shown)
        _change_lines(weave, text, at)
        _note_losses(weave, seen)
    if text:
        _take_form(weave, text, at)


def add_step(
    weave: Weave, text: Text, pieces: Sequence[tuple[Piece, Delta]], transfers: Sequence[Transfer]
) -> list[tuple[Transfer, weaving.Cutting]]:
    """Add a step's pieces. Returns the lines that it moved, for `weaving.paste`."""
    holders = [(piece.old.start, n) for n, (piece, _) in enumerate(pieces) if piece.old.size]
    movers = [holders[bisect_right(holders, (t.old.start, len(pieces))) - 1][1] for t in transfers]
    spans = [(t.old, pieces[n][1].id) for t, n in zip(transfers, movers, strict=True)]
    cuttings = weaving.cut_out(weave, spans) if spans else []
    pieces = list(pieces)
    for index, cutting in zip(movers, cuttings, strict=True):
        piece, delta = pieces[index]
        carried = [*delta.carried, *(each.id for each in cutting.deltas)]
        pieces[index] = piece, delta._replace(carried=carried)
    weaving.add(weave, text, pieces)
    return list(zip(transfers, cuttings, strict=True))


def _change_lines(weave: Weave, text: Text | None, at: float) -> None:
    # Most looks find a file as it was left, and need not load the aligner.
    from lsp_server.history.finding import found_pieces

    created = next((n for n, d in weave.deltas.items() if d.form.get("exists", [1])[0] == 0), None)
    if text is None and created is not None and created not in weave.off:
        weave.switch(Layers(weave).with_those_above([created]), (), at)
    if text is None and not weave.form.exists:
        return
    if text and not weave.form.exists and text.is_empty:
        weave.switch((), [n for n in [created] if n and not Layers(weave).indexes(n)], at)
    pieces, transfers = found_pieces(weave, text, at)
    form: dict[str, Sequence[bool]] = {}
    if weave.form.exists != (text is not None):
        form = {"exists": (weave.form.exists, text is not None)}
        pieces, transfers = [Piece(Span(0, len(weave.lines)), whole(text or Text("")))], []
    deltas = []
    for piece in pieces:
        weave.last_found -= 1
        deltas.append(Delta(weave.last_found, at=at, is_format=piece.is_format, form=form))
    moved = add_step(weave, text or Text(""), list(zip(pieces, deltas, strict=True)), transfers)
    weaving.paste(weave, [(cutting, each.new_start) for each, cutting in moved])
    weave.form = weave.form._replace(exists=text is not None)


def _places(weave: Weave, shown: Text | None) -> dict[int, tuple[str, int, int]]:
    """The version and the lines of each open delta that stands."""
    layers = Layers(weave)
    return {
        number: (shown.digest, *layers.span([number]))
        for number, delta in weave.deltas.items()
        if shown and delta.is_open and delta.is_on and not _is_covered(layers, number)
    }


def _note_losses(weave: Weave, seen: dict[int, tuple[str, int, int]]) -> None:
    layers = Layers(weave)
    for number, place in seen.items():
        is_lost = number in weave.off or _is_covered(layers, number)
        if is_lost or weave.deltas[number].last_seen:
            weave.update(number, last_seen=place if is_lost else ())


def _is_covered(layers: Layers, number: int) -> bool:
    return any(n < 0 and n not in layers.weave.off for n in layers.above(number))


def _take_form(weave: Weave, text: Text, at: float) -> None:
    """Take over a text's BOM and line endings. The weave has its lines already."""
    form, layers = weave.form.with_text(text), Layers(weave)
    for number, delta in weave.deltas.items():
        if delta.form.keys() <= {*_FORM_ONLY} and delta.form and not layers.indexes(number):
            now = [getattr(form, name) for name in delta.form]
            if now == [values[not delta.is_on] for values in delta.form.values()]:
                weave.switch([number] * delta.is_on, [number] * (not delta.is_on), at)
    weave.form = form
    if (shown := weave.text) and shown.raw != text.raw:
        weave.segments = list(_with_endings(weave, text))


def _with_endings(weave: Weave, text: Text) -> Iterator[Segment]:
    line = 0
    for segment in weave.segments:
        if not segment.shows(weave.off):
            yield segment
            continue
        span = Span(line, line := line + len(segment.lines))
        for part in segments_of(text, span):
            yield segment._replace(lines=part.lines, ending=part.ending)
