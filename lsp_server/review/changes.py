"""The changes of one file: its weave's open deltas, in the runs that a person decides on."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.text import Lines
from lsp_server.history.current import Tracked
from lsp_server.history.weave import Delta, Form, Mark
from lsp_server.workspace.files import File


class ChangeKind(StrEnum):
    EDIT = "edit"
    CREATE = "create"
    REMOVE = "remove"
    RENAME = "rename"


class Listed(NamedTuple):
    """One change: adjoining deltas of one session, or what it did to a whole file."""

    deltas: Sequence[Delta]
    """Oldest first."""
    kind: ChangeKind
    source: "FileChanges"
    span: Span
    """The lines that stand there now."""
    before: Lines
    after: Lines
    """As the session wrote them, or as a formatter left them."""
    is_touched: bool
    old_form: Form

    @property
    def id(self) -> int:
        return self.deltas[0].id

    @property
    def ids(self) -> list[int]:
        return [each.id for each in self.deltas]

    @property
    def session(self) -> str:
        return self.deltas[0].session

    @property
    def turn(self) -> int:
        """The latest of the turns that made it. One that only reformatted it comes last."""
        return max(self.deltas, key=lambda each: (not each.is_format, each.turn)).turn

    @property
    def is_format(self) -> bool:
        """Whether it changed only the layout of lines. Indentation may have a meaning."""
        layers = self.source.tracked.layers
        return all(d.is_format and not d.form and not layers.indents(d.id) for d in self.deltas)

    @property
    def sure(self) -> bool:
        return self.deltas[0].sure

    @property
    def is_committed(self) -> bool:
        return all(each.mark == Mark.COMMITTED for each in self.deltas)

    @property
    def state(self) -> str:
        return "touched" if self.is_touched else "pending"

    @property
    def file(self) -> File:
        return self.source.tracked.file

    @property
    def renamed_from(self) -> str | None:
        return self.old_form.name if self.kind is ChangeKind.RENAME else None


class Decided(NamedTuple):
    """What came of keeping, rejecting or staging."""

    changes: list[Listed]
    left: Sequence[Listed] = ()
    """Those that were chosen by their author, who may not have made them."""
    overridden: Sequence[str] = ()
    """The sessions whose later work went too. An empty name stands for a person or a program."""


class FileChanges:
    """What is listed for one file."""

    def __init__(self, tracked: Tracked) -> None:
        self.tracked = tracked
        self.note = tracked.problem.message if tracked.problem else None
        """What a reader of the list should know about this file."""
        self.from_git = {n for n, d in tracked.weave.deltas.items() if d.mark == Mark.FROM_GIT}
        """Nobody's deltas that hide what they cover."""
        self.reopened: set[int] = set()
        """Kept deltas that are to be treated as open."""
        self.may_have_left = False
        """Whether some change's lines are gone, so that they may turn up in any other file."""

    @cached_property
    def listed(self) -> list[Listed]:
        return self.of(self.open)

    @cached_property
    def open(self) -> list[Delta]:
        """The deltas that are to be reviewed and that stand in the file, even if under others."""
        weave, layers = self.tracked.weave, self.tracked.layers
        return [
            each
            for each in weave.deltas.values()
            if (each.is_open or each.id in self.reopened) and each.is_on
            if (each.form or layers.indexes(each.id))
            if not self.is_hidden(each.id)
        ]

    def is_hidden(self, number: int) -> bool:
        """Whether git has put its own lines in a delta's place, or the file has vanished."""
        covers = self._covers
        return bool(covers) and not covers.isdisjoint(
            self.tracked.layers.with_those_above([number])
        )

    def look_again(self) -> None:
        """Call after adding to `from_git` or `reopened`."""
        for name in ("listed", "open", "_covers"):
            vars(self).pop(name, None)

    def by_turn(self) -> list[Listed]:
        """The changes with each turn's part apart."""
        turns: dict[int, list[Delta]] = {}
        for delta in self.open:
            turns.setdefault(delta.turn, []).append(delta)
        return [each for deltas in turns.values() for each in self.of(deltas)]

    def of(self, deltas: Iterable[Delta]) -> list[Listed]:
        """The changes that some deltas make up, without those that come to nothing."""
        by_author: dict[tuple[str, bool, int], list[Delta]] = {}
        for delta in deltas:
            key = (delta.session, delta.sure, self._handovers.get(delta.id, 0) // 2)
            by_author.setdefault(key, []).append(delta)
        groups = (group for some in by_author.values() for group in self._groups(some))
        return list(filter(None, map(self._change, groups)))

    @cached_property
    def _handovers(self) -> dict[int, int]:
        """How often each delta's lines have passed from one session to another.

        A session's work above and below another's is kept apart, so that it can go in turn.
        """
        deltas = [each for each in self.tracked.deltas() if each.is_open and each.is_on]
        deltas = [each for each in deltas if not each.is_format]
        if len({each.session for each in deltas}) < 2:
            return {}
        counts: dict[int, int] = {}
        creation = [each.id for each in deltas if "exists" in each.form][:1]
        for delta in deltas:
            below = self.tracked.deltas({*self.tracked.layers.below(delta.id), *creation})
            counts[delta.id] = max(
                (
                    counts[each.id] + (each.session != delta.session)
                    for each in below
                    if each.id in counts
                ),
                default=0,
            )
        return counts

    @cached_property
    def _covers(self) -> set[int]:
        weave = self.tracked.weave
        vanished = (n for n, d in weave.deltas.items() if n < 0 and "exists" in d.form)
        return {*self.from_git, *(() if weave.form.exists else vanished)} - weave.off

    def _groups(self, deltas: list[Delta]) -> Iterator[list[Delta]]:
        layers = self.tracked.layers
        if any("exists" in each.form for each in deltas):
            yield deltas
            return
        renames = [each for each in deltas if "name" in each.form]
        placed = [(layers.extent([each.id]), each) for each in deltas if "name" not in each.form]
        yield from filter(None, [renames, [each for extent, each in placed if not extent]])
        group: list[Delta] = []
        stop = 0
        for extent, delta in sorted((extent, each) for extent, each in placed if extent):
            if group and layers.starts[extent.start] > layers.starts[stop]:
                yield sorted(group, key=lambda each: layers.rank[each.id])
                group = []
            stop = max(stop, extent.stop) if group else extent.stop
            group.append(delta)
        if group:
            yield sorted(group, key=lambda each: layers.rank[each.id])

    def _change(self, deltas: list[Delta]) -> Listed | None:
        tracked, layers = self.tracked, self.tracked.layers
        own = {each.id for each in deltas}
        going = layers.with_those_above(own)
        obstacles = layers.obstacles(own, going)
        covering = layers.with_those_above(obstacles) - own
        old, new = self._form_without(going), self._form_without(covering)
        is_whole = any("exists" in each.form for each in deltas)
        extent = Span(0, len(tracked.weave.segments)) if is_whole else layers.extent(going)
        before, after = layers.lines(extent, going), layers.lines(extent, covering)
        span = Span(*(layers.starts[index] for index in extent or (0, 0)))
        if old.exists != new.exists:
            kind = ChangeKind.CREATE if new.exists else ChangeKind.REMOVE
        else:
            kind = ChangeKind.RENAME if old.name != new.name else ChangeKind.EDIT
        if before == after and (old == new or not (old.exists or new.exists)):
            if layers.endings(extent, going) == layers.endings(extent, covering):
                return None
        elif kind is ChangeKind.EDIT and before != after and not obstacles:
            span, before, after = _trimmed(span, before, after)
        is_touched = bool(obstacles or tracked.problem)
        if kind is not ChangeKind.EDIT and not is_touched:
            is_touched = tracked.lacks_name(tracked.switched(going))
        return Listed(deltas, kind, self, span, before, after, is_touched, old)

    def _form_without(self, numbers: set[int]) -> Form:
        weave = self.tracked.weave
        form = weave.form
        for number in reversed(self.tracked.layers.reformers):
            if number in numbers and number not in weave.off:
                form = form._replace(**{k: v[0] for k, v in weave.deltas[number].form.items()})
        return form


def _trimmed(span: Span, before: Lines, after: Lines) -> tuple[Span, Lines, Lines]:
    """A change without the lines at its ends that a later edit has put back."""
    most = min(len(before), len(after))
    top = next((n for n in range(most) if before[n] != after[n]), most)
    bottom = next((n for n in range(most - top) if before[-1 - n] != after[-1 - n]), most - top)
    before, after = (lines[top : len(lines) - bottom] for lines in (before, after))
    return Span(span.start + top, span.stop - bottom), before, after
