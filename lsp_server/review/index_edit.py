"""Switching deltas on and off in the texts that git's index has."""

from collections.abc import Iterable, Mapping, Sequence

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.history.current import Tracked
from lsp_server.history.layers import Layers
from lsp_server.history.presence import Presence, Probe
from lsp_server.history.weave import Weave
from lsp_server.review import report
from lsp_server.workspace.git_index import Index, IndexEntry
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.revert import Reversal


class IndexEdit:
    """New entries for some files. They are gathered first, and then written all at once."""

    def __init__(
        self, home: Workspace, files: Iterable[Tracked], with_filters: bool = False
    ) -> None:
        self._home = home
        names = {name for each in files for name in _names(each.weave)}
        self.index = Index(home.root, sorted(filter(is_inside, names)), with_filters)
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
        weave, before = probe.weave, probe.weave.copy()
        on = _with_formatting(tracked, probe.layers, numbers)
        missing = _foundations(probe.layers, on, numbers)
        is_touched = _is_staged_over(probe, tracked, numbers)
        weave.switch((), on, 0)
        if _is_removed(tracked, numbers):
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
        if not is_inside(tracked.file.name) or self.index.unmerged & _names(tracked.weave):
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


def _with_formatting(tracked: Tracked, staged: Layers, numbers: set[int]) -> set[int]:
    """Those of some deltas that the index lacks, and a formatter's work on their lines alone."""
    weave = staged.weave
    on = numbers & weave.off
    for delta in tracked.deltas(tracked.layers.with_those_above(numbers) - numbers):
        below = set(staged.below(delta.id))
        is_on_these = delta.is_format and delta.id in weave.off and below and below <= on
        if is_on_these and all(weave.segments[i].added_by for i in staged.removed[delta.id]):
            on.add(delta.id)
    return on


def _foundations(staged: Layers, on: set[int], chosen: set[int]) -> set[int]:
    """The other deltas that would have to be switched in the index, for `on` to be."""
    below = {n for number in on for n in staged.below(number)} & staged.weave.off
    around = {n for number in on for n in staged.around(number)}
    rivals = {n for number in on for n in staged.rivals(number)}
    return ((below | around) - on) | (rivals - chosen)


def _is_staged_over(probe: Probe, tracked: Tracked, numbers: set[int]) -> bool:
    """Whether the index has lines over some deltas that the file does not have over them."""
    is_covered = probe.layers.obstacles(numbers) - tracked.weave.deltas.keys()
    return bool(is_covered) and any(probe.presence(n) is Presence.TOUCHED for n in numbers)


def _is_removed(tracked: Tracked, numbers: set[int]) -> bool:
    deltas = tracked.deltas(numbers)
    return not tracked.weave.form.exists and any("exists" in each.form for each in deltas)


def _is_created(tracked: Tracked, numbers: set[int]) -> bool:
    return any(d.form["exists"][1] for d in tracked.deltas(numbers) if "exists" in d.form)


def is_inside(name: str) -> bool:
    """Whether a file is in the workspace. Any other has its full path for a name."""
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
