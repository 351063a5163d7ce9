"""The turns that wrote something, with what each added and removed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lsp_server.review.changes import FileChanges, Listed
from lsp_server.store import operations, steps
from lsp_server.store.database import Store
from lsp_server.store.operations import Turn

# Of the turns with nothing left to review, only this many of the latest are given.
_DECIDED_TURNS = 50


class TurnSummary(NamedTuple):
    turn: Turn
    paths: list[str]
    added: int
    removed: int
    is_listed: bool
    """Whether any of it is still to be reviewed. If so, the counts are of that alone."""

    def as_data(self) -> dict[str, Any]:
        turn = self.turn
        about = {"id": turn.id, "session": turn.session, "time": int(turn.at), "title": turn.title}
        counts = {"added": self.added, "removed": self.removed}
        return {**about, "paths": self.paths, **counts, "listed": self.is_listed}


def turns_of(log: Store, changes: Iterable[Listed]) -> dict[int, Turn]:
    return operations.turns(log, {each.turn for each in changes})


def summaries(log: Store, files: Sequence[FileChanges], session: str | None) -> list[TurnSummary]:
    """The turns of one conversation or of all, newest first."""
    paths: dict[int, set[str]] = defaultdict(set)
    added, removed = Counter[int](), Counter[int]()
    for file in files:
        _count(file, paths, added, removed)
    listed = set(paths)
    whose = operations.conversation_of(session) if session else None
    for number in _decided(log, listed, whose):
        turn = "operation IN (SELECT id FROM operations WHERE turn = ?)"
        for _, path, effect in steps.effects(log, turn, number):
            paths[number].add(effect.renamed_to or path)
            added[number] += sum(piece.new.size for piece in effect.pieces)
            removed[number] += sum(piece.old.size for piece in effect.pieces)
    turns = sorted(operations.turns(log, paths).values(), reverse=True)
    return [
        TurnSummary(
            each, sorted(paths[each.id]), added[each.id], removed[each.id], each.id in listed
        )
        for each in turns
        if whose in (None, each.session)
    ]


def _count(
    file: FileChanges, paths: dict[int, set[str]], added: Counter[int], removed: Counter[int]
) -> None:
    """Lines that a turn both added and removed count as neither."""
    turn_of = {each.id: each.turn for each in file.open}
    for turn in turn_of.values():
        paths[turn].add(file.tracked.file.name)
    weave, layers = file.tracked.weave, file.tracked.layers
    for number, turn in turn_of.items():
        for segment in map(weave.segments.__getitem__, layers.indexes(number)):
            removers = [n for n in segment.removed_by if n not in weave.off]
            is_added = turn in map(turn_of.get, segment.added_by)
            if number in segment.added_by[-1:] or number in segment.added_by[:1]:
                was_there = all(layers.rank[n] > layers.rank[number] for n in removers)
                is_left = turn not in map(turn_of.get, removers)
                added[turn] += len(segment.lines) * (was_there and is_left)
            elif removers[:1] == [number] and not is_added:
                removed[turn] += len(segment.lines)


def _decided(log: Store, listed: set[int], whose: str | None) -> list[int]:
    found = log.rows(
        "SELECT id FROM turns WHERE session = coalesce(?, session) AND EXISTS"
        " (SELECT 1 FROM operations WHERE turn = turns.id) ORDER BY id DESC LIMIT ?",
        *(whose, len(listed) + _DECIDED_TURNS),
    )
    return [number for (number,) in found if number not in listed][:_DECIDED_TURNS]
