"""Steps: what an operation did to one file, or a version of it that was only seen."""

import json
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Span
from lsp_server.anchors.runs import Run
from lsp_server.store.database import Store
from lsp_server.store.names import unescaped

TIMELINE_STEPS = 1_000
"""How far back in a file's steps an anchor is followed. Older versions are compared directly."""


class Departure(NamedTuple):
    """Lines that a write moved to another file. Each run starts in the text before the write."""

    path: str
    """The other file's name, in the workspace of the file that the lines left."""
    digest: str
    """The other file's version after the write."""
    kept: Sequence[Run]
    reindented: Sequence[Run] = ()
    is_rename: bool = False


class Step(NamedTuple):
    """A version on a file's timeline. Only one whose author saw it made has a `before`."""

    digest: str
    before: str | None = None
    kept: Sequence[Run] = ()
    session: str | None = None
    edits: Sequence[str] = ()
    """The keys of a plan's edits, so that they are not applied twice."""
    departures: Sequence[Departure] = ()
    reindented: Sequence[Run] = ()
    """The lines whose indentation alone was changed. They are not among `kept`."""


class Piece(NamedTuple):
    """The smallest part of a step that can be taken back: some lines in the place of others."""

    old: Span
    new: Span
    is_format: bool = False
    """Whether only the layout differs."""
    form: Sequence[str] = ()
    """The fields of the file's `Form` that change with it."""
    link: int = 0
    """The pieces of an operation that share a link are decided together, as a move's halves are."""
    id: int = 0
    """Given when it is logged. A change has the id of its first piece."""


class Transfer(NamedTuple):
    """Lines that one piece removed and another added, as they were or only indented."""

    old: Span
    new_start: int
    path: str = ""
    """The name of the file that they went to, if that is another."""


class Effect(NamedTuple):
    """What a step did to a file's bytes, and to the pieces of earlier steps."""

    old: str | None
    """The blob before. None where there was no file."""
    new: str | None
    pieces: Sequence[Piece] = ()
    transfers: Sequence[Transfer] = ()
    old_mode: int | None = None
    new_mode: int | None = None
    renamed_to: str | None = None
    new_folders: Sequence[str] = ()
    encoding: str | None = None
    sure: bool = True
    """False where someone else may have done it while the author's command ran."""
    file: int = 0
    """The checkpoint that a decision is about. Two can have one name, if one file is removed."""
    off: Sequence[int] = ()
    """The pieces that it takes back."""
    on: Sequence[int] = ()
    """The pieces that it brings back."""
    marks: dict[str, list[int]] = {}
    """The pieces that get each `Mark`."""
    parted: Sequence[Piece] = ()
    """Lines that are split off the pieces that added them, and taken back alone."""
    arrivals: Sequence[tuple[int, list[int], int]] = ()
    """For lines that were pasted here: the checkpoint that they left, their pieces, their line."""
    unstaged: Sequence[int] = ()
    """The pieces that it took out of git's index."""


class Entry(NamedTuple):
    """One row of the log. A decision has no version, and a version that was seen no effect."""

    path: str
    step: Step | None = None
    effect: Effect | None = None


def append(log: Store, entry: Entry, operation: int | None, at: float) -> None:
    path, step, effect = entry
    version = (step.digest, step.before, _trail(step)) if step else (None, None, None)
    change = (effect.old, effect.new, _packed(effect)) if effect else (None, None, None)
    log.rows(
        "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(operation, path, at, *version, *change),
    )


def record_sighting(log: Store, path: str, digest: str) -> None:
    """Note the version that a file has now, unless it is the last one known."""
    if (last := latest(log, path)) is None or last.digest != digest:
        append(log, Entry(path, Step(digest)), None, time.time())


def copy_timeline(source: Store, path: str, target: Store, new_path: str, since: float = 0) -> None:
    """Continue a file's timeline under another name, or in another history."""
    for row in source.rows(
        "SELECT at, digest, before, trail FROM steps WHERE path = ? AND digest IS NOT NULL"
        " AND at >= ? ORDER BY id DESC LIMIT ?",
        *(path, since, TIMELINE_STEPS),
    )[::-1]:
        columns = "path, at, digest, before, trail"
        target.rows(f"INSERT INTO steps ({columns}) VALUES (?, ?, ?, ?, ?)", new_path, *row)


