"""Logging an operation. Every write, decision and command goes into the history from here."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from lsp_server.anchors.rows import some_of
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.session.session import DEFAULT_SESSION, EDITOR_SESSION, Session
from lsp_server.store import blobs, calls, inbox, operations, steps
from lsp_server.store.inbox import Notice
from lsp_server.store.operations import Act, Operation
from lsp_server.store.steps import Departure, Effect, Entry, Step
from lsp_server.store.transfer import copy_views
from lsp_server.workspace.head import current_head
from lsp_server.workspace.workspace import History, Workspace
from lsp_server.workspace.worktrees import note_checkout
from lsp_server.write.changes import Change
from lsp_server.write.steps import effects_of, steps_of

_AUTHORED = (Act.WRITE, Act.EDIT, Act.COMMAND)
_NO_TEXT = Text("")


class Record:
    """An operation that is being put together. Each workspace's history gets its own part."""

    def __init__(self, session: Session, kind: Act, *, is_listed: bool = True) -> None:
        self.at = time.time()
        self.title = ""
        """For its turn, if no prompt began one."""
        self.heads: dict[str, str | None] = {}
        """By workspace, git's commit when it began, if that may have moved since."""
        self.targets: dict[str, int] = {}
        """By workspace, the operation that it undoes, skips or retracts."""
        self._session, self._kind = session, kind
        self._author = session.name
        if session.name == DEFAULT_SESSION and kind is Act.WRITE:  # It may be in an agent's shell.
            self._author = (
                calls.running_hashline(session.workspace.log, session.tool) or self._author
            )
        self._is_listed = is_listed and kind in _AUTHORED and session.name != EDITOR_SESSION
        self._homes: dict[str, Workspace] = {}
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._texts: dict[str, list[Text]] = defaultdict(list)
        self._notices: dict[str, list[tuple[str, Notice]]] = defaultdict(list)
        self._renames: list[tuple[History, History]] = []

    def with_changes(
        self, changes: Sequence[Change], is_sure: Callable[[Change], bool] = lambda _: True
    ) -> Self:
        """Add what some changes do. It compares texts, so hold no transaction."""
        workspace = self._session.workspace
        versions = steps_of(self._session, changes)
        effects: Sequence[Effect | None] = [None] * len(changes)
        if self._kind not in (Act.UNDO, Act.REJECT):  # Those switch pieces, and add none.
            effects = effects_of(workspace, changes, versions, is_sure)
        for change, step, effect in zip(changes, versions, effects, strict=True):
            old, new = map(workspace.history, (change.file, change.result))
            self.add(old.workspace, None, [change.file.text, change.after])
            self._add_versions(old, new, change, step, effect)
        names = some_of([change.result.name for change in changes], 3)
        self.title = self.title or f"{self._session.tool} {names}"
        return self

    def add(self, home: Workspace, entry: Entry | None, texts: Iterable[Text | None] = ()) -> None:
        """Add a step, with the texts that it refers to."""
        self._homes[home.root] = home
        self._entries[home.root] += [entry] if entry else []
        self._texts[home.root] += filter(None, texts)

    def tell(self, home: Workspace, session: str, notice: Notice) -> None:
        """Leave a notice for an author whose work this takes back."""
        if session != self._session.name:
            self._notices[home.root].append((session, notice))

    def append(self) -> None:
        """Put it in the log, on the disk."""
        for root, home in self._homes.items():
            self._session.workspace.note_write_in(home)
            note_checkout(home)
            head = self.heads.get(root, "") if self._is_listed else None
            head = current_head(home) if head == "" else head
            with home.log.transaction(synced=True):
                self._append_to(home, head)
        for (
            old,
            new,
        ) in self._renames:  # What was seen under one name can be edited under the other.
            copy_views(old.store, old.name, new.store, new.name)

    def raise_unless_reversible(self) -> None:
        """Call after `append`. A revert goes ahead only if what it removes is on the disk."""
        for home in self._homes.values():
            if home.log.problem and self._kind in (Act.UNDO, Act.REJECT):
                why = f"The history cannot be written ({home.log.problem})"
                raise HashlineError("store-unavailable", f"{why}, so this could not be undone.")

    def _append_to(self, home: Workspace, head: str | None) -> None:
        log, name, entries = home.log, self._author, self._entries[home.root]
        for text in self._texts[home.root]:
            blobs.save(log, text)
        for path, step, _ in entries:
            if step and step.before:
                steps.record_sighting(log, path, step.before)
        for old, new in self._renames:
            if new.workspace.root == home.root:
                steps.copy_timeline(old.log, old.name, log, new.name)
        target = self.targets.get(home.root, 0)
        operation = Operation(self._kind, name, self.at, self._turn(home), head, target)
        number = operations.append(log, operation, entries)
        for path, _, effect in entries:
            if effect and self._kind is not Act.SAVE:
                inbox.follow_write(log, path, effect.old, effect.new, effect.renamed_to or path)
            if effect and self._is_listed:
                inbox.note_write(log, name, effect.renamed_to or path, effect.new)
        if target and self._kind is not Act.SKIP:
            inbox.withdraw(log, target)
        for session, notice in dict.fromkeys(self._notices[home.root]):
            inbox.post(log, session, notice, number)

    def _turn(self, home: Workspace) -> int:
        """The turn that the last prompt began, or else a new one."""
        if not self._is_listed:
            return 0
        name, own = self._author, self._session.workspace.log
        prompted = operations.prompted_turn(home.log, name)
        begun = operations.prompted_turn(own, name) if home.log is not own else None
        if begun and (not prompted or prompted.at < begun.at):  # The prompt came from elsewhere.
            return operations.begin_turn(home.log, name, begun.title, is_prompt=True)
        if prompted:
            return prompted.id
        return operations.begin_turn(home.log, name, self.title, is_prompt=False)

    def _add_versions(
        self, old: History, new: History, change: Change, step: Step, effect: Effect | None
    ) -> None:
        if change.renamed_to:
            self._renames.append((old, new))
            name = old.workspace.name_of(change.result.path)
            whole = Departure(name, step.digest, step.kept, step.reindented, is_rename=True)
            left = step._replace(digest=_NO_TEXT.digest, kept=(), reindented=())
            left = left._replace(departures=[whole, *step.departures])
            self.add(old.workspace, Entry(old.name, left, effect), [_NO_TEXT])
            self.add(new.workspace, None, [change.file.text, change.after])
            effect = None
        # No file, an empty one and one blank line are one version, but a plan must know its work.
        is_same = step.digest == step.before and not (step.edits and change.edits_text)
        # Going back to a known version needs no splices, and must cancel those since.
        is_back = self._kind is Act.UNDO and steps.last_row(new.log, new.name, step.digest)
        if is_same or is_back or self._kind in (Act.COMMAND, Act.SAVE):
            step = Step(step.digest)
        self.add(new.workspace, Entry(new.name, step, effect))


