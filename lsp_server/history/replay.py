"""Weaving the log's new operations into the checkpoints."""

import time
from collections import defaultdict
from collections.abc import Sequence

from lsp_server.anchors.text import Text
from lsp_server.history import checkpoints, weaving
from lsp_server.history.authorship import AuthoredText, save_loss
from lsp_server.history.outside import add_step, catch_up
from lsp_server.history.settling import keep_only, settle
from lsp_server.history.weave import Delta, Mark, Weave
from lsp_server.store import blobs, operations, records, steps
from lsp_server.store.database import Store
from lsp_server.store.operations import Act, Operation
from lsp_server.store.steps import Effect, Piece

WOVEN = "woven"
"""The counter that holds the last operation that the checkpoints have."""
_BATCH = 20_000
_NO_TEXT = Text("")


def update_checkpoints(log: Store) -> None:
    """Bring the checkpoints up to the last operation. Writers only append, and never wait here."""
    while True:
        done = operations.counter(log, WOVEN)
        if not (due := operations.select(log, "WHERE id > ? ORDER BY id LIMIT ?", done, _BATCH)):
            return
        effects = defaultdict(list)
        for number, path, effect in steps.effects(
            log, "operation BETWEEN ? AND ?", due[0].id, due[-1].id
        ):
            effects[number].append((path, effect))
        replay = _Replay(log)
        for operation in due:
            own = effects[operation.id]
            # What a person did is found from the text. A write without pieces is only for `undo`.
            is_bare = operation.kind is Act.WRITE and not any(each.pieces for _, each in own)
            if operation.kind is not Act.SAVE and not is_bare:
                replay.add(operation, own)
        replay.save(done, due[-1].id)


def weave_step(
    weave: Weave, operation: Operation, effect: Effect, new: Text | None
) -> list[tuple[steps.Transfer, weaving.Cutting]]:
    """Add a step to a weave that shows the text before it. Returns the lines that it moved."""
    needs_form = any(piece.form for piece in effect.pieces)
    before = weave.form.with_text(weave.text) if weave.form.exists and needs_form else weave.form
    before = before._replace(mode=effect.old_mode if effect.old else weave.form.mode)
    after = before.with_text(new)
    after = after._replace(name=effect.renamed_to or after.name)
    after = after._replace(mode=effect.new_mode) if new else after
    common = Delta(0, operation.id, operation.session * bool(operation.turn), operation.turn)
    common = common._replace(at=operation.at, head=operation.head, sure=effect.sure)
    pieces = []
    for piece in effect.pieces:
        form = {name: (getattr(before, name), getattr(after, name)) for name in piece.form}
        folders = effect.new_folders if form else ()
        own = {"id": piece.id, "is_format": piece.is_format, "link": piece.link}
        pieces.append((piece, common._replace(**own, form=form, new_folders=folders)))  # type: ignore[arg-type]
    if any("newline" in piece.form for piece in effect.pieces):
        weave.swap_endings(before.newline, after.newline)
    weave.form = after
    return add_step(weave, new or _NO_TEXT, pieces, effect.transfers)


def part(weave: Weave, piece: Piece) -> None:
    """Give the lines `piece.new` a delta of their own, beside the one that added them."""
    at = weave.cut(piece.new)
    for index in range(at[piece.new.start], at[piece.new.stop]):
        segment = weave.segments[index]
        if segment.shows(weave.off) and segment.added_by:
            source = weave.deltas[segment.added_by[0]]
            weave.deltas.setdefault(piece.id, source._replace(id=piece.id, form={}, link=0))
            weave.segments[index] = segment._replace(added_by=(*segment.added_by, piece.id))


