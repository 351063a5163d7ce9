"""Putting changes into git's index, and taking them out. No file is written."""

from collections.abc import Iterable, Mapping, Sequence

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.history.checkpoints import OPEN
from lsp_server.history.current import Tracked, tracked_files
from lsp_server.history.presence import Presence, Probe
from lsp_server.history.weave import Mark, Weave
from lsp_server.review import report
from lsp_server.review.changes import Decided, FileChanges
from lsp_server.review.choice import choose
from lsp_server.review.listing import Selection, examine
from lsp_server.store import steps
from lsp_server.store.names import as_json
from lsp_server.store.operations import Operation
from lsp_server.workspace import git, git_status
from lsp_server.workspace.git_index import Index, IndexEntry
from lsp_server.workspace.listing import ignored_among
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.revert import Reversal


def stage(home: Workspace, selection: Selection) -> Decided:
    """Put the selected changes and nothing else into the index, all or none."""
    if not (status := git_status.status_of(home.root)):
        raise git.GitError("This workspace is in no git repository.")
    files = examine(home)
    if not selection.ids and not selection.lines:
        files = _with_kept(home, files, status.changed)
    files = _without_ignored(home, files, selection)
    choice = choose(selection, files, with_unsure=selection.takes_unsure)
    if choice.parted:
        raise HashlineError("invalid-usage", "A change is staged whole. Name all of its lines.")
    edit = _IndexEdit(home, choice.deltas, with_filters=True)
    edit.index.require_unlocked()
    edit.index.require_merged()
    for problem in filter(None, (each.problem for each in choice.deltas)):
        raise problem
    edit.add_all(choice.deltas)
    edit.write()
    return Decided(choice.changes, choice.left)


def _without_ignored(
    home: Workspace, files: list[FileChanges], selection: Selection
) -> list[FileChanges]:
    """As with `git add`, a file that git ignores is left out, and refused if it is all there is."""
    names = (each.tracked.file.name for each in files if each.tracked.file.exists)
    ignored = ignored_among(home.root, list(filter(_is_inside, names)))
    rest = [each for each in files if each.tracked.file.name not in ignored]
    chosen = selection.of(files) if ignored else []
    if left := [shown_name(each.file.name) for each in chosen if each.file.name in ignored]:
        why = f"Git ignores {some_of([*dict.fromkeys(left)], 5)}. Only `git add -f` stages that."
        if selection.ids or len(left) == len(chosen):
            raise git.GitError(why)
        home.notify(why)
    return rest


def _with_kept(
    home: Workspace, files: list[FileChanges], uncommitted: Iterable[str]
) -> list[FileChanges]:
    """The files' changes, and the kept ones that the index lacks: they are their turn's too."""
    names = as_json([*uncommitted, *map(home.name_of, home.editors.unsaved_paths())])
    settled = f"NOT {OPEN} AND path IN (SELECT value FROM json_each(?))"
    files = [*files, *map(FileChanges, tracked_files(home, settled, names))]
    kept = {
        file: numbers
        for file in files
        if not file.tracked.problem and _is_inside(file.tracked.file.name)
        if (numbers := {each.id for each in file.tracked.deltas() if each.mark == Mark.KEPT})
    }
    edit = _IndexEdit(home, [file.tracked for file in kept], with_filters=True)
    for file, numbers in kept.items():
        file.reopened = numbers & edit.lacking(file.tracked)
        file.look_again()
    return files


class Unstaging:
    """What a rejection does to the index: its lines leave it, and all else stays staged."""

    def __init__(self, home: Workspace, reversals: Sequence[Reversal]) -> None:
        self._removed: dict[Tracked, set[int]] = {}
        self._edit = (
            _IndexEdit(home, [r.tracked for r in reversals]) if git.top_of(home.root) else None
        )
        if self._edit:
            self._removed = {r.tracked: self._edit.remove(r) for r in reversals}
            if any(self._removed.values()):
                self._edit.index.require_unlocked()

    def noted(self, reversals: Sequence[Reversal]) -> list[Reversal]:
        """The reversals, with a note of what an undo must put back into the index."""
        return [
            each._replace(effect=each.effect._replace(unstaged=sorted(numbers)))
            for each in reversals
            for numbers in [self._removed.get(each.tracked, ())]
        ]

    def write(self) -> None:
        if self._edit:
            self._edit.write_or_warn()


