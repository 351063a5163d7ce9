"""Finding changes whose file was renamed, or whose lines were pasted into another file."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsp_server.align.placement import State
from lsp_server.anchors.anchor import Span
from lsp_server.errors import HashlineError
from lsp_server.history import checkpoints, weaving
from lsp_server.history.current import Tracked, tracked_files
from lsp_server.history.layers import Layers
from lsp_server.history.pieces import are_alike
from lsp_server.history.weave import Delta, Weave, lines_in
from lsp_server.resolve.surroundings import Surroundings
from lsp_server.resolve.tracker import Tracker
from lsp_server.review.changes import FileChanges
from lsp_server.review.commits import Observation, observation
from lsp_server.store.blobs import key_of
from lsp_server.store.steps import Effect, Entry
from lsp_server.workspace.workspace import Workspace

# Cutting inserted lines looks like undoing them, until they are pasted into another file.
_PASTED_WITHIN_S = 600


def observe(home: Workspace, files: Sequence[FileChanges]) -> list[Observation]:
    """The renames and moves that the resolver is certain of."""
    surroundings, found = Surroundings(home), list[Observation]()
    for file in files:
        tracker = Tracker(home, file.tracked.file, surroundings)
        try:
            found += list(_rename(file.tracked, tracker)) or _moves(file, tracker)
        except HashlineError as error:
            name = file.tracked.file.name
            file.note = f"{name} is gone, and its changes may be in a renamed file. {error.message}"
    return found


def _rename(tracked: Tracked, tracker: Tracker) -> Iterator[Observation]:
    home, stored = tracked.home, tracked.checkpoint
    if tracked.file.exists or not stored or not stored.present:
        return
    name = tracker.renamed_to()
    if not name or checkpoints.select(home.log, "path = ? AND present", name):
        return
    text = home.load(home.path_of(name), to_write=True, encoding=tracked.weave.encoding).text
    effect = Effect(key_of(text), key_of(text), renamed_to=name, file=stored.file)
    yield Entry(stored.path, None, effect._replace(encoding=tracked.weave.encoding)), text


def _moves(file: FileChanges, tracker: Tracker) -> Iterator[Observation]:
    source, home = file.tracked.weave, file.tracked.home
    arrivals = defaultdict(list)
    for digest, span, deltas in _lost(file.tracked.layers):
        if not (then := tracker.text_at(digest)):
            continue
        # A deletion is followed by its two neighbours.
        placement = tracker.follow(digest, span if span.size else span.widened(1, len(then.lines)))
        file.may_have_left |= placement.state is State.GONE
        if not placement.path or not placement.vouched:
            continue
        numbers = [each.id for each in deltas]
        place = span.moved_to(placement.span.start + (not span.size and span.start > 0))
        lines = lines_in(weaving.lost_lines(source, numbers).segments, set())
        there = tracker.file_of(placement)
        if are_alike(lines, place.of(there.text.lines)) and home.home_of(there.path) is home:
            arrivals[there.name].append((numbers, place))
    for name, some in arrivals.items():
        known = tracked_files(home, "path = ? AND present", name)
        target = known[0] if known else Tracked(home, Weave.of(name, None))
        # Lines that a session wrote there are only like these.
        taken = [each.span for each in FileChanges(target).listed]
        free = [
            (source.file, numbers, place.start)
            for numbers, place in some
            if not any(span.start < place.stop and place.start < span.stop for span in taken)
        ]
        if free and not target.problem:
            yield observation(target, Effect(None, None, arrivals=free))


def _lost(layers: Layers) -> Iterator[tuple[str, Span, list[Delta]]]:
    """The open deltas whose lines have vanished, with those that adjoined together."""
    lost = [
        each
        for each in layers.weave.deltas.values()
        if each.last_seen and each.is_open and not each.is_withdrawn and not each.form
        if each.is_on or _may_be_cut(each, layers)
    ]
    groups: list[tuple[str, Span, list[Delta]]] = []
    for delta in sorted(lost, key=lambda each: tuple(each.last_seen)):
        digest, start, stop = delta.last_seen
        if groups and groups[-1][0] == digest and start <= groups[-1][1].stop:
            _, span, others = groups.pop()
            groups.append((digest, Span(span.start, max(stop, span.stop)), [*others, delta]))
        else:
            groups.append((digest, Span(start, stop), [delta]))
    yield from groups


def _may_be_cut(delta: Delta, layers: Layers) -> bool:
    """Whether a delta that is off only added lines, and lately. Else its old lines came back."""
    is_recent = delta.decided_at > time.time() - _PASTED_WITHIN_S
    return is_recent and not delta.link and not layers.removed.get(delta.id)
