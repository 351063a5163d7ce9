"""What git's commits say about changes: which have ended, and which git has put out of sight."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.history import checkpoints
from lsp_server.history.current import Tracked
from lsp_server.history.presence import Presence, Probe
from lsp_server.history.weave import Delta, Mark
from lsp_server.review.changes import FileChanges
from lsp_server.store import calls
from lsp_server.store.blobs import key_of
from lsp_server.store.steps import Effect, Entry
from lsp_server.workspace import git
from lsp_server.workspace.files import decode
from lsp_server.workspace.head import current_head
from lsp_server.workspace.workspace import Workspace

Observation = tuple[Entry, Text | None]
"""A step that only notes something, and the text that it was noticed in."""


def observation(tracked: Tracked, effect: Effect) -> Observation:
    """The step that notes `effect` on a file. Its weave has its text, even if it cannot be read."""
    key = key_of(text := tracked.weave.text)
    effect = effect._replace(old=key, new=key, file=tracked.weave.file)
    effect = effect._replace(encoding=tracked.weave.encoding)
    return Entry(tracked.file.name, None, effect), text


def observe(home: Workspace, files: Sequence[FileChanges]) -> list[Observation]:
    """The marks that the current commit gives to the files' deltas."""
    if not files or not (head := current_head(home)):
        return []
    commits = _Commits(home, head)
    due = [each for each in files if commits.newer_than(each) or _touched_by_nobody(each)]
    commits.prefetch(due)
    found = []
    for file in due:
        try:
            marks = commits.marks(file)
        except git.GitError as error:
            name = file.tracked.file.name
            file.note = f"The changes to {name} may have been committed. {error.message}"
            continue
        if marks:
            found.append(observation(file.tracked, Effect(None, None, marks=marks)))
        elif file.tracked.checkpoint:
            checkpoints.note_head(home.log, file.tracked.checkpoint, head)
    return found


def _touched_by_nobody(file: FileChanges) -> bool:
    weave = file.tracked.weave
    found = any(n < 0 and n not in weave.off for n in weave.deltas)
    return found and any(each.is_touched for each in file.listed)


class _Commits:
    def __init__(self, home: Workspace, head: str) -> None:
        self._home, self._head = home, head
        self._blobs: dict[str, bytes | None] = {}
        self._persons = calls.last_commit_by_person(home.log, head)

    def newer_than(self, file: FileChanges) -> list[Delta]:
        """The deltas that were made before the current commit, and not yet looked for in it."""
        stored = file.tracked.checkpoint
        if stored and stored.head == self._head:
            return []
        waiting = (d for d in file.tracked.weave.deltas.values() if d.session and d.is_on)
        return [each for each in waiting if each.mark == Mark.NONE and each.head != self._head]

    def prefetch(self, files: Sequence[FileChanges]) -> None:
        """Ask git once for all of the files."""
        wanted = {
            git.at(commit, file.tracked.file.name)
            for file in files
            for commit in {self._head, *(each.head for each in self.newer_than(file))}
            if commit
        }
        with suppress(git.GitError):  # Each file asks again, and so learns whose error it is.
            self._blobs |= zip([*wanted], git.blobs(self._home.root, [*wanted]), strict=True)

    def marks(self, file: FileChanges) -> dict[str, list[int]]:
        marks: dict[str, list[int]] = {}
        if deltas := self.newer_than(file):
            committed = self._brought_by(self._head, file.tracked, deltas)
            ended = committed
            if self._persons != self._head:
                ended = self._brought_by(self._persons, file.tracked, committed)
            marks[Mark.ENDED] = [each.id for each in ended]
            marks[Mark.COMMITTED] = list({each.id for each in committed} - {*marks[Mark.ENDED]})
        if from_git := set(self._from_git(file)):
            file.from_git |= from_git
            file.look_again()
            marks[Mark.FROM_GIT] = sorted(from_git)
        # Text that is only in an editor may be typed back at once.
        if file.tracked.file.unsaved:
            marks.pop(Mark.FROM_GIT, None)
        return {mark: numbers for mark, numbers in marks.items() if numbers}

    def _brought_by(self, commit: str | None, tracked: Tracked, deltas: list[Delta]) -> list[Delta]:
        """The deltas that a commit holds, and that the one which they were made on did not.

        So a change that puts committed lines back in the place of someone's work is not among them.
        """
        name, probes, found = tracked.file.name, dict[str | None, Probe](), []

        def holds(commit: str | None, delta: Delta) -> bool:
            if "name" in delta.form:
                return self._blob(commit, name) is not None
            if commit not in probes:
                probes[commit] = Probe(tracked.weave, self._text(commit, tracked))
            return probes[commit].presence(delta.id) is Presence.STANDS

        for delta in deltas:
            if not delta.form.keys() & {"name", "exists"} and not tracked.layers.indexes(delta.id):
                is_brought = bool(commit and delta.form) and self._differs(delta.head, commit, name)
            else:
                is_same = self._earlier_blob(delta.head, name) == self._blob(commit, name)
                is_brought = not is_same and holds(commit, delta) and not holds(delta.head, delta)
            if is_brought:
                found.append(delta)
        return found

    def _from_git(self, file: FileChanges) -> Iterator[int]:
        """Nobody's deltas that have left the lines around a change as the commit has them."""
        tracked = file.tracked
        touched = [each for each in file.listed if each.is_touched and tracked.text]
        if not touched or not (committed := self._text(self._persons, tracked)):
            return
        from lsp_server.align.mapping import align  # Most lists need no aligner.

        lines = tracked.file.text.lines
        mapping = align(lines, committed.lines)
        for change in touched:
            around = change.span.widened(1, len(lines))
            if lines == committed.lines or (around.size and mapping.place(around).intact):
                yield from (n for n in tracked.layers.obstacles(change.ids) if n < 0)

    def _differs(self, old: str | None, new: str | None, name: str) -> bool:
        """Whether a file's content or mode differs between two commits."""
        command = ("diff-tree", "-r", "--name-only", old or "", new or "", "--", name)
        return not old or git.run(self._home.root, *command) != b""

    def _text(self, commit: str | None, tracked: Tracked) -> Text | None:
        with suppress(HashlineError):
            if (blob := self._earlier_blob(commit, tracked.file.name)) is not None:
                return decode(blob, tracked.file.name, tracked.weave.encoding)
        return None

    def _earlier_blob(self, commit: str | None, name: str) -> bytes | None:
        """Like `_blob`, for a commit that may have been pruned after a rebase."""
        try:
            return self._blob(commit, name)
        except git.GitError:
            if commit == self._head:
                raise
        return None

    def _blob(self, commit: str | None, name: str) -> bytes | None:
        if not commit:
            return None
        if (key := git.at(commit, name)) not in self._blobs:
            [self._blobs[key]] = git.blobs(self._home.root, [key])
        return self._blobs[key]
