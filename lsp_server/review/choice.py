"""From a selection of changes to all the deltas that must be decided with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lsp_server.align.layout import keys_of, weight
from lsp_server.anchors.anchor import Span
from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.anchors.text import Lines
from lsp_server.errors import HashlineError
from lsp_server.history import checkpoints
from lsp_server.history.current import Tracked, tracked_files
from lsp_server.review.changes import FileChanges, Listed
from lsp_server.review.listing import Selection, in_order
from lsp_server.store.steps import Piece

# Letters and digits. Less than this may well be deleted here and written there by chance.
_MOVED_WEIGHT = 20
_NAMED = 8


class Choice:
    """Some changes, and their deltas in every file that has them."""

    def __init__(self, files: Sequence[FileChanges], changes: list[Listed]) -> None:
        self.changes = changes
        self.left: list[Listed] = []
        """The changes that were selected, but that may be someone else's."""
        self.turn = 0
        """The turn that was selected, if one was."""
        self.parted: dict[Tracked, list[Piece]] = {}
        """The lines to take out of changes that were chosen only in part."""
        self.deltas: dict[Tracked, set[int]] = defaultdict(set)
        self.spared: dict[Tracked, set[int]] = defaultdict(set)
        """Formatting that stays although it was selected."""
        self._files = {each.tracked.weave.file: each.tracked for each in files}
        for change in changes:
            self.deltas[change.source.tracked].update(change.ids)
        self._spread(self.deltas)

    def spare_touched_formatting(self) -> None:
        """Leave out what only reformatted lines that someone else has since rewritten."""
        rest = []
        for change in self.changes:
            tracked = change.source.tracked
            if change.is_format and tracked.layers.obstacles(change.ids) - self.deltas[tracked]:
                self.spared[tracked].update(change.ids)
            else:
                rest.append(change)
        if rest:
            self.changes = rest
            for tracked, numbers in self.spared.items():
                self.deltas[tracked] -= numbers

    def with_all_above(self) -> dict[Tracked, set[int]]:
        """The deltas that go if these do: what lies on them, and the other halves of those."""
        found = defaultdict(set, {tracked: {*some} for tracked, some in self.deltas.items()})
        while True:
            for tracked, numbers in found.items():
                numbers |= tracked.layers.with_those_above(numbers)
            if not self._spread(found):
                return found

    def _spread(self, chosen: dict[Tracked, set[int]]) -> bool:
        """Add the linked deltas, and those that a move has copied. Says whether there were any."""
        deltas = [each for tracked, some in chosen.items() for each in tracked.deltas(some)]
        links = {(each.operation, each.link) for each in deltas if each.link}
        numbers = {each.id for each in deltas}
        moved = (d for t in chosen for d in t.deltas(chosen[t] & t.layers.moved))
        for operation in {each.operation for each in moved} | {number for number, _ in links}:
            home = next(iter(chosen)).home
            for file in set(checkpoints.files_of(home.log, operation)) - self._files.keys():
                self._files |= {
                    each.weave.file: each for each in tracked_files(home, "file = ?", file)
                }
        size = sum(map(len, chosen.values()))
        for tracked in self._files.values():
            if found := [
                each.id
                for each in tracked.weave.deltas.values()
                if each.is_on and (each.id in numbers or (each.operation, each.link) in links)
            ]:
                chosen[tracked].update(found)
        return sum(map(len, chosen.values())) > size