class _Replay:
    def __init__(self, log: Store) -> None:
        from lsp_server.history.retyping import Retyping  # Most calls have nothing to replay.

        self._log = log
        self._weaves: dict[int, Weave] = {}
        self._by_name: dict[str, Weave | None] = {}
        self._shown: dict[int, str | None] = {}
        """The blob that a weave is known to show, which spares a comparison."""
        self._revisions: dict[int, int] = {}
        self._deltas: dict[tuple[int, int], Delta] = {}
        self._losses: list[tuple[str, bytes]] = []
        self._last_file = operations.counter(log, "files")
        self._retyping = Retyping(log, self._weave)

    def add(self, operation: Operation, effects: Sequence[tuple[str, Effect]]) -> None:
        moved: list[tuple[str, steps.Transfer, weaving.Cutting]] = []
        if self._retyping.is_due(operation.turn, (p for _, each in effects for p in each.pieces)):
            self._revisions |= dict.fromkeys(self._retyping.mend(), operation.id - 1)
        for path, effect in effects:
            old, new = (blobs.load(self._log, key) if key else None for key in effect[:2])
            if (effect.old and not old) or (effect.new and not new):
                continue  # It was erased, so what it did counts as nobody's.
            weave = self._weave(effect.file) or self._named(path) or self._new(path)
            self._revisions[weave.file], weave.encoding = operation.id, effect.encoding
            if self._shown.get(weave.file, "") != effect.old:
                before = AuthoredText.of(weave)
                catch_up(weave, old, operation.at)
                if lost := before.lost_in(weave):
                    self._losses.append((path, records.packed(lost)))
            self._decide(weave, operation, effect)
            if effect.pieces:
                for each, cutting in weave_step(weave, operation, effect, new):
                    moved.append((each.path or weave.form.name, each, cutting))
                self._index(weave, [piece.id for piece in effect.pieces])
                self._retyping.note(operation.turn, weave.file, effect.pieces)
            self._shown[weave.file] = effect.new if effect.pieces or old is new else ""
            if weave.form.name != path or effect.file:
                self._by_name.clear()
        arrivals = defaultdict(list)
        for name, each, cutting in moved:
            arrivals[name].append((cutting, each.new_start))
        for name, cuttings in arrivals.items():
            if (target := self._named(name)) and self._revisions.get(target.file) == operation.id:
                weaving.paste(target, cuttings)
                self._index(target, [d.id for cutting, _ in cuttings for d in cutting.deltas])

    def save(self, done: int, last: int) -> None:
        """Does nothing if another process has woven the same operations meanwhile."""
        self._revisions |= dict.fromkeys(self._retyping.mend(), last)
        log, changed = self._log, [self._weaves[file] for file in self._revisions]
        for weave in changed:
            settle(weave, time.time())
        data = list(map(checkpoints.packed, changed))
        with log.transaction():
            if operations.counter(log, WOVEN) != done:
                return
            for weave, packed in zip(changed, data, strict=True):
                checkpoints.save(log, weave, packed, self._revisions[weave.file])
            for (number, file), delta in self._deltas.items():
                row = (number, file, delta.operation, delta.mark == Mark.KEPT)
                log.rows("REPLACE INTO deltas VALUES (?, ?, ?, ?)", *row)
            for loss in self._losses:
                save_loss(log, *loss)
            operations.set_counter(log, WOVEN, last)
            operations.set_counter(log, "files", self._last_file)

    def _decide(self, weave: Weave, operation: Operation, effect: Effect) -> None:
        at = operation.at
        for piece in effect.parted:
            part(weave, piece)
        off = {*effect.off, *(piece.id for piece in effect.parted)}
        if off or effect.on:
            weave.switch(off, {*effect.on}, at, on_purpose=True)
        for mark, numbers in effect.marks.items():
            for number in weave.deltas.keys() & numbers:
                weave.update(number, mark=mark, decided_at=at)
            self._index(weave, numbers)
        for file, numbers, line in effect.arrivals:
            if source := self._weave(file):
                weaving.paste(weave, [(weaving.lost_lines(source, numbers), line)])
                keep_only(source, source.deltas.keys() - numbers)
                self._revisions[file] = operation.id
                self._index(weave, numbers)
        if effect.renamed_to and operation.kind is Act.NOTICE:
            _rename(weave, effect.renamed_to, at)

    def _index(self, weave: Weave, numbers: Sequence[int]) -> None:
        known = (number for number in numbers if number > 0 and number in weave.deltas)
        self._deltas |= {(number, weave.file): weave.deltas[number] for number in known}

    def _weave(self, file: int) -> Weave | None:
        if file and file not in self._weaves and (weave := checkpoints.load(self._log, file)):
            self._weaves[file] = weave
        return self._weaves.get(file)

    def _named(self, path: str) -> Weave | None:
        """The file that has a name, or else the one that had it last."""
        if not self._by_name.get(path):
            for stored in checkpoints.select(self._log, "path = ?", path):
                self._weave(stored.file)
            named = [each for each in self._weaves.values() if each.form.name == path]
            self._by_name[path] = max(reversed(named), key=self._claim, default=None)
        return self._by_name[path]

    def _claim(self, weave: Weave) -> tuple[bool, int]:
        return weave.form.exists, self._revisions.get(weave.file, 0)

    def _new(self, path: str) -> Weave:
        self._last_file += 1
        weave = self._weaves[self._last_file] = Weave.of(path, None, self._last_file)
        return weave


def _rename(weave: Weave, name: str, at: float) -> None:
    """Follow a rename that nobody logged. It may take a logged one back, or bring it back."""
    for number, delta in reversed(weave.deltas.items()):
        names = delta.form.get("name", ())
        if names and (names[delta.is_on], names[not delta.is_on]) == (weave.form.name, name):
            weave.switch([number] * delta.is_on, [number] * (not delta.is_on), at)
            break
    weave.form = weave.form._replace(name=name)
