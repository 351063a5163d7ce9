"""Which of Hashline's own writes lie between one version of a file and a later one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsp_server.anchors.runs import Run, swapped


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
    """A version on a file's timeline. Only one that Hashline wrote has a `before`."""

    digest: str
    before: str | None = None
    kept: Sequence[Run] = ()
    session: str | None = None
    edits: Sequence[str] = ()
    departures: Sequence[Departure] = ()
    reindented: Sequence[Run] = ()
    """The lines whose indentation alone was changed. They are not among `kept`."""


def writes_in_effect(steps: Sequence[Step], current: str, since: str | None = None) -> list[Step]:
    """The writes that led to version `current`, oldest first; only those after version `since`.

    When an earlier version comes back, by an undo or a branch switch, the writes in between no
    longer count. If `since` is one of the versions that were undone, its write is given in reverse.
    If `since` is not on the timeline, no write is known to come after it.
    """
    steps = [*steps, Step(current)]
    floor = 0
    if since is not None:
        sightings = (n for n, step in enumerate(steps) if since in (step.digest, step.before))
        floor = next(sightings, len(steps))
    writes = {(step.before, step.digest): step for step in steps if step.before}
    return list(_walk_back(steps[floor:], since, writes))[::-1]


def _walk_back(
    steps: Sequence[Step], since: str | None, writes: Mapping[tuple[str, str], Step]
) -> Iterator[Step]:
    last_seen: dict[str, int] = {}
    seen_before = []
    for index, step in enumerate(steps):
        seen_before.append(last_seen.get(step.digest))
        last_seen[step.digest] = index
    index = len(steps) - 1
    while index >= 0 and steps[index].digest != since:
        step, earlier = steps[index], seen_before[index]
        if step.before is None and earlier is None and index:
            previous = steps[index - 1].digest
            if undone := writes.get((step.digest, previous)):
                kept, reindented = swapped(undone.kept), swapped(undone.reindented)
                step = Step(step.digest, previous, kept, reindented=reindented)
        if step.before is not None:
            yield step
            if step.before == since:
                return
        index = earlier if step.before is None and earlier is not None else index - 1