def inverse(effect: Effect) -> Effect:
    """The effect that takes another one back, if the file is as that one left it."""
    added = [piece.id for piece in effect.pieces]
    return Effect(
        effect.new,
        effect.old,
        encoding=effect.encoding,
        file=effect.file,
        new_folders=effect.new_folders,
        off=[*effect.on, *added],
        on=[*effect.off, *(piece.id for piece in effect.parted)],
        marks={"none": [n for some in effect.marks.values() for n in some]} if effect.marks else {},
    )


def retract(workspace: Workspace, paths: Iterable[str], at: float) -> None:
    """Log that the operation of a time, which is in the log already, was never written."""
    record = Record(Session(workspace, EDITOR_SESSION), Act.RETRACT)
    for home in {workspace.home_of(path) for path in paths}:
        for operation in operations.select(home.log, "WHERE at = ?", at):
            record.targets[home.root] = operation.id
            for _, path, effect in steps.effects(home.log, "operation = ?", operation.id)[::-1]:
                record.add(home, Entry(effect.renamed_to or path, None, inverse(effect)))
            versions = "SELECT path, before FROM steps WHERE operation = ? AND before IS NOT NULL"
            for path, digest in home.log.rows(versions, operation.id):
                record.add(home, Entry(path, Step(digest)))
    record.append()