def last_row(log: Store, path: str, digest: str) -> int | None:
    """The id of the latest step that has this version. None if the file never had it."""
    row: int | None = log.value(
        "SELECT max(id) FROM steps WHERE path = ? AND digest = ?", path, digest
    )
    return row


def latest(log: Store, path: str) -> Step | None:
    return next(iter(timeline(log, path, most=1)), None)


def first_seen(log: Store, path: str, digest: str) -> float | None:
    at: float | None = log.value(
        "SELECT at FROM steps WHERE path = ? AND digest = ? ORDER BY id LIMIT 1", path, digest
    )
    return at


def version_at(log: Store, path: str, at: float) -> str | None:
    """The version that was last seen before a time."""
    digest: str | None = log.value(
        "SELECT digest FROM steps INDEXED BY steps_by_path"
        " WHERE path = ? AND at <= ? AND digest IS NOT NULL ORDER BY id DESC LIMIT 1",
        *(path, at),
    )
    return digest


def digests_starting(log: Store, path: str, version: str) -> list[str]:
    query = "SELECT DISTINCT digest FROM steps WHERE path = ? AND digest BETWEEN ? AND ?"
    return [digest for (digest,) in log.rows(query, path, version, version + "g")]


def recent_timeline(log: Store, path: str, row: int, at_least: int = 0) -> list[Step]:
    """The steps from the id `row` on, and earlier ones to make up `at_least`. Oldest first.

    If an earlier version came back in one of them, they start where that version was first seen.
    """
    earliest = "SELECT min(id) FROM (SELECT id FROM steps WHERE path = ? ORDER BY id DESC LIMIT ?)"
    row = min(row, log.value(earliest, path, at_least) or row)
    returned = (
        "SELECT min(id) FROM steps INDEXED BY steps_by_digest WHERE path = ?1 AND digest IN"
        " (SELECT digest FROM steps WHERE path = ?1 AND id > ?2 AND before IS NULL)"
    )
    return timeline(log, path, min(row, log.value(returned, path, row) or row))


def timeline(log: Store, path: str, row: int = 0, most: int = TIMELINE_STEPS) -> list[Step]:
    """A file's latest versions from the id `row` on, oldest first."""
    return log.parsed(
        _step,
        "SELECT digest, before, trail FROM steps INDEXED BY steps_by_path"
        " WHERE path = ? AND id >= ? AND digest IS NOT NULL ORDER BY id DESC LIMIT ?",
        *(path, row, most),
    )[::-1]


def effects(log: Store, condition: str, *values: object) -> list[tuple[int, str, Effect]]:
    """The operation, path and effect of each step that meets an SQL condition, oldest first."""
    return log.parsed(
        lambda operation, path, *rest: (operation, unescaped(path), _effect(*rest)),
        "SELECT operation, path, old_blob, new_blob, effect FROM steps"
        f" WHERE effect IS NOT NULL AND {condition} ORDER BY +id",
        *values,
    )


def without_defaults(row: Any) -> dict[str, Any]:
    """A named tuple as a JSON object, less the fields that have their default values."""
    defaults = row._field_defaults
    return {
        name: value
        for name, value in zip(row._fields, row, strict=True)
        if name not in defaults or (value != defaults[name] and value != [])
    }


def _trail(step: Step) -> str | None:
    if step.before is None:
        return None
    fields = without_defaults(step._replace(departures=[*map(without_defaults, step.departures)]))  # type: ignore[list-item]
    return json.dumps({name: fields[name] for name in fields.keys() - {"digest", "before"}})


def _step(digest: str, before: str | None, trail: str | None) -> Step:
    fields = json.loads(trail) if trail else {}
    departures = [Departure(**each) for each in fields.pop("departures", ())]
    return Step(digest, before, departures=departures, **fields)


def _packed(effect: Effect) -> str:
    fields = without_defaults(effect)
    del fields["old"], fields["new"]
    for name in fields.keys() & {"pieces", "parted", "transfers"}:
        fields[name] = list(map(without_defaults, fields[name]))
    return json.dumps(fields)


def _effect(old: str | None, new: str | None, packed: str) -> Effect:
    fields = json.loads(packed)
    for name, row in (("pieces", Piece), ("parted", Piece), ("transfers", Transfer)):
        fields[name] = [
            row(**each | {side: Span(*each[side]) for side in each.keys() & {"old", "new"}})
            for each in fields.get(name, ())
        ]
    return Effect(old, new, **fields)