class Restaging:
    """What the undo of a rejection does to the index: the lines that left it go back."""

    def __init__(
        self, home: Workspace, operation: Operation, reversals: Sequence[Reversal]
    ) -> None:
        effects = steps.effects(home.log, "operation = ?", operation.id)
        unstaged = {each.file: each.unstaged for _, _, each in effects if each.unstaged}
        self._home = home
        self._wanted = {
            each.result.file: (each.result, unstaged[each.result.file])
            for each in reversals
            if each.tracked.home is home and each.result.file in unstaged
        }

    def write(self) -> None:
        if not self._wanted:
            return
        wanted = {Tracked(self._home, weave): some for weave, some in self._wanted.values()}
        try:
            edit = _IndexEdit(self._home, wanted)
            edit.add_all({t: {*some} & t.weave.deltas.keys() for t, some in wanted.items()})
            edit.write()
        except HashlineError as error:
            self._home.notify(f"The files are restored, but not staged again. {error.message}")


class _IndexEdit:
    def __init__(
        self, home: Workspace, files: Iterable[Tracked], with_filters: bool = False
    ) -> None:
        self._home = home
        names = {name for each in files for name in _names(each.weave)}
        self.index = Index(home.root, sorted(filter(_is_inside, names)), with_filters)
        self._changes: dict[str, IndexEntry | None] = {}

    def lacking(self, tracked: Tracked) -> set[int]:
        """The deltas that are off in the index's text of a file."""
        return self._probe(tracked)[0].weave.off

    def add_all(self, deltas: Mapping[Tracked, set[int]]) -> None:
        """Switch deltas on in the index. Files are created last, once their names are free."""
        for tracked in sorted(deltas, key=lambda each: _is_created(each, deltas[each])):
            self._add(tracked, deltas[tracked])

    def _add(self, tracked: Tracked, numbers: set[int]) -> None:
        probe, entry = self._probe(tracked)
        weave, layers = probe.weave, probe.layers
        on = numbers & weave.off
        # A formatter's work on these lines alone goes with them.
        for delta in tracked.deltas(tracked.layers.with_those_above(numbers) - numbers):
            below = set(layers.below(delta.id))
            if delta.is_format and delta.id in weave.off and below and below <= on:
                segments = (weave.segments[i] for i in layers.removed[delta.id])
                on |= {delta.id} if all(each.added_by for each in segments) else set()
        missing = {n for number in on for n in layers.below(number)} & weave.off - on
        missing |= {rival for number in on for rival in layers.rivals(number)} - numbers
        missing |= {n for number in on for n in layers.around(number)} - on
        # Lines that lie on these in the file too were staged with them.
        is_touched = bool(layers.obstacles(numbers) - tracked.weave.deltas.keys())
        is_touched &= any(probe.presence(n) is Presence.TOUCHED for n in numbers)
        before = weave.copy()
        weave.switch((), on, 0)
        if not tracked.weave.form.exists and any(
            "exists" in d.form for d in tracked.deltas(numbers)
        ):
            weave.form = weave.form.with_text(None)  # A removal builds on no line.
        elif missing or is_touched or (tracked.weave.form.exists and on and not weave.form.exists):
            raise _builds_on(tracked, [weave.deltas[n].session for n in missing] or [""], entry)
        self._set(before, weave, entry, tracked)
        for name in (before.form.name, weave.form.name):
            if name in self._changes and not self._changes[name]:
                self.index.entries.pop(name, None)

    def remove(self, reversal: Reversal) -> set[int]:
        """Switch off in the index's text those deltas of a rejection that it has."""
        tracked = reversal.tracked
        if not _is_inside(tracked.file.name) or self.index.unmerged & _names(tracked.weave):
            return set()
        try:
            probe, entry = self._probe(tracked)
        except HashlineError as error:
            self._home.notify(f"Git's index may still have the change. {error.message}")
            return set()
        going = reversal.result.off - tracked.weave.off
        off = {n for n in going if probe.presence(n) is Presence.STANDS}
        off = {
            n for n in off if not probe.layers.obstacles(off) & probe.layers.with_those_above([n])
        }
        before = probe.weave.copy()
        probe.weave.switch(probe.layers.with_those_above(off), (), 0)
        if tracked.file.name in self.index.intended and not reversal.result.form.exists:
            self._changes[tracked.file.name] = None
        if not entry:  # The file's last text may have had lines that nobody staged.
            committed = self.index.committed.get(name := probe.weave.form.name)
            if not (committed and off and probe.weave.form.exists):
                return set()
            self._changes[name] = committed
            return off
        return off if self._set(before, probe.weave, entry, tracked) else set()

    def write(self) -> None:
        self.index.update(self._changes)

    def write_or_warn(self) -> None:
        try:
            self.write()
        except HashlineError as error:
            why = "The files are changed, but git's index still has the change."
            raise HashlineError("write-interrupted", f"{why} {error.message}") from None

    def _probe(self, tracked: Tracked) -> tuple[Probe, IndexEntry | None]:
        """The file's weave laid over the index's text, under whichever name the index has it."""
        weave, entries = tracked.weave.copy(), self.index.entries
        renames = [d for d in tracked.deltas() if d.is_on and "name" in d.form]
        while renames and (
            weave.form.name not in entries
            or (renames[-1].form["name"][0] in entries and weave.form.name in self.index.committed)
        ):
            weave.switch([renames.pop().id], (), 0)
        entry = entries.get(weave.form.name)
        text = (
            self.index.text(weave.form.name, weave.encoding) if entry and weave.segments else None
        )
        if entry and not text:
            text = Text("")
        probe = Probe(weave, text)
        for delta in tracked.deltas() if entry else ():
            if entry and [*delta.form] == ["mode"] and not probe.layers.indexes(delta.id):
                is_staged = entry.is_executable == _is_executable(delta.form["mode"][1])
                probe.weave.switch([delta.id] * (not is_staged), (), 0)
        return probe, entry

    def _set(self, before: Weave, after: Weave, entry: IndexEntry | None, tracked: Tracked) -> bool:
        """Note the entry that the index is to have for a file, and say whether it differs."""
        old, new = before.text, after.text
        switched = [after.deltas[n] for n in before.off ^ after.off]
        sets_mode = any("mode" in each.form for each in switched) or not entry
        mode = after.form.mode or (tracked.mode if after.form.exists else None)
        if not switched and bool(old) == bool(new):
            return False
        if entry and (not new or before.form.name != after.form.name):
            self._changes.setdefault(before.form.name, None)
        if new:
            is_executable = _is_executable(mode) if sets_mode or not entry else entry.is_executable
            is_same = entry and old and old.raw == new.raw
            name = after.form.name
            blob = entry.blob if entry and is_same else self.index.store(name, new, after.encoding)
            self._changes[name] = IndexEntry(blob, is_executable)
        return True


def _is_created(tracked: Tracked, numbers: set[int]) -> bool:
    return any(d.form["exists"][1] for d in tracked.deltas(numbers) if "exists" in d.form)


def _is_inside(name: str) -> bool:
    return not name.startswith("/") and name[1:3] != ":/"


def _is_executable(mode: int | None) -> bool:
    return bool(mode and mode & 0o100)


def _names(weave: Weave) -> set[str]:
    """All the names that a file has had."""
    return {
        weave.form.name,
        *(n for each in weave.deltas.values() for n in each.form.get("name", ())),
    }


def _builds_on(
    tracked: Tracked, sessions: Sequence[str], entry: IndexEntry | None
) -> HashlineError:
    name = shown_name(tracked.file.name)
    whose = some_of([shown_name(each) or report.NOBODY for each in dict.fromkeys(sessions)], 5)
    why = (
        f"builds on unstaged lines of {whose}" if entry else "is to a file that git does not track"
    )
    advice = "Stage those first, or with it." if entry else "Add the file with `git add`."
    return HashlineError("hash-mismatch", f"A change in {name} {why}. {advice}", path=name)
