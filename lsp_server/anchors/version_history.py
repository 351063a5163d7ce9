"""The way from one version of a file to a later one, through the edits that Hashline made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsp_server.anchors.runs import Run, swapped


class Step(NamedTuple):
    """A version on a file's timeline. Only one that Hashline wrote has a `before`."""

    digest: str
    before: str | None = None
    kept: Sequence[Run] = ()
    session: str | None = None
    edits: Sequence[str] = ()


def writes_in_effect(steps: Sequence[Step], today: str, since: str | None = None) -> list[Step]:
    """The writes that led to version `today`, oldest first; only those after version `since`.

    Meeting an earlier version again (an undo, a branch switch) cancels what came between.
    From a cancelled version, the way back is its write in reverse.
    A `since` that is not on the timeline has no known place in it, so no write is after it.
    """
    steps = [*steps, Step(today)]
    floor = 0
    if since is not None:
        meetings = (n for n, step in enumerate(steps) if since in (step.digest, step.before))
        floor = next(meetings, len(steps))
    writes = {(step.before, step.digest): step for step in steps if step.before}
    return list(_walk_back(steps[floor:], since, writes))[::-1]


def _walk_back(
    steps: Sequence[Step], since: str | None, writes: Mapping[tuple[str, str], Step]
) -> Iterator[Step]:
    last_met: dict[str, int] = {}
    met_before = []
    for index, step in enumerate(steps):
        met_before.append(last_met.get(step.digest))
        last_met[step.digest] = index
    index = len(steps) - 1
    while index >= 0 and steps[index].digest != since:
        step, earlier = steps[index], met_before[index]
        if step.before is None and earlier is None and index:
            previous = steps[index - 1].digest
            if undone := writes.get((step.digest, previous)):
                step = Step(step.digest, previous, swapped(undone.kept))
        if step.before is not None:
            yield step
            if step.before == since:
                return
        index = earlier if step.before is None and earlier is not None else index - 1