def choose(selection: Selection, files: Sequence[FileChanges], *, with_unsure: bool) -> Choice:
    """Raises `change-not-found` where an id or a condition matches nothing."""
    selected = selection.of(files)
    _require(selection, selected)
    changes = [each for each in selected if each.sure or with_unsure]
    parts = list(_parts(selection.lines, changes)) if selection.lines else []
    whole = [each for each in changes if all(each is not part for part, _ in parts)]
    if selection.turn is None:
        whole += _other_halves(whole, Selection().of(files))
    choice = Choice(files, whole)
    choice.turn = selected[0].turn if selected and selection.turn else 0
    if whole and not selection.ids and not selection.lines:
        for file in files:
            if void := selection._replace(turn=choice.turn or None).void_in(file):
                choice.deltas[file.tracked].update(void)
    known = {n for each in whole for n in each.ids}
    if any(some - known for some in choice.deltas.values()):
        linked = (
            f.of(
                d for d in f.open if d.id in choice.deltas.get(f.tracked, ()) and d.id not in known
            )
            for f in files
        )
        whole += (each for some in linked for each in some)
    for change, span in parts:
        choice.parted.setdefault(change.source.tracked, []).extend(_own_lines(change, span))
        choice.deltas.setdefault(change.source.tracked, set())
    choice.changes = in_order([*whole, *(change._replace(span=span) for change, span in parts)])
    choice.left = [each for each in selected if not each.sure and not with_unsure]
    return choice


def _parts(lines: Span, changes: Sequence[Listed]) -> Iterator[tuple[Listed, Span]]:
    """The changes that only add lines and reach past `lines`, each with its lines among those."""
    for change in changes:
        span = Span(max(change.span.start, lines.start), min(change.span.stop, lines.stop))
        if not change.before and 0 < span.size < change.span.size:
            yield change, span


def _own_lines(change: Listed, span: Span) -> Iterator[Piece]:
    """The lines of `span` that a change added, and that nobody else has."""
    layers, own = change.source.tracked.layers, set(change.ids)
    for index, segment in enumerate(layers.weave.segments):
        start, stop = (
            max(layers.starts[index], span.start),
            min(layers.starts[index + 1], span.stop),
        )
        if start < stop and segment.added_by:
            is_format = layers.weave.deltas[segment.added_by[0]].is_format
            if segment.added_by[0] in own or (is_format and segment.author in own):
                yield Piece(Span(0, 0), Span(start, stop))


def _other_halves(chosen: Sequence[Listed], listed: Sequence[Listed]) -> list[Listed]:
    """The changes that removed what the chosen ones added, or added what they removed.

    A move by a shell command, or by two edits, is known only by its text.
    """
    ids = {n for each in chosen for n in each.ids}
    if not (rest := [each for each in listed if ids.isdisjoint(each.ids)]):
        return []
    gains = {id(each): _gain(each.before, each.after) for each in (*chosen, *rest)}
    losses = {id(each): _gain(each.after, each.before) for each in (*chosen, *rest)}

    def is_move(source: Listed, target: Listed) -> bool:
        shared = _weight(losses[id(source)] & gains[id(target)])
        smaller = min(_weight(losses[id(source)]), _weight(gains[id(target)]))
        return shared >= _MOVED_WEIGHT and 2 * shared > smaller

    found, waiting = [], list(chosen)
    while waiting and rest:
        one = waiting.pop()
        for other in [each for each in rest if each.session == one.session]:
            if is_move(one, other) or is_move(other, one):
                rest = [each for each in rest if each is not other]
                found.append(other)
                waiting.append(other)
    return found


def _gain(old: Lines, new: Lines) -> Counter[str]:
    return Counter(keys_of(new)) - Counter(keys_of(old))


def _weight(keys: Counter[str]) -> int:
    return sum(weight(key) * times for key, times in keys.items())


def _require(selection: Selection, selected: Sequence[Listed]) -> None:
    if missing := sorted({*selection.ids} - {each.id for each in selected}):
        which = f"has the id {some_of(missing, _NAMED)}"
    elif not selected and selection != Selection():
        which = "matches"
    else:
        return
    by = "" if selection.session is None else f" by {shown_name(selection.session)}"
    by += " of that turn" * bool(selection.turn)
    there = "" if selection.path is None else " at that path"
    raise HashlineError(
        "change-not-found", f"No listed change{by}{there} {which}. See `hashline changes`."
    )
