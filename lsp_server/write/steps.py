"""What a write does to its files, in the terms of the log."""

from collections.abc import Callable, Sequence
from itertools import count

from lsp_server.anchors.runs import Run, joined
from lsp_server.edits.hunks import Hunk, real_lines
from lsp_server.edits.splices import survivors
from lsp_server.history.pieces import is_indentation, pieces_between, transfers_of
from lsp_server.session.session import Session
from lsp_server.store.blobs import key_of
from lsp_server.store.steps import Departure, Effect, Piece, Step, Transfer
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.changes import Change
from lsp_server.write.staging import missing_folders, mode_of


def steps_of(session: Session, changes: Sequence[Change]) -> list[Step]:
    """Where each change puts its file's lines, for anchors to follow."""
    arrivals: dict[str, list[tuple[Change, Run]]] = {}
    for change in changes:
        for splice, place in change.spliced.placed:
            if splice.source and splice.moved_from is not None:
                run = (splice.moved_from, place.start, place.size)
                arrivals.setdefault(splice.source, []).append((change, run))
    return [_step(session, change, arrivals.get(change.file.path, [])) for change in changes]


def effects_of(
    workspace: Workspace,
    changes: Sequence[Change],
    versions: Sequence[Step],
    is_sure: Callable[[Change], bool],
) -> list[Effect]:
    """Each change in pieces, with the lines that it moves. `versions` is from `steps_of`."""
    effects = [_effect(workspace, change) for change in changes]
    by_path = {change.result.path: n for n, change in enumerate(changes) if not change.deletes}
    links = _Links([list(each.pieces) for each in effects])
    for index, (change, step) in enumerate(zip(changes, versions, strict=True)):
        home, own = workspace.home_of(change.file.path), effects[index].pieces
        old, new = real_lines(change.file.text), real_lines(change.after)
        transfers = [Transfer(p.old, p.new.start) for p in own if is_indentation(p, old, new)]
        for name, runs in [("", step.kept), *((each.path, each.kept) for each in step.departures)]:
            target = by_path.get(home.path_of(name), index) if name else index
            if name and workspace.home_of(changes[target].file.path) is not home:
                continue
            for transfer in transfers_of(runs, own, effects[target].pieces, name):
                transfers.append(transfer)
                links.join_move(index, target, transfer)
        if change.deletes and change.file.path in by_path:  # Another file was renamed over it.
            links.join((index, len(own) - 1), (by_path[change.file.path], 0))
        sure = is_sure(change) or all(piece.is_format for piece in own)
        effects[index] = effects[index]._replace(transfers=transfers, sure=sure)
    return [each._replace(pieces=own) for each, own in zip(effects, links.pieces, strict=True)]


class _Links:
    """Gives the pieces that are decided together one link. A piece is named by two indexes."""

    def __init__(self, pieces: list[list[Piece]]) -> None:
        self.pieces = pieces
        self._members: dict[int, list[tuple[int, int]]] = {}
        self._numbers = count(1)

    def join_move(self, source: int, target: int, transfer: Transfer) -> None:
        removes = (transfer.old.start in range(*piece.old) for piece in self.pieces[source])
        adds = (transfer.new_start in range(*piece.new) for piece in self.pieces[target])
        self.join((source, [*removes].index(True)), (target, [*adds].index(True)))

    def join(self, *places: tuple[int, int]) -> None:
        link, members = next(self._numbers), [*places]
        for change, index in places:
            members += self._members.pop(self.pieces[change][index].link, [])
        for change, index in members:
            self.pieces[change][index] = self.pieces[change][index]._replace(link=link)
        self._members[link] = members


def _effect(workspace: Workspace, change: Change) -> Effect:
    file, home = change.file, workspace.home_of(change.file.path)
    old, new = file.text if file.exists else None, None if change.deletes else change.after
    old_mode = change.old_mode or (mode_of(file.path) if old else None)
    new_mode = change.mode or old_mode
    name = home.name_of(change.result.path)
    extents = [Hunk(splice.span, place) for splice, place in change.spliced.placed]
    folders = change.new_folders or missing_folders([change.result.path])
    effect = Effect(
        key_of(old),
        key_of(new),
        old_mode=old_mode,
        new_mode=new_mode,
        renamed_to=name if change.renamed_to else None,
        new_folders=list(map(home.name_of, folders)),
        encoding=file.encoding,
    )
    return effect._replace(
        pieces=pieces_between(home.name_of(file.path), effect, old, new, extents)
    )


def _step(session: Session, change: Change, moved_out: Sequence[tuple[Change, Run]]) -> Step:
    before, home = change.file.text, session.workspace.home_of(change.file.path)
    runs: dict[tuple[str, str], list[Run]] = {}
    for other, run in moved_out:
        runs.setdefault((home.name_of(other.result.path), other.after.digest), []).append(run)
    reindented = [
        (splice.span.start + n, place.start + n, 1)
        for splice, place in change.spliced.placed
        if splice.reindents
        for n, line in enumerate(splice.lines)
        if line.strip()
    ]
    return Step(
        change.after.digest,
        before.digest,
        survivors(before, change.spliced),
        session.name,
        change.edit_keys,
        [Departure(name, digest, joined(some)) for (name, digest), some in runs.items()],
        joined(reindented),
    )
