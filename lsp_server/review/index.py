"""Putting changes into git's index, and taking them out. No file is written."""

from collections.abc import Iterable, Sequence

from lsp_server.anchors.rows import shown_name, some_of
from lsp_server.errors import HashlineError
from lsp_server.history.checkpoints import OPEN
from lsp_server.history.current import Tracked, tracked_files
from lsp_server.history.weave import Mark
from lsp_server.review.changes import Decided, FileChanges
from lsp_server.review.choice import choose
from lsp_server.review.index_edit import IndexEdit, is_inside
from lsp_server.review.listing import Selection, examine
from lsp_server.store import steps
from lsp_server.store.names import as_json
from lsp_server.store.operations import Operation
from lsp_server.workspace import git, git_status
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
    edit = IndexEdit(home, choice.deltas, with_filters=True)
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
    ignored = ignored_among(home.root, list(filter(is_inside, names)))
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
        if not file.tracked.problem and is_inside(file.tracked.file.name)
        if (numbers := {each.id for each in file.tracked.deltas() if each.mark == Mark.KEPT})
    }
    edit = IndexEdit(home, [file.tracked for file in kept], with_filters=True)
    for file, numbers in kept.items():
        file.reopened = numbers & edit.lacking(file.tracked)
        file.look_again()
    return files


class Unstaging:
    """What a rejection does to the index: its lines leave it, and all else stays staged."""

    def __init__(self, home: Workspace, reversals: Sequence[Reversal]) -> None:
        self._removed: dict[Tracked, set[int]] = {}
        self._edit = (
            IndexEdit(home, [r.tracked for r in reversals]) if git.top_of(home.root) else None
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
            edit = IndexEdit(self._home, wanted)
            edit.add_all({t: {*some} & t.weave.deltas.keys() for t, some in wanted.items()})
            edit.write()
        except HashlineError as error:
            self._home.notify(f"The files are restored, but not staged again. {error.message}")
