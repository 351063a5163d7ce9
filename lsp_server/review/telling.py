"""The notices for authors whose work was taken back."""

from collections.abc import Iterable, Iterator, Sequence

from lsp_server.anchors.rows import counted, escape_controls, shown_name, some_of
from lsp_server.history.current import Tracked
from lsp_server.history.weave import Delta
from lsp_server.review.changes import ChangeKind, FileChanges, Listed
from lsp_server.review.choice import Choice
from lsp_server.review.listing import examine, if_free
from lsp_server.store import inbox, operations
from lsp_server.store.inbox import Authored, Notice
from lsp_server.workspace.head import current_head
from lsp_server.workspace.workspace import Workspace
from lsp_server.write.revert import Reversal

UNDONE = "Your edit is no longer in the file."
_NAMED_FILES = 5


def rejected(
    choice: Choice, reversals: Sequence[Reversal], reason: str, *, is_whole_turn: bool
) -> Iterator[tuple[str, Notice]]:
    """A notice for each change that a rejection takes, or one for a whole turn."""
    told: set[int] = set()
    if is_whole_turn and choice.changes:
        log = choice.changes[0].source.tracked.home.log
        for turn in operations.turns(log, [choice.turn]).values():
            names = list(dict.fromkeys(shown_name(each.file.name) for each in choice.changes))
            title = f' "{escape_controls(turn.title)}"' if turn.title else ""
            files = f"{counted(len(names), 'file')}: {some_of(names, _NAMED_FILES)}"
            yield turn.session, Notice("Rejected", f"your turn{title}, in {files}", reason)
            told = {n for each in choice.changes for n in each.ids}
    for change in choice.changes:
        if change.id not in told:
            yield change.session, Notice("Rejected", _place(change), reason, change.file.name)
        told.update(change.ids)
    for tracked, _, effect in reversals:
        yield from undone(tracked, {*effect.off} - told)


def undone(tracked: Tracked, numbers: Iterable[int]) -> Iterator[tuple[str, Notice]]:
    """A notice for each change that some deltas make up, as those are about to go."""
    deltas = [each for each in tracked.deltas(numbers) if each.session and not each.is_format]
    for change in FileChanges(tracked).of(deltas):
        yield change.session, Notice("Undone", _place(change), UNDONE, change.file.name)


def post_undone(home: Workspace, due: Sequence[tuple[Authored, Authored]]) -> None:
    """Leave notices of what a person or git has taken away from files that changed unlogged."""
    for old, new in due:
        # A write is logged just before it reaches the file, and must not pass for undone.
        with if_free([home.path_of(old.path)]) as is_free:
            files = examine(home, [old.path]) if is_free else None
        if files is None:
            continue
        gone = [(file, delta) for file in files for delta in _gone(file, old.session)]
        notices = (
            Notice("Undone", _place_of(file.tracked, delta), UNDONE, file.tracked.file.name)
            for file, delta in gone
            if delta.id not in old.told
        )
        new = new._replace(told=sorted(delta.id for _, delta in gone))
        inbox.update(home.log, old, new, dict.fromkeys(notices))
        if not any(
            d.session == old.session and d.is_open for f in files for d in f.tracked.deltas()
        ):
            inbox.unwatch(home.log, new)


def note_own_undo(home: Workspace, session: str, name: str) -> None:
    """Spare a session the news of its own undo, where that switched none of the file's deltas."""
    for old in inbox.authored(home.log, session):
        if (old.session, old.path) == (session, name):
            gone = (delta.id for file in examine(home, [name]) for delta in _gone(file, session))
            inbox.update(home.log, old, old._replace(told=sorted(gone)))


def _gone(file: FileChanges, session: str) -> Iterator[Delta]:
    for delta in file.tracked.deltas():
        if delta.session != session or not delta.is_open or delta.is_withdrawn or delta.is_format:
            continue
        # Under a newer commit's lines, it may have been committed in another form.
        is_hidden = delta.is_on and file.is_hidden(delta.id)
        if not delta.is_on or (is_hidden and delta.head == current_head(file.tracked.home)):
            yield delta


def _place(change: Listed) -> str:
    name = shown_name(change.file.name)
    match change.kind:
        case ChangeKind.CREATE:
            return f"the creation of {name}"
        case ChangeKind.REMOVE:
            return f"the removal of {name}"
        case ChangeKind.RENAME:
            return f"the rename of {shown_name(change.old_form.name)} to {name}"
    return f"{name} {change.span}"


def _place_of(tracked: Tracked, delta: Delta) -> str:
    """Where a delta that is gone would be."""
    name = shown_name(tracked.file.name)
    if "exists" in delta.form:
        return f"the {'creation' if delta.form['exists'][1] else 'removal'} of {name}"
    if "name" in delta.form:
        return "the rename of {} to {}".format(*map(shown_name, delta.form["name"]))
    span = tracked.layers.span([delta.id, *tracked.layers.rivals(delta.id)])
    return f"{name} {span}" if tracked.file.exists else name
